//! The data of the pages of a run and of a comparison.

mod changes;
mod comparison;
mod pattern;
mod run;

pub(crate) use comparison::{compared_files, comparison_page};
pub(super) use run::Page;
