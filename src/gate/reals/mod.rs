//! Rewrites of float arithmetic that are not bit-exact, and that `reassoc`, `arcp` or `contract` allow.
//!
//! Invariant: every instruction that is rewritten has the flags that the rewrite needs, and both
//! sides are equal as real numbers. Only a constant that is folded from two others may be rounded.

mod expression;
mod permission;
mod reading;

use self::expression::Expression;
use crate::semantics::Flags;
use crate::semantics::term::{TermId, Terms};
use crate::solve::{Budget, Equality, Equation};

/// Two expressions, of which the flags of the old one allow the form of the new one.
pub(crate) struct Rewrite<'t> {
    old: Expression<'t>,
    new: Expression<'t>,
    /// The flags that all the old arithmetic has.
    licence: Flags,
}

impl<'t> Rewrite<'t> {
    /// `None` if the flags do not allow it. What `is_kept` is an unknown number to both sides.
    pub(crate) fn new(
        terms: &'t Terms,
        [old, new]: [TermId; 2],
        is_kept: impl Fn(TermId) -> bool,
    ) -> Option<Rewrite<'t>> {
        let [old, new] = [old, new].map(|root| Expression::of(terms, root, &is_kept));
        let licence = old.rounding().map(|it| it.flags()).reduce(|a, b| a & b)?;
        permission::allows(licence, &old, &new).then_some(Rewrite { old, new, licence })
    }

    pub(crate) fn decide(&self, budget: Budget) -> Equality {
        let mut answer = Equality::Fails;
        for equation in self.equations() {
            match equation.decide(budget) {
                holds @ Equality::Holds(_) => return holds,
                Equality::Unknown => answer = Equality::Unknown,
                Equality::Fails => {}
            }
        }
        answer
    }

    /// One for each way to read the new constants, the plain way first. Any one is a proof.
    pub(crate) fn equations(&self) -> impl Iterator<Item = Equation> {
        reading::equations(self.licence, &self.old, &self.new)
    }

    /// The unknown numbers that the new side reads more than once.
    pub(crate) fn repeated(&self) -> impl Iterator<Item = TermId> {
        self.new.leaves.iter().copied().filter(|&leaf| self.new.reads(leaf) > 1)
    }
}
