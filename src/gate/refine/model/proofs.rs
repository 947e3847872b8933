//! The queries of a lockstep proof, and the budget that they share.

use super::world::World;
use crate::gate::refine::digest::digest;
use crate::semantics::{Domain, mask};
use crate::solve::{
    Answer, Budget, Effort, Expr, Facts, Finding, Formula, Prover, Query, Search, Theory, decide,
    script,
};

/// For a guess, whose failure only makes later queries harder.
const GLANCE: Effort = Effort { stages: 5, work: 150_000 };
/// For a guess that the proof is likely to need.
const FAIR: Effort = Effort { stages: 7, work: 2_500_000 };
const THOROUGH: Effort = Effort { stages: 60, work: 12_000_000 };
/// What is left open goes to the other methods, with so much to spend, until they have failed so often.
const SOLVER_FAILURES: u32 = 3;
const SOLVER_RESOURCES: u32 = 1_500_000;
const DIAGRAM_STEPS: u64 = 200_000;

impl Theory for World {
    fn formula(&mut self) -> &mut Formula {
        &mut self.f
    }

    fn definition(&mut self, variable: Expr) -> Option<Expr> {
        self.define(variable)
    }

    fn application(&self, variable: Expr) -> Option<(u32, Expr)> {
        self.variable_to_call.get(&variable).copied()
    }

    fn facts(&self) -> Option<&Facts> {
        Some(&self.facts)
    }
}

impl World {
    /// Whether a short search shows that `claim` never holds together with `context`.
    pub(crate) fn plainly_never(&mut self, claim: Expr, context: Expr) -> bool {
        self.never_with(claim, context, GLANCE)
    }

    /// The same with a longer search.
    pub(crate) fn soon_never(&mut self, claim: Expr, context: Expr) -> bool {
        self.never_with(claim, context, FAIR)
    }

    /// The same with a long search.
    pub(crate) fn never(&mut self, claim: Expr, context: Expr) -> bool {
        self.never_with(claim, context, THOROUGH)
    }

    pub(crate) fn is_exhausted(&self) -> bool {
        self.work_left == 0 || self.deadline.is_some_and(|it| it <= std::time::Instant::now())
    }

    fn never_with(&mut self, claim: Expr, context: Expr, effort: Effort) -> bool {
        if [claim, context].iter().any(|&it| self.f.as_constant(it) == Some(0)) {
            return true;
        }
        let attempt = (effort, self.facts.guarded);
        match self.query_to_failure.get(&(claim, context)) {
            Some(None) => return true,
            Some(Some(failed)) if failed.0 >= attempt.0 && failed.1 == attempt.1 => return false,
            _ if self.is_exhausted() => return false,
            _ => self.facts.index(&self.f),
        }
        let (keeps_script, work) = (self.options.keep_scripts, effort.work.min(self.work_left));
        let may_ask =
            effort == THOROUGH && work == effort.work && self.solver_failures < SOLVER_FAILURES;
        let mut search = Search::new(self);
        let finding = search.run(claim, context, Effort { work, ..effort });
        let (spent, mut is_proved) = (search.work(), matches!(finding, Finding::Impossible));
        let asks = may_ask && matches!(finding, Finding::Unknown);
        let excerpt = (asks || (is_proved && keeps_script)).then(|| search.excerpt());
        self.work_left = self.work_left.saturating_sub(spent);
        if let Some((formula, goal)) = excerpt {
            let query = Query { goal, ..Query::default() };
            if asks {
                let (diagram_steps, solver_resources) = (DIAGRAM_STEPS, SOLVER_RESOURCES);
                let budget = Budget {
                    prover: Prover::Auto,
                    diagram_steps,
                    solver_resources,
                    deadline: self.deadline,
                };
                is_proved = matches!(decide(&formula, &query, budget), Answer::Impossible(_));
                self.solver_failures += u32::from(!is_proved);
                self.work_left = self.work_left.saturating_sub(THOROUGH.work);
            }
            let text = || format!("; expected: unsat\n{}", script(&formula, &query));
            self.scripts.extend((is_proved && keeps_script).then(text));
        }
        self.query_to_failure.insert((claim, context), (!is_proved).then_some(attempt));
        is_proved
    }

    /// The values of `expr` on two inputs of small positive numbers. Expressions that differ in
    /// them are seldom worth comparing.
    pub(crate) fn sample(&mut self, expr: Expr) -> [u128; 2] {
        for (round, values) in self.samples.iter_mut().enumerate() {
            self.f.evaluate_more(values, |variable, values| {
                let name = match self.variable_to_call.get(&variable) {
                    Some(&(function, argument)) => {
                        (function as usize, Some(values[argument.index()]))
                    }
                    None => (variable.index(), None),
                };
                match self.f.width(variable) {
                    1 => 0,
                    width => u128::from(digest(&(round, name))) & mask(width.min(14) - 1),
                }
            });
        }
        [0, 1].map(|round| self.samples[round][expr.index()])
    }
}
