//! The changes to calls of AMDGPU intrinsics that no ordinary region holds.
//!
//! Invariant: each is proved, or is an instance of an entry in `axioms`. A proposer says only which
//! and where; the gate checks that the code has that shape, and builds the new code itself. A new
//! call stands where the old one stood, so nothing convergent moves.

mod algebra;
mod approximate;
mod atomics;
mod buffer;
mod builder;
mod edit;
mod effects;
mod election;
mod image;
mod loads;
mod msaa;
mod proved;
mod record;
pub(super) mod setting;
mod stores;
pub(super) mod uniformity;

pub(crate) use algebra::prove_atomics;
pub(crate) use buffer::Buffer;
pub(crate) use edit::CallEdit;
pub(crate) use image::{Image, Role};
pub(crate) use loads::read_elements;
pub(crate) use msaa::neighbours;
pub(crate) use record::{Evidence, Rewritten};
pub(crate) use setting::Gpu;
pub(crate) use stores::{Element, needed_elements};
