//! Guesses which loops and which allocations of two functions belong together.
//!
//! Invariant: a wrong guess can only make a proof fail.

use std::hash::Hash;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::function::Code;
use super::loops::{Forest, Loop, successors};
use crate::ir::Inst;
use crate::ir::typed::Action;
use crate::ir::{BlockId, Kind};

/// How many blocks past its header a loop may have been rotated.
const MAX_ROTATION: usize = 3;
/// How many pairs of cuts are tried for two loops.
const MAX_CUTS: usize = 3;
/// The instructions after a cut by which it is recognized.
const WINDOW: usize = 24;

/// For each function, where its loops are cut if not at the header.
pub(crate) type Cuts = [FxHashMap<BlockId, BlockId>; 2];

/// The positions of a longest common subsequence.
pub(crate) fn common<T: Hash + Ord>(old: &[T], new: &[T]) -> Vec<[usize; 2]> {
    let pairs = |op: DiffOp| match op {
        DiffOp::Equal { old_index, new_index, len } => {
            (0..len).map(|at| [old_index + at, new_index + at]).collect()
        }
        _ => Vec::new(),
    };
    capture_diff_slices(Algorithm::Myers, old, new).into_iter().flat_map(pairs).collect()
}

/// A loop of each function.
pub(crate) struct Partners {
    headers: [BlockId; 2],
    /// Those of the target's loop.
    pub(crate) blocks: FxHashSet<BlockId>,
    /// Where the two may start alike, the likeliest last.
    pub(crate) cuts: Vec<[BlockId; 2]>,
}

pub(crate) fn likeliest_cuts(all: &[Partners]) -> Cuts {
    [0, 1].map(|side| {
        all.iter().filter_map(|it| Some((it.headers[side], it.cuts.last()?[side]))).collect()
    })
}

/// The loops that belong together, and the headers of the source's loops that have no partner.
pub(crate) fn pair_loops(codes: [&Code; 2]) -> (Vec<Partners>, Vec<BlockId>) {
    let forests = codes.map(|it| Forest::new(it.function, &FxHashMap::default()));
    let [old, new] = [0, 1].map(|side| {
        let key =
            |it: &&Loop| (it.blocks.iter().min().copied(), std::cmp::Reverse(it.blocks.len()));
        let outlines = |it: &Loop| {
            it.instructions(codes[side]).iter().map(|&id| codes[side].outline(id)).counts()
        };
        forests[side].loops.iter().sorted_by_key(key).map(|it| (it, outlines(it))).collect_vec()
    });
    let likeness = |[a, b]: [usize; 2]| {
        let (a, b) = (&old[a].1, &new[b].1);
        let shared: usize =
            a.iter().map(|(key, &count)| count.min(b.get(key).copied().unwrap_or(0))).sum();
        2000 * shared / a.values().chain(b.values()).sum::<usize>().max(1)
    };
    let distance = |[a, b]: [usize; 2]| a.abs_diff(b).min((old.len() - a).abs_diff(new.len() - b));
    let mut pairs =
        itertools::iproduct!(0..old.len(), 0..new.len()).map(|(a, b)| [a, b]).collect_vec();
    pairs.sort_by_cached_key(|&it| 1000 - likeness(it) + 150 * distance(it).min(3));
    let (mut all, mut taken) = (Vec::new(), [vec![false; old.len()], vec![false; new.len()]]);
    for [a, b] in pairs {
        if taken[0][a] || taken[1][b] {
            continue;
        }
        (taken[0][a], taken[1][b]) = (true, true);
        let loops = [old[a].0, new[b].0];
        let [olds, news] = [0, 1].map(|side| rotations(codes[side], loops[side]));
        let choices =
            olds.iter().map(|&it| [it, news[0]]).chain(news[1..].iter().map(|&it| [olds[0], it]));
        let score = |blocks: &[BlockId; 2]| {
            let [old, new] = [0, 1].map(|side| opening(codes[side], loops[side], blocks[side]));
            let is_rotated = *blocks != [olds[0], news[0]];
            let shared: usize = common(&old, &new).len();
            old.len() + new.len() - 2 * shared + usize::from(is_rotated)
        };
        let are_alike =
            (olds.len() > 1) == (news.len() > 1) && loops[0].blocks.len() == loops[1].blocks.len();
        let is_top_tested = [0, 1].map(|side| tests_first(codes[side], loops[side]));
        let best = match is_top_tested {
            [true, false] if olds.len() > 1 => {
                olds[1..].iter().map(|&it| [it, news[0]]).min_by_key(score)
            }
            [a, b] if a == b && are_alike && !a => None,
            _ => choices.clone().min_by_key(score),
        };
        // An instruction that has moved across the phis of a header is behind both a block later.
        let (headers, later) = (loops.map(|it| it.header), olds.get(1).zip(news.get(1)));
        let ranked = best.into_iter().chain([headers]).chain(later.map(|(&a, &b)| [a, b]));
        let mut cuts = ranked.chain(choices).unique().take(MAX_CUTS).collect_vec();
        cuts.reverse();
        all.push(Partners { headers, blocks: loops[1].blocks.clone(), cuts });
    }
    let alone = old.iter().zip(&taken[0]).filter(|it| !it.1).map(|it| it.0.0.header);
    (all, alone.collect())
}

/// Whether the header may leave the loop, and no block that leads back to it may.
fn tests_first(code: &Code, cycle: &Loop) -> bool {
    let leaves = |block| successors(code.function, block).any(|it| !cycle.blocks.contains(&it));
    let cfg = &code.function.cfg;
    let mut latches = cfg.predecessors(cycle.header).filter(|it| cycle.blocks.contains(it));
    leaves(cycle.header) && !latches.any(leaves)
}

/// The header, and the blocks that would become it if the loop were rotated.
fn rotations(code: &Code, cycle: &Loop) -> Vec<BlockId> {
    let next = |&block: &BlockId| {
        let inside = successors(code.function, block).filter(|it| cycle.blocks.contains(it));
        inside.unique().exactly_one().ok().filter(|&it| it != cycle.header)
    };
    std::iter::successors(Some(cycle.header), next).take(MAX_ROTATION + 1).collect()
}

/// The outlines of the first instructions that a trip from `block` executes.
fn opening(code: &Code, cycle: &Loop, block: BlockId) -> Vec<u64> {
    let (function, mut outlines, mut seen) = (code.function, Vec::new(), Vec::new());
    let mut next = Some(block);
    while let Some(block) = next.filter(|it| outlines.len() < WINDOW && !seen.contains(it)) {
        seen.push(block);
        let matters = |&id: &_| {
            let inst: &Inst = &function[id];
            !matches!(code[id].action, Action::Address(..))
                && (inst.kind != Kind::Br || inst.labels.len() > 1)
        };
        outlines.extend(function.body(block).filter(matters).map(|id| code.outline(id)));
        next = successors(function, block).find(|it| cycle.blocks.contains(it));
    }
    outlines.truncate(WINDOW);
    outlines
}
