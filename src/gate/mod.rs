//! The trusted part: it encodes code, derives facts, decides refinement and applies what it proved.

pub(crate) mod axioms;
mod edit;
pub(crate) mod flow;
pub(crate) mod gpu;
pub(crate) mod judge;
pub(crate) mod lanes;
pub(crate) mod memory;
pub(crate) mod native;
pub(crate) mod reals;
pub(crate) mod refine;
pub(crate) mod region;

pub(crate) use edit::{Admitted, Edit, Gate, Refusal};
