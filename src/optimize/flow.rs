//! Changes to phis, branches and loops.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::pass::Pass;
use crate::gate::region::Region;
use crate::search::Effort;
use crate::search::flow::Flow;
use crate::target::Model;

impl Pass<'_, '_> {
    /// Returns whether anything changed.
    pub(super) fn simplify_flow(&mut self) -> bool {
        let (earlier, revision) = (self.changes.len(), self.gate.function().revision());
        if self.flow_revision.replace(revision) == Some(revision) {
            return false;
        }
        let mut search = |region: Region| {
            let hash = FxBuildHasher.hash_one(&region);
            (self.work < self.engine.plan.function_work).then_some(())?;
            self.engine.with_outcome(
                &(region, Model::ir(), self.dialect, Effort::Fast),
                |outcome| {
                    self.work += if self.paid.insert(hash) { outcome.work } else { 0 };
                    outcome
                        .improvement
                        .as_ref()
                        .map(|it| (it.proof.replacement.clone(), it.proof.method))
                },
            )
        };
        let (function, context) = self.gate.unguarded();
        let mut flow = Flow {
            function,
            context,
            model: &self.model,
            search: &mut search,
            changes: &mut self.changes,
        };
        flow.simplify();
        self.changes.len() > earlier
    }
}
