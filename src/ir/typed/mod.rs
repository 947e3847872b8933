//! Instructions, constants and globals with their full types, under the module's data layout.
//!
//! Invariant: what is not understood in full is `Action::Other` or `Term::Other`, and is known
//! only by its text.

mod call;
mod constant;
mod global;
mod layout;
mod metadata;
mod promises;
mod reader;
mod statement;
mod syntax;
mod types;

pub(crate) use global::Global;
pub(crate) use layout::Layout;
pub(crate) use reader::Reader;
pub(crate) use syntax::{Action, Argument, Call, Cast, Header, Note, Promises, Statement, Term};
pub(crate) use types::{Field, Shape, Ty};
