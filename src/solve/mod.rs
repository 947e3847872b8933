//! Proofs. This is the only module that touches Z3.
//!
//! Invariant: nothing here trusts an analysis, a rule or a sample. A proof rests on the
//! semantics of the instructions alone, and running out of budget is never a proof.

mod bdd;
mod cases;
mod circuit;
mod climb;
mod decide;
mod enumerate;
mod exhaust;
mod floats;
mod formula;
mod guess;
mod integers;
mod memo;
mod order;
mod rebuild;
mod renaming;
mod ring;
mod smtlib;
mod solver;
#[cfg(test)]
mod tests;
mod weaken;
mod wishes;

pub(crate) use decide::{Answer, Budget, Query, Taste, decide};
pub use decide::{Method, Prover};
pub(crate) use formula::{Expr, Formula, Model};
pub(crate) use memo::forget_answers;
pub(crate) use smtlib::script;
pub(crate) use solver::solver_version;
pub(crate) use wishes::decide_wishes;
