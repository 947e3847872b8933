//! Concrete rewrites: read from IR, shrunk, and written as IR.

mod facts;
mod lift;
mod listing;
mod read;
mod rewrite;
mod shrink;
mod sorts;
mod truth;

pub(crate) use lift::address_region;
pub(crate) use listing::{Listing, input_name};
pub(crate) use read::{read_pair, read_pairs};
pub(crate) use rewrite::{BUDGET, Fold, without_flags};
pub(crate) use sorts::{infer_sorts, operand_sort};
pub(crate) use truth::{always, folded};
