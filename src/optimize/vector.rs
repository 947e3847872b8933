//! Changes to vector code.

use super::function::Pass;

impl Pass<'_, '_> {
    pub(super) fn visit_vector(&mut self, _root: crate::ir::InstId) {}
}
