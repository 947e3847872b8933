//! The AMDGPU intrinsics.
