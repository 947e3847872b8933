//! What is kept of the work on one function, so that it need not be done again.
//!
//! Invariant: a recipe only says where to look. Each change is found and proved anew, and a recipe
//! that leads to another result than it did is not used.

use serde::{Deserialize, Serialize};

use super::report::{Counts, Machine};
use super::trail::Finds;

#[derive(Serialize, Deserialize)]
pub(crate) struct Recipe {
    /// `None` for a function that stays as it is.
    pub(super) sites: Option<Vec<u32>>,
    pub(super) finds: Finds,
    pub(super) digest: u64,
    pub(super) counts: Counts,
    pub(super) machine: Option<Machine>,
}
