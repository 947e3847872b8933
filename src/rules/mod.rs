//! The rule language: reading rules, and checking them.
//!
//! Invariant: a `Rule` is well typed, and matching its pattern fixes every variable and width.

mod expand;
mod lower;
mod rule;
mod set;
mod sexp;
mod typing;

pub(crate) use rule::{Class, Instance, Literal, Pattern, PatternKind, Rule};
pub(crate) use set::RuleSet;
