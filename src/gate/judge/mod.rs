//! Proves that a candidate may replace the root of a region.

mod inward;
mod lanes;
mod local;
mod lower;
mod proof;
mod reals;
mod refine;
mod scalar;
mod sides;
mod undef;
mod wave;

pub(crate) use proof::{Judge, Proof};
pub(crate) use refine::Trace;
pub(crate) use scalar::Objection;
pub(crate) use sides::Candidate;
