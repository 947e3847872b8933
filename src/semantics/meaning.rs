//! Value, poison and undefined behaviour of each operator, after the LLVM 22 Language Reference.
//!
//! `value` is total: it also answers where LLVM gives poison or has undefined behaviour.

use super::{Domain, Flags, Op, Prim, float, gpu, sign_bit};

/// A value with the condition under which it is poison.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Val<B> {
    pub(crate) bits: B,
    pub(crate) poison: B,
}

/// The half-open, possibly wrapping interval of a `range` attribute. Equal ends mean empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Range {
    pub(crate) start: u128,
    pub(crate) end: u128,
}

/// The result of `op`, `width` bits wide, and whether executing it is undefined.
///
/// `freeze` of poison gives whatever bits the poison carries. That is one of its allowed
/// choices; a caller that needs all of them puts its own choice in `bits` first.
#[inline(always)]
pub(crate) fn apply<D: Domain>(
    d: &mut D,
    op: Op,
    flags: Flags,
    width: u32,
    args: &[Val<D::Bits>],
) -> (Val<D::Bits>, D::Bits) {
    let all_bits: [D::Bits; 3] = std::array::from_fn(|at| args[at.min(args.len() - 1)].bits);
    let operands = &all_bits[..args.len()];
    let bits = value(d, op, width, operands);
    let inherited = match op {
        Op::Freeze => d.truth(false),
        Op::Select => {
            let chosen = d.ite(args[0].bits, args[1].poison, args[2].poison);
            d.or(args[0].poison, chosen)
        }
        _ => args[1..].iter().fold(args[0].poison, |any, arg| d.or(any, arg.poison)),
    };
    let created = creates_poison(d, op, flags, width, operands);
    let poison = d.or(inherited, created);
    let mut ub = undefined(d, op, operands);
    if op.divides() {
        // A poison operand may be any value, so it is undefined if some value would be.
        ub = d.or(ub, args[1].poison);
        if matches!(op, Op::SDiv | Op::SRem) {
            let minus_one = d.with(Prim::Eq, args[1].bits, u128::MAX);
            let may_overflow = d.and(args[0].poison, minus_one);
            ub = d.or(ub, may_overflow);
        }
    }
    (Val { bits, poison }, ub)
}

#[inline(always)]
pub(crate) fn value<D: Domain>(d: &mut D, op: Op, width: u32, args: &[D::Bits]) -> D::Bits {
    let a = args[0];
    let b = if op.arity() > 1 { args[1] } else { a };
    match op {
        Op::Add => d.binary(Prim::Add, a, b),
        Op::Sub => d.binary(Prim::Sub, a, b),
        Op::Mul => d.binary(Prim::Mul, a, b),
        Op::UDiv => d.binary(Prim::UDiv, a, b),
        Op::SDiv => d.binary(Prim::SDiv, a, b),
        Op::URem => d.binary(Prim::URem, a, b),
        Op::SRem => d.binary(Prim::SRem, a, b),
        Op::Shl => d.binary(Prim::Shl, a, b),
        Op::LShr => d.binary(Prim::LShr, a, b),
        Op::AShr => d.binary(Prim::AShr, a, b),
        Op::And => d.and(a, b),
        Op::Or => d.or(a, b),
        Op::Xor => d.binary(Prim::Xor, a, b),
        Op::Eq => d.binary(Prim::Eq, a, b),
        Op::Ne => d.differ(a, b),
        Op::Ult => d.binary(Prim::Ult, a, b),
        Op::Slt => d.binary(Prim::Slt, a, b),
        Op::Ule => at_most(d, Prim::Ult, a, b),
        Op::Sle => at_most(d, Prim::Slt, a, b),
        Op::Select => d.ite(a, b, args[2]),
        Op::Freeze | Op::PtrToInt => a,
        Op::Gep => {
            let offset = d.binary(Prim::Mul, b, args[2]);
            d.binary(Prim::Add, a, offset)
        }
        Op::ZExt => d.zext(a, width),
        Op::SExt => d.sext(a, width),
        Op::Trunc => d.extract(a, 0, width),
        Op::SMin => pick(d, Prim::Slt, [a, b], [a, b]),
        Op::SMax => pick(d, Prim::Slt, [a, b], [b, a]),
        Op::UMin => pick(d, Prim::Ult, [a, b], [a, b]),
        Op::UMax => pick(d, Prim::Ult, [a, b], [b, a]),
        Op::Abs => {
            let zero = d.constant(width, 0);
            let negated = d.binary(Prim::Sub, zero, a);
            let negative = d.is_negative(a);
            d.ite(negative, negated, a)
        }
        Op::SCmp => three_way(d, Prim::Slt, width, a, b),
        Op::UCmp => three_way(d, Prim::Ult, width, a, b),
        Op::CtPop => d.count_ones(a),
        Op::Ctlz => d.leading_zeros(a),
        Op::Cttz => d.trailing_zeros(a),
        Op::BSwap => d.swap_bytes(a),
        Op::BitReverse => d.reverse_bits(a),
        Op::FShl | Op::FShr => funnel(d, op, a, b, args[2]),
        Op::UAddSat => {
            let (sum, ones) = (d.binary(Prim::Add, a, b), d.constant(width, u128::MAX));
            pick(d, Prim::Ult, [sum, a], [ones, sum])
        }
        Op::USubSat => {
            let (difference, zero) = (d.binary(Prim::Sub, a, b), d.constant(width, 0));
            pick(d, Prim::Ult, [a, b], [zero, difference])
        }
        Op::UShlSat => {
            let (shifted, ones) = (d.binary(Prim::Shl, a, b), d.constant(width, u128::MAX));
            let wraps = wraps_unsigned(d, Prim::Shl, a, b);
            d.ite(wraps, ones, shifted)
        }
        Op::SAddSat => saturate_signed(d, Prim::Add, a, b),
        Op::SSubSat => saturate_signed(d, Prim::Sub, a, b),
        Op::SShlSat => saturate_signed(d, Prim::Shl, a, b),
        Op::UAddO => wraps_unsigned(d, Prim::Add, a, b),
        Op::USubO => wraps_unsigned(d, Prim::Sub, a, b),
        Op::UMulO => wraps_unsigned(d, Prim::Mul, a, b),
        Op::SAddO => wraps_signed(d, Prim::Add, a, b),
        Op::SSubO => wraps_signed(d, Prim::Sub, a, b),
        Op::SMulO => wraps_signed(d, Prim::Mul, a, b),
        _ if op.is_amdgpu() => gpu::scalar::value(d, op, width, args),
        _ => float::value(d, op, width, args),
    }
}

/// Whether `op` gives poison on operands that are not poison.
#[inline(always)]
pub(crate) fn creates_poison<D: Domain>(
    d: &mut D,
    op: Op,
    flags: Flags,
    width: u32,
    args: &[D::Bits],
) -> D::Bits {
    if op.is_float() || flags.intersects(Flags::MATH) {
        return float::creates_poison(d, op, flags, width, args, |d| value(d, op, width, args));
    }
    let mut poison = d.truth(false);
    if op.shifts() {
        let limit = d.constant(width, width.into());
        poison = at_most(d, Prim::Ult, limit, args[1]);
    }
    let mut rest = flags.bits();
    while rest != 0 {
        let flag = Flags::from_bits_retain(rest & rest.wrapping_neg());
        rest &= rest - 1;
        let broken = match op {
            Op::Gep => step_wraps(d, flag, args),
            _ => breaks(d, op, flag, width, args[0], args[args.len() - 1]),
        };
        poison = d.or(poison, broken);
    }
    poison
}

/// Whether executing `op` on operands that are not poison is undefined.
#[inline(always)]
pub(crate) fn undefined<D: Domain>(d: &mut D, op: Op, args: &[D::Bits]) -> D::Bits {
    if !op.divides() {
        return d.truth(false);
    }
    let by_zero = d.with(Prim::Eq, args[1], 0);
    if matches!(op, Op::UDiv | Op::URem) {
        return by_zero;
    }
    let (smallest, minus_one) = (d.is_signed_min(args[0]), d.with(Prim::Eq, args[1], u128::MAX));
    let overflows = d.and(smallest, minus_one);
    d.or(by_zero, overflows)
}

/// Whether `a` lies in none of `ranges`.
pub(crate) fn outside<D: Domain>(d: &mut D, a: D::Bits, ranges: &[Range]) -> D::Bits {
    let mut outside = d.truth(true);
    for range in ranges {
        let offset = d.with(Prim::Sub, a, range.start);
        let inside = d.with(Prim::Ult, offset, range.end.wrapping_sub(range.start));
        outside = d.and_not(outside, inside);
    }
    outside
}

/// Whether a `getelementptr` breaks `nuw` or `nusw`, in which the address has no sign.
fn step_wraps<D: Domain>(d: &mut D, flag: Flags, args: &[D::Bits]) -> D::Bits {
    let scaling = breaks(d, Op::Mul, flag, d.width(args[0]), args[1], args[2]);
    let offset = d.binary(Prim::Mul, args[1], args[2]);
    let (carries, is_down) = (wraps_unsigned(d, Prim::Add, args[0], offset), d.is_negative(offset));
    let moving = if flag == Flags::NUW { carries } else { d.differ(carries, is_down) };
    d.or(scaling, moving)
}

fn breaks<D: Domain>(d: &mut D, op: Op, flag: Flags, to: u32, a: D::Bits, b: D::Bits) -> D::Bits {
    let wraps = if flag == Flags::NUW { wraps_unsigned } else { wraps_signed };
    let leftover = match op {
        Op::Add => return wraps(d, Prim::Add, a, b),
        Op::Sub => return wraps(d, Prim::Sub, a, b),
        Op::Mul => return wraps(d, Prim::Mul, a, b),
        Op::Shl => return wraps(d, Prim::Shl, a, b),
        Op::ZExt => return d.is_negative(a),
        Op::Abs => return d.is_signed_min(a),
        Op::Ctlz | Op::Cttz => return d.with(Prim::Eq, a, 0),
        Op::Eq | Op::Ne | Op::Ult | Op::Ule | Op::Slt | Op::Sle => {
            let (first, second) = (d.is_negative(a), d.is_negative(b));
            return d.differ(first, second);
        }
        Op::Trunc => {
            let (kept, from) = (d.extract(a, 0, to), d.width(a));
            let back = if flag == Flags::NUW { d.zext(kept, from) } else { d.sext(kept, from) };
            return d.differ(back, a);
        }
        Op::LShr | Op::AShr => {
            let ones = d.constant(to, u128::MAX);
            let kept = d.binary(Prim::Shl, ones, b);
            d.and_not(a, kept)
        }
        Op::UDiv => d.binary(Prim::URem, a, b),
        Op::SDiv => d.binary(Prim::SRem, a, b),
        Op::Or => d.and(a, b),
        _ => unreachable!("{} takes no flags", op.name()),
    };
    let none_left = d.with(Prim::Eq, leftover, 0);
    d.not(none_left)
}

#[inline(always)]
fn wraps_unsigned<D: Domain>(d: &mut D, prim: Prim, a: D::Bits, b: D::Bits) -> D::Bits {
    match prim {
        Prim::Add => {
            let sum = d.binary(Prim::Add, a, b);
            d.binary(Prim::Ult, sum, a)
        }
        Prim::Sub => d.binary(Prim::Ult, a, b),
        Prim::Mul => d.binary(Prim::UMulO, a, b),
        _ => shift_loses_bits(d, Prim::LShr, a, b),
    }
}

#[inline(always)]
fn wraps_signed<D: Domain>(d: &mut D, prim: Prim, a: D::Bits, b: D::Bits) -> D::Bits {
    match prim {
        Prim::Mul => d.binary(Prim::SMulO, a, b),
        Prim::Shl => shift_loses_bits(d, Prim::AShr, a, b),
        _ => {
            // The result's sign leaves `a`'s although `b` pushes away from zero.
            let result = d.binary(prim, a, b);
            let (a, b, result) = (d.is_negative(a), d.is_negative(b), d.is_negative(result));
            let (flipped, opposite) = (d.differ(a, result), d.differ(a, b));
            if prim == Prim::Add { d.and_not(flipped, opposite) } else { d.and(flipped, opposite) }
        }
    }
}

#[inline(always)]
fn shift_loses_bits<D: Domain>(d: &mut D, undo: Prim, a: D::Bits, b: D::Bits) -> D::Bits {
    let shifted = d.binary(Prim::Shl, a, b);
    let back = d.binary(undo, shifted, b);
    d.differ(back, a)
}

#[inline(always)]
fn saturate_signed<D: Domain>(d: &mut D, prim: Prim, a: D::Bits, b: D::Bits) -> D::Bits {
    let width = d.width(a);
    let smallest = d.constant(width, sign_bit(width));
    let (negative, largest) = (d.is_negative(a), d.not(smallest));
    let limit = d.ite(negative, smallest, largest);
    let (wraps, result) = (wraps_signed(d, prim, a, b), d.binary(prim, a, b));
    d.ite(wraps, limit, result)
}

#[inline(always)]
fn at_most<D: Domain>(d: &mut D, less: Prim, a: D::Bits, b: D::Bits) -> D::Bits {
    let greater = d.binary(less, b, a);
    d.not(greater)
}

#[inline(always)]
fn pick<D: Domain>(d: &mut D, test: Prim, of: [D::Bits; 2], arms: [D::Bits; 2]) -> D::Bits {
    let condition = d.binary(test, of[0], of[1]);
    d.ite(condition, arms[0], arms[1])
}

#[inline(always)]
fn three_way<D: Domain>(d: &mut D, less: Prim, width: u32, a: D::Bits, b: D::Bits) -> D::Bits {
    let (greater, minus_one) = (d.binary(less, b, a), d.constant(width, u128::MAX));
    let zero_or_one = d.zext(greater, width);
    pick(d, less, [a, b], [minus_one, zero_or_one])
}

#[inline(always)]
fn funnel<D: Domain>(d: &mut D, op: Op, high: D::Bits, low: D::Bits, amount: D::Bits) -> D::Bits {
    let width = d.width(high);
    let full = d.constant(width, width.into());
    let amount = if width.is_power_of_two() {
        d.with(Prim::And, amount, (width - 1).into())
    } else {
        d.binary(Prim::URem, amount, full)
    };
    // A shift by the full width gives zero here, which is what an amount of zero needs.
    let rest = d.binary(Prim::Sub, full, amount);
    let (left, right) = if op == Op::FShl { (amount, rest) } else { (rest, amount) };
    let (high, low) = (d.binary(Prim::Shl, high, left), d.binary(Prim::LShr, low, right));
    d.or(high, low)
}
