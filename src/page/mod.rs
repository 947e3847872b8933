//! The pages of `batch`, `compare` and `discover`: each is one file that loads nothing.
//!
//! The scripts in `web/` share one scope, and each uses only those that are listed before it.

mod document;
mod names;
mod session;

pub(crate) use document::{Document, Subject};
pub(crate) use names::demangled;
pub(crate) use session::{is_session_page, session_page};
