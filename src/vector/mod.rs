//! Vectors of fixed length: what their instructions mean, and the search for cheaper ones.

mod meaning;

pub(crate) use meaning::{Lanes, Vary, across, either, is_modelled, lanewise, regroup};
