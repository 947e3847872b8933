//! Checks the edit that gives like ends of several blocks one block of their own.
//!
//! Each run does what it did, in the same order, and one jump more. The blocks have the same
//! successors, so no block dominates less than before.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::blocks::{is_passage, is_private};
use super::check::{Checker, all};
use crate::ir::{BlockId, Function, InstId, Operand, Read, Value};
use crate::solve::Method;

/// How several tails become one.
pub(crate) struct Joint<'f> {
    /// For each block, its last instructions in order. The first tail is kept.
    pub(crate) tails: Vec<Vec<InstId>>,
    /// The inputs of each new phi, one for each block.
    pub(crate) columns: Vec<Vec<&'f Operand>>,
    /// The operands that read a new phi: their user, their position and the index of the column.
    pub(super) reads: Vec<(InstId, usize, usize)>,
    /// The blocks of which nothing is left, and whose edges can lead to the new block.
    pub(crate) emptied: Vec<BlockId>,
}

/// An operand in a tail.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wire<'f> {
    /// The instruction at this position of the tail.
    Inner(usize),
    Outer(Read<'f>),
}

impl<'f> Joint<'f> {
    /// `None` unless the tails go to the same blocks and pass their own values on alike.
    pub(crate) fn of(
        function: &'f Function,
        blocks: &[BlockId],
        length: usize,
    ) -> Option<Joint<'f>> {
        let successors = |block: BlockId| function.terminator(block).labels.iter().map(|it| it.0);
        let tail = |&block: &BlockId| {
            let mut tail = function.body(block).rev().take(length).collect_vec();
            tail.reverse();
            (tail.len() == length && successors(block).eq(successors(blocks[0]))).then_some(tail)
        };
        let tails = blocks.iter().map(tail).collect::<Option<Vec<_>>>()?;
        let mut joint =
            Joint { tails, columns: Vec::new(), reads: Vec::new(), emptied: Vec::new() };
        for (row, kept) in joint.tails.first()?.clone().into_iter().enumerate() {
            for slot in 0..function[kept].operands.len() {
                let operands = joint.tails.iter().map(|it| function[it[row]].operands.get(slot));
                joint.wire(function, operands.collect::<Option<_>>()?, kept, &[slot])?;
            }
        }
        for to in successors(blocks[0]).unique() {
            // The phis of a block mostly list their edges in one order.
            let mut slots = vec![0; blocks.len()];
            for phi in function.phis(to) {
                let (inst, edges) = (&function[phi], || function[phi].labels.iter().map(|it| it.0));
                for (slot, &block) in slots.iter_mut().zip(blocks) {
                    if inst.labels.get(*slot).is_none_or(|it| it.0 != block) {
                        *slot = edges().position(|it| it == block)?;
                    }
                }
                let inputs = slots.iter().map(|&slot| &inst.operands[slot]).collect();
                joint.wire(
                    function,
                    inputs,
                    phi,
                    &edges().positions(|it| it == blocks[0]).collect_vec(),
                )?;
            }
        }
        joint.find_emptied(function, blocks);
        Some(joint)
    }

    /// Gives the `slots` of `user` a phi of `operands`, unless those are all the same.
    fn wire(
        &mut self,
        function: &'f Function,
        operands: Vec<&'f Operand>,
        user: InstId,
        slots: &[usize],
    ) -> Option<()> {
        let wire = |(operand, tail): (&&Operand, &Vec<InstId>)| {
            let inner = tail.iter().position(|&id| operand.value == Value::Inst(id));
            inner.map_or_else(|| Wire::Outer(function.read(operand)), Wire::Inner)
        };
        let wires = || operands.iter().zip(&self.tails).map(wire);
        if wires().all_equal() {
            return Some(());
        }
        wires().all(|it| matches!(it, Wire::Outer(_))).then_some(())?;
        let is_same = |column: &Vec<&Operand>| {
            column
                .iter()
                .zip(&operands)
                .all(|(a, b)| a.ty == b.ty && function.read(a) == function.read(b))
        };
        let column = self.columns.iter().position(is_same).unwrap_or(self.columns.len());
        self.columns.extend((column == self.columns.len()).then_some(operands));
        self.reads.extend(slots.iter().map(|&slot| (user, slot, column)));
        Some(())
    }

    /// A phi cannot tell two edges from one block apart.
    fn find_emptied(&mut self, function: &Function, blocks: &[BlockId]) {
        let mut taken = FxHashSet::default();
        for (&block, tail) in blocks.iter().zip(&self.tails) {
            let above = || function.cfg.predecessors(block);
            if function.body(block).next() == tail.first().copied()
                && (self.columns.is_empty() || !above().any(|it| taken.contains(&it)))
                && is_passage(function, block)
            {
                taken.extend(above());
                self.emptied.push(block);
            }
        }
    }

    /// Whether LLVM allows each new phi, and each landing pad keeps its `landingpad`.
    pub(crate) fn is_valid(&self, function: &Function) -> bool {
        let may_vary = |&(user, slot, column): &(InstId, usize, usize)| {
            let freedom = function.freedom(user, slot);
            self.columns[column].iter().all(|it| function.may_vary(it, freedom))
        };
        (function[self.tails[0][0]].opcode != "landingpad"
            || self.emptied.len() == self.tails.len())
            && self.reads.iter().all(may_vary)
    }
}

impl<'c> Checker<'c> {
    pub(super) fn shares(&self, blocks: &[BlockId], length: usize) -> Option<(Method, Joint<'c>)> {
        let (function, cfg) = (self.function, &self.function.cfg);
        let are_blocks =
            blocks.iter().all_unique() && blocks.iter().all(|&it| cfg.rank(it).is_some());
        (are_blocks && blocks.len() > 1 && length > 0 && self.may_reshape()).then_some(())?;
        let joint = Joint::of(function, blocks, length)?;
        // A tail that both enters and closes a loop would become its header.
        let keeps_loops = function.terminator(blocks[0]).labels.iter().all(|&(to, _)| {
            !blocks.contains(&to) && blocks.iter().map(|&it| cfg.is_backward(it, to)).all_equal()
        });
        let is_closed = |(tail, &block): (&Vec<InstId>, &BlockId)| {
            tail.iter().all(|&id| is_private(function, id, block))
        };
        (keeps_loops && joint.is_valid(function) && joint.tails.iter().zip(blocks).all(is_closed))
            .then_some(())?;
        let method =
            all((0..length).map(|row| self.are_twins(joint.tails.iter().map(|it| it[row]))))?;
        Some((method, joint))
    }
}
