//! The trusted part: it encodes code, derives facts, decides refinement and applies what it proved.

pub(crate) mod axioms;
pub(crate) mod judge;
pub(crate) mod refine;
pub(crate) mod region;
