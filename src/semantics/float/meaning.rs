//! Value and poison of each float operator, after the LLVM 22 Language Reference.
//!
//! `value` gives one allowed result: the preferred NaN, the exact sign of a zero, a signalling NaN
//! read as quiet, and a fused `fmuladd`. `nan` has the others. Signs are kept out of rounding
//! where they cannot matter to it, so that `-x * -y` and `x * y` are one formula.

use super::class::{
    absolute, any_nan, is_among, is_below, is_infinite, is_nan, is_zero, negated, precedes,
    with_sign,
};
use super::{Direction, Format, Rounded};
use crate::semantics::{Domain, Flags, Op, Prim, Sort};

#[inline(never)]
pub(in crate::semantics) fn value<D: Domain>(
    d: &mut D,
    op: Op,
    width: u32,
    args: &[D::Bits],
) -> D::Bits {
    let (a, b) = (args[0], args[args.len().min(2) - 1]);
    match op {
        Op::ToBits | Op::FromBits => a,
        Op::FNeg => negated(d, a),
        Op::FAbs => absolute(d, a),
        Op::CopySign => {
            let sign = d.is_negative(b);
            with_sign(d, a, sign)
        }
        Op::IsFPClass => is_among(d, a, b),
        Op::FPToSI | Op::FPToUI => {
            let a = d.number(a);
            let (size, negative) = (absolute(d, a), d.is_negative(a));
            let whole = d.rounded(Rounded::ToUnsigned, width, &[size]);
            negated_if(d, negative, whole)
        }
        Op::UIToFP => d.rounded(Rounded::FromUnsigned, width, &[a]),
        Op::SIToFP => {
            let negative = d.is_negative(a);
            let size = negated_if(d, negative, a);
            let float = d.rounded(Rounded::FromUnsigned, width, &[size]);
            with_sign(d, float, negative)
        }
        Op::Ldexp => scaled(d, a, b),
        _ => {
            let numbers: [D::Bits; 3] =
                std::array::from_fn(|at| d.number(args[at.min(args.len() - 1)]));
            if let Some(outcomes) = op.float_outcomes() {
                return compare(d, outcomes, numbers[0], numbers[1]);
            }
            let (result, preferred) =
                (arithmetic(d, op, width, numbers), d.constant(width, Format::of(width).nan()));
            d.or_nan(result, preferred)
        }
    }
}

/// Whether a flag or a conversion gives poison on operands that are not poison.
pub(in crate::semantics) fn creates_poison<D: Domain>(
    d: &mut D,
    op: Op,
    flags: Flags,
    width: u32,
    args: &[D::Bits],
    result: impl FnOnce(&mut D) -> D::Bits,
) -> D::Bits {
    let mut poison = match op {
        Op::FPToSI | Op::FPToUI => does_not_fit(d, op, width, args[0]),
        Op::UIToFP if flags.contains(Flags::NNEG) => d.is_negative(args[0]),
        _ => d.truth(false),
    };
    if !flags.intersects(Flags::NNAN | Flags::NINF) {
        return poison;
    }
    // The flags of a `select` speak only of the arm that it takes.
    let operands = match op {
        Op::Select => &[],
        Op::Ldexp => &args[..1],
        _ => args,
    };
    let result = (op.result_sort() != Some(Sort::Integer)).then(|| result(d));
    for float in operands.iter().copied().chain(result) {
        for (flag, test) in
            [(Flags::NNAN, is_nan as fn(&mut D, _) -> _), (Flags::NINF, is_infinite)]
        {
            if flags.contains(flag) {
                let broken = test(d, float);
                poison = d.or(poison, broken);
            }
        }
    }
    poison
}

/// The result up to the bits of a NaN.
fn arithmetic<D: Domain>(d: &mut D, op: Op, width: u32, [a, b, c]: [D::Bits; 3]) -> D::Bits {
    if let Some(operand) = without_rounding(d, op, a, b) {
        return operand;
    }
    let (a_sign, b_sign) = (d.is_negative(a), d.is_negative(b));
    let (sizes, product_sign) =
        ([absolute(d, a), absolute(d, b)], d.binary(Prim::Xor, a_sign, b_sign));
    // Stating this lets a proof succeed that knows nothing else of the rounded result.
    let unordered = any_nan(d, &[a, b, c][..op.arity()]);
    let nan = d.constant(width, Format::of(width).nan());
    let mut signed = |prim: Rounded, sign: D::Bits| {
        let size = d.rounded(prim, width, &sizes[..prim.arity()]);
        let size = d.ite(unordered, nan, size);
        with_sign(d, size, sign)
    };
    let result = match op {
        Op::FMul => return signed(Rounded::Mul, product_sign),
        Op::FDiv => return signed(Rounded::Div, product_sign),
        Op::FRem => return signed(Rounded::Rem, a_sign),
        Op::FPExt | Op::FPTrunc => return signed(Rounded::Convert, a_sign),
        Op::FTrunc => return signed(Rounded::Integral(Direction::TowardZero), a_sign),
        Op::Round => return signed(Rounded::Integral(Direction::TiesAway), a_sign),
        Op::RoundEven | Op::Rint | Op::NearbyInt => {
            return signed(Rounded::Integral(Direction::TiesToEven), a_sign);
        }
        Op::Floor => d.rounded(Rounded::Integral(Direction::Down), width, &[a]),
        Op::Ceil => d.rounded(Rounded::Integral(Direction::Up), width, &[a]),
        Op::Sqrt => d.rounded(Rounded::Sqrt, width, &[a]),
        Op::FAdd => d.rounded(Rounded::Add, width, &[a, b]),
        Op::FSub => {
            let b = negated(d, b);
            d.rounded(Rounded::Add, width, &[a, b])
        }
        Op::Fma | Op::FMulAdd => fused(d, width, [a, b, c], product_sign),
        Op::Canonicalize => a,
        _ => return extremum(d, op, a, b),
    };
    d.ite(unordered, nan, result)
}

fn scaled<D: Domain>(d: &mut D, a: D::Bits, exponent: D::Bits) -> D::Bits {
    let (width, a) = (d.width(a), d.number(a));
    let [least, most] =
        [-Rounded::MAX_SCALE, Rounded::MAX_SCALE].map(|it| d.constant(32, it as u128));
    let (is_low, is_high) =
        (d.binary(Prim::Slt, exponent, least), d.binary(Prim::Slt, most, exponent));
    let capped = d.ite(is_high, most, exponent);
    let clamped = d.ite(is_low, least, capped);
    let (args, negative) = ([absolute(d, a), d.extract(clamped, 0, 16)], d.is_negative(a));
    let size = d.rounded(Rounded::Scale, width, &args);
    let (result, preferred) =
        (with_sign(d, size, negative), d.constant(width, Format::of(width).nan()));
    d.or_nan(result, preferred)
}

/// A zero product needs no rounding, and an addend of +0 leaves only that of the product.
fn fused<D: Domain>(d: &mut D, width: u32, [a, b, c]: [D::Bits; 3], sign: D::Bits) -> D::Bits {
    let (zeros, sizes) = ([a, b].map(|it| is_zero(d, it)), [a, b].map(|it| absolute(d, it)));
    let usual = if d.literal(c) == Some(0) {
        let size = d.rounded(Rounded::Mul, width, &sizes);
        with_sign(d, size, sign)
    } else {
        let first = with_sign(d, a, sign);
        d.rounded(Rounded::Fma, width, &[first, sizes[1], c])
    };
    // Of two zeros, the sum is negative only if both are.
    let (is_negative, vanishes) = (d.is_negative(c), is_zero(d, c));
    let is_negative = d.and(is_negative, sign);
    let zero = with_sign(d, c, is_negative);
    let (sum, nan) = (d.ite(vanishes, zero, c), d.constant(width, Format::of(width).nan()));
    let infinite = [a, b].map(|it| is_infinite(d, it));
    let (has_zero, is_invalid) = (d.or(zeros[0], zeros[1]), d.or(infinite[0], infinite[1]));
    let by_zero = d.ite(is_invalid, nan, sum);
    d.ite(has_zero, by_zero, usual)
}

/// Adding -0, and multiplying or dividing by 1 or -1, change at most the sign.
fn without_rounding<D: Domain>(d: &mut D, op: Op, a: D::Bits, b: D::Bits) -> Option<D::Bits> {
    let format = Format::of(d.width(a));
    let is_one = |it: u128| it & !format.sign() == format.power_of_two(0);
    let (kept, negates) = match (op, d.literal(a), d.literal(b)) {
        (Op::FAdd | Op::FSub, Some(zero), _) if zero == format.sign() => (b, op == Op::FSub),
        (Op::FAdd, _, Some(zero)) if zero == format.sign() => (a, false),
        (Op::FSub, _, Some(0)) => (a, false),
        (Op::FMul, Some(one), _) if is_one(one) => (b, one > format.sign()),
        (Op::FMul | Op::FDiv, _, Some(one)) if is_one(one) => (a, one > format.sign()),
        _ => return None,
    };
    Some(if negates { negated(d, kept) } else { kept })
}

fn extremum<D: Domain>(d: &mut D, op: Op, a: D::Bits, b: D::Bits) -> D::Bits {
    let in_order = precedes(d, a, b);
    let is_least = matches!(op, Op::MinNum | Op::Minimum | Op::MinimumNum);
    let ordered = if is_least { d.ite(in_order, a, b) } else { d.ite(in_order, b, a) };
    let (a_nan, b_nan) = (is_nan(d, a), is_nan(d, b));
    let [for_a, for_b] = if matches!(op, Op::Minimum | Op::Maximum) { [a, b] } else { [b, a] };
    let rest = d.ite(b_nan, for_b, ordered);
    d.ite(a_nan, for_a, rest)
}

/// `outcomes` has a bit each for equal, greater, less and unordered.
fn compare<D: Domain>(d: &mut D, outcomes: u8, a: D::Bits, b: D::Bits) -> D::Bits {
    let [equal, greater, less, unordered] =
        [0, 1, 2, 3].map(|bit| d.truth(outcomes >> bit & 1 == 1));
    let (a_zero, b_zero) = (is_zero(d, a), is_zero(d, b));
    let (zeros, same) = (d.and(a_zero, b_zero), d.binary(Prim::Eq, a, b));
    let (is_less, is_equal, is_unordered) =
        (precedes(d, a, b), d.or(zeros, same), any_nan(d, &[a, b]));
    let unequal = d.ite(is_less, less, greater);
    let ordered = d.ite(is_equal, equal, unequal);
    d.ite(is_unordered, unordered, ordered)
}

fn does_not_fit<D: Domain>(d: &mut D, op: Op, width: u32, a: D::Bits) -> D::Bits {
    let (format, a) = (Format::of(d.width(a)), d.number(a));
    let (above, below) = if op == Op::FPToUI {
        (format.power_of_two(width), format.power_of_two(0))
    } else {
        // The first float that is at least one beyond the smallest integer.
        let limit = format.power_of_two(width - 1);
        let one_more = 1 << format.fraction.saturating_sub(width - 1);
        (limit, (limit + one_more).min(format.infinity()))
    };
    let (negative, above, below) = (d.is_negative(a), is_below(d, a, above), is_below(d, a, below));
    let fits = d.ite(negative, below, above);
    d.not(fits)
}

fn negated_if<D: Domain>(d: &mut D, condition: D::Bits, a: D::Bits) -> D::Bits {
    let zero = d.constant(d.width(a), 0);
    let negated = d.binary(Prim::Sub, zero, a);
    d.ite(condition, negated, a)
}
