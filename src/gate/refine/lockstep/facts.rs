//! What holds at each point of the source, given that the source is defined.
//!
//! A fact is about the latest value of each variable. A fact of a dominator stays true, because
//! control cannot redefine what it speaks of and come back without passing it again.

use rustc_hash::FxHashMap;

use crate::gate::refine::values;
use crate::ir::{BlockId, Cfg};
use crate::semantics::Domain;
use crate::solve::{Expr, Formula};

/// Only this many of the nearest facts are looked at, which keeps long functions linear.
const MAX_FACTS: usize = 400;

/// A place in a block after `known` of its facts, or an edge that leaves it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Point {
    pub(super) block: BlockId,
    pub(super) known: usize,
    edge: Option<Expr>,
}

impl Point {
    pub(super) fn new(block: BlockId, known: usize) -> Point {
        Point { block, known, edge: None }
    }

    /// Whether every fact here also holds at `later`.
    pub(super) fn covers(self, later: Point, cfg: &Cfg) -> bool {
        let earlier = if self.block == later.block {
            self.known <= later.known
        } else {
            cfg.dominates(self.block, later.block)
        };
        self == later || (earlier && self.edge.is_none())
    }
}

#[derive(Default)]
pub(super) struct Facts {
    block_to_facts: FxHashMap<BlockId, Vec<Expr>>,
    pub(super) edge_to_condition: FxHashMap<(BlockId, BlockId), Expr>,
    /// For a block that heads no loop: each predecessor, and when control came from it.
    pub(super) arrivals: FxHashMap<BlockId, Vec<(BlockId, Expr)>>,
}

impl Facts {
    /// Even a trivial fact counts, so that points tell apart all instructions that gave one.
    pub(super) fn add(&mut self, block: BlockId, fact: Expr) {
        self.block_to_facts.entry(block).or_default().push(fact);
    }

    /// The point after all that has been added to `block`.
    pub(super) fn end(&self, block: BlockId) -> Point {
        Point::new(block, self.of(block).len())
    }

    pub(super) fn edge(&self, from: BlockId, to: BlockId) -> Point {
        Point { edge: self.edge_to_condition.get(&(from, to)).copied(), ..self.end(from) }
    }

    /// The nearest first.
    pub(super) fn at(&self, f: &Formula, point: Point, cfg: &Cfg) -> Vec<Expr> {
        let own = self.of(point.block)[..point.known].iter().rev();
        let above = dominators(cfg, point.block).skip(1).flat_map(|it| self.of(it).iter().rev());
        let all = point.edge.into_iter().chain(own.chain(above).copied());
        all.filter(|&fact| f.as_constant(fact) != Some(1)).take(MAX_FACTS).collect()
    }

    /// Adds how control entered `block`, whose earlier predecessors are complete.
    pub(super) fn enter(&mut self, f: &mut Formula, block: BlockId, cfg: &Cfg) {
        let mut predecessors: Vec<BlockId> = cfg.predecessors(block).collect();
        predecessors.dedup();
        let (forward, backward): (Vec<_>, Vec<_>) =
            predecessors.into_iter().partition(|&from| cfg.rank(from) < cfg.rank(block));
        // A cycle with a second entry is not always entered by a forward edge.
        if forward.is_empty() || !backward.iter().all(|&from| cfg.dominates(block, from)) {
            return;
        }
        let top = cfg.immediate_dominator(block);
        let (mut arrivals, mut none_yet, mut entered) = (Vec::new(), f.truth(true), f.truth(false));
        for (at, &from) in forward.iter().enumerate() {
            let picked = if at + 1 == forward.len() { f.truth(true) } else { f.variable(1) };
            let came = f.and(none_yet, picked);
            none_yet = f.and_not(none_yet, picked);
            let below = dominators(cfg, from).take_while(|&it| Some(it) != top);
            let on_the_way = below.flat_map(|it| self.of(it)).copied().take(MAX_FACTS);
            let path = values::all(f, self.edge(from, block).edge.into_iter().chain(on_the_way));
            let this_way = f.and(came, path);
            entered = f.or(entered, this_way);
            arrivals.push((from, came));
        }
        self.add(block, entered);
        if backward.is_empty() {
            self.arrivals.insert(block, arrivals);
        }
    }

    fn of(&self, block: BlockId) -> &[Expr] {
        self.block_to_facts.get(&block).map_or(&[], |facts| facts)
    }
}

/// `block`, then its dominators from the nearest on.
pub(super) fn dominators(cfg: &Cfg, block: BlockId) -> impl Iterator<Item = BlockId> {
    std::iter::successors(Some(block), |&block| cfg.immediate_dominator(block))
}
