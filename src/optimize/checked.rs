//! Changes to a `with.overflow` call whose result is used whole.

use super::apply::apply_edit;
use super::pass::Pass;
use crate::gate::Edit;
use crate::gate::region::View;
use crate::ir::InstId;
use crate::search::Improvement;
use crate::search::checked::merge_constants;
use crate::target::INSTRUCTION;

impl Pass<'_, '_> {
    pub(super) fn merge_checked_constants(&mut self, call: InstId) -> Option<()> {
        let part = |part: u32| self.gate.cut(call, View::Part(part), false);
        let ((value, site), (overflow, _)) = (part(0)?, part(1)?);
        let [first, second] = merge_constants([&value, &overflow], self.engine.plan.proof)?;
        let improvement = Improvement {
            proof: first,
            cost_before: 2 * INSTRUCTION,
            cost_after: INSTRUCTION,
            rules: None,
        };
        let edit = Edit::ReplaceChecked { call, proofs: [&improvement.proof, &second] };
        self.changes.push(apply_edit(&mut self.gate, &self.model, &site, &improvement, edit)?);
        Some(())
    }
}
