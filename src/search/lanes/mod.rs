//! Vectors of fixed length: what their instructions mean, and the search for cheaper ones.
//!
//! Lane-wise code is searched as scalar regions, whose replacements `template` and `fit` bring to
//! one form. Code that crosses lanes is cut out as a `window`, and goes through `search`.

mod algebra;
mod cover;
mod cut;
mod fit;
mod lane_region;
mod meaning;
mod proof;
mod search;
mod sketch;
mod template;
mod window;

pub(crate) use fit::{Fit, Fitter};
pub(crate) use meaning::{Lanes, Vary, across, either, is_modelled, lanewise, regroup};
pub(crate) use search::{Found, Searcher};
pub(crate) use template::Template;
pub(crate) use window::Window;
