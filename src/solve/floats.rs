//! Floats in formulas.
//!
//! Z3 has a single NaN, so a float is carried as its bits and only a `Rounded` operation is sent
//! to the theory of floats. Its result is a variable that the theory ties to the operands.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::formula::{Expr, Formula, Kind};
use crate::semantics::{Domain, Format, Prim, Rounded};

/// The pairs of operations for which equal operands are said to give equal results.
const MAX_PAIRS: usize = 48;

impl Formula {
    /// The rounded operations under `goal`.
    pub(super) fn roundings(&self, goal: Expr) -> Vec<(Expr, Rounded)> {
        if !self.has_roundings {
            return Vec::new();
        }
        let rounding = |expr: Expr| match self.kind(expr) {
            Kind::Rounded(prim, _) => Some((expr, prim)),
            _ => None,
        };
        self.cone(&[goal]).into_iter().filter_map(rounding).collect()
    }

    /// A goal without rounding that every model of `goal` extends to. If `congruent`, it still says
    /// that equal operands give equal results, and that negated ones give the negated sum. An
    /// unsigned integer never gives a negative float.
    pub(super) fn without_rounding(&mut self, goal: Expr, congruent: bool) -> Expr {
        let (roundings, mut goal) = (self.roundings(goal), goal);
        let pairs = roundings.iter().array_combinations().filter(|_| congruent);
        for [&(p, prim), &(q, _)] in pairs.filter(|[p, q]| p.1 == q.1).take(MAX_PAIRS) {
            let (mut first, mut second) = (self.operands(p), self.operands(q));
            if prim == Rounded::FromUnsigned {
                let width = self.width(first[0]).max(self.width(second[0]));
                (first[0], second[0]) = (self.zext(first[0], width), self.zext(second[0], width));
            }
            if (self.width(p), self.width(first[0])) != (self.width(q), self.width(second[0])) {
                continue;
            }
            let mut orders = vec![second.clone()];
            if matches!(prim, Rounded::Add | Rounded::Mul) {
                orders.push(second.into_iter().rev().collect());
            }
            let mirrors = if prim == Rounded::Add { &[false, true][..] } else { &[false] };
            for (second, &mirrored) in orders.iter().cartesian_product(mirrors) {
                let sign = if mirrored { Format::of(self.width(p)).sign() } else { 0 };
                let unlike = self.unlike(p, q, sign);
                let broken = first.iter().zip(second).fold(unlike, |all, (&a, &b)| {
                    let b = self.with(Prim::Xor, b, sign);
                    let equal = self.binary(Prim::Eq, a, b);
                    self.and(all, equal)
                });
                goal = self.and_not(goal, broken);
            }
        }
        let fresh = |&(expr, prim): &(Expr, Rounded)| {
            let width = self.width(expr);
            let bits = self.variable(width - u32::from(prim == Rounded::FromUnsigned));
            (expr, self.zext(bits, width))
        };
        let old_to_new: FxHashMap<Expr, Expr> = roundings.iter().map(fresh).collect();
        self.substitute(goal, &old_to_new)
    }

    /// Whether `p` is not `q` with `sign` flipped. A zero or a NaN may keep its sign.
    fn unlike(&mut self, p: Expr, q: Expr, sign: u128) -> Expr {
        let flipped = self.with(Prim::Xor, q, sign);
        let unlike = self.differ(p, flipped);
        if sign == 0 {
            return unlike;
        }
        [0, Format::of(self.width(p)).nan()].into_iter().fold(unlike, |unlike, kept| {
            let (first, second) = (self.with(Prim::Eq, p, kept), self.with(Prim::Eq, q, kept));
            let both = self.and(first, second);
            self.and_not(unlike, both)
        })
    }
}

/// The least that Z3 is likely to spend on `expr`. Much of it is not counted as it happens.
/// `None` for `fmod`, which the theory lacks.
pub(super) fn circuit_resources(formula: &Formula, expr: Expr, prim: Rounded) -> Option<u64> {
    let args = formula.operands(expr);
    let width = u64::from(formula.width(expr).max(formula.width(args[0])));
    let by_constant = args.iter().any(|&it| formula.as_constant(it).is_some());
    let squares = match prim {
        Rounded::Rem => return None,
        Rounded::Add => return Some(10_000 * width),
        Rounded::Mul if by_constant => 200,
        Rounded::Scale => 200,
        Rounded::Mul => 400,
        Rounded::Div | Rounded::Sqrt | Rounded::Fma => 900,
        _ => return Some(4_000 * width),
    };
    Some(squares * width * width)
}
