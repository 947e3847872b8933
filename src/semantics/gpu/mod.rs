//! The AMDGPU intrinsics, after AMD's ISA manuals and LLVM's definitions.

pub(super) mod packs;
pub(super) mod scalar;
pub(super) mod subtarget;
pub(super) mod threads;
pub(super) mod wave;
