//! Proofs. This is the only module that touches Z3.
//!
//! Invariant: nothing here trusts an analysis, a rule or a sample. A proof rests on the
//! semantics of the instructions alone, and running out of budget is never a proof.

mod bdd;
mod blast;
mod cases;
mod circuit;
mod clauses;
mod climb;
mod decide;
mod depth;
mod enumerate;
mod exhaust;
mod expr;
mod facts;
mod floats;
mod formula;
mod guess;
mod integers;
mod laws;
mod lazy;
mod memo;
mod normal;
mod order;
mod payloads;
mod query;
mod reals;
mod rebuild;
mod renaming;
mod ring;
mod sat;
mod smtlib;
mod solver;
#[cfg(test)]
mod tests;
mod tidy;
mod weaken;
mod wishes;

pub(crate) use decide::{decide, decide_floats};
pub(crate) use facts::Facts;
pub(crate) use formula::{Expr, Formula, Model};
pub(crate) use lazy::{Effort, Finding, Search, Theory};
pub(crate) use memo::forget_answers;
pub(crate) use query::{Answer, Budget, Query, Taste};
pub use query::{Method, Prover};
pub(crate) use reals::{Equality, Equation, Ratio, Reals};
pub(crate) use smtlib::script;
pub(crate) use solver::solver_version;
pub(crate) use wishes::decide_wishes;
