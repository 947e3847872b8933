//! An address as a base, scaled indices and an offset.
//!
//! Invariant: a pointer that is not poison has the address of its sum and the provenance of the
//! base. Flags are taken at their word, since the pointer is poison where they are broken.

use smallvec::SmallVec;

use crate::ir::{Constant, Function, InstId, Kind, Operand, Pointer, Stride, Value};
use crate::semantics::{Flags, Op, to_signed};

/// How many steps of a pointer, and how many operators of an index, are seen through.
const MAX_STEPS: usize = 12;
const MAX_DEPTH: u32 = 4;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Sum {
    pub(crate) base: InstId,
    /// Sorted, and none is zero.
    pub(crate) indices: SmallVec<[Index; 2]>,
    pub(crate) offset: i64,
    /// Of an address.
    width: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Index {
    pub(crate) id: InstId,
    /// How it is widened to an address.
    pub(crate) is_signed: bool,
    pub(crate) scale: i64,
}

impl Sum {
    /// `None` for a pointer that is no value of the function, such as null.
    pub(crate) fn of(function: &Function, pointer: Value) -> Option<Sum> {
        Sum::through(function, pointer, &|_| true)
    }

    /// `of`, which sees through only the instructions that `opens` accepts.
    pub(crate) fn through(
        function: &Function,
        pointer: Value,
        opens: &dyn Fn(InstId) -> bool,
    ) -> Option<Sum> {
        let (Value::Inst(base), width) = (pointer, function.pointers()?.width) else { return None };
        let mut sum = Sum { base, indices: SmallVec::new(), offset: 0, width };
        for _ in 0..MAX_STEPS {
            let inst = &function[sum.base];
            let Some(next) = inst.operands.first().and_then(Operand::inst) else { break };
            let is_number = |it: &Operand| matches!(it.value, Value::Inst(_) | Value::Int(_));
            match &inst.kind {
                _ if !opens(sum.base) || !inst.operands.iter().all(is_number) => break,
                Kind::Pointer(Pointer::Copy) => {}
                &Kind::Constant(Constant::Offset { offset, .. }) => sum.shift(offset as i64),
                Kind::Pointer(Pointer::Address(address)) => {
                    for (&stride, index) in address.strides.iter().zip(&inst.operands[1..]) {
                        match stride {
                            Stride::Member(offset) => sum.shift(offset as i64),
                            Stride::Scaled(size) => {
                                let mut adder = Adder { function, opens, sum: &mut sum };
                                adder.add(index, true, size as i64, MAX_DEPTH)
                            }
                        }
                    }
                }
                _ => break,
            }
            sum.base = next;
        }
        Some(sum)
    }

    /// From this address to `other`, if that is a constant.
    pub(crate) fn distance_to(&self, other: &Sum) -> Option<i64> {
        (self.base == other.base && self.indices == other.indices)
            .then(|| self.wrap(other.offset.wrapping_sub(self.offset)))
    }

    /// The values that it is made of.
    pub(crate) fn parts(&self) -> impl Iterator<Item = InstId> {
        self.indices.iter().map(|it| it.id).chain([self.base])
    }

    /// This sum with `base` in the place of its own.
    pub(super) fn upon(&self, mut base: Sum) -> Sum {
        base.shift(self.offset);
        self.indices.iter().for_each(|&index| base.push(index));
        base
    }

    fn shift(&mut self, by: i64) {
        self.offset = self.wrap(self.offset.wrapping_add(by));
    }

    fn push(&mut self, mut index: Index) {
        let key = (index.id, index.is_signed);
        let at = self.indices.partition_point(|it| (it.id, it.is_signed) < key);
        if self.indices.get(at).is_some_and(|it| (it.id, it.is_signed) == key) {
            index.scale = index.scale.wrapping_add(self.indices.remove(at).scale);
        }
        index.scale = self.wrap(index.scale);
        if index.scale != 0 {
            self.indices.insert(at, index);
        }
    }

    fn wrap(&self, number: i64) -> i64 {
        number << (64 - self.width) >> (64 - self.width)
    }
}

struct Adder<'a> {
    function: &'a Function<'a>,
    opens: &'a dyn Fn(InstId) -> bool,
    sum: &'a mut Sum,
}

impl Adder<'_> {
    /// Adds `scale` times `index`, which is an instruction or a number.
    fn add(&mut self, index: &Operand, is_signed: bool, scale: i64, depth: u32) {
        let width = index.ty.width().expect("an index is an integer");
        let (is_full, is_address) = (width >= self.sum.width, width == self.sum.width);
        let number = |it: &Operand| match it.value {
            Value::Int(bits) if is_signed => Some(to_signed(width, bits) as i64),
            Value::Int(bits) => Some(bits as i64),
            _ => None,
        };
        let Some(id) = index.inst() else {
            return self.sum.shift(scale.wrapping_mul(number(index).expect("it is a number")));
        };
        let inst = &self.function[id];
        let is_number = |it: &Operand| matches!(it.value, Value::Inst(_) | Value::Int(_));
        let is_open = depth > 0 && (self.opens)(id) && inst.operands.iter().all(is_number);
        let (Kind::Op(op, flags), true) = (&inst.kind, is_open) else {
            return self.sum.push(Index { id, is_signed: is_signed || is_full, scale });
        };
        let keeps = is_full || flags.contains(if is_signed { Flags::NSW } else { Flags::NUW });
        let amount = |it: &Operand| match it.value {
            Value::Int(amount) if amount < width.min(63).into() => Some(amount as u32),
            _ => None,
        };
        let mut add = |it: &Operand, is_signed, factor: i64| {
            self.add(it, is_signed, scale.wrapping_mul(factor), depth - 1)
        };
        match (op, &inst.operands[..]) {
            (Op::Add | Op::Sub, [a, b]) if keeps => {
                add(a, is_signed, 1);
                add(b, is_signed, if *op == Op::Add { 1 } else { -1 })
            }
            (Op::Or, [a, b]) if flags.contains(Flags::DISJOINT) => {
                add(a, is_signed, 1);
                add(b, is_signed, 1)
            }
            (Op::Mul, [a, b]) if keeps && let Some(factor) = number(b) => add(a, is_signed, factor),
            (Op::Shl, [a, b]) if keeps && let Some(bits) = amount(b) => {
                add(a, is_signed, 1 << bits)
            }
            (Op::AShr | Op::LShr, [a, b])
                if flags.contains(Flags::EXACT)
                    && is_address
                    && let Some(bits) = amount(b).filter(|&it| it <= scale.trailing_zeros()) =>
            {
                self.add(a, true, scale >> bits, depth - 1)
            }
            (Op::SExt, [a]) if is_signed || is_full => add(a, true, 1),
            (Op::ZExt, [a]) => add(a, flags.contains(Flags::NNEG), 1),
            _ => self.sum.push(Index { id, is_signed: is_signed || is_full, scale }),
        }
    }
}
