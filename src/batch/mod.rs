//! Optimizes whole corpora into a folder, and reports on, compares and merges such runs.
//!
//! Invariant: the outputs and the reports, measured times apart, depend only on the inputs and the
//! flags: not on the number of jobs, the cache, shards, or how often the run was killed.

pub(crate) mod cache;
mod compare;
mod find;
mod folder;
mod harvest;
mod input;
mod journal;
mod merge;
mod page;
mod pool;
mod request;
mod rows;
mod rule_texts;
mod run;
mod shard;
mod summary;
mod worker;
mod writer;

pub(crate) use compare::Comparison;
pub(crate) use folder::PAGE;
pub(crate) use harvest::harvest;
pub(crate) use journal::{Gains, Journal};
pub(crate) use merge::{is_run, merge};
pub(crate) use page::{compared_files, comparison_page};
pub(crate) use request::Request;
pub(crate) use run::{Sources, run};
pub(crate) use shard::Shard;
pub(crate) use summary::Summary;
pub(crate) use worker::serve;
