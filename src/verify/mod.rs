//! Checks pairs of functions and whole modules, and reports on them.

mod evidence;
mod modules;
mod pairs;
mod passes;
mod render;
mod report;
mod verifier;

pub(crate) use self::pairs::verify_pairs;
pub(crate) use self::report::Report;
pub(crate) use self::verifier::{Names, Verifier};
pub(crate) use crate::gate::refine::Options;
pub(crate) use crate::gate::refine::report::Verdict;
