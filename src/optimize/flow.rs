//! Changes to phis, branches and loops.

use super::function::Pass;

impl Pass<'_, '_> {
    /// Returns whether anything changed.
    pub(super) fn simplify_flow(&mut self) -> bool {
        false
    }
}
