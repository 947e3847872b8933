//! Reading and writing the user's files.
//!
//! Invariant: no code outside this folder makes, changes or removes a file. A command names what
//! it reads to a [`Guard`], and gets from it the only values that can write.

mod folder;
mod guard;
mod home;
pub(crate) mod input;
mod ledger;
mod output;
mod place;
mod scratch;
mod state;
pub(crate) mod store;
pub(crate) mod streams;

pub(crate) use folder::{OutputFolder, Staged};
pub(crate) use guard::Guard;
pub(crate) use home::keep_program;
pub(crate) use ledger::Ledger;
pub(crate) use place::is_same_file;
pub(crate) use scratch::Scratch;
pub(crate) use state::{STATE, State};
