//! What the classes and signs of its operands say of one rounded result.

use itertools::Itertools;

use super::statements::{Float, Laws};
use crate::semantics::{Domain, Format, Int, Prim, Rounded};
use crate::solve::formula::Expr;

pub(super) fn state(l: &mut Laws, result: Expr, prim: Rounded) {
    if prim == Rounded::ToUnsigned {
        return;
    }
    let (width, operands, r) = (l.f.width(result), l.f.operands(result), l.float(result));
    let format = Format::of(width);
    let (nan, is_number) = (l.f.constant(width, format.nan()), l.f.not(r.nan));
    l.equate(&[r.nan], result, nan);
    if prim == Rounded::FromUnsigned {
        let is_plain = l.below(result, format.infinity() + 1);
        return l.state(&[], is_plain);
    }
    let floats = if prim == Rounded::Scale { &operands[..1] } else { &operands };
    let args = floats.iter().map(|&it| l.float(it)).collect_vec();
    let (a, b) = (args[0], args[args.len().min(2) - 1]);
    let (has_nan, signs_differ) =
        (l.any(&args.iter().map(|it| it.nan).collect_vec()), l.f.differ(a.negative, b.negative));
    let invalid = match prim {
        Rounded::Add => {
            sum(l, is_number, [a, b], r);
            l.every(&[a.infinite, b.infinite, signs_differ])
        }
        Rounded::Mul | Rounded::Div => {
            l.equate(&[is_number], r.negative, signs_differ);
            product(l, prim, is_number, [a, b], r)
        }
        Rounded::Fma => {
            let c = args[2];
            let agree = l.equal(signs_differ, c.negative);
            l.equate(&[is_number, agree], r.negative, c.negative);
            let has_infinity = l.any(&[a.infinite, b.infinite]);
            l.f.and(has_infinity, r.nan)
        }
        _ => {
            l.equate(&[is_number], r.negative, a.negative);
            one_sided(l, prim, is_number, [a, b], r)
        }
    };
    let gives_nan = l.f.or(has_nan, invalid);
    l.equate(&[], r.nan, gives_nan);
}

/// A sum has the sign of its larger operand, and is zero only if it is so exactly.
fn sum(l: &mut Laws, is_number: Expr, [a, b]: [Float; 2], r: Float) {
    let alike = l.equal(a.negative, b.negative);
    for (a, b) in [(a, b), (b, a)] {
        let (is_larger, is_left) = (l.less(b.size, a.size), l.f.not(r.zero));
        l.equate(&[is_number, is_larger], r.negative, a.negative);
        l.state(&[is_number, is_larger], is_left);
        l.equate(&[is_number, is_larger, b.zero], r.bits, a.bits);
        l.equate(&[is_number, a.infinite], r.bits, a.bits);
        let grows = l.at_most(a.size, r.size);
        l.state(&[is_number, alike], grows);
    }
    let (unlike, same_size) = (l.f.not(alike), l.equal(a.size, b.size));
    let vanishes = l.below(r.bits, 1);
    l.state(&[is_number, unlike, same_size], vanishes);
    l.equate(&[is_number, alike], r.negative, a.negative);
    l.state(&[a.zero, b.zero], r.zero);
}

/// Returns whether the operation is invalid.
fn product(l: &mut Laws, prim: Rounded, is_number: Expr, [a, b]: [Float; 2], r: Float) -> Expr {
    let width = l.f.width(r.bits);
    let one = l.f.constant(width, Format::of(width).power_of_two(0));
    let (shrinks, grows) =
        if prim == Rounded::Div { (b.infinite, b.zero) } else { (b.zero, b.infinite) };
    let (to_zero, to_infinity) = (l.f.or(a.zero, shrinks), l.f.or(a.infinite, grows));
    l.state(&[is_number, to_zero], r.zero);
    l.state(&[is_number, to_infinity], r.infinite);
    let by_one = l.equal(b.size, one);
    l.equate(&[is_number, by_one], r.size, a.size);
    let (other, size) = if prim == Rounded::Div { (b.size, one) } else { (one, b.size) };
    let is_plain = l.equal(a.size, other);
    l.equate(&[is_number, is_plain], r.size, size);
    l.f.and(to_zero, to_infinity)
}

/// For an operation that keeps the sign of its first operand. Returns whether it is invalid.
fn one_sided(l: &mut Laws, prim: Rounded, is_number: Expr, [a, b]: [Float; 2], r: Float) -> Expr {
    l.state(&[is_number, a.zero], r.zero);
    l.state(&[is_number, a.infinite], r.infinite);
    match prim {
        Rounded::Rem => {
            let (is_less, is_small) = (l.less(r.size, b.size), l.less(a.size, b.size));
            l.state(&[is_number], is_less);
            l.equate(&[is_number, is_small], r.bits, a.bits);
            return l.f.or(a.infinite, b.zero);
        }
        Rounded::Sqrt => return l.f.and_not(a.negative, a.zero),
        Rounded::Integral(_) => {
            let format = Format::of(l.f.width(r.bits));
            let limit = format.power_of_two(format.fraction);
            let (has_fraction, stays_small) = (l.below(a.size, limit), l.below(r.size, limit + 1));
            let is_whole = l.f.not(has_fraction);
            l.equate(&[is_number, is_whole], r.bits, a.bits);
            l.state(&[has_fraction], stays_small);
        }
        Rounded::Scale => {
            let exponent = l.f.operands(r.bits)[1];
            let (down, up) = (l.f.with(Prim::Slt, exponent, 1), l.below(exponent, 1 << 15));
            let (shrinks, grows) = (l.at_most(r.size, a.size), l.at_most(a.size, r.size));
            l.state(&[is_number, down], shrinks);
            l.state(&[is_number, up], grows);
            let format = Format::of(l.f.width(r.bits));
            let factor = l.f.as_constant(exponent).map(|exponent| {
                let one = Int::new(format.width, format.power_of_two(0));
                prim.evaluate(format.width, &[one, Int::new(16, exponent)])
            });
            if let Some(factor) = factor.filter(|it| (1..format.infinity()).contains(it)) {
                let factor = l.f.constant(format.width, factor);
                let product = l.f.rounded(Rounded::Mul, format.width, &[a.bits, factor]);
                l.equate(&[], r.bits, product);
            }
        }
        _ => {}
    }
    l.f.truth(false)
}
