//! The bit-vector primitives as clauses. Words have their lowest bit first.

use rustc_hash::FxHashMap;

use super::sat::{Lit, Sat};
use crate::semantics::Prim;

pub(super) type Word = Vec<Lit>;

#[derive(PartialEq, Eq, Hash)]
enum Gate {
    And(Lit, Lit),
    Xor(Lit, Lit),
    Choose(Lit, Lit, Lit),
    Majority([Lit; 3]),
}

pub(super) struct Blaster {
    pub(super) sat: Sat,
    gate_to_output: FxHashMap<Gate, Lit>,
}

pub(super) fn constant(width: u32, value: u128) -> Word {
    (0..width).map(|bit| if value >> bit & 1 == 1 { Lit::TRUE } else { Lit::FALSE }).collect()
}

impl Blaster {
    pub(super) fn new() -> Blaster {
        Blaster { sat: Sat::new(), gate_to_output: FxHashMap::default() }
    }

    pub(super) fn free(&mut self, width: u32) -> Word {
        (0..width).map(|_| self.sat.variable()).collect()
    }

    /// Its value in the last model.
    pub(super) fn read(&self, word: &[Lit]) -> u128 {
        word.iter().rev().fold(0, |high, &lit| high << 1 | u128::from(self.sat.holds(lit)))
    }

    pub(super) fn equate(&mut self, a: &[Lit], b: &[Lit]) {
        for (&a, &b) in a.iter().zip(b) {
            self.sat.add(&[a, !b]);
            self.sat.add(&[!a, b]);
        }
    }

    pub(super) fn binary(&mut self, prim: Prim, a: &[Lit], b: &[Lit]) -> Word {
        let (pairs, top) = (a.iter().copied().zip(b.iter().copied()), a.len() - 1);
        match prim {
            Prim::And => pairs.map(|(a, b)| self.and(a, b)).collect(),
            Prim::Or => pairs.map(|(a, b)| !self.and(!a, !b)).collect(),
            Prim::Xor => pairs.map(|(a, b)| self.xor(a, b)).collect(),
            Prim::Add => self.add(a, b, Lit::FALSE).0,
            Prim::Sub => self.add(a, &inverse(b), Lit::TRUE).0,
            Prim::Mul => self.multiply(a, b),
            Prim::Eq => vec![self.equal(a, b)],
            Prim::Ult => vec![pairs.fold(Lit::FALSE, |less, (a, b)| self.majority([!a, b, less]))],
            Prim::Slt => {
                let [a, b] = [a, b].map(|it| [&it[..top], &[!it[top]]].concat());
                self.binary(Prim::Ult, &a, &b)
            }
            Prim::Shl | Prim::LShr | Prim::AShr => self.shift(prim, a, b),
            Prim::UDiv => self.divide(a, b).0,
            Prim::URem => self.divide(a, b).1,
            Prim::SDiv | Prim::SRem => {
                let [x, y] = [a, b].map(|it| self.negate_if(it[top], it));
                let (quotient, remainder) = self.divide(&x, &y);
                if prim == Prim::SRem {
                    return self.negate_if(a[top], &remainder);
                }
                let signs_differ = self.xor(a[top], b[top]);
                self.negate_if(signs_differ, &quotient)
            }
            Prim::UMulO | Prim::SMulO => {
                let widen = |it: &[Lit]| {
                    let fill = if prim == Prim::SMulO { it[top] } else { Lit::FALSE };
                    [it, &vec![fill; it.len()]].concat()
                };
                let product = self.multiply(&widen(a), &widen(b));
                vec![!self.equal(&product, &widen(&product[..=top]))]
            }
        }
    }

    pub(super) fn choose(&mut self, condition: Lit, a: &[Lit], b: &[Lit]) -> Word {
        a.iter().zip(b).map(|(&a, &b)| self.choose_bit(condition, a, b)).collect()
    }

    fn output(&mut self, gate: Gate, clauses: impl FnOnce(&mut Sat, Lit)) -> Lit {
        *self.gate_to_output.entry(gate).or_insert_with(|| {
            let output = self.sat.variable();
            clauses(&mut self.sat, output);
            output
        })
    }

    fn and(&mut self, a: Lit, b: Lit) -> Lit {
        let (a, b) = (a.min(b), a.max(b));
        if a == Lit::FALSE || a == !b {
            return Lit::FALSE;
        }
        if a == Lit::TRUE || a == b {
            return b;
        }
        self.output(Gate::And(a, b), |sat, out| {
            sat.add(&[!out, a]);
            sat.add(&[!out, b]);
            sat.add(&[out, !a, !b]);
        })
    }

    fn xor(&mut self, a: Lit, b: Lit) -> Lit {
        let (a, b) = (a.min(b), a.max(b));
        match (a, b) {
            _ if a.is_negated() => !self.xor(!a, b),
            _ if b.is_negated() => !self.xor(a, !b),
            (Lit::TRUE, _) => !b,
            _ if a == b => Lit::FALSE,
            _ => self.output(Gate::Xor(a, b), |sat, out| {
                sat.add(&[!out, a, b]);
                sat.add(&[!out, !a, !b]);
                sat.add(&[out, !a, b]);
                sat.add(&[out, a, !b]);
            }),
        }
    }

    fn choose_bit(&mut self, test: Lit, a: Lit, b: Lit) -> Lit {
        match (test, a, b) {
            _ if test.is_negated() => self.choose_bit(!test, b, a),
            _ if test == Lit::TRUE || a == b => a,
            (_, Lit::FALSE, _) => self.and(!test, b),
            (_, _, Lit::FALSE) => self.and(test, a),
            _ if a == Lit::TRUE || b == Lit::TRUE => !self.choose_bit(test, !a, !b),
            _ => self.output(Gate::Choose(test, a, b), |sat, out| {
                for (out, a, b) in [(out, a, b), (!out, !a, !b)] {
                    sat.add(&[!test, !a, out]);
                    sat.add(&[test, !b, out]);
                    sat.add(&[!a, !b, out]);
                }
            }),
        }
    }

    fn majority(&mut self, mut inputs: [Lit; 3]) -> Lit {
        inputs.sort_unstable();
        match inputs {
            [a, b, c] if a == b || b == c => b,
            [a, b, c] if a == !b => c,
            [a, b, c] if b == !c => a,
            [Lit::FALSE, b, c] => self.and(b, c),
            [a, ..] if a.is_negated() || a == Lit::TRUE => match a {
                Lit::TRUE => !self.and(!inputs[1], !inputs[2]),
                _ => !self.majority(inputs.map(|it| !it)),
            },
            [a, b, c] => self.output(Gate::Majority(inputs), |sat, out| {
                for (x, y) in [(a, b), (a, c), (b, c)] {
                    sat.add(&[!x, !y, out]);
                    sat.add(&[x, y, !out]);
                }
            }),
        }
    }

    fn equal(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        a.iter().zip(b).fold(Lit::TRUE, |all, (&a, &b)| {
            let differs = self.xor(a, b);
            self.and(all, !differs)
        })
    }

    /// The sum, and the carry out of it.
    fn add(&mut self, a: &[Lit], b: &[Lit], mut carry: Lit) -> (Word, Lit) {
        let bit = |(&a, &b): (&Lit, &Lit)| {
            let half = self.xor(a, b);
            let sum = self.xor(half, carry);
            carry = self.majority([a, b, carry]);
            sum
        };
        (a.iter().zip(b).map(bit).collect(), carry)
    }

    fn negate_if(&mut self, condition: Lit, a: &[Lit]) -> Word {
        let flipped: Word = a.iter().map(|&it| self.xor(it, condition)).collect();
        self.add(&flipped, &vec![Lit::FALSE; a.len()], condition).0
    }

    fn multiply(&mut self, a: &[Lit], b: &[Lit]) -> Word {
        let ones = b.iter().filter(|&&it| it == Lit::TRUE).count();
        if ones > b.len() / 2 + 1 && b.iter().all(|&it| it == Lit::TRUE || it == Lit::FALSE) {
            let opposite = self.negate_if(Lit::TRUE, b);
            if opposite.iter().filter(|&&it| it == Lit::TRUE).count() < ones {
                let product = self.multiply(a, &opposite);
                return self.negate_if(Lit::TRUE, &product);
            }
        }
        let mut sum = vec![Lit::FALSE; a.len()];
        for (shift, &bit) in b.iter().enumerate().filter(|it| *it.1 != Lit::FALSE) {
            let row: Word = a[..a.len() - shift].iter().map(|&it| self.and(it, bit)).collect();
            let high = self.add(&sum[shift..], &row, Lit::FALSE).0;
            sum[shift..].copy_from_slice(&high);
        }
        sum
    }

    /// The quotient and the remainder. By zero they are all ones and the dividend.
    fn divide(&mut self, a: &[Lit], b: &[Lit]) -> (Word, Word) {
        let used = b.iter().rposition(|&it| it != Lit::FALSE).filter(|_| b.contains(&Lit::TRUE));
        // The remainder is below a divisor that is not zero, and so no wider.
        let width = used.map_or(b.len(), |top| top + 1);
        let divisor = inverse(&[&b[..width], &[Lit::FALSE]].concat());
        let (mut quotient, mut rest) = (a.to_vec(), vec![Lit::FALSE; width]);
        for bit in (0..a.len()).rev() {
            rest.insert(0, a[bit]);
            let (difference, fits) = self.add(&rest, &divisor, Lit::TRUE);
            (quotient[bit], rest) = (fits, self.choose(fits, &difference[..width], &rest));
        }
        rest.resize(a.len(), Lit::FALSE);
        (quotient, rest)
    }

    fn shift(&mut self, prim: Prim, a: &[Lit], amount: &[Lit]) -> Word {
        let fill = if prim == Prim::AShr { a[a.len() - 1] } else { Lit::FALSE };
        let (mut word, mut is_small) = (a.to_vec(), Lit::TRUE);
        for (position, &bit) in amount.iter().enumerate() {
            let Some(by) = Some(1usize << position.min(16)).filter(|&it| it < a.len()) else {
                is_small = self.and(is_small, !bit);
                continue;
            };
            let from = |at: usize| if prim == Prim::Shl { at.wrapping_sub(by) } else { at + by };
            let shifted: Word =
                (0..a.len()).map(|at| *word.get(from(at)).unwrap_or(&fill)).collect();
            word = self.choose(bit, &shifted, &word);
        }
        self.choose(is_small, &word, &vec![fill; a.len()])
    }
}

fn inverse(word: &[Lit]) -> Word {
    word.iter().map(|&it| !it).collect()
}

#[cfg(test)]
mod tests {
    use super::{Blaster, constant};
    use crate::semantics::Prim::*;
    use crate::semantics::{Concrete, Domain, Int};

    #[test]
    fn each_circuit_has_the_value_of_its_primitive_and_no_other() {
        let prims = [Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor];
        let mut rng = fastrand::Rng::with_seed(1);
        for (prim, _) in
            itertools::iproduct!(prims.iter().chain(&[Eq, Ult, Slt, UMulO, SMulO]), 0..150)
        {
            let (width, mut blaster) = (rng.u32(1..8), Blaster::new());
            let [x, y] = [(); 2].map(|()| Int::new(width, rng.u128(..)));
            let a = blaster.free(width);
            let b = if rng.bool() { blaster.free(width) } else { constant(width, y.value) };
            let result = blaster.binary(*prim, &a, &b);
            blaster.equate(&a, &constant(width, x.value));
            blaster.equate(&b, &constant(width, y.value));
            assert_eq!(blaster.sat.solve(u64::MAX), Some(true));
            let expected = Concrete::new().binary(*prim, x, y);
            assert_eq!(blaster.read(&result), expected.value, "{prim:?} {x:?} {y:?}");
            let same = blaster.binary(Eq, &result, &constant(expected.width, expected.value));
            blaster.sat.add(&[!same[0]]);
            assert_eq!(blaster.sat.solve(u64::MAX), Some(false));
        }
    }

    #[test]
    fn learning_factors_exactly_the_numbers_that_are_not_prime() {
        for number in 3000..3040u128 {
            let mut blaster = Blaster::new();
            let [a, b] = [(); 2].map(|()| [blaster.free(11), constant(11, 0)].concat());
            let product = blaster.binary(Mul, &a, &b);
            blaster.equate(&product, &constant(22, number));
            let is_composite = (2..number).any(|it| number % it == 0);
            assert_eq!(blaster.sat.solve(u64::MAX), Some(is_composite), "{number}");
            assert!(!is_composite || blaster.read(&a) * blaster.read(&b) == number);
        }
    }
}
