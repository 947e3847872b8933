//! The cache: one SQLite file that maps keys to results, for any number of processes.

mod delta;
mod entries;
mod key;
mod optimizer;

pub(crate) use entries::Cache;
pub(crate) use key::Key;
pub(crate) use optimizer::{Failure, Gain, Optimizer, Product, Settings};
