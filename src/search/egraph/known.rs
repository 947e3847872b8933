//! Known bits and ranges, as one more domain of the semantics.
//!
//! Invariant: the result of an operation contains its total value on all members of the operands.

use crate::semantics::{Concrete, Domain, Int, Op, Prim, Range, Rounded, mask, sign_bit, value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Known {
    pub(super) width: u32,
    zeros: u128,
    ones: u128,
    /// The least and the greatest value, in unsigned order and then with the sign bit flipped.
    bounds: [[u128; 2]; 2],
}

const UNSIGNED: usize = 0;
const SIGNED: usize = 1;

impl Known {
    pub(super) fn any(width: u32) -> Known {
        Known { width, zeros: 0, ones: 0, bounds: [[0, mask(width)]; 2] }
    }

    pub(super) fn exactly(width: u32, value: u128) -> Known {
        Known::with_bits(width, !value, value)
    }

    pub(super) fn within(width: u32, ranges: &[Range]) -> Known {
        let one = |range: &Range| {
            let last = range.end.wrapping_sub(1) & mask(width);
            let bias = sign_bit(width);
            Known::between(width, UNSIGNED, range.start, last).meet(Known::between(
                width,
                SIGNED,
                range.start ^ bias,
                last ^ bias,
            ))
        };
        ranges.iter().map(one).reduce(Known::join).unwrap_or(Known::any(width))
    }

    /// The total value of `op`.
    pub(super) fn of(op: Op, width: u32, args: &[Known]) -> Known {
        let known = value(&mut Abstract, op, width, args);
        let (order, pick): (usize, fn(u128, u128) -> u128) = match op {
            Op::UMin => (UNSIGNED, Ord::min),
            Op::UMax => (UNSIGNED, Ord::max),
            Op::SMin => (SIGNED, Ord::min),
            Op::SMax => (SIGNED, Ord::max),
            _ => return known,
        };
        let [a, b] = [args[0].bounds[order], args[1].bounds[order]];
        known.meet(Known::between(width, order, pick(a[0], b[0]), pick(a[1], b[1])))
    }

    pub(super) fn constant(self) -> Option<u128> {
        (self.bounds[UNSIGNED][0] == self.bounds[UNSIGNED][1]).then_some(self.bounds[UNSIGNED][0])
    }

    /// What both say. Where they contradict each other, it is `self`.
    pub(super) fn meet(self, other: Known) -> Known {
        let both = |order: usize| {
            [
                self.bounds[order][0].max(other.bounds[order][0]),
                self.bounds[order][1].min(other.bounds[order][1]),
            ]
        };
        let met = Known {
            zeros: self.zeros | other.zeros,
            ones: self.ones | other.ones,
            bounds: [0, 1].map(both),
            ..self
        };
        if met.zeros & met.ones != 0 || met.bounds.iter().any(|[low, high]| low > high) {
            self
        } else {
            met
        }
    }

    fn join(self, other: Known) -> Known {
        let either = |order: usize| {
            [
                self.bounds[order][0].min(other.bounds[order][0]),
                self.bounds[order][1].max(other.bounds[order][1]),
            ]
        };
        Known {
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
            bounds: [0, 1].map(either),
            ..self
        }
    }

    fn with_bits(width: u32, zeros: u128, ones: u128) -> Known {
        let (zeros, ones) = (zeros & mask(width), ones & mask(width));
        let (free, sign) = (mask(width) & !(zeros | ones), sign_bit(width));
        let signed_low = (ones ^ sign) & !free;
        Known { width, zeros, ones, bounds: [[ones, ones | free], [signed_low, signed_low | free]] }
    }

    /// Anything, if `low` is above `high`.
    fn between(width: u32, order: usize, low: u128, high: u128) -> Known {
        if low > high {
            return Known::any(width);
        }
        let common = !u128::MAX.checked_shr((low ^ high).leading_zeros()).unwrap_or(0);
        let bits = if order == SIGNED { low ^ sign_bit(width) } else { low };
        let mut known = Known::with_bits(width, !bits & common, bits & common);
        known.bounds[order] = [low, high];
        if common & sign_bit(width) != 0 {
            known.bounds[1 - order] = [low ^ sign_bit(width), high ^ sign_bit(width)];
        }
        known
    }

    fn at_most(width: u32, high: u128) -> Known {
        Known::between(width, UNSIGNED, 0, high)
    }

    /// Both ends of a sum keep their order unless the span between them wraps.
    fn sum(self, other: Known, subtracts: bool) -> Known {
        let width = self.width;
        let low_bits = (self.zeros | self.ones)
            .trailing_ones()
            .min((other.zeros | other.ones).trailing_ones());
        let exact = !u128::MAX.checked_shl(low_bits).unwrap_or(0);
        let add = |a: u128, b: u128| {
            (if subtracts { a.wrapping_sub(b) } else { a.wrapping_add(b) }) & mask(width)
        };
        let low = add(self.ones, other.ones);
        [UNSIGNED, SIGNED].into_iter().fold(
            Known::with_bits(width, !low & exact, low & exact),
            |known, order| {
                let ([a0, a1], [b0, b1]) = (self.bounds[order], other.bounds[order]);
                let Some(span) = (a1 - a0).checked_add(b1 - b0).filter(|&span| span <= mask(width))
                else {
                    return known;
                };
                let bias = if order == SIGNED { sign_bit(width) } else { 0 };
                let start = add(a0, if subtracts { b1 } else { b0 }) ^ bias;
                known.meet(Known::between(
                    width,
                    order,
                    start,
                    start.wrapping_add(span) & mask(width),
                ))
            },
        )
    }

    fn less(self, other: Known, order: usize) -> Known {
        let ([a0, a1], [b0, b1]) = (self.bounds[order], other.bounds[order]);
        Known::with_bits(1, (a0 >= b1).into(), (a1 < b0).into())
    }
}

pub(super) struct Abstract;

impl Domain for Abstract {
    type Bits = Known;

    fn width(&self, a: Known) -> u32 {
        a.width
    }

    fn constant(&mut self, width: u32, value: u128) -> Known {
        Known::exactly(width, value)
    }

    fn rounded(&mut self, prim: Rounded, width: u32, args: &[Known]) -> Known {
        let numbers = args.iter().map(|it| Some(Int::new(it.width, it.constant()?)));
        let numbers: Option<Vec<Int>> = numbers.collect();
        numbers.map_or(Known::any(width), |it| Known::exactly(width, prim.evaluate(width, &it)))
    }

    #[inline(never)]
    fn binary(&mut self, prim: Prim, a: Known, b: Known) -> Known {
        let width = a.width;
        let number = |x: u128, y: u128| {
            Concrete::new().binary(prim, Int::new(width, x), Int::new(width, y)).value
        };
        let ([a_low, a_high], [b_low, b_high]) = (a.bounds[UNSIGNED], b.bounds[UNSIGNED]);
        let product = a_high.checked_mul(b_high).filter(|&product| product <= mask(width));
        match (prim, a.constant(), b.constant()) {
            (_, Some(x), Some(y)) => {
                Known::exactly(if prim.is_test() { 1 } else { width }, number(x, y))
            }
            (Prim::And, ..) => Known::with_bits(width, a.zeros | b.zeros, a.ones & b.ones)
                .meet(Known::at_most(width, a_high.min(b_high))),
            (Prim::Or, ..) => Known::with_bits(width, a.zeros & b.zeros, a.ones | b.ones)
                .meet(Known::between(width, UNSIGNED, a_low.max(b_low), mask(width))),
            (Prim::Xor, ..) => Known::with_bits(
                width,
                a.zeros & b.zeros | a.ones & b.ones,
                a.zeros & b.ones | a.ones & b.zeros,
            ),
            (Prim::Add | Prim::Sub, ..) => a.sum(b, prim == Prim::Sub),
            (Prim::Mul, ..) => {
                let zeros = !u128::MAX
                    .checked_shl(a.zeros.trailing_ones() + b.zeros.trailing_ones())
                    .unwrap_or(0);
                let range = product.map_or(Known::any(width), |high| {
                    Known::between(width, UNSIGNED, a_low * b_low, high)
                });
                Known::with_bits(width, zeros, 0).meet(range)
            }
            (Prim::Shl | Prim::LShr, _, Some(by)) => {
                Known::with_bits(width, !number(!a.zeros, by), number(a.ones, by))
            }
            (Prim::AShr, _, Some(by)) => {
                Known::with_bits(width, number(a.zeros, by), number(a.ones, by))
            }
            (Prim::Shl, ..) => Known::with_bits(width, a.zeros & !a.zeros.wrapping_add(1), 0),
            (Prim::LShr, ..) => Known::at_most(width, a_high),
            (Prim::UDiv, ..) if b_low > 0 => {
                Known::between(width, UNSIGNED, a_low / b_high, a_high / b_low)
            }
            (Prim::URem, ..) => {
                Known::at_most(width, if b_low > 0 { a_high.min(b_high - 1) } else { a_high })
            }
            (Prim::Eq, ..) => {
                let is_apart = |order: usize| {
                    a.bounds[order][1] < b.bounds[order][0]
                        || b.bounds[order][1] < a.bounds[order][0]
                };
                Known::with_bits(
                    1,
                    (a.zeros & b.ones | a.ones & b.zeros != 0
                        || is_apart(UNSIGNED)
                        || is_apart(SIGNED))
                    .into(),
                    0,
                )
            }
            (Prim::Ult, ..) => a.less(b, UNSIGNED),
            (Prim::Slt, ..) => a.less(b, SIGNED),
            (Prim::UMulO, ..) => Known::with_bits(1, product.is_some().into(), 0),
            (Prim::SMulO, ..) => {
                Known::with_bits(1, product.is_some_and(|it| it < sign_bit(width)).into(), 0)
            }
            _ => Known::any(width),
        }
    }

    fn ite(&mut self, condition: Known, a: Known, b: Known) -> Known {
        condition.constant().map_or_else(|| a.join(b), |truth| if truth == 1 { a } else { b })
    }

    fn extract(&mut self, a: Known, low: u32, width: u32) -> Known {
        let [least, greatest] = a.bounds[UNSIGNED].map(|bound| bound >> low);
        let bits = Known::with_bits(width, a.zeros >> low, a.ones >> low);
        if greatest <= mask(width) {
            bits.meet(Known::between(width, UNSIGNED, least, greatest))
        } else {
            bits
        }
    }

    fn zext(&mut self, a: Known, width: u32) -> Known {
        let [low, high] = a.bounds[UNSIGNED];
        Known::with_bits(width, a.zeros | !mask(a.width), a.ones)
            .meet(Known::between(width, UNSIGNED, low, high))
    }

    fn sext(&mut self, a: Known, width: u32) -> Known {
        let extend = |bits: u128| Concrete::new().sext(Int::new(a.width, bits), width).value;
        let [low, high] =
            a.bounds[SIGNED].map(|bound| extend(bound ^ sign_bit(a.width)) ^ sign_bit(width));
        Known::with_bits(width, extend(a.zeros), extend(a.ones))
            .meet(Known::between(width, SIGNED, low, high))
    }

    fn count_ones(&mut self, a: Known) -> Known {
        Known::between(
            a.width,
            UNSIGNED,
            a.ones.count_ones().into(),
            (a.width - a.zeros.count_ones()).into(),
        )
    }

    fn leading_zeros(&mut self, a: Known) -> Known {
        let [most, least] = a.bounds[UNSIGNED]
            .map(|bound| Concrete::new().leading_zeros(Int::new(a.width, bound)).value);
        Known::between(a.width, UNSIGNED, least, most)
    }

    fn trailing_zeros(&mut self, a: Known) -> Known {
        Known::between(
            a.width,
            UNSIGNED,
            a.zeros.trailing_ones().into(),
            a.ones.trailing_zeros().min(a.width).into(),
        )
    }

    fn reverse_bits(&mut self, a: Known) -> Known {
        let [zeros, ones] = [a.zeros, a.ones]
            .map(|bits| Concrete::new().reverse_bits(Int::new(a.width, bits)).value);
        Known::with_bits(a.width, zeros, ones)
    }

    fn swap_bytes(&mut self, a: Known) -> Known {
        let [zeros, ones] =
            [a.zeros, a.ones].map(|bits| Concrete::new().swap_bytes(Int::new(a.width, bits)).value);
        Known::with_bits(a.width, zeros, ones)
    }
}

#[cfg(test)]
mod tests {
    use super::{Known, SIGNED, UNSIGNED};
    use crate::semantics::likely_value;
    use crate::semantics::{Int, Op, Shape, evaluate, sign_bit};

    fn contains(known: Known, value: u128) -> bool {
        let is_within = |order: usize, key: u128| {
            (known.bounds[order][0]..=known.bounds[order][1]).contains(&key)
        };
        value & known.zeros == 0
            && !value & known.ones == 0
            && is_within(UNSIGNED, value)
            && is_within(SIGNED, value ^ sign_bit(known.width))
    }

    #[test]
    fn every_operator_keeps_every_member_of_its_operands() {
        let mut rng = fastrand::Rng::with_seed(7);
        for (&op, _) in itertools::iproduct!(Op::ON_INTEGERS, 0..3000) {
            let [from, other] = [(); 2].map(|()| [1, 2, 3, 4, 5, 16, 64, 128][rng.usize(..8)]);
            let width = match op.shape() {
                Shape::Test => 1,
                Shape::Widen | Shape::Narrow | Shape::ThreeWay => other,
                _ => from,
            };
            if !op.exists_at(from, width) {
                continue;
            }
            let (mut sets, mut members) = (Vec::new(), Vec::new());
            for position in 0..op.arity() {
                let width = if op == Op::Select && position == 0 { 1 } else { from };
                let values: Vec<u128> =
                    (0..rng.usize(1..4)).map(|_| likely_value(&mut rng, width, &[])).collect();
                sets.push(
                    values
                        .iter()
                        .map(|&value| Known::exactly(width, value))
                        .reduce(Known::join)
                        .unwrap(),
                );
                members.push(Int::new(width, values[0]));
            }
            assert!(
                contains(Known::of(op, width, &sets), evaluate(op, width, &members)),
                "{op:?} of {members:?} in {sets:?}"
            );
        }
    }

    #[test]
    fn a_minimum_bounds_a_sum() {
        let small = Known::of(Op::UMin, 8, &[Known::any(8), Known::exactly(8, 20)]);
        let sum = Known::of(Op::Add, 8, &[small, small]);
        assert_eq!(Known::of(Op::Ule, 1, &[sum, Known::exactly(8, 40)]).constant(), Some(1));
    }
}
