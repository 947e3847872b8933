//! Keeps the queries about a vector as small and as few as those about one lane.

use super::problem::{MAX_OPEN, Problem, Solution};
use crate::gate::refine::model::value::any;
use crate::solve::{Budget, Expr, Query};

impl Problem<'_> {
    /// Solves on their own the ways to differ that share no choice of the source, since the
    /// source can then make the right choices for all of them at once.
    pub(super) fn solve_apart(&mut self, budget: Budget) -> Solution {
        let (f, whole) = (&mut self.world.f, self.query.clone());
        let mut parts: Vec<Query> = Vec::new();
        for &(_, goal) in &self.differences {
            let mut for_all = f.variables(&[goal]);
            for_all.retain(|variable| whole.for_all.contains(variable));
            let mut part = Query { goal, for_all, ..Query::default() };
            let shares =
                |other: &mut Query| other.for_all.iter().any(|it| part.for_all.contains(it));
            for other in parts.extract_if(.., shares).collect::<Vec<_>>() {
                part.goal = any(f, [other.goal, part.goal]);
                part.for_all.extend(other.for_all);
            }
            part.for_all.sort_unstable();
            part.for_all.dedup();
            parts.extend((f.as_constant(part.goal) != Some(0)).then_some(part));
        }
        let (mut open, mut proved) = (0, Vec::new());
        for part in parts {
            let goal = part.goal;
            let quantified = self.world.f.variables(&[goal]);
            let quantified: Vec<bool> =
                quantified.iter().map(|it| part.for_all.contains(it)).collect();
            let alike = proved.iter().filter(|it: &&(Expr, Vec<bool>)| it.1 == quantified);
            if alike.map(|it| it.0).any(|old| self.world.f.is_renaming(goal, old)) {
                continue;
            }
            self.query = part;
            match self.solve_quantified(budget) {
                Solution::Proved => proved.push((goal, quantified)),
                Solution::Open if open + 1 == MAX_OPEN => {
                    open += 1;
                    break;
                }
                Solution::Open => open += 1,
                refuted @ Solution::Refuted(_) => return refuted,
            }
        }
        self.query = whole;
        if open == 0 { Solution::Proved } else { Solution::Open }
    }
}
