//! Merges blocks, and the code that several blocks share.
//!
//! Shared code has fewer facts and fewer constants than its copies had, so it is made last.

use itertools::Itertools;

use super::pass::{Pass, reachable};
use crate::search::Depth;
use crate::search::flow::{Proposal, Proposer};
use crate::target::Goal;

/// Each change of blocks finds the dominators anew, so a function may have only this many, and as
/// many more as take `BLOCK_STEPS`.
const RELINKS: usize = 100;
const BLOCK_STEPS: usize = 1_000_000;
/// Merged tails can be the ends of longer ones.
const MAX_SWEEPS: usize = 12;

impl Pass<'_, '_> {
    /// Returns whether anything changed.
    pub(super) fn reshape(&mut self) -> bool {
        let (earlier, function) = (self.changes.len(), self.gate.function());
        if function.cfg.order().len() == 1 {
            return false;
        }
        let steps = if self.usual_depth == Depth::Brisk { BLOCK_STEPS } else { 16 * BLOCK_STEPS };
        let all = RELINKS + steps / function.blocks.len();
        let mut room = all.saturating_sub(self.relinks);
        let may_move = !self.gate.context().is_rigid(function);
        let (goal, is_bold) = (self.model.goal(), self.proposing(|it| it.is_bold()));
        for _ in 0..MAX_SWEEPS {
            let before = self.changes.len();
            for block in self.blocks() {
                self.relink(&mut room, |it| {
                    it.absorb(block).or_else(|| it.skip(block).filter(|_| may_move))
                });
            }
            if may_move && is_bold {
                self.hoist_heads();
                self.hoist_values();
            }
            if may_move && goal != Goal::Speed && room > 0 {
                for group in self.proposing(|it| it.like_tails()) {
                    self.relink(&mut room, |it| it.share(group));
                }
            }
            if self.changes.len() == before {
                break;
            }
            self.drop_idle_phis();
            self.cut_branches(|it, block| it.bypass(block));
        }
        self.relinks = self.relinks.max(all - room);
        self.changes.len() > earlier
    }

    fn relink(
        &mut self,
        room: &mut usize,
        propose: impl FnOnce(&mut Proposer) -> Option<Proposal>,
    ) {
        *room -= usize::from(*room > 0 && self.make_one(propose));
    }

    /// From below, so that an instruction can rise through several branches.
    fn hoist_heads(&mut self) {
        for block in self.blocks().into_iter().rev() {
            while self.make_one(|it| it.shared_head(block)) {}
        }
    }

    /// The users of merged values may be alike in turn.
    fn hoist_values(&mut self) {
        let mut work = vec![reachable(self.gate.function())];
        while let Some(ids) = work.pop() {
            for twins in self.proposing(|it| it.like_values(ids)) {
                let kept = twins[0];
                if self.make_one(|it| it.compute_once(twins)) {
                    work.push(self.gate.function().users(kept).sorted().dedup().collect_vec());
                }
            }
        }
    }
}
