//! Conversions, roots and rounding to an integer keep the order of positive numbers.

use itertools::Itertools;

use super::statements::Laws;
use crate::semantics::{Domain, Format, Rounded, mask};
use crate::solve::formula::Expr;

/// How many constants of the goal each result is compared with.
const MAX_BOUNDS: usize = 16;

pub(super) fn state(l: &mut Laws, goal: Expr, roundings: &[(Expr, Rounded)]) {
    let rising = roundings.iter().copied().filter(|it| it.1.rises()).collect_vec();
    let constant = |it: Expr| Some((l.f.width(it), l.f.as_constant(it)?));
    let constants = l.f.cone(&[goal]).into_iter().filter_map(constant).collect_vec();
    for &(result, prim) in &rising {
        let width = l.f.width(result);
        let infinity = Format::of(width).infinity();
        // A compare reads a constant whole, or without its sign.
        let near = constants.iter().filter(|it| it.0 == width || it.0 == width - 1);
        let sizes = near.map(|it| it.1 & mask(width - 1)).chain([0, infinity]);
        let bounds = sizes.take(MAX_BOUNDS).flat_map(|it| [it, it + 1]).unique();
        for bound in bounds.filter(|it| (1..=infinity).contains(it)) {
            threshold(l, (result, prim), bound);
        }
    }
    for [p, q] in rising.into_iter().array_combinations() {
        if p.1 == q.1 && l.f.width(p.0) == l.f.width(q.0) {
            pair(l, p.1, [p.0, q.0]);
        }
    }
}

/// The result is below `bound` just where the operand is below the first that reaches it.
fn threshold(l: &mut Laws, (result, prim): (Expr, Rounded), bound: u128) {
    let (operand, applies) = operand_of(l, result, prim);
    let first = prim.first_reaching(l.f.width(operand), l.f.width(result), bound);
    let before = first.map(|it| l.below(operand, it)).unwrap_or_else(|| l.f.truth(true));
    let is_below = l.below(result, bound);
    l.equate(&[applies], is_below, before);
}

fn pair(l: &mut Laws, prim: Rounded, results: [Expr; 2]) {
    let [(a, first), (b, second)] = results.map(|it| operand_of(l, it, prim));
    let (from, to) = (l.f.width(a).max(l.f.width(b)), l.f.width(results[0]));
    if prim != Rounded::FromUnsigned && l.f.width(a) != l.f.width(b) {
        return;
    }
    let ([a, b], [p, q]) = ([a, b].map(|it| l.f.zext(it, from)), results);
    for (a, b, p, q) in [(a, b, p, q), (b, a, q, p)] {
        let (before, weakly, strictly) = (l.less(a, b), l.at_most(p, q), l.less(p, q));
        l.state(&[first, second, before], weakly);
        let is_exact = match prim {
            Rounded::FromUnsigned => l.is_small(b, to),
            _ => l.f.truth(prim == Rounded::Convert && from < to),
        };
        l.state(&[first, second, before, is_exact], strictly);
    }
}

/// The operand, and whether it is a number without a sign.
fn operand_of(l: &mut Laws, result: Expr, prim: Rounded) -> (Expr, Expr) {
    let operand = l.f.operands(result)[0];
    match prim {
        Rounded::FromUnsigned => (operand, l.f.truth(true)),
        _ => (operand, l.below(operand, Format::of(l.f.width(operand)).infinity() + 1)),
    }
}
