//! The question "does the target do something that the source cannot?" as a formula.

use rustc_hash::FxHashMap;

use super::encode::{Run, encode};
use super::repair::Tweak;
use super::world::World;
use super::{calls, quantified};
use crate::gate::refine::report::Difference;
use crate::gate::refine::{Pair, values};
use crate::semantics::{Domain, Format};
use crate::solve::{Answer, Budget, Expr, Model, Query, decide, decide_wishes};

/// Diagram steps for a first look at each way to differ, before any gets the whole budget.
const GLANCE_STEPS: u64 = 30_000;

pub(super) struct Problem {
    pub(super) world: World,
    pub(super) source: Run,
    pub(super) target: Run,
    /// The precondition holds and the source is defined.
    pub(super) care: Expr,
    /// The ways to differ, each within `care`.
    pub(super) differences: Vec<(Difference, Expr)>,
    /// The query that the last answer came from.
    pub(super) query: Query,
    /// A glance did not settle it.
    pub(super) was_hard: bool,
}

pub(super) enum Solution {
    Proved,
    Refuted(Model),
    Open,
}

impl Problem {
    pub(super) fn new(pair: &Pair, undef: bool, tweaks: &[Tweak]) -> Result<Problem, String> {
        let mut world = World::new(undef);
        world.trips = pair.trips;
        for id in pair.source.parameters() {
            let parameter = &pair.source[id];
            let defined = parameter.attributes.noundef || tweaks.contains(&Tweak::Noundef(id));
            let input = world.input(&parameter.ty, defined);
            world.arguments.push(input);
        }
        let source = encode(&mut world, pair.source, Some(pair.target), &[])?;
        let target = encode(&mut world, pair.target, None, tweaks)?;
        let mut care = world.formula.not(source.ub);
        for tweak in tweaks {
            let holds = tweak.precondition(&mut world);
            care = world.formula.and(care, holds);
        }
        let f = &mut world.formula;
        let calls = calls::differ(f, &source, &target);
        let ub = if source.ub == target.ub { f.truth(false) } else { target.ub };
        let mut differences = vec![(Difference::Ub, ub), (Difference::Calls, calls)];
        differences.iter_mut().for_each(|it| it.1 = f.and(care, it.1));
        let both_return = values::all(f, [care, source.returns, target.returns]);
        for (old, new) in source.result.iter().zip(&target.result) {
            let defined = f.and_not(both_return, old.poison);
            if old.poison != new.poison {
                differences.push((Difference::Poison, f.and(defined, new.poison)));
            }
            let differs = f.differ(old.bits, new.bits);
            differences.push((Difference::Value, f.and(defined, differs)));
        }
        let goal = values::any(f, differences.iter().map(|it| it.1));
        let mut for_all: Vec<Expr> = source.choices.all.iter().map(|it| it.variable).collect();
        if !for_all.is_empty() {
            let present = f.variables(&[goal]);
            for_all.retain(|variable| present.contains(variable));
        }
        let query = Query { goal, for_all, ..Query::default() };
        Ok(Problem { world, source, target, care, differences, query, was_hard: false })
    }

    /// Whether it is shown that neither side goes round a loop while the source is defined.
    pub(super) fn never_loops(&mut self, budget: Budget) -> bool {
        let f = &mut self.world.formula;
        let loops = f.or(self.source.loops, self.target.loops);
        let query = Query { goal: f.and(self.care, loops), ..Query::default() };
        f.as_constant(query.goal) == Some(0)
            || matches!(decide(f, &query, budget), Answer::Impossible(_))
    }

    pub(super) fn solve(&mut self, budget: Budget) -> Solution {
        if self.query.for_all.is_empty() {
            return self.solve_in_parts(budget);
        }
        let has_fields = self.source.result.len() > 1;
        match if has_fields { self.solve_apart(budget) } else { self.solve_quantified(budget) } {
            Solution::Proved if self.freeze_could_cheat() => self.solve_in_order(budget),
            solution => solution,
        }
    }

    fn solve_in_parts(&mut self, budget: Budget) -> Solution {
        let f = &mut self.world.formula;
        let cone = |run: &Run| f.cone(&run.result.iter().map(|it| it.bits).collect::<Vec<_>>());
        let (mut shared, in_target) = (cone(&self.source), cone(&self.target));
        shared.retain(|expr| in_target.binary_search(expr).is_ok());
        let mut open: Vec<Expr> = self.differences.iter().map(|it| it.1).collect();
        open.retain(|&goal| f.as_constant(goal) != Some(0));
        let glance = Budget { diagram_steps: GLANCE_STEPS, solver_resources: 0, ..budget };
        let mut impossible = Vec::new();
        for (budget, is_hard) in [(glance, false), (budget, true)] {
            self.was_hard = is_hard && !open.is_empty();
            for goal in std::mem::take(&mut open) {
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
        let (f, choices) = (&mut self.world.formula, &self.source.choices);
        choices.wishes.first()?;
        let mut others = choices.all.clone();
        others.retain(|it| !choices.wishes.contains(&it.variable));
        let fixed = quantified::imitation(f, &others, &self.target.choices.all);
        let query = Query { goal: f.substitute(self.query.goal, &fixed), ..Query::default() };
        let computed = self.target.steps.iter().rev().flat_map(|step| &step.value);
        let values = self.target.result.iter().chain(computed).map(|it| it.bits);
        // Other lanes have nothing to offer.
        let cone = (self.source.result.len() > 1).then(|| f.cone(&[query.goal]));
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
        let f = &mut self.world.formula;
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
        let arguments = self.target.events.iter().flat_map(|event| &event.arguments);
        let mut observed = arguments.chain(&self.target.result);
        self.query.for_all.iter().any(|it| !self.source.choices.open.contains_key(it))
            && observed
                .any(|&it| !self.target.choices.open_in(&self.world.formula, &[it]).is_empty())
    }

    /// Proves with the source's `freeze`s fixed in advance, or refutes with two readings of the
    /// target that no one run of the source matches.
    fn solve_in_order(&mut self, budget: Budget) -> Solution {
        let whole = self.query.clone();
        let f = &mut self.world.formula;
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
        let f = &mut self.world.formula;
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
