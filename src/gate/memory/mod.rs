//! Checks and makes changes to addresses, loads and stores.
//!
//! An address is an integer term with a provenance, and a load is the bytes that earlier accesses
//! left. So the judge of every other region proves what a proposer says of their values. What lies
//! between two accesses is settled here, from the function as it stands.

mod admit;
mod contents;
mod copies;
mod derive;
mod edit;
mod facts;
mod forward;
mod lower;
mod objects;
mod prove;
mod reuse;
mod spot;
mod staged;
mod stores;
mod sum;
mod table;
mod transfer;

pub(crate) use copies::copied_constant;
pub(crate) use derive::derive;
pub(crate) use edit::{Edit, Patch, Source};
pub(crate) use lower::{Lowering, Names};
pub(crate) use objects::Uses;
pub(crate) use staged::{allows_wider_accesses, is_accessed_before};
pub(crate) use stores::{can_sink, is_needless};
pub(crate) use sum::{Index, Sum};
pub(crate) use table::Table;
