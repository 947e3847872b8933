//! Gives two functions one set of blocks, where the target has lost branches of the source.
//!
//! A branch that only ever goes one way is proved to, and becomes a jump in the source too. One
//! whose ways do nothing but compute, and then meet again, stays in the source, and the target
//! gets an empty block for each block on those ways.
//!
//! Invariant: the new source refines the old, and the new target is the old one renumbered.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Lockstep;
use crate::ir::{BlockId, Function, Kind};
use crate::semantics::Domain;

/// How many blocks may lie between a branch that is gone and its join.
const MAX_SKIPPED: usize = 32;
/// A `switch` with more successors is not asked which of them it never takes.
const MAX_WAYS: usize = 64;

/// `lockstep` must have the source on both sides.
pub(super) fn align<'a>(
    lockstep: &mut Lockstep<'_>,
    source: &Function<'a>,
    target: &Function<'a>,
) -> Option<[Function<'a>; 2]> {
    (source.may_lose_blocks() && target.may_lose_blocks()).then_some(())?;
    let (mut new_to_old, mut old_to_new) = (FxHashMap::default(), FxHashMap::default());
    let (mut pruned, mut detours) = (source.clone(), FxHashMap::default());
    let mut work = vec![(BlockId::default(), BlockId::default())];
    while let Some((old, new)) = work.pop() {
        match (new_to_old.insert(new, old), old_to_new.insert(old, new)) {
            (None, None) => {}
            known if known == (Some(old), Some(new)) => continue,
            _ => return None,
        }
        let (before, after) = (ways(source, old), ways(target, new));
        if before.len() == after.len() {
            // Blocks keep their order in the text.
            work.extend(before.into_iter().zip(after));
            continue;
        }
        let is_branch = matches!(source.terminator(old).kind, Kind::Br | Kind::Switch);
        let next = after.into_iter().exactly_one().ok().filter(|_| is_branch)?;
        let jump = target.terminator(new);
        let is_jump = jump.kind == Kind::Br && jump.operands.is_empty();
        let detour = detour(source, old).filter(|_| is_jump);
        let is_named = |it: &(BlockId, Vec<BlockId>)| source.label(it.0) == target.label(next);
        let only_way = if detour.as_ref().is_some_and(is_named) {
            None
        } else {
            lockstep.only_way(old, &before)
        };
        if let Some(way) = only_way {
            pruned.jump(old, Some((way, old)));
            work.push((way, next));
        } else {
            let (join, lasts) = detour?;
            detours.insert(new, lasts);
            work.push((join, next));
        }
    }
    pruned.prune();
    let renumbered = target.renumbered(source.blocks.len(), &new_to_old, &detours);
    Some([pruned, renumbered])
}

fn ways(function: &Function, block: BlockId) -> Vec<BlockId> {
    function.terminator(block).labels.iter().map(|it| it.0).sorted().dedup().collect()
}

/// Where all ways out of `head` meet, and the blocks from which they get there. The blocks on the
/// way have no effect, no cycle and no other entry.
fn detour(function: &Function, head: BlockId) -> Option<(BlockId, Vec<BlockId>)> {
    let (cfg, mut passed) = (&function.cfg, vec![head]);
    let mut ahead: BTreeSet<BlockId> = ways(function, head).into_iter().collect();
    while ahead.len() > 1 && passed.len() <= MAX_SKIPPED {
        let is_idle = |block: &BlockId| {
            let is_quiet =
                |id| function[id].is_pure() || matches!(function[id].kind, Kind::Br | Kind::Switch);
            !passed.contains(block)
                && cfg.predecessors(*block).all(|from| passed.contains(&from))
                && function.body(*block).all(is_quiet)
        };
        let block = ahead.iter().copied().filter(is_idle).min_by_key(|&it| cfg.rank(it))?;
        ahead.remove(&block);
        ahead.extend(ways(function, block));
        passed.push(block);
    }
    let join = ahead.into_iter().exactly_one().ok()?;
    passed.retain(|&block| ways(function, block).contains(&join));
    Some((join, passed))
}

impl Lockstep<'_> {
    /// The successor of `block` in the source, if the others are proved never to be taken.
    fn only_way(&mut self, block: BlockId, ways: &[BlockId]) -> Option<BlockId> {
        let source = self.pair.source;
        let tested =
            source.terminator(block).operands.first().filter(|_| ways.len() <= MAX_WAYS)?;
        let computed = tested.inst().filter(|&id| source[id].is_pure());
        let operands = computed.map_or(std::slice::from_ref(tested), |id| &source[id].operands);
        let values = operands.iter().flat_map(|it| self.source.side.read(&mut self.symbols, it));
        let shared = values.flat_map(|field| [field.bits, field.poison]).collect_vec();
        ways.iter().copied().find(|&way| {
            let other = self.symbols.formula.not(self.facts.edge_to_condition[&(block, way)]);
            self.impossible(other, [&shared, &shared], self.facts.end(block))
        })
    }
}
