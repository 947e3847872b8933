//! What each intrinsic computes that takes scalars, gives one and sees only its own lane.
//!
//! Invariant: this holds on processors that keep denormals, from gfx8 on. Like the float operators,
//! `value` gives the preferred NaN and reads a signalling one as quiet.

use crate::semantics::float::{is_among, is_infinite, is_nan, is_zero, value as float};
use crate::semantics::{Domain, Format, Op, Prim, mask, sign_bit};

#[inline(never)]
pub(in crate::semantics) fn value<D: Domain>(
    d: &mut D,
    op: Op,
    width: u32,
    args: &[D::Bits],
) -> D::Bits {
    let number = match op {
        Op::Ubfe => return field(d, Prim::LShr, args),
        Op::Sbfe => return field(d, Prim::AShr, args),
        Op::Class => return is_among(d, args[0], args[1]),
        Op::Exponent => return split(d, args[0], width).1,
        Op::Mantissa => split(d, args[0], width).0,
        Op::Median | Op::QuietMedian => median(d, width, args),
        Op::Fraction => fraction(d, width, args[0]),
        Op::LegacyMul | Op::LegacyFma => legacy(d, op, args),
        _ => unreachable!("{} is no operator on scalars", op.name()),
    };
    let preferred = d.constant(width, Format::of(width).nan());
    d.or_nan(number, preferred)
}

/// The offset and the size count modulo the width, and an empty field is zero.
fn field<D: Domain>(d: &mut D, shift: Prim, args: &[D::Bits]) -> D::Bits {
    let width = d.width(args[0]);
    let [offset, size] = [args[1], args[2]].map(|it| {
        let low = d.extract(it, 0, width.ilog2());
        d.zext(low, width)
    });
    let (moved, whole) = (d.binary(shift, args[0], offset), d.constant(width, width.into()));
    let rest = d.binary(Prim::Sub, whole, size);
    let raised = d.binary(Prim::Shl, moved, rest);
    d.binary(shift, raised, rest)
}

/// With a NaN it is the minimum. Otherwise the first operand that equals the largest drops out.
fn median<D: Domain>(d: &mut D, width: u32, args: &[D::Bits]) -> D::Bits {
    let [a, b, c] = [args[0], args[1], args[2]];
    let mut of_pairs =
        |op: Op, width: u32| [[a, b], [a, c], [b, c]].map(|it| float(d, op, width, &it));
    let ([ab, ac, bc], [a_below_b, a_below_c, b_below_c]) =
        (of_pairs(Op::MaximumNum, width), of_pairs(Op::FOlt, 1));
    let least = of_pairs(Op::MinimumNum, width);
    let (a_stays, without_other) = (d.or(a_below_b, a_below_c), d.ite(b_below_c, ab, ac));
    let mut median = d.ite(a_stays, without_other, bc);
    for (operand, least) in [c, b, a].into_iter().zip(least) {
        let nan = is_nan(d, operand);
        median = d.ite(nan, least, median);
    }
    median
}

/// The mantissa in [0.5, 1), and the exponent in `exponent_width` bits.
fn split<D: Domain>(d: &mut D, a: D::Bits, exponent_width: u32) -> (D::Bits, D::Bits) {
    let (width, a) = (d.width(a), d.number(a));
    let format @ Format { fraction, .. } = Format::of(width);
    let (size, half) =
        (d.with(Prim::And, a, mask(width - 1)), format.power_of_two(0) - (1 << fraction));
    // A denormal moves up until its first bit is the hidden one.
    let capped = d.with(Prim::Ult, size, 1 << fraction);
    let (zeros, none) = (d.leading_zeros(size), d.constant(width, 0));
    let distance = d.with(Prim::Sub, zeros, (width - 1 - fraction).into());
    let shift = d.ite(capped, distance, none);
    let normal = d.binary(Prim::Shl, size, shift);
    let (stored, sign) =
        (d.with(Prim::And, normal, mask(fraction)), d.with(Prim::And, a, sign_bit(width)));
    let signed = d.or(stored, sign);
    let (mantissa, biased) =
        (d.with(Prim::Or, signed, half), d.with(Prim::LShr, normal, fraction.into()));
    let unshifted = d.binary(Prim::Sub, biased, shift);
    let exponent = d.with(Prim::Sub, unshifted, half >> fraction);
    let exponent = d.sext(exponent, 64);
    let (exponent, zero) = (d.extract(exponent, 0, exponent_width), d.constant(exponent_width, 0));
    let [nan, infinite, is_nothing] = [is_nan(d, a), is_infinite(d, a), is_zero(d, a)];
    let is_special = d.or(nan, infinite);
    let is_special = d.or(is_special, is_nothing);
    (d.ite(is_special, a, mantissa), d.ite(is_special, zero, exponent))
}

/// The result stays below one.
fn fraction<D: Domain>(d: &mut D, width: u32, a: D::Bits) -> D::Bits {
    let (floor, one) = (float(d, Op::Floor, width, &[a]), Format::of(width).power_of_two(0));
    let rest = float(d, Op::FSub, width, &[a, floor]);
    let (is_one, below_one) = (d.with(Prim::Eq, rest, one), d.constant(width, one - 1));
    d.ite(is_one, below_one, rest)
}

/// A zero factor makes the product +0, whatever the other is.
fn legacy<D: Domain>(d: &mut D, op: Op, args: &[D::Bits]) -> D::Bits {
    let [first, second] = [args[0], args[1]].map(|it| is_zero(d, it));
    let (has_zero, zero) = (d.or(first, second), d.constant(32, 0));
    let (by_zero, usual) = match args.get(2).filter(|_| op == Op::LegacyFma) {
        Some(&addend) => {
            let (vanishes, addend) = (is_zero(d, addend), d.number(addend));
            (d.ite(vanishes, zero, addend), float(d, Op::Fma, 32, args))
        }
        None => (zero, float(d, Op::FMul, 32, args)),
    };
    let usual = d.number(usual);
    d.ite(has_zero, by_zero, usual)
}
