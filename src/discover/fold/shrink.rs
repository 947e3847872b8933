//! Reduces a fold to the smallest pattern that it needs.

use itertools::Itertools;

use super::rewrite::Fold;
use crate::semantics::term::{Head, Term, TermId};
use crate::target::Model;

impl Fold {
    /// A fold that still holds and pays, with no instruction, flag or constant to spare.
    pub(crate) fn shrink(mut self, model: &Model) -> Fold {
        let mut rejected = Vec::new();
        let mut is_good = |fold: &Fold| {
            let is_good =
                !rejected.contains(fold) && fold.pays(model, None) && fold.holds() == Some(true);
            rejected.push(fold.clone());
            is_good
        };
        while let Some(smaller) = self.reductions().into_iter().find(&mut is_good) {
            self = smaller;
        }
        self
    }

    /// The folds that are one step more general, the boldest first.
    pub(crate) fn reductions(&self) -> Vec<Fold> {
        let edited = |target: TermId, head: Head| {
            Fold::new(&self.terms, self.before, self.after, |id, term| {
                if id == target { Term { head, ..term } } else { term }
            })
        };
        let constants =
            (0..self.before.0).map(TermId).filter(|&id| self.terms[id].constant().is_some());
        let abstracted = self.inner().rev().chain(constants).map(|id| edited(id, Head::Input(0)));
        let flags = self
            .inner()
            .chain([self.before])
            .flat_map(|id| self.terms[id].flags().iter().map(move |flag| (id, flag)));
        let unflagged = flags.map(|(id, flag)| {
            edited(id, Head::Op(self.terms[id].op()?, self.terms[id].flags() - flag))
        });
        [self.without_top()].into_iter().chain(abstracted).chain(unflagged).flatten().collect()
    }

    /// The fold of the one operand in which both sides differ, if their last step is the same.
    fn without_top(&self) -> Option<Fold> {
        let (old, new) = (&self.terms[self.before], &self.terms[self.after]);
        let differing = old.args.iter().zip(&new.args).filter(|(a, b)| a != b).exactly_one().ok();
        let (&before, &after) = differing.filter(|(a, b)| {
            old.op() == new.op() && self.terms[**a].width == self.terms[**b].width
        })?;
        Fold::new(&self.terms, before, after, |_, term| term)
    }
}
