//! Cheaper forms of code on vectors of fixed length.
//!
//! Lane-wise code is searched as scalar regions, whose replacements `template` and `fit` bring to
//! one form. Code that crosses lanes goes through `search`.

mod algebra;
mod cover;
mod fit;
mod lane_region;
mod native;
mod search;
mod sketch;
mod template;

pub(crate) use fit::{Fit, Fitter};
pub(crate) use native::find_native;
pub(crate) use search::{Found, Searcher};
pub(crate) use template::Template;
