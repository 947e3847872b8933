//! Truths about rounded operations, which let a proof do without their circuits.
//!
//! Invariant: a law is true on every input. It may name roundings that the goal does not have.

mod exact;
mod order;
mod single;
mod statements;
#[cfg(test)]
mod tests;

use self::statements::Laws;
use super::formula::{Expr, Formula};
use crate::semantics::Domain;

/// A goal with more roundings gets no laws.
const MAX_ROUNDINGS: usize = 24;

/// What is true of the roundings under `goal`.
pub(super) fn laws(f: &mut Formula, goal: Expr) -> Expr {
    let (roundings, all) = (f.roundings(goal), f.truth(true));
    if roundings.len() > MAX_ROUNDINGS {
        return all;
    }
    let mut laws = Laws { f, all };
    exact::state(&mut laws, &roundings);
    let both = laws.f.and(goal, laws.all);
    let roundings = laws.f.roundings(both);
    roundings.iter().for_each(|&(result, prim)| single::state(&mut laws, result, prim));
    order::state(&mut laws, goal, &roundings);
    laws.all
}
