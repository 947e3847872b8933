//! Hands the proposals for addresses, loads and stores to the gate, and describes what it did.

use itertools::Itertools;

use super::credit::Entry;
use super::pass::{Pass, reachable};
use super::report::{Change, Origin};
use crate::ir::{InstId, Kind};
use crate::search::memory::{Neighbours, Numbering, Proposal, Proposer, runs_of_stores};
use crate::target::{Cost, INSTRUCTION};

impl Pass<'_, '_> {
    /// One round. Returns whether anything changed.
    pub(super) fn simplify_memory(&mut self) -> bool {
        let (earlier, revision) = (self.changes.len(), self.gate.function().revision());
        if self.memory_revision.replace(revision) == Some(revision) {
            return false;
        }
        let (mut numbering, mut neighbours) = (Numbering::default(), Neighbours::default());
        let (ids, has_memory) =
            (reachable(self.gate.function()), self.gate.function().pointers().is_some());
        for &id in &ids {
            if self.gate.function()[id].is_deleted() {
                continue;
            } else if self.is_allowed(id) {
                _ = self.change(id, |it| it.reuse(id, &mut numbering))
                    || (has_memory && self.simplify(id, &mut neighbours));
            } else {
                // What may not change can still stand in for something that may.
                self.proposing_for_memory(|it| it.reuse(id, &mut numbering));
                neighbours.add(self.gate.function(), id);
            }
        }
        if has_memory {
            // A change to the whole of an expression may spare one to each part.
            for &id in ids.iter().rev() {
                _ = self.change(id, |it| it.integers(id))
                    || self.change(id, |it| it.resized_load(id));
            }
            for block in self.gate.function().cfg.order().to_vec() {
                for run in runs_of_stores(self.gate.function(), block) {
                    self.change(run[0], |it| it.merged_stores(&run));
                }
            }
            let is_alloca =
                |&&id: &&InstId| matches!(self.gate.function()[id].kind, Kind::Alloca(_));
            for id in ids.iter().filter(is_alloca).copied().collect_vec() {
                self.change(id, |it| it.unread(id).or_else(|| it.copied(id)));
            }
        }
        self.changes.len() > earlier
    }

    fn simplify(&mut self, id: InstId, neighbours: &mut Neighbours) -> bool {
        match self.gate.function()[id].kind {
            Kind::Pointer(_) => self.change(id, |it| it.addresses(id, neighbours)),
            Kind::Store(_) | Kind::Call { .. } => {
                self.change(id, |it| it.needless(id)) || self.change(id, |it| it.derived(id))
            }
            _ => self.change(id, |it| it.derived(id)),
        }
    }

    /// Makes the first of the proposals for `id` that the gate admits. Returns whether there was one.
    fn change<P: IntoIterator<Item = Proposal>>(
        &mut self,
        id: InstId,
        propose: impl FnOnce(&mut Proposer) -> P,
    ) -> bool {
        !self.gate.function()[id].is_deleted() && self.at(id, |pass| _ = pass.try_each(propose))
    }

    fn try_each<P: IntoIterator<Item = Proposal>>(
        &mut self,
        propose: impl FnOnce(&mut Proposer) -> P,
    ) -> bool {
        self.proposing_for_memory(propose).into_iter().any(|proposal| self.admit(proposal))
    }

    fn proposing_for_memory<T>(&mut self, propose: impl FnOnce(&mut Proposer) -> T) -> T {
        let depth = self.depth().min(self.usual_depth);
        let mut search = |region| {
            let spent = (&mut self.work, &mut self.paid, &mut self.trail);
            self.engine.find_shorter(region, self.dialect, depth, spent)
        };
        let (function, context) = (self.gate.function(), self.gate.context());
        let (model, dialect) = (&self.model, self.dialect);
        propose(&mut Proposer { function, context, model, dialect, search: &mut search })
    }

    fn admit(&mut self, proposal: Proposal) -> bool {
        let (function, root) = (self.gate.function(), proposal.root);
        let in_order =
            proposal.before.iter().sorted_by_key(|&&id| (id == root, function.position(id)));
        let before = in_order.clone().map(|&id| function.describe(id)).collect();
        let entry = Entry::open(function, root, in_order.copied().collect());
        let name = match function[root].has_result() {
            true => function.display_name(root),
            false => function.display_label(function[root].block),
        };
        let source = function.source_place(root);
        let Some(made) = self.gate.admit_memory(&proposal.edit) else { return false };
        let function = self.gate.function();
        let added = made
            .added
            .iter()
            .filter(|&&id| !function[id].is_constant() && !function[id].is_deleted());
        let in_instructions = |cost: Cost| f64::from(cost) / f64::from(INSTRUCTION);
        let change = Change {
            result: made
                .result
                .map_or(name.clone(), |it| function.display_value(&function[root].ty, it)),
            root: name,
            source,
            before,
            after: added.clone().map(|&id| function.describe(id)).collect(),
            instructions_saved: 0,
            heat: 1.0,
            dropped_flags: Vec::new(),
            found_by: Origin::Memory,
            rules: proposal.rules,
            cost_before: in_instructions(proposal.cost_before),
            cost_after: in_instructions(proposal.cost_after),
            verdict: "proved",
            proved_by: made.method,
            pair: None,
        };
        self.changes.push(entry.close(added.copied().collect()).credit(
            function,
            &self.model,
            change,
        ));
        true
    }
}
