//! From examples and corpora to rules, their evidence and their patches.

pub(crate) mod by_hand;
mod catalog;
pub(crate) mod corpus;
mod effect;
mod enumerate;
mod evidence;
mod findings;
pub(crate) mod fold;
pub(crate) mod generalize;
mod harvest;
pub(crate) mod lit;
mod matcher;
mod memo;
mod mend;
mod merge;
mod novelty;
pub(crate) mod occurrences;
mod opcodes;
pub(crate) mod patch;
mod review;
mod search;
mod session;

pub(crate) use catalog::{Catalog, Entry, Filter, rule_file};
pub(crate) use effect::measure_effects;
pub(crate) use enumerate::{enumerate, operators_named};
pub(crate) use evidence::Evidence;
pub(crate) use harvest::harvest;
pub(crate) use memo::Memo;
pub(crate) use review::{judge_novelty, measure, review};
pub(crate) use search::Discovery;
pub(crate) use session::Session;
