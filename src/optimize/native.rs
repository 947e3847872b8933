//! Puts the target's own vector instructions in the place of generic code.
//!
//! No search sees through them, so they come last. No table prices them, so the back end must
//! judge.

use super::apply::apply_by;
use super::pass::{Pass, reachable};
use super::report::{Change, Origin};
use crate::gate::native::Extensions;
use crate::gate::region::View;
use crate::ir::InstId;
use crate::search::Improvement;
use crate::search::lanes::find_native;
use crate::target::{Cost, INSTRUCTION};

impl Pass<'_, '_> {
    pub(super) fn use_natives(&mut self, extensions: Extensions) {
        if !self.model.is_judged() {
            return;
        }
        for root in reachable(self.gate.function()).into_iter().rev() {
            let inst = &self.gate.function()[root];
            let size = inst.ty.size().filter(|_| inst.is_pure() && !inst.is_deleted());
            if size.is_some_and(|it| it.1.lanes.is_some() && !extensions.natives(it.1).is_empty()) {
                self.at(root, |pass| _ = pass.use_native(root, extensions));
            }
        }
    }

    fn use_native(&mut self, root: InstId, extensions: Extensions) -> Option<()> {
        let (region, site) =
            self.cut(root, View::Crossing).or_else(|| self.cut(root, View::Lanes))?;
        let (native, sources, proof) = find_native(&region, extensions, self.engine.plan.proof)?;
        let dying = region.terms.iter().filter(|it| it.1.op().is_some() && region.dies(it.0));
        let (cost_before, rules) =
            (dying.count() as Cost * INSTRUCTION, Some(vec!["native-instruction".into()]));
        let found = Improvement { proof, cost_before, cost_after: INSTRUCTION, rules };
        let change = apply_by(&mut self.gate, &self.model, &site, &found, |gate| {
            gate.admit_native((&site, &found.proof), &native, &sources, extensions)
        })?;
        self.changes.push(Change { found_by: Origin::Lanes, ..change });
        Some(())
    }
}
