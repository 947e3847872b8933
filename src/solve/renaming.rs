//! Recognizes a query that was asked before of other variables, as those of the next lane.

use super::formula::{Expr, Formula};
use crate::semantics::Domain;

impl Formula {
    /// Whether `goal` is `other` with other variables, in the same order.
    pub(crate) fn is_renaming(&mut self, goal: Expr, other: Expr) -> bool {
        let (own, theirs) = (self.variables(&[goal]), self.variables(&[other]));
        own.iter().map(|&it| self.width(it)).eq(theirs.iter().map(|&it| self.width(it)))
            && self.substitute(goal, &own.into_iter().zip(theirs).collect()) == other
    }
}
