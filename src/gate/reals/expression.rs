//! One side of a rewrite: the arithmetic at its root, down to unknown numbers and constants.

use crate::semantics::term::{Term, TermId, Terms};
use crate::semantics::{Int, Op};

pub(super) struct Expression<'t> {
    pub(super) terms: &'t Terms,
    pub(super) root: TermId,
    /// Operands first, like the other two.
    pub(super) operations: Vec<TermId>,
    pub(super) constants: Vec<TermId>,
    pub(super) leaves: Vec<TermId>,
}

impl<'t> Expression<'t> {
    /// A negation is exact, so it is seen through even if it is kept.
    pub(super) fn of(terms: &'t Terms, root: TermId, is_kept: impl Fn(TermId) -> bool) -> Self {
        let (mut operations, mut constants, mut leaves) = (Vec::new(), Vec::new(), Vec::new());
        let mut reached = vec![root];
        for id in terms.cone(&[root]).into_iter().rev() {
            let is_open = |op: Op| {
                op == Op::FNeg || ((op.is_real_arithmetic() || op == Op::Freeze) && !is_kept(id))
            };
            if !reached.contains(&id) {
                continue;
            } else if terms[id].constant().is_some() {
                constants.insert(0, id);
            } else if terms[id].op().is_some_and(is_open) {
                reached.extend(&terms[id].args);
                operations.insert(0, id);
            } else {
                leaves.insert(0, id);
            }
        }
        Expression { terms, root, operations, constants, leaves }
    }

    /// The operations that round.
    pub(super) fn rounding(&self) -> impl Iterator<Item = &'t Term> {
        self.with(Op::is_float_math)
    }

    pub(super) fn with(&self, is_wanted: impl Fn(Op) -> bool) -> impl Iterator<Item = &'t Term> {
        let all = self.operations.iter().map(|&id| &self.terms[id]);
        all.filter(move |it| it.op().is_some_and(&is_wanted))
    }

    pub(super) fn float(&self, id: TermId) -> Option<Int> {
        Some(Int::new(self.terms[id].width, self.terms[id].constant()?))
    }

    /// How many paths lead from the root to `leaf`. A `freeze` reads once.
    pub(super) fn reads(&self, leaf: TermId) -> usize {
        let mut paths = vec![0usize; self.root.index() + 1];
        paths[self.root.index()] = 1;
        for &id in self.operations.iter().rev() {
            let term = &self.terms[id];
            let own = if term.op() == Some(Op::Freeze) { 1 } else { paths[id.index()] };
            term.args
                .iter()
                .for_each(|arg| paths[arg.index()] = own.saturating_add(paths[arg.index()]));
        }
        paths[leaf.index()]
    }
}
