//! Answers a problem, in as small parts as its quantifier allows.

use rustc_hash::FxHashMap;

use super::problem::{MAX_OPEN, Problem, Solution, result};
use super::quantified;
use crate::gate::refine::encode::record::Record;
use crate::gate::refine::report::Difference;
use crate::semantics::{Domain, Format};
use crate::solve::{Answer, Budget, Expr, Model, Query, decide, decide_wishes};

/// Diagram steps for a first look at each way to differ, before any gets the whole budget.
const GLANCE_STEPS: u64 = 30_000;

impl Problem<'_> {
    /// A model that is a counterexample beyond doubt, given one that may not be. An error says
    /// what stands in the way.
    pub(super) fn confirm(&mut self, mut model: Model, budget: Budget) -> Result<Model, String> {
        let reason = self.doubt(&model);
        let is_quantified = !self.query.for_all.is_empty();
        if self.has_doubts() {
            self.aim(true);
            model.insert(self.world.lenient, 1);
            if is_quantified || self.world.f.evaluate(&model)[self.query.goal.index()] == 0 {
                let Solution::Refuted(other) = self.solve(budget) else { return Err(reason) };
                model = other;
                model.insert(self.world.lenient, 1);
            }
        }
        self.last_doubt(&model).map_or(Ok(model), Err)
    }

    pub(super) fn solve(&mut self, budget: Budget) -> Solution {
        if self.query.for_all.is_empty() {
            return self.solve_in_parts(budget);
        }
        if self.is_tangled() {
            let f = &mut self.world.f;
            let guess =
                quantified::imitation(f, &self.source.choices.all, &self.target.choices.all);
            let query = Query { goal: f.substitute(self.query.goal, &guess), ..Query::default() };
            let is_proved = matches!(decide(f, &query, budget), Answer::Impossible(_));
            return if is_proved && !self.freeze_could_cheat() {
                Solution::Proved
            } else {
                Solution::Open
            };
        }
        let has_fields = result(&self.source).len() > 1;
        match if has_fields { self.solve_apart(budget) } else { self.solve_quantified(budget) } {
            Solution::Proved if self.freeze_could_cheat() => self.solve_in_order(budget),
            solution => solution,
        }
    }

    fn solve_in_parts(&mut self, budget: Budget) -> Solution {
        let f = &mut self.world.f;
        let cone = |run: &Record| f.cone(&result(run).iter().map(|it| it.bits).collect::<Vec<_>>());
        let (mut shared, in_target) = (cone(&self.source), cone(&self.target));
        shared.retain(|expr| in_target.binary_search(expr).is_ok());
        let mut open: Vec<Expr> = self.differences.iter().map(|it| it.1).collect();
        open.retain(|&goal| f.as_constant(goal) != Some(0));
        let glance = Budget { diagram_steps: GLANCE_STEPS, solver_resources: 0, ..budget };
        let mut impossible = Vec::new();
        for (budget, is_hard) in [(glance, false), (budget, true)] {
            self.was_hard = is_hard && !open.is_empty();
            for goal in std::mem::take(&mut open) {
                if is_hard && open.len() == MAX_OPEN {
                    break;
                }
                if impossible.iter().any(|&other| f.is_renaming(goal, other)) {
                    continue;
                }
                match decide(f, &Query { goal, shared: shared.clone(), ..Query::default() }, budget)
                {
                    Answer::Possible(model) => return Solution::Refuted(model),
                    Answer::Unknown => open.push(goal),
                    Answer::Impossible(_) => impossible.push(goal),
                }
            }
        }
        if open.is_empty() { Solution::Proved } else { Solution::Open }
    }

    /// Has the source's float operators aim at the target's values.
    fn solve_by_wishes(&mut self, budget: Budget) -> Option<Solution> {
        let (f, choices) = (&mut self.world.f, &self.source.choices);
        choices.wishes.first()?;
        let mut others = choices.all.clone();
        others.retain(|it| !choices.wishes.contains(&it.variable));
        let fixed = quantified::imitation(f, &others, &self.target.choices.all);
        let query = Query { goal: f.substitute(self.query.goal, &fixed), ..Query::default() };
        let computed =
            self.target.steps.iter().rev().flat_map(|step| &step.value).flat_map(|it| &it.fields);
        let values = result(&self.target).iter().chain(computed).map(|it| it.bits);
        // Other lanes have nothing to offer.
        let cone = (result(&self.source).len() > 1).then(|| f.cone(&[query.goal]));
        let values =
            values.filter(|it| cone.as_ref().is_none_or(|cone| cone.binary_search(it).is_ok()));
        let offers: Vec<Expr> =
            values.filter(|&it| Format::WIDTHS.contains(&f.width(it))).collect();
        match decide_wishes(f, &query, &choices.wishes, &offers, budget) {
            Answer::Impossible(_) => Some(Solution::Proved),
            _ if query.goal != self.query.goal => None,
            Answer::Possible(model) => Some(Solution::Refuted(model)),
            Answer::Unknown => Some(Solution::Open),
        }
    }

    pub(super) fn solve_quantified(&mut self, budget: Budget) -> Solution {
        if let Some(solution) = self.solve_by_wishes(budget) {
            return solution;
        }
        let f = &mut self.world.f;
        let guess = quantified::imitation(f, &self.source.choices.all, &self.target.choices.all);
        match quantified::solve(f, &self.query, guess, budget) {
            Answer::Impossible(_) => Solution::Proved,
            Answer::Possible(model) => Solution::Refuted(model),
            Answer::Unknown => Solution::Open,
        }
    }

    /// The query lets the source's `freeze` see how the caller will read the target's undef,
    /// which would prove that `freeze undef` may become `undef`.
    fn freeze_could_cheat(&self) -> bool {
        let mut observed = self.target.observed.iter();
        self.query.for_all.iter().any(|it| !self.source.choices.open.contains_key(it))
            && observed.any(|&it| !self.target.choices.open_in(&self.world.f, &[it]).is_empty())
    }

    /// Proves with the source's `freeze`s fixed in advance, or refutes with two readings of the
    /// target that no one run of the source matches.
    fn solve_in_order(&mut self, budget: Budget) -> Solution {
        let whole = self.query.clone();
        let f = &mut self.world.f;
        let [old, new] = [&self.source.choices, &self.target.choices].map(|choices| {
            let closed = choices.all.iter().filter(|it| !choices.open.contains_key(&it.variable));
            closed.copied().collect::<Vec<_>>()
        });
        let fixed = quantified::imitation(f, &old, &new);
        self.query.goal = f.substitute(whole.goal, &fixed);
        self.query.for_all.retain(|variable| !fixed.contains_key(variable));
        if let Solution::Proved = self.solve_quantified(budget) {
            return Solution::Proved;
        }
        let f = &mut self.world.f;
        let mut again = FxHashMap::default();
        self.query = whole;
        for (choices, is_source) in [(&self.source.choices, true), (&self.target.choices, false)] {
            for open in choices.all.iter().filter(|it| choices.open.contains_key(&it.variable)) {
                let copy = f.variable(f.width(open.variable));
                again.insert(open.variable, copy);
                self.query.for_all.extend(is_source.then_some(copy));
            }
        }
        let second = f.substitute(self.query.goal, &again);
        self.query.goal = f.or(self.query.goal, second);
        self.differences = vec![(Difference::Undef, self.query.goal)];
        match self.solve_quantified(budget) {
            Solution::Proved => Solution::Open,
            solution => solution,
        }
    }
}
