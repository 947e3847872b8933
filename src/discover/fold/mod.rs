//! Concrete rewrites: read from IR, shrunk, and written as IR.

mod listing;
mod read;
mod rewrite;
mod shrink;
mod sorts;

pub(crate) use listing::{Listing, input_name};
pub(crate) use read::read_pairs;
pub(crate) use rewrite::{Fold, without_flags};
pub(crate) use sorts::infer_sorts;
