//! The patterns in which several operations read one value, and can share work on it.

use super::{Lister, SLOTS};
use crate::semantics::{Op, mask};
use crate::target::constant::traits;
use crate::target::dag::{Node, NodeId};
use crate::target::pattern::{Pattern, Word, pattern};

/// How many nodes back a shared compare, constant or extension is looked for.
const WINDOW: usize = 32;

impl<'a, F: FnMut(Pattern)> Lister<'a, F> {
    /// Idioms such as `x & (x - 1)` and a select of what its condition compares.
    pub(super) fn common_operands(&mut self, id: NodeId, slot: Word, arg: NodeId) {
        let (node, operand) = (self.dag.node(id), self.dag.node(arg));
        let (view, inner) = (self.view(id), self.view(arg));
        let mut relations = Pattern::default();
        for &other in node.args.iter().filter(|&&other| other != arg) {
            let other_node = self.dag.node(other);
            let is_near = |&it: &NodeId| {
                let constants = self.dag.node(it).constant.zip(other_node.constant);
                constants.is_some_and(|(a, b)| a.abs_diff(b) == 1)
            };
            let is_variable = |it: &&NodeId| self.dag.node(**it).constant.is_none();
            if operand.args.contains(&other) {
                relations = relations.then(Word::Same);
            } else if operand.args.iter().any(is_near) {
                relations = relations.then(Word::Near);
            } else if other_node.args.iter().filter(is_variable).any(|it| operand.args.contains(it))
            {
                relations = pattern![relations, Word::Beside, self.view(other).name];
            }
        }
        if relations.words() > 0 {
            self.list(view.name, inner.width, pattern![slot, inner.name, relations]);
            self.list(view.form, inner.width, pattern![slot, inner.form, relations, Word::Any]);
        }
    }

    /// An operand that needs no extension, or that was extended for an earlier reader.
    pub(super) fn upper_bits(&mut self, id: NodeId, op: Op, slot: Word, arg: NodeId) {
        let (operand, view) = (self.dag.node(arg), self.view(id));
        let group = Word::group(operand.width);
        let Some(demand) = demand(op, slot) else { return };
        for (holds, word) in [(operand.zeros, Word::Zeros), (operand.signs, Word::Signs)] {
            if holds {
                (self.found)(pattern![group, demand, word]);
                (self.found)(pattern![group, view.form, slot, word]);
            }
        }
        let extends = |earlier: &Node| {
            let mut slots = earlier.args.iter().zip(SLOTS).filter(|&(&it, _)| it == arg);
            slots.any(|(_, slot)| earlier.op.and_then(|op| self::demand(op, slot)) == Some(demand))
        };
        if operand.uses > 1 && self.before(id).iter().any(extends) {
            let clean = if demand == Word::Signed { operand.signs } else { operand.zeros };
            let clean = clean.then_some(Word::Zeros);
            (self.found)(pattern![group, demand, Word::Again, clean]);
            (self.found)(pattern![group, view.name, slot, Word::Again, clean]);
        }
    }

    /// A constant that an earlier reader has put in a register.
    pub(super) fn shared_constant(&mut self, id: NodeId, arg: NodeId) {
        let constant = self.dag.node(arg);
        if constant.uses > 1 && self.before(id).iter().any(|earlier| earlier.args.contains(&arg)) {
            for word in traits(constant.width, constant.constant.unwrap_or_default()) {
                self.list(Word::Const.into(), constant.width, pattern![Word::Again, word]);
            }
        }
    }

    /// Two operations on the same operands: a quotient and a remainder, a difference and its flags.
    pub(super) fn siblings(&mut self, id: NodeId, op: Op) {
        let (node, view) = (self.dag.node(id), self.view(id));
        for earlier in self.before(id) {
            let (Some(other), [a, b], [c, d]) = (earlier.op, &earlier.args[..], &node.args[..])
            else {
                continue;
            };
            // A sum with a constant is a difference, whose flags a compare can use.
            let bounds = self.dag.node(*b).constant.zip(self.dag.node(*d).constant);
            let cancel =
                |(b, d): (u128, u128)| b.wrapping_add(d) & mask(self.dag.node(*a).width) == 0;
            if a == c && bounds.is_some_and(cancel) {
                self.list(
                    op.min(other).into(),
                    view.width,
                    pattern![Word::Beside, op.max(other), Word::Negative],
                );
            } else if (a, b) == (c, d) || (a, b) == (d, c) {
                let swapped = a != c && !op.commutes() && !other.commutes();
                let tail = pattern![Word::Beside, op.max(other), swapped.then_some(Word::Y)];
                self.list(op.min(other).into(), view.width, tail);
            }
        }
    }

    fn before(&self, id: NodeId) -> &'a [Node] {
        &self.dag.nodes[(id as usize).saturating_sub(WINDOW)..id as usize]
    }
}

/// How the operand in `slot` must be extended when its register is wider, if at all.
fn demand(op: Op, slot: Word) -> Option<Word> {
    match op {
        Op::Select => (slot == Word::X).then_some(Word::Unsigned),
        Op::Shl | Op::AShr if slot == Word::Y => Some(Word::Unsigned),
        Op::Slt | Op::Sle | Op::SMin | Op::SMax | Op::SDiv | Op::SRem | Op::AShr | Op::SExt => {
            Some(Word::Signed)
        }
        Op::Abs | Op::SCmp | Op::SAddSat | Op::SSubSat | Op::SAddO | Op::SSubO | Op::SMulO => {
            Some(Word::Signed)
        }
        Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::And | Op::Or | Op::Xor | Op::Trunc => None,
        _ => Some(Word::Unsigned),
    }
}
