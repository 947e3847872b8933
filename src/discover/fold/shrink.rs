//! Reduces a fold to the smallest pattern that it needs.

use itertools::Itertools;

use super::rewrite::Fold;
use crate::semantics::Op;
use crate::semantics::term::{Head, Term, TermId};
use crate::target::Model;

impl Fold {
    /// A fold that still holds and pays, with no instruction, flag, constant or fact to spare.
    pub(crate) fn shrink(mut self, model: &Model) -> Fold {
        let mut rejected = Vec::new();
        let (paid, saved) = (self.pays(model, None), self.instructions_saved());
        let mut is_good = |fold: &Fold| {
            let pays = || fold.pays(model, None) || (!paid && fold.instructions_saved() >= saved);
            let is_good = !rejected.contains(fold) && pays() && fold.holds() == Some(true);
            rejected.push(fold.clone());
            is_good
        };
        while let Some(smaller) = self.reductions().into_iter().find(&mut is_good) {
            self = smaller;
        }
        self.weaken_facts()
    }

    /// The folds that are one step more general, the boldest first.
    fn reductions(&self) -> Vec<Fold> {
        let constants = (0..self.before.0).map(TermId).filter(|&id| self.could_vary(id));
        let abstracted = self.inner().rev().chain(constants);
        let abstracted = abstracted.map(|id| self.with_head(id, Head::Input(0)));
        let flags = self
            .inner()
            .chain([self.before])
            .flat_map(|id| self.terms[id].flags().iter().map(move |flag| (id, flag)));
        let unflagged = flags.map(|(id, flag)| {
            self.with_head(id, Head::Op(self.terms[id].op()?, self.terms[id].flags() - flag))
        });
        self.parts().chain(abstracted).chain(unflagged).flatten().collect()
    }

    pub(super) fn with_head(&self, target: TermId, head: Head) -> Option<Fold> {
        self.edited(|id, term| if id == target { Term { head, ..term } } else { term })
    }

    /// Whether it is a constant in whose place LLVM would take any value.
    fn could_vary(&self, id: TermId) -> bool {
        let needs_it = |(_, user): (TermId, &Term)| {
            matches!(user.op(), Some(Op::Gep | Op::IsFPClass)) && user.args.last() == Some(&id)
        };
        self.terms[id].constant().is_some() && !self.is_wide() && !self.terms.iter().any(needs_it)
    }

    /// A part of the left side for a part of the right that reads the same inputs.
    fn parts(&self) -> impl Iterator<Item = Option<Fold>> {
        let terms = &self.terms;
        let inputs = |id: TermId| {
            let is_input = |it: &TermId| matches!(terms[*it].head, Head::Input(_));
            terms.cone(&[id]).into_iter().filter(is_input).collect_vec()
        };
        let (old, new) = (&terms[self.before], &terms[self.after]);
        let differing = old.args.iter().zip(&new.args).filter(|(a, b)| a != b).exactly_one().ok();
        let below_top = differing.filter(|_| old.op() == new.op()).map(|(&a, &b)| (a, b));
        let kept = terms.cone(&[self.after]);
        let going = self.inner().filter(|id| !kept.contains(id)).collect_vec();
        let alike = going
            .into_iter()
            .cartesian_product(kept)
            .filter(move |it| inputs(it.0) == inputs(it.1));
        let pairs = alike.chain(below_top).filter(|it| terms[it.0].size() == terms[it.1].size());
        pairs.map(|(before, after)| Fold { before, after, ..self.clone() }.edited(|_, term| term))
    }
}
