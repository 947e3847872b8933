//! The fields of a float, its class, and the order of floats.

use super::format::Format;
use crate::semantics::{Domain, Prim};

/// The classes of `llvm.is.fpclass` and `nofpclass`, from bit 0 of their masks.
pub(crate) const CLASSES: [&str; 10] =
    ["snan", "qnan", "ninf", "nnorm", "nsub", "nzero", "pzero", "psub", "pnorm", "pinf"];

pub(super) fn magnitude<D: Domain>(d: &mut D, a: D::Bits) -> D::Bits {
    d.extract(a, 0, d.width(a) - 1)
}

pub(super) fn with_sign<D: Domain>(d: &mut D, a: D::Bits, sign: D::Bits) -> D::Bits {
    let magnitude = magnitude(d, a);
    d.concat(sign, magnitude)
}

pub(super) fn negated<D: Domain>(d: &mut D, a: D::Bits) -> D::Bits {
    let sign = d.is_negative(a);
    let opposite = d.not(sign);
    with_sign(d, a, opposite)
}

pub(super) fn absolute<D: Domain>(d: &mut D, a: D::Bits) -> D::Bits {
    let positive = d.truth(false);
    with_sign(d, a, positive)
}

/// Whether the magnitude of `a` is below that of the float `limit`.
pub(super) fn is_below<D: Domain>(d: &mut D, a: D::Bits, limit: u128) -> D::Bits {
    let magnitude = magnitude(d, a);
    d.with(Prim::Ult, magnitude, limit)
}

pub(in crate::semantics) fn is_zero<D: Domain>(d: &mut D, a: D::Bits) -> D::Bits {
    let a = d.number(a);
    is_below(d, a, 1)
}

pub(in crate::semantics) fn is_infinite<D: Domain>(d: &mut D, a: D::Bits) -> D::Bits {
    let a = d.number(a);
    let magnitude = magnitude(d, a);
    d.with(Prim::Eq, magnitude, Format::of(d.width(a)).infinity())
}

pub(in crate::semantics) fn is_nan<D: Domain>(d: &mut D, a: D::Bits) -> D::Bits {
    let a = d.number(a);
    let is_number = is_below(d, a, Format::of(d.width(a)).infinity() + 1);
    d.not(is_number)
}

pub(super) fn is_signalling<D: Domain>(d: &mut D, a: D::Bits) -> D::Bits {
    let (nan, quiet) = (is_nan(d, a), d.extract(a, Format::of(d.width(a)).fraction - 1, 1));
    d.and_not(nan, quiet)
}

pub(super) fn any_nan<D: Domain>(d: &mut D, args: &[D::Bits]) -> D::Bits {
    args.iter().fold(d.truth(false), |any, &arg| {
        let nan = is_nan(d, arg);
        d.or(any, nan)
    })
}

/// Whether `classes` has the bit of the class of `a`.
pub(in crate::semantics) fn is_among<D: Domain>(
    d: &mut D,
    a: D::Bits,
    classes: D::Bits,
) -> D::Bits {
    let (format, number) = (Format::of(d.width(a)), d.number(a));
    let bits: [D::Bits; 10] = std::array::from_fn(|bit| d.extract(classes, bit as u32, 1));
    let (negative, signalling) = (d.is_negative(number), is_signalling(d, a));
    let mut result = d.ite(signalling, bits[0], bits[1]);
    let limits = [format.infinity() + 1, format.infinity(), 1 << format.fraction, 1];
    for (at, limit) in limits.into_iter().enumerate() {
        let (below, bit) =
            (is_below(d, number, limit), d.ite(negative, bits[2 + at], bits[9 - at]));
        result = d.ite(below, bit, result);
    }
    result
}

/// The order of numbers, in which -0 comes before +0.
pub(super) fn precedes<D: Domain>(d: &mut D, a: D::Bits, b: D::Bits) -> D::Bits {
    let (a_negative, b_negative) = (d.is_negative(a), d.is_negative(b));
    let (a, b) = (magnitude(d, a), magnitude(d, b));
    let (smaller, larger) = (d.binary(Prim::Ult, a, b), d.binary(Prim::Ult, b, a));
    let b_positive = d.not(b_negative);
    let (if_negative, if_positive) = (d.or(b_positive, larger), d.and(b_positive, smaller));
    d.ite(a_negative, if_negative, if_positive)
}
