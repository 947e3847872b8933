//! Instructions that several blocks compute from the same operands.

use itertools::Itertools;

use super::proposer::{Proposal, Proposer};
use super::tails::classes;
use crate::gate::flow::{Edit, is_total, leaders};
use crate::ir::{BlockId, InstId, Kind, Operand};

impl Proposer<'_> {
    /// An instruction that every arm of the branch that ends `block` could begin with.
    pub(crate) fn shared_head(&self, block: BlockId) -> Option<Proposal> {
        let (function, end) = (self.function, self.function.terminator_id(block));
        let arms = function[end].labels.iter().map(|it| it.0).sorted().dedup().collect_vec();
        let is_own = |&arm: &BlockId| function.cfg.predecessors(arm).all(|it| it == block);
        let is_plain = matches!(function[end].kind, Kind::Br | Kind::Switch);
        (is_plain && arms.len() > 1 && arms.iter().all(is_own)).then_some(())?;
        let is_ready = |&id: &InstId| {
            function[id]
                .operands
                .iter()
                .filter_map(Operand::inst)
                .all(|it| function.dominates(it, end))
        };
        let ready = arms.iter().flat_map(|&arm| leaders(function, arm).filter(is_ready));
        let firsts = |twins: Vec<InstId>| {
            twins
                .into_iter()
                .dedup_by(|&a, &b| function[a].block == function[b].block)
                .collect_vec()
        };
        let twins = self.twins_among(ready).map(firsts).find(|it| it.len() == arms.len())?;
        Some(self.hoist("shared-head", twins, block))
    }

    /// The sets of cheap and total instructions among `ids` that compute the same in one loop.
    pub(crate) fn like_values(&self, ids: Vec<InstId>) -> Vec<Vec<InstId>> {
        let function = self.function;
        let is_slow = |id: InstId| matches!(function[id].kind, Kind::Op(op, _) | Kind::Mixed(op, _) | Kind::Lanewise(op, _) if op.is_slow());
        let is_cheap = |&id: &InstId| function[id].has_result() && !is_slow(id);
        let twins = self.twins_among(ids.into_iter().filter(is_cheap));
        let by_loop =
            |&id: &InstId| is_total(function, id).then(|| function.cfg.header(function[id].block));
        twins.flat_map(|it| classes(it.into_iter(), by_loop)).collect()
    }

    /// Computes `twins` in the nearest block above them all, unless that is in another loop.
    pub(crate) fn compute_once(&self, twins: Vec<InstId>) -> Option<Proposal> {
        let (function, cfg) = (self.function, &self.function.cfg);
        let blocks = twins.iter().map(|&id| function[id].block).collect_vec();
        let mut above = std::iter::successors(Some(blocks[0]), |&it| cfg.immediate_dominator(it));
        let to = above.find(|&it| blocks.iter().all(|&block| cfg.dominates(it, block)))?;
        let is_no_deeper = cfg.header(to).is_none() || cfg.header(to) == cfg.header(blocks[0]);
        (is_no_deeper && !blocks.contains(&to)).then(|| self.hoist("computed-once", twins, to))
    }

    fn hoist(&self, name: &str, twins: Vec<InstId>, to: BlockId) -> Proposal {
        self.propose(name, Edit::Hoist { twins: twins.clone(), to }, twins[0], twins)
    }

    /// A stencil takes time, so operands are compared first.
    fn twins_among(&self, ids: impl Iterator<Item = InstId>) -> impl Iterator<Item = Vec<InstId>> {
        let function = self.function;
        let reads = |&id: &InstId| {
            Some(function[id].operands.iter().map(|it| function.read(it)).collect_vec())
        };
        let alike = classes(ids, reads).into_iter();
        alike.flat_map(move |it| classes(it.into_iter(), |&id| function.stencil(id)))
    }
}
