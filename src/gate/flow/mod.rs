//! Checks and makes changes to phis, branches and loops.
//!
//! Invariant: an edit says only what to do. What it is compared with, and the facts that hold
//! there, are derived here from the function as it stands.

mod admit;
mod branches;
mod check;
mod edit;
mod joins;
mod loops;
mod phis;
#[cfg(test)]
mod tests;

pub(crate) use admit::Made;
pub(crate) use branches::{cases, follow, settled};
pub(crate) use edit::{Closed, Cut, Edit};
pub(crate) use joins::{Selects, dying, has_plain_edges, on_edge};
pub(crate) use loops::{Ring, Runs};
