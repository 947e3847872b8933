//! What every back end does to an operation before it selects instructions.

use smallvec::smallvec;

use super::{Dag, NodeId, Operands};
use crate::semantics::{Flags, Op, mask, sign_bit, to_signed};

impl Dag {
    /// The operator that a back end puts in the place of `op`.
    pub(super) fn respell(&mut self, op: Op, width: u32, args: &mut Operands) -> Op {
        let constants = [0, 1, 2].map(|at| args.get(at).and_then(|&arg| self.node(arg).constant));
        let from = self.node(args[0]).width;
        let least = if op == Op::Sle { sign_bit(from) } else { 0 };
        let strict = if op == Op::Sle { Op::Slt } else { Op::Ult };
        let mut put = |at: usize, value: u128, op: Op| {
            args[at] = self.leaf(from, Some(value & mask(from)));
            op
        };
        match (op, constants) {
            (Op::Add | Op::Sub, _) if width == 1 => Op::Xor,
            (Op::Sub, [Some(c), ..]) if c == mask(width) => Op::Xor,
            (Op::Mul | Op::SDiv, [_, Some(c), _]) if c == mask(width) && width > 1 => {
                put(1, 0, Op::Sub);
                args.swap(0, 1);
                Op::Sub
            }
            (Op::Sub, [_, Some(c), _]) => put(1, c.wrapping_neg(), Op::Add),
            (Op::Ule | Op::Sle, [_, Some(c), _]) if c != !least & mask(from) => {
                put(1, c.wrapping_add(1), strict);
                self.respell(strict, width, args)
            }
            (Op::Ule | Op::Sle, [Some(c), ..]) if c != least => {
                put(0, c.wrapping_sub(1), strict);
                self.respell(strict, width, args)
            }
            (Op::Ult, [_, Some(1), _]) => put(1, 0, Op::Eq),
            (Op::Ult, [Some(0), ..]) => Op::Ne,
            (Op::Ult, [_, Some(c), _]) if c == sign_bit(from) => {
                put(1, mask(from), Op::Slt);
                args.swap(0, 1);
                Op::Slt
            }
            (Op::Ult, [Some(c), ..]) if c == sign_bit(from) - 1 => {
                put(0, 0, Op::Slt);
                args.swap(0, 1);
                Op::Slt
            }
            (Op::Select, [_, Some(0), Some(1)]) if width == 1 => {
                args.remove(1);
                Op::Xor
            }
            (Op::Select, [_, Some(c), Some(0)]) if width > 1 && (c == 1 || c == mask(width)) => {
                args.truncate(1);
                if c == 1 { Op::ZExt } else { Op::SExt }
            }
            (Op::Select, [_, _, Some(0)]) if width == 1 => {
                args.remove(2);
                Op::And
            }
            (Op::Select, [_, Some(1), _]) if width == 1 => {
                args.remove(1);
                Op::Or
            }
            _ => op,
        }
    }

    /// A quotient and its remainder divide once. At worst, the remainder is a multiply-subtract.
    pub(super) fn shared_division(&mut self, op: Op, width: u32, args: Operands) -> NodeId {
        let divide = if matches!(op, Op::UDiv | Op::URem) { Op::UDiv } else { Op::SDiv };
        let known = self.nodes.iter().position(|it| it.op == Some(divide) && it.args == args);
        let mut add = |op: Op, args: Operands| self.operation(op, Flags::empty(), width, args);
        let quotient = known.map_or_else(|| add(divide, args.clone()), |at| at as NodeId);
        if op == divide {
            return quotient;
        }
        let product = add(Op::Mul, smallvec![quotient, args[1]]);
        add(Op::Sub, smallvec![args[0], product])
    }

    /// An exact quotient by a constant is a shift, times the inverse of the odd part.
    pub(super) fn exact_quotient(
        &mut self,
        op: Op,
        flags: Flags,
        width: u32,
        args: &[NodeId],
    ) -> Option<NodeId> {
        let is_exact = op.divides() && flags.contains(Flags::EXACT);
        let divisor = self.node(*args.get(1)?).constant.filter(|&it| is_exact && it != 0)?;
        let zeros = divisor.trailing_zeros();
        let (shift, odd) = match op {
            Op::SDiv => (Op::AShr, (to_signed(width, divisor) >> zeros) as u128),
            _ => (Op::LShr, divisor >> zeros),
        };
        // Each of Newton's steps doubles the number of right bits.
        let step = |guess: u128, _| guess.wrapping_mul(2u128.wrapping_sub(odd.wrapping_mul(guess)));
        let inverse = (0..6).fold(odd, step) & mask(width);
        let steps = [(shift, u128::from(zeros), 0), (Op::Mul, inverse, 1)];
        Some(steps.into_iter().filter(|step| step.1 != step.2).fold(
            args[0],
            |value, (op, by, _)| {
                let by = self.leaf(width, Some(by));
                self.operation(op, Flags::empty(), width, smallvec![value, by])
            },
        ))
    }
}
