//! The rule language: reading rules, and checking them.
//!
//! Invariant: a `Rule` is well typed, and matching its pattern fixes every variable and width.

mod check;
mod entry;
mod expand;
mod lower;
mod outline;
mod rule;
mod scope;
mod set;
mod sexp;
mod slips;
mod sorts;
mod tree;
mod typing;

pub(crate) use check::{
    Counterexample, Flaw, Outcome, Policy, Reach, Review, Verdict, check, check_all, queries,
    spell_widths,
};
pub(crate) use entry::Entry;
pub(crate) use outline::{Need, Outline, Shelf};
pub(crate) use rule::{Guard, Instance, Literal, NodeKind, Pattern, PatternKind, Rule};
pub(crate) use set::{RuleSet, is_rule_file};
pub(crate) use tree::{Tree, Trees};
