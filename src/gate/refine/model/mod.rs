//! What the runs of both functions share: inputs, blocks, memories and the conditions of paths.

pub(super) mod blocks;
mod extents;
mod liveness;
pub(super) mod memory;
pub(super) mod paths;
mod proofs;
mod reading;
pub(super) mod value;
pub(super) mod widening;
pub(super) mod world;
