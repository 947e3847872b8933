//! Makes the edits that move code between blocks, once their checks have passed.

use itertools::Itertools;

use super::edit::Made;
use super::tails::Joint;
use crate::gate::edit::Gate;
use crate::ir::{BlockId, InstId, Kind, Value};
use crate::solve::Method;

impl Gate<'_> {
    pub(super) fn absorb(&mut self, block: BlockId) -> Option<Made> {
        let (method, above) = self.checker().absorbs(block)?;
        let function = &mut self.function;
        for phi in function.phis(block).collect_vec() {
            function.replace(phi, function[phi].input(above).value);
        }
        function.absorb(above, block);
        self.reshaped(method, Vec::new())
    }

    pub(super) fn skip(&mut self, block: BlockId, from: &[BlockId]) -> Option<Made> {
        let (method, targets) = self.checker().skips(block, from)?;
        from.iter().zip(targets).for_each(|(&from, to)| self.function.skip(from, block, to));
        self.reshaped(method, Vec::new())
    }

    pub(super) fn share(&mut self, blocks: &[BlockId], length: usize) -> Option<Made> {
        let (method, Joint { tails, columns, reads, emptied }) =
            self.checker().shares(blocks, length)?;
        let columns =
            columns.into_iter().map(|it| it.into_iter().cloned().collect_vec()).collect_vec();
        let (function, (kept, others)) = (&mut self.function, tails.split_first()?);
        function.lift_records(kept);
        let joint = function.split(kept[0]);
        let phis = columns.iter().map(|it| function.insert_join(kept[0], blocks, it)).collect_vec();
        for (user, slot, column) in reads {
            function.set_operand(user, slot, Value::Inst(phis[column]));
        }
        for tail in others {
            kept.iter().zip(tail).for_each(|(&kept, &gone)| function.unite(kept, gone));
            function.replace_tail(tail, joint);
        }
        for block in emptied {
            for from in function.cfg.predecessors(block).dedup().collect_vec() {
                function.skip(from, block, joint);
            }
        }
        function.prune();
        self.context.refile(function);
        let jumps = function.cfg.predecessors(joint).dedup().filter(|it| blocks.contains(it));
        let after = jumps.map(|it| function.terminator_id(it)).chain(phis).chain(kept.clone());
        Some(Made { method, after: after.collect(), result: None })
    }

    pub(super) fn hoist(&mut self, twins: &[InstId], to: BlockId) -> Option<Made> {
        let method = self.checker().hoists(twins, to)?;
        let (function, (&kept, others)) = (&mut self.function, twins.split_first()?);
        function.move_before(kept, function.terminator_id(to));
        for &gone in others {
            function.unite(kept, gone);
            function.replace(gone, Value::Inst(kept));
            function.erase(&[gone]);
        }
        if matches!(function[kept].kind, Kind::Call { .. }) {
            self.context.refile(function);
        }
        let result = function[kept].has_result().then_some(Value::Inst(kept));
        Some(Made { method, after: vec![kept], result })
    }

    fn reshaped(&mut self, method: Method, after: Vec<InstId>) -> Option<Made> {
        self.function.prune();
        self.context.refile(&self.function);
        Some(Made { method, after, result: None })
    }
}
