//! Keeps the queries about a vector as small and as few as those about one lane.

use super::problem::{Problem, Solution};
use crate::gate::refine::values;
use crate::solve::{Budget, Expr, Query};

impl Problem {
    /// Solves on their own the ways to differ that share no choice of the source, since the
    /// source can then make the right choices for all of them at once.
    pub(super) fn solve_apart(&mut self, budget: Budget) -> Solution {
        let (f, whole) = (&mut self.world.formula, self.query.clone());
        let mut parts: Vec<Query> = Vec::new();
        for &(_, goal) in &self.differences {
            let mut for_all = f.variables(&[goal]);
            for_all.retain(|variable| whole.for_all.contains(variable));
            let mut part = Query { goal, for_all, ..Query::default() };
            let shares =
                |other: &mut Query| other.for_all.iter().any(|it| part.for_all.contains(it));
            for other in parts.extract_if(.., shares).collect::<Vec<_>>() {
                part.goal = values::any(f, [other.goal, part.goal]);
                part.for_all.extend(other.for_all);
            }
            part.for_all.sort_unstable();
            part.for_all.dedup();
            parts.extend((f.as_constant(part.goal) != Some(0)).then_some(part));
        }
        let (mut solution, mut proved) = (Solution::Proved, Vec::new());
        for part in parts {
            let goal = part.goal;
            let quantified = self.world.formula.variables(&[goal]);
            let quantified: Vec<bool> =
                quantified.iter().map(|it| part.for_all.contains(it)).collect();
            let alike = proved.iter().filter(|it: &&(Expr, Vec<bool>)| it.1 == quantified);
            if alike.map(|it| it.0).any(|old| self.world.formula.is_renaming(goal, old)) {
                continue;
            }
            self.query = part;
            match self.solve_quantified(budget) {
                Solution::Proved => proved.push((goal, quantified)),
                Solution::Open => solution = Solution::Open,
                refuted @ Solution::Refuted(_) => return refuted,
            }
        }
        self.query = whole;
        solution
    }
}
