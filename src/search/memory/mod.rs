//! Proposes changes to addresses, loads and stores.
//!
//! Whatever is a question of values goes to the search for regions, on a lowering in which each
//! pointer is its address. The rest is choosing what to ask the gate.

mod addresses;
mod integers;
#[cfg(test)]
mod lie_tests;
mod lift;
mod loads;
mod price;
mod proposer;
mod reuse;
mod selects;
mod stores;

pub(crate) use addresses::Neighbours;
pub(crate) use proposer::{Proposal, Proposer};
pub(crate) use reuse::Numbering;
pub(crate) use stores::runs_of_stores;
