//! Operations that every back end folds away before it selects instructions.
//!
//! A table prices what is written, so it is at its worst on these, and a search would seek them out.

use super::{Dag, Node, NodeId};
use crate::semantics::{Form, Op, Shape, mask};

impl Dag {
    pub(in crate::target) fn detours(&self) -> usize {
        self.operations()
            .filter(|&(op, node)| self.is_idle(op, node) || self.merges(op, node))
            .count()
    }

    /// Whether `node` changes none of the bits that are read, or is a long way to handle one bit.
    fn is_idle(&self, op: Op, node: &Node) -> bool {
        let last = node.args.get(1).and_then(|&arg| self.node(arg).constant);
        let operand = self.node(node.args[0]);
        match (op, last) {
            _ if node.demanded & node.possible == 0 => true,
            (Op::And, Some(kept)) => node.demanded & operand.possible & !kept == 0,
            (Op::Or | Op::Xor, Some(changed)) => node.demanded & changed == 0,
            // The lowest bit of a sum is logic.
            (Op::Add, Some(_)) if node.demanded == 1 => true,
            // A truncated condition is masked and tested again.
            (Op::Select, _) if operand.op == Some(Op::Trunc) => {
                self.node(operand.args[0]).possible > 1
            }
            (Op::And | Op::Or | Op::Xor | Op::Eq | Op::Ne | Op::Select, _) => false,
            // Arithmetic on conditions is logic.
            _ => operand.width == 1 && !op.is_cast(),
        }
    }

    /// Whether `node` and one of its operands make a single operation.
    fn merges(&self, op: Op, node: &Node) -> bool {
        let is_constant = |arg: &NodeId| self.node(*arg).constant.is_some();
        let by_constants = |it: &Node| it.args.len() > 1 && it.args[1..].iter().all(is_constant);
        let has_constant = node.args.iter().any(is_constant);
        let first_is = |it: &Node, value: u128| self.node(it.args[0]).constant == Some(value);
        let is_not = |it: &Node| {
            it.op == Some(Op::Xor) && self.node(it.args[1]).constant == Some(mask(it.width))
        };
        let merges_with = |(at, operand): (usize, &Node)| {
            let Some(inner) = operand.op else { return false };
            let both_by_constants = by_constants(node) && by_constants(operand);
            match (op, inner) {
                (Op::Trunc | Op::SExt, Op::ZExt | Op::SExt) => true,
                (Op::Trunc | Op::ZExt, _) => inner == op,
                (Op::Select, _) => at == 0 && is_not(operand),
                (_, Op::Select) => has_constant && by_constants(operand),
                (_, Op::ZExt | Op::SExt) if op.shape() == Shape::Test => {
                    has_constant && self.node(operand.args[0]).width == 1
                }
                (Op::Shl, Op::LShr | Op::AShr) | (Op::LShr, Op::Shl) => both_by_constants,
                (Op::Add | Op::Sub, Op::Sub) if first_is(operand, 0) => op == Op::Add || at == 1,
                (Op::Sub, Op::Sub) => first_is(node, 0),
                (Op::Sub, Op::Xor) => has_constant && is_not(operand),
                (Op::Add, Op::Add | Op::Sub) if has_constant => {
                    let is_offset = |arg: &NodeId| {
                        let part = self.node(*arg);
                        is_constant(arg)
                            || (part.op == Some(Op::Add) && part.uses == 1 && by_constants(part))
                    };
                    operand.args.iter().any(is_offset)
                }
                (Op::Xor, _) if inner.form() == Form::Predicate => is_not(node),
                (Op::Add | Op::And | Op::Or | Op::Xor | Op::Mul, _) => {
                    inner == op && both_by_constants
                }
                _ => op.shifts() && inner == op && both_by_constants,
            }
        };
        !node.works_on_floats()
            && node.args.iter().map(|&arg| self.node(arg)).enumerate().any(merges_with)
    }
}
