//! Settles equalities of sums and products by multiplying them out.
//!
//! A word is the sum of its bits times powers of two, and sums, products and left shifts commute
//! with reduction modulo a power of two. So two words whose polynomials in bits agree are equal.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::formula::{Expr, Formula, Kind};
use crate::semantics::{Domain, Prim, mask};

const MAX_DEPTH: u32 = 32;

/// A product of distinct bits, in order. A bit is its own square.
type Monomial = SmallVec<[(Expr, u32); 3]>;
/// No coefficient is zero.
type Polynomial = FxHashMap<Monomial, u128>;

/// `goal` with the equalities that hold as polynomials made true, if there are any.
pub(super) fn simplify(formula: &mut Formula, goal: Expr, mut work: u64) -> Option<Expr> {
    let truth = formula.truth(true);
    let mut old_to_new = FxHashMap::default();
    for expr in formula.cone(&[goal]).into_iter().rev() {
        let Kind::Binary(Prim::Eq, a, b) = formula.kind(expr) else { continue };
        if formula.as_constant(b).is_none() {
            let mut ring = Ring { formula, all: mask(formula.width(a)), work: &mut work };
            let is_identity = ring.expand(a, 0).zip(ring.expand(b, 0)).is_some_and(|(a, b)| a == b);
            old_to_new.extend(is_identity.then_some((expr, truth)));
        }
    }
    (!old_to_new.is_empty()).then(|| formula.substitute(goal, &old_to_new))
}

struct Ring<'a> {
    formula: &'a Formula,
    /// The modulus less one. No expression that is expanded is narrower.
    all: u128,
    work: &'a mut u64,
}

impl Ring<'_> {
    fn expand(&mut self, expr: Expr, depth: u32) -> Option<Polynomial> {
        let (mut sum, below) =
            (Polynomial::default(), Some(depth + 1).filter(|&it| it < MAX_DEPTH)?);
        match self.formula.kind(expr) {
            Kind::Binary(prim @ (Prim::Add | Prim::Sub), a, b) => {
                sum = self.expand(a, below)?;
                for (monomial, factor) in self.expand(b, below)? {
                    self.add(
                        &mut sum,
                        monomial,
                        if prim == Prim::Add { factor } else { factor.wrapping_neg() },
                    )?;
                }
            }
            Kind::Binary(Prim::Mul, a, b) => {
                let (left, right) = (self.expand(a, below)?, self.expand(b, below)?);
                for ((first, x), (second, y)) in itertools::iproduct!(&left, &right) {
                    let bits = itertools::merge(first, second).copied();
                    self.add(
                        &mut sum,
                        itertools::Itertools::dedup(bits).collect(),
                        x.wrapping_mul(*y),
                    )?;
                }
            }
            Kind::Binary(Prim::Shl, a, by) if self.amount(by).is_some() => {
                for (monomial, factor) in self.expand(a, below)? {
                    self.add(&mut sum, monomial, factor << self.amount(by)?)?;
                }
            }
            Kind::Extract(a, 0) => return self.expand(a, below),
            _ => {
                for position in 0..self.all.count_ones() {
                    if let Some(monomial) = self.bit(expr, position) {
                        self.add(&mut sum, monomial, 1 << position)?;
                    }
                }
            }
        }
        Some(sum)
    }

    /// One bit, followed through masks, shifts and casts. `None` is zero.
    fn bit(&self, mut expr: Expr, mut position: u32) -> Option<Monomial> {
        let formula = self.formula;
        loop {
            (expr, position) = match formula.kind(expr) {
                Kind::Const(value) => return (value >> position & 1 == 1).then(Monomial::new),
                Kind::Extract(a, low) => (a, position + low),
                Kind::Concat(_, low) if position < formula.width(low) => (low, position),
                Kind::Concat(high, low) => (high, position - formula.width(low)),
                Kind::SExt(a) => (a, position.min(formula.width(a) - 1)),
                Kind::Binary(Prim::And, a, b) if formula.as_constant(b).is_some() => {
                    self.bit(b, position).map(|_| (a, position))?
                }
                Kind::Binary(Prim::LShr, a, by) if self.amount(by).is_some() => (
                    a,
                    Some(position + self.amount(by)?).filter(|&from| from < formula.width(a))?,
                ),
                _ => return Some(Monomial::from_slice(&[(expr, position)])),
            };
        }
    }

    fn amount(&self, by: Expr) -> Option<u32> {
        self.formula
            .as_constant(by)
            .filter(|&it| it < self.formula.width(by).into())
            .map(|it| it as u32)
    }

    fn add(&mut self, sum: &mut Polynomial, monomial: Monomial, factor: u128) -> Option<()> {
        *self.work = self.work.checked_sub(1)?;
        let total = sum.remove(&monomial).unwrap_or(0).wrapping_add(factor) & self.all;
        sum.extend((total != 0).then_some((monomial, total)));
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::simplify;
    use crate::semantics::{Domain, Prim};
    use crate::solve::{Expr, Formula, Model};

    #[test]
    fn a_product_of_halves_is_the_product_only_with_the_right_shift() {
        for (shift, is_identity) in [(32, true), (31, false)] {
            let f = &mut Formula::default();
            let (x, y) = (f.variable(64), f.variable(64));
            let [(x0, x1), (y0, y1)] =
                [x, y].map(|it| (f.with(Prim::And, it, 0xffff_ffff), f.with(Prim::LShr, it, 32)));
            let [low, first, second, whole] =
                [(x0, y0), (x0, y1), (x1, y0), (x, y)].map(|(a, b)| f.binary(Prim::Mul, a, b));
            let cross = f.binary(Prim::Add, first, second);
            let high = f.with(Prim::Shl, cross, shift);
            let sum = f.binary(Prim::Add, high, low);
            let goal = f.binary(Prim::Eq, sum, whole);
            assert_eq!(simplify(f, goal, 100_000).is_some(), is_identity);
        }
    }

    #[test]
    fn what_it_calls_equal_is_equal_on_every_input() {
        let (mut rng, mut settled) = (fastrand::Rng::with_seed(3), 0);
        for _ in 0..60 {
            let f = &mut Formula::default();
            let (x, y) = (f.variable(3), f.variable(3));
            let mut pool: Vec<Expr> = vec![x, y];
            for _ in 0..24 {
                let [a, b] = [(); 2].map(|()| pool[rng.usize(..pool.len())]);
                let wide = if rng.bool() { f.sext(a, 5) } else { f.zext(a, 5) };
                let square = f.binary(Prim::Mul, wide, wide);
                pool.push(match rng.u8(..5) {
                    0 => f.extract(if rng.bool() { wide } else { square }, rng.u32(..3), 3),
                    1 | 2 => f.with(
                        [Prim::And, Prim::Shl, Prim::LShr, Prim::Mul][rng.usize(..4)],
                        a,
                        rng.u128(1..8),
                    ),
                    _ => f.binary([Prim::Add, Prim::Sub, Prim::Mul][rng.usize(..3)], a, b),
                });
            }
            for (&a, &b) in itertools::iproduct!(&pool, &pool).filter(|(a, b)| a < b) {
                let goal = f.binary(Prim::Eq, a, b);
                if simplify(f, goal, 100_000).is_some() {
                    settled += 1;
                    let holds = |input: u128| {
                        f.evaluate(&Model::from_iter([(x, input & 7), (y, input >> 3)]))
                            [goal.index()]
                            == 1
                    };
                    assert!((0..64).all(holds));
                }
            }
        }
        assert!(settled > 20, "{settled}");
    }
}
