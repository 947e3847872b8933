//! Changes to calls of AMDGPU intrinsics.

use super::function::Pass;

impl Pass<'_, '_> {
    /// Returns whether anything changed.
    pub(super) fn fold_gpu_calls(&mut self) -> bool {
        false
    }
}
