//! Proposes changes to phis, branches and loops.
//!
//! A proposal saves more than it adds, and runs nothing new in a deeper loop. Whether it is
//! right is for `gate::flow` to say.

mod blocks;
mod branches;
mod carry;
mod hoist;
mod joins;
mod loops;
mod phis;
mod proposer;
mod tails;

pub(crate) use loops::offset;
pub(crate) use proposer::{Proposal, Proposer, price};
