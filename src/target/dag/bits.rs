//! The bits that are known to be zero, and those that some user reads.
//!
//! These follow what a back end can see, and only ever change a price.

use super::{Dag, Node};
use crate::semantics::{Op, mask, sign_bit};

impl Dag {
    /// The bits of `node` that may be set, given those of its operands.
    pub(super) fn possible_bits(&self, node: &Node) -> u128 {
        let bits = |at: usize| self.node(node.args[at]).possible;
        let all = mask(node.width);
        all & match (node.op, self.amount(node)) {
            (Some(Op::And), _) => bits(0) & bits(1),
            (Some(Op::Or | Op::Xor), _) => bits(0) | bits(1),
            (Some(Op::Select), _) => bits(1) | bits(2),
            (Some(Op::ZExt | Op::Trunc), _) => bits(0),
            (Some(Op::Shl), Some(by)) => bits(0) << by,
            (Some(Op::LShr), Some(by)) => bits(0) >> by,
            (Some(Op::LShr | Op::UDiv | Op::USubSat), _) => smear(bits(0)),
            (Some(Op::UMin | Op::URem), _) => smear(bits(0)) & smear(bits(1)),
            (Some(Op::UMax), _) => smear(bits(0) | bits(1)),
            (Some(Op::Add), _) => smear(bits(0).saturating_add(bits(1))),
            (Some(Op::CtPop | Op::Ctlz | Op::Cttz), _) => smear(node.width.into()),
            _ => all,
        }
    }

    /// Fills in `Node::demanded`.
    pub(super) fn mark_demanded(&mut self) {
        for &(id, _) in &self.outputs {
            let node = &mut self.nodes[id as usize];
            node.demanded = mask(node.width);
        }
        for id in (0..self.nodes.len()).rev() {
            for at in 0..self.nodes[id].args.len() {
                let bits = self.demanded_of(&self.nodes[id], at);
                let arg = self.nodes[id].args[at] as usize;
                self.nodes[arg].demanded |= bits & mask(self.nodes[arg].width);
            }
        }
    }

    fn demanded_of(&self, node: &Node, at: usize) -> u128 {
        let (wanted, from) = (node.demanded, self.node(node.args[at]).width);
        let other = node.args.get(at ^ 1).and_then(|&arg| self.node(arg).constant);
        let sign_if = |is_copied: bool| if is_copied { sign_bit(from) } else { 0 };
        match (node.op, self.amount(node).filter(|_| at == 0), other) {
            (Some(Op::And), _, Some(kept)) => wanted & kept,
            (Some(Op::Or), _, Some(set)) => wanted & !set,
            (Some(Op::And | Op::Or | Op::Xor | Op::Trunc | Op::ZExt), ..) => wanted,
            (Some(Op::Select), ..) if at > 0 => wanted,
            (Some(Op::Add | Op::Sub | Op::Mul), ..) => smear(wanted),
            (Some(Op::SExt), ..) => wanted | sign_if(wanted > mask(from)),
            (Some(Op::Shl), Some(by), _) => wanted >> by,
            (Some(Op::LShr), Some(by), _) => wanted << by,
            (Some(Op::AShr), Some(by), _) => wanted << by | sign_if(wanted > mask(from) >> by),
            (Some(Op::Slt), _, Some(bound)) if bound == [0, mask(from)][at] => sign_bit(from),
            (Some(Op::Ult), _, Some(bound)) => {
                let low = if at == 0 { bound.trailing_zeros() } else { bound.trailing_ones() };
                u128::MAX.unbounded_shl(low)
            }
            _ => u128::MAX,
        }
    }

    /// The second operand, if it is a constant that could be the amount of a shift.
    fn amount(&self, node: &Node) -> Option<u128> {
        self.node(*node.args.get(1)?).constant.filter(|&by| by < node.width.into())
    }
}

/// Ones from the highest set bit downward.
fn smear(bits: u128) -> u128 {
    u128::MAX.unbounded_shr(bits.leading_zeros())
}
