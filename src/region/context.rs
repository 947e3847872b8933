//! What branches and `llvm.assume` say about values at a point of a function.
//!
//! Invariant: a fact comes only from an edge or a call that every path to the point has passed.

use smallvec::SmallVec;

use super::carve::operation;
use crate::ir::{BlockId, Function, InstId, Kind, Value};
use crate::semantics::Op;

/// How many dominating blocks are asked for facts.
const MAX_BLOCKS: usize = 10;
/// How many facts one point is told, nearest first.
const MAX_FACTS: usize = 16;

/// The value is neither poison nor undef, and equals the number.
pub(super) type Fact = (InstId, u128);

pub(crate) struct Context {
    block_to_assumes: Vec<Vec<InstId>>,
    /// Shared instructions that are priced as if they died, in the hope that all their users let go.
    pub(crate) doomed: Vec<InstId>,
}

impl Context {
    pub(crate) fn of(function: &Function) -> Context {
        let is_assume = |id: &InstId| matches!(&function[*id].kind, Kind::Call { callee, arguments: 1 } if callee == "llvm.assume");
        let blocks = (0..function.blocks.len() as u32).map(BlockId);
        Context {
            doomed: Vec::new(),
            block_to_assumes: blocks
                .map(|it| function.instructions(it).filter(is_assume).collect())
                .collect(),
        }
    }

    pub(super) fn facts_at(
        &self,
        function: &Function,
        point: InstId,
    ) -> SmallVec<[Fact; MAX_FACTS]> {
        let mut facts = SmallVec::new();
        let start = function[point].block;
        let dominators =
            std::iter::successors(Some(start), |&block| function.cfg.immediate_dominator(block));
        for block in dominators.take(MAX_BLOCKS) {
            let assumes = &self.block_to_assumes[block.index()];
            let passed =
                assumes.partition_point(|&call| block != start || function.dominates(call, point));
            for &call in assumes[..passed].iter().rev().take(MAX_FACTS) {
                split(function, function[call].operands[0].inst().map(|id| (id, 1)), &mut facts);
            }
            split(function, on_entry(function, block), &mut facts);
        }
        facts
    }
}

/// What the only edge into `block` tells.
fn on_entry(function: &Function, block: BlockId) -> Option<Fact> {
    let mut edges = function.cfg.predecessors(block);
    let from = edges.next().filter(|_| edges.next().is_none())?;
    let branch = function.terminator(from);
    let tested = branch.operands.first()?.inst()?;
    let mut positions = branch.labels.iter().enumerate().filter(|(_, label)| label.0 == block);
    let (position, _) = positions.next().filter(|_| positions.next().is_none())?;
    match (&branch.kind, branch.operands.get(position).map(|case| case.value)) {
        (Kind::Br, _) => Some((tested, (position == 0).into())),
        (Kind::Switch, Some(Value::Int(case))) => Some((tested, case)),
        _ => None,
    }
}

/// Adds `fact`, or its parts if it is a conjunction.
fn split(function: &Function, fact: Option<Fact>, facts: &mut SmallVec<[Fact; MAX_FACTS]>) {
    let mut work: SmallVec<[Fact; 4]> = fact.into_iter().collect();
    for _ in 0..MAX_FACTS {
        let Some((id, value)) = work.pop().filter(|_| facts.len() < MAX_FACTS) else { return };
        let logic = operation(function, id).filter(|_| function[id].ty.width() == Some(1));
        let parts = match (logic.map(|(op, _, args)| (op, args)), value) {
            (Some((Op::And, [a, b])), 1) | (Some((Op::Or, [a, b])), 0) => [a, b],
            (Some((Op::Select, [a, b, other])), 1) if other.value == Value::Int(0) => [a, b],
            (Some((Op::Select, [a, other, b])), 0) if other.value == Value::Int(1) => [a, b],
            _ => {
                facts.push((id, value));
                continue;
            }
        };
        work.extend(parts.iter().filter_map(|part| Some((part.inst()?, value))));
    }
}
