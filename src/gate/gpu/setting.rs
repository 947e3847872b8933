//! What the gate knows of a function for AMDGPU beyond its text.

use crate::semantics::Subtarget;

#[derive(Clone, Copy)]
pub(crate) struct Gpu {
    pub(crate) subtarget: Subtarget,
    /// The intrinsics that read and write a lane take any type, and have it in their names.
    pub(crate) names_types: bool,
    /// The system has pixel shaders, which may call a plain function.
    pub(crate) is_for_graphics: bool,
    /// No change may rest on an axiom.
    pub(crate) is_proved_only: bool,
}
