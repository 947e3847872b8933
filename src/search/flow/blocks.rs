//! Blocks that can be merged, and blocks that only pass control on.

use itertools::Itertools;

use super::proposer::{Proposal, Proposer};
use crate::gate::flow::{Edit, is_passage, onward};
use crate::ir::{BlockId, Kind};

/// The phis of a block with more edges are too slow to change.
pub(super) const MAX_PREDECESSORS: usize = 1024;

impl Proposer<'_> {
    pub(crate) fn absorb(&self, block: BlockId) -> Option<Proposal> {
        let function = self.function;
        let jump = function.terminator_id(function.cfg.predecessors(block).exactly_one().ok()?);
        (function[jump].kind == Kind::Br && function[jump].operands.is_empty()).then(|| {
            let before = function.phis(block).chain([jump]).collect();
            self.propose("merged-blocks", Edit::Absorb(block), jump, before)
        })
    }

    /// An empty block must go. Of one that tests a phi, at least the phi must.
    pub(crate) fn skip(&self, block: BlockId) -> Option<Proposal> {
        let (function, end) = (self.function, self.function.terminator_id(block));
        let is_empty = function[end].operands.is_empty();
        let is_crowded =
            |it: BlockId| function.cfg.predecessors(it).nth(MAX_PREDECESSORS).is_some();
        (function.body(block).next() == Some(end)
            && (!is_empty || self.counts_ir())
            && !function[end].labels.iter().map(|it| it.0).chain([block]).any(is_crowded))
        .then_some(())?;
        let (from, stay): (Vec<_>, Vec<_>) = function
            .cfg
            .predecessors(block)
            .dedup()
            .partition(|&it| onward(function, it, block).is_some());
        let phis = function.phis(block).collect_vec();
        let gains = stay.is_empty() || (stay.len() == 1 && !phis.is_empty());
        (gains && !from.is_empty() && is_passage(function, block)).then_some(())?;
        let before = phis.into_iter().chain(stay.is_empty().then_some(end)).collect();
        let name = if is_empty { "empty-block" } else { "threaded-jump" };
        Some(self.propose(name, Edit::Skip { block, from }, end, before))
    }
}
