//! The results that a float operator may give besides its usual one.
//!
//! A choice is a wish for a result. Invariant: `vary` gives an allowed result for every wish, and
//! grants each wish that is allowed.

use super::class::{is_nan, is_signalling, is_zero, with_sign};
use super::{Format, Rounded, value};
use crate::semantics::{Concrete, Domain, Flags, Int, Op, Prim, Sort};

/// Whether the operator may have several results on the same operands.
pub(crate) fn can_vary(op: Op, flags: Flags) -> bool {
    op.is_float_math()
        || op == Op::PackHalves
        || (flags.contains(Flags::NSZ) && op.result_sort() != Some(Sort::Integer))
}

/// `wish` if `op` may give it in place of `usual`, and otherwise some result that it may give.
pub(crate) fn vary<D: Domain>(
    d: &mut D,
    op: Op,
    flags: Flags,
    args: &[D::Bits],
    usual: D::Bits,
    wish: D::Bits,
) -> D::Bits {
    let (width, wished_sign) = (d.width(usual), d.is_negative(wish));
    let mut result = if op.is_float_math() { d.number(usual) } else { usual };
    if let Some(other) = other_result(d, op, args, result) {
        let (same, nan, wished_nan) =
            (d.binary(Prim::Eq, other, wish), is_nan(d, other), is_nan(d, wish));
        let both_nan = d.and(nan, wished_nan);
        let is_wished = d.or(same, both_nan);
        result = d.ite(is_wished, other, result);
    }
    if matches!(op, Op::MinNum | Op::MaxNum) {
        let (first, second) = (is_signalling(d, args[0]), is_signalling(d, args[1]));
        let (signals, wished_nan) = (d.or(first, second), is_nan(d, wish));
        let (gives_nan, nan) =
            (d.and(signals, wished_nan), d.constant(width, Format::of(width).nan()));
        result = d.ite(gives_nan, nan, result);
    }
    if flags.contains(Flags::NSZ) {
        // Elsewhere the sign of a zero operand shows only in that of a zero result.
        let mut is_free = is_zero(d, result);
        if matches!(op, Op::FDiv | Op::CopySign) {
            let by_zero = is_zero(d, args[1]);
            is_free = d.or(is_free, by_zero);
        }
        let either = with_sign(d, result, wished_sign);
        result = d.ite(is_free, either, result);
    }
    if !op.is_float_math() {
        return result;
    }
    let (allowed, preferred) =
        (is_allowed_nan(d, op, args, wish), d.constant(width, Format::of(width).nan()));
    let preferred = with_sign(d, preferred, wished_sign);
    let nan = d.ite(allowed, wish, preferred);
    d.or_nan(result, nan)
}

/// What an operator gives that has a second way to compute.
fn other_result<D: Domain>(d: &mut D, op: Op, args: &[D::Bits], usual: D::Bits) -> Option<D::Bits> {
    let width = d.width(usual);
    match op {
        Op::FMulAdd => {
            let product = value(d, Op::FMul, width, &args[..2]);
            Some(value(d, Op::FAdd, width, &[product, args[2]]))
        }
        // With a NaN it is the minimum of the first two operands and then the third. A signalling
        // one makes a NaN of the step that reads it, which leaves the third.
        Op::Median => {
            let [a, b, c] = [0, 1, 2].map(|at| is_signalling(d, args[at]));
            let (first_two, third) = (d.or(a, b), d.number(args[2]));
            let signals = d.or(first_two, c);
            Some(d.ite(signals, third, usual))
        }
        _ => None,
    }
}

/// The NaN of `width` bits with the sign of `a` and the top of its fraction. It is no NaN if all
/// of those bits are zero.
pub(crate) fn convert_nan<D: Domain>(d: &mut D, a: D::Bits, width: u32) -> D::Bits {
    let (from, to) = (Format::of(d.width(a)), Format::of(width));
    if from == to {
        return a;
    }
    let kept = from.fraction.min(to.fraction);
    let mut fraction = d.extract(a, from.fraction - kept, kept);
    if kept < to.fraction {
        let zeros = d.constant(to.fraction - kept, 0);
        fraction = d.concat(fraction, zeros);
    }
    let (sign, ones) = (d.is_negative(a), d.constant(width - 1 - to.fraction, u128::MAX));
    let magnitude = d.concat(ones, fraction);
    d.concat(sign, magnitude)
}

/// Whether `wish` has the payload of an operand that is a NaN, quieted or as it is.
fn is_allowed_nan<D: Domain>(d: &mut D, op: Op, args: &[D::Bits], wish: D::Bits) -> D::Bits {
    let Format { width, fraction } = Format::of(d.width(wish));
    let parts = |d: &mut D, nan| [d.extract(nan, fraction - 1, 1), d.extract(nan, 0, fraction - 1)];
    let ([is_quieted, wished], mut allowed) = (parts(d, wish), d.truth(false));
    for &arg in if op == Op::Ldexp { &args[..1] } else { args } {
        let (nan, converted) = (is_nan(d, arg), convert_nan(d, arg, width));
        let ([is_quiet, payload], may_signal) =
            (parts(d, converted), d.truth(op != Op::Canonicalize));
        let (stays, matches) =
            (d.and_not(may_signal, is_quiet), d.binary(Prim::Eq, wished, payload));
        let (fits, here) = (d.or(is_quieted, stays), d.and(nan, matches));
        let here = d.and(here, fits);
        allowed = d.or(allowed, here);
    }
    let wished_nan = is_nan(d, wish);
    d.and(allowed, wished_nan)
}

/// The float `a` in the format of `width` bits, if that holds it exactly. A NaN keeps its bits.
pub(crate) fn convert_exactly(a: Int, width: u32) -> Option<u128> {
    let convert = |a: Int, width: u32| match Format::of(a.width).is_nan(a.value) {
        true => convert_nan(&mut Concrete::new(), a, width),
        false => Int::new(width, Rounded::Convert.evaluate(width, &[a])),
    };
    let converted = convert(a, width);
    (convert(converted, a.width) == a).then_some(converted.value)
}
