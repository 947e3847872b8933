//! Blocks that end alike.
//!
//! Those with the same successors are sorted into ever smaller groups, one instruction at a time
//! from their ends. A group is merged if that gains no less than merging its parts.

use std::hash::Hash;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::blocks::MAX_PREDECESSORS;
use super::proposer::{Proposal, Proposer};
use crate::gate::flow::{Edit, Joint};
use crate::ir::{BlockId, InstId, Kind, Read, Stencil};
use crate::semantics::Op;

/// A longer tail is merged in several steps.
const MAX_LENGTH: usize = 24;
/// A smaller saving of machine instructions is lost in what the register allocator makes of it.
const MARGIN: usize = 4;

/// Blocks, and the length of the tail that they could share.
pub(crate) type Group = (Vec<BlockId>, usize);

/// The last instructions of a block, from the terminator up.
type Ending = Vec<InstId>;

/// What an instruction must have in common with its twin in another tail.
#[derive(PartialEq, Eq, Hash)]
struct Key<'k> {
    stencil: Stencil<'k>,
    /// The operands that no phi can stand for.
    fixed: Vec<Option<Read<'k>>>,
    uses: Vec<Use>,
}

#[derive(PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Use {
    /// An operand of the instruction so far from the end.
    Operand(usize, usize),
    Phi(InstId),
}

impl Proposer<'_> {
    /// The groups that are worth merging. No block is in two.
    pub(crate) fn like_tails(&self) -> Vec<Group> {
        let (function, cfg) = (self.function, &self.function.cfg);
        let ways = |&block: &BlockId| {
            let ways = function.terminator(block).labels.iter();
            Some(ways.map(|it| (it.0, cfg.is_backward(block, it.0))).collect_vec())
        };
        let ending = |block| function.body(block).rev().take(MAX_LENGTH).collect_vec();
        let groups = classes(cfg.order().iter().copied(), ways).into_iter();
        let small =
            groups.filter(|it| it.len() <= MAX_PREDECESSORS || ways(&it[0]) == Some(Vec::new()));
        let endings = small.map(|it| it.into_iter().sorted().rev().map(ending).collect_vec());
        let best = |part: &[Ending]| self.best_among(part.iter().collect(), 0).1;
        endings.flat_map(|it| it.chunks(MAX_PREDECESSORS).flat_map(best).collect_vec()).collect()
    }

    pub(crate) fn share(&self, (blocks, length): Group) -> Option<Proposal> {
        let function = self.function;
        blocks.iter().all(|&it| function.cfg.rank(it).is_some()).then_some(())?;
        let joint = Joint::of(function, &blocks, length).filter(|it| self.gain(&blocks, it) > 0)?;
        let (root, before) = (function.terminator_id(blocks[0]), joint.tails.concat());
        Some(self.propose("shared-tail", Edit::Share { blocks, length }, root, before))
    }

    /// The best groups among `endings`, which are alike for `length`, with what they gain. The
    /// recursion is no deeper than an ending is long.
    fn best_among(&self, endings: Vec<&Ending>, length: usize) -> (usize, Vec<Group>) {
        let (mut total, mut groups) = (0, Vec::new());
        for class in classes(endings.into_iter(), |it| self.key(it, length)) {
            let blocks = class.iter().map(|it| self.function[it[0]].block).collect_vec();
            let own = Joint::of(self.function, &blocks, length + 1)
                .map_or(0, |it| self.gain(&blocks, &it));
            let (gain, parts) = self.best_among(class, length + 1);
            total += gain.max(own);
            groups.extend(if own > gain { vec![(blocks, length + 1)] } else { parts });
        }
        (total, groups)
    }

    fn key(&self, ending: &Ending, at: usize) -> Option<Key<'_>> {
        let (function, &id) = (self.function, ending.get(at)?);
        let mut uses = Vec::new();
        for user in function.users(id).unique() {
            if function[user].kind == Kind::Phi {
                uses.push(Use::Phi(user));
                continue;
            }
            let row = ending[..at].iter().position(|&it| it == user)?;
            let slots = function[user].operands.iter().positions(|it| it.inst() == Some(id));
            uses.extend(slots.map(|slot| Use::Operand(row, slot)));
        }
        uses.sort();
        let fixed = function[id].operands.iter().enumerate().map(|(slot, operand)| {
            // What is near may yet become a part of the tail.
            let is_near = operand.inst().is_some_and(|it| ending.contains(&it));
            (!is_near && !function.may_vary(operand, function.freedom(id, slot)))
                .then(|| function.read(operand))
        });
        Some(Key { fixed: fixed.collect(), stencil: function.stencil(id)?, uses })
    }

    /// How many instructions go, with those of a successor that is left with one predecessor.
    fn gain(&self, blocks: &[BlockId], joint: &Joint) -> usize {
        let (function, length) = (self.function, joint.tails[0].len());
        let end = function.terminator(blocks[0]);
        let is_jump = end.kind == Kind::Br && end.operands.is_empty();
        if (is_jump && length == 1)
            || !joint.is_valid(function)
            || !(self.is_bold() || self.saves_code(joint))
        {
            return 0;
        }
        let is_lone = |&to: &BlockId| function.cfg.predecessors(to).nth(blocks.len()).is_none();
        let lone = end.labels.iter().map(|it| it.0).filter(is_lone);
        let merged: usize = lone.map(|to| function.phis(to).count() + usize::from(is_jump)).sum();
        let emptied: usize = joint.emptied.iter().map(|&it| 1 + function.phis(it).count()).sum();
        let gone = (blocks.len() - 1) * length + emptied + merged;
        gone.saturating_sub(blocks.len() + joint.columns.len())
    }

    /// Whether the machine code that goes outweighs a move on each edge of each new phi.
    fn saves_code(&self, joint: &Joint) -> bool {
        let (function, copies) = (self.function, joint.tails.len());
        let emitted = |&id: &InstId| match (&function[id].kind, function[id].opcode) {
            (Kind::Call { callee, .. }, _) if callee.starts_with("llvm.") => {
                usize::from(callee.starts_with("llvm.mem"))
            }
            (Kind::Call { .. } | Kind::Opaque, "call" | "invoke") => 2,
            (Kind::Op(Op::Trunc | Op::Freeze, _), _) => 0,
            (Kind::Op(..) | Kind::Mixed(..) | Kind::Lanewise(..), _) | (_, "load" | "store") => 1,
            _ => 0,
        };
        let saved = joint.tails[0].iter().map(emitted).sum::<usize>() * (copies - 1);
        saved >= joint.columns.len() * copies + MARGIN
    }
}

/// The sets of at least two items with one key, in the order of their first items.
pub(super) fn classes<T, K: Eq + Hash>(
    items: impl Iterator<Item = T>,
    key: impl Fn(&T) -> Option<K>,
) -> Vec<Vec<T>> {
    let (mut classes, mut key_to_class) = (Vec::new(), FxHashMap::default());
    for item in items {
        let Some(key) = key(&item) else { continue };
        let class = *key_to_class.entry(key).or_insert(classes.len());
        classes.resize_with(classes.len().max(class + 1), Vec::new);
        classes[class].push(item);
    }
    classes.retain(|it| it.len() > 1);
    classes
}
