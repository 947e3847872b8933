//! Checks and makes changes to phis, branches and loops.
//!
//! Invariant: an edit says only what to do. What it is compared with, and the facts that hold
//! there, are derived here from the function as it stands.

mod admit;
mod blocks;
mod branches;
mod carry;
#[cfg(test)]
mod carry_tests;
mod check;
mod edit;
mod first_trip;
mod hoist;
mod joins;
mod loops;
mod phis;
mod reshape;
#[cfg(test)]
mod reshape_tests;
mod tails;
#[cfg(test)]
mod tests;

pub(crate) use blocks::{is_passage, onward};
pub(crate) use branches::{arrivals, assumed_before, cases, settled, way_for};
pub(crate) use carry::extensions;
pub(crate) use edit::{Closed, Cut, Edit, Made};
pub(crate) use first_trip::first_way;
pub(crate) use hoist::{is_total, leaders};
pub(crate) use joins::{Selects, dying, has_plain_edges, on_edge};
pub(crate) use loops::{Ring, Runs};
pub(crate) use tails::Joint;
