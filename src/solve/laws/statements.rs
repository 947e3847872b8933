//! The words that laws are stated in.

use crate::semantics::{Domain, Format, Prim, mask};
use crate::solve::formula::{Expr, Formula};

pub(super) struct Laws<'f> {
    pub(super) f: &'f mut Formula,
    /// All that was stated.
    pub(super) all: Expr,
}

/// The parts and the class of a float.
#[derive(Clone, Copy)]
pub(super) struct Float {
    pub(super) bits: Expr,
    /// The float without its sign.
    pub(super) size: Expr,
    pub(super) negative: Expr,
    pub(super) nan: Expr,
    pub(super) infinite: Expr,
    pub(super) zero: Expr,
}

impl Laws<'_> {
    pub(super) fn state(&mut self, premises: &[Expr], conclusion: Expr) {
        let premise = self.every(premises);
        let broken = self.f.and_not(premise, conclusion);
        self.all = self.f.and_not(self.all, broken);
    }

    pub(super) fn equate(&mut self, premises: &[Expr], a: Expr, b: Expr) {
        let equal = self.equal(a, b);
        self.state(premises, equal);
    }

    pub(super) fn float(&mut self, bits: Expr) -> Float {
        let (width, f) = (self.f.width(bits), &mut *self.f);
        let (magnitude, infinity) = (f.extract(bits, 0, width - 1), Format::of(width).infinity());
        let is_number = f.with(Prim::Ult, magnitude, infinity + 1);
        Float {
            bits,
            size: f.zext(magnitude, width),
            negative: f.is_negative(bits),
            nan: f.not(is_number),
            infinite: f.with(Prim::Eq, magnitude, infinity),
            zero: f.with(Prim::Ult, magnitude, 1),
        }
    }

    pub(super) fn with_sign(&mut self, float: Expr, negative: Expr) -> Expr {
        let magnitude = self.f.extract(float, 0, self.f.width(float) - 1);
        self.f.concat(negative, magnitude)
    }

    pub(super) fn every(&mut self, truths: &[Expr]) -> Expr {
        truths.iter().fold(self.f.truth(true), |all, &it| self.f.and(all, it))
    }

    pub(super) fn any(&mut self, truths: &[Expr]) -> Expr {
        truths.iter().fold(self.f.truth(false), |any, &it| self.f.or(any, it))
    }

    pub(super) fn equal(&mut self, a: Expr, b: Expr) -> Expr {
        self.f.binary(Prim::Eq, a, b)
    }

    pub(super) fn less(&mut self, a: Expr, b: Expr) -> Expr {
        self.f.binary(Prim::Ult, a, b)
    }

    pub(super) fn at_most(&mut self, a: Expr, b: Expr) -> Expr {
        let greater = self.less(b, a);
        self.f.not(greater)
    }

    /// Whether `a` is below `limit`, which need not fit its width.
    pub(super) fn below(&mut self, a: Expr, limit: u128) -> Expr {
        match limit > mask(self.f.width(a)) {
            true => self.f.truth(true),
            false => self.f.with(Prim::Ult, a, limit),
        }
    }

    /// Whether a float of `width` bits holds the unsigned `integer` and all below it.
    pub(super) fn is_small(&mut self, integer: Expr, width: u32) -> Expr {
        self.below(integer, (2 << Format::of(width).fraction) + 1)
    }
}
