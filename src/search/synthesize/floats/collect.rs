//! Multiplies loose arithmetic out, collects like terms, and takes common factors out again.
//!
//! Coefficients are the host's doubles. That only proposes: the gate computes them exactly.

use std::collections::BTreeMap;

use itertools::{Itertools, iproduct};

use crate::search::candidates::Draft;
use crate::semantics::term::TermId;
use crate::semantics::{Flags, Int, Op, Rounded};

const MAX_TERMS: usize = 32;
const MAX_EXPONENT: i32 = 8;

/// The exponent of each factor. None is zero.
type Factors = BTreeMap<TermId, i32>;
/// The coefficient of each product. None is zero.
type Sum = BTreeMap<Factors, f64>;

/// A term, and whether its negation is meant.
type Signed = (TermId, bool);

/// Other forms of the root, in which only the terms in `loose` are taken apart.
pub(crate) fn collect_terms(draft: &mut Draft, loose: &[TermId]) -> Vec<TermId> {
    let root = &draft.region.terms[draft.region.root];
    let (flags, width) = (root.flags(), root.width);
    if !flags.contains(Flags::REASSOC) {
        return Vec::new();
    }
    let sums = [false, true].into_iter().filter_map(|distributes| {
        let mut term_to_sum: BTreeMap<TermId, Sum> = BTreeMap::new();
        for &id in loose.iter().sorted() {
            let sum = expand(draft, &term_to_sum, id, distributes, flags);
            term_to_sum.extend(sum.map(|it| (id, it)));
        }
        term_to_sum.remove(&draft.region.root)
    });
    let sums = sums.dedup().collect_vec();
    let mut builder = Builder { draft, width };
    sums.iter().map(|sum| builder.whole(sum)).collect()
}

/// `None` if `id` is better left as it is.
fn expand(
    draft: &Draft,
    term_to_sum: &BTreeMap<TermId, Sum>,
    id: TermId,
    distributes: bool,
    flags: Flags,
) -> Option<Sum> {
    let term = &draft.terms[id];
    let alone = |id: TermId| Sum::from([(Factors::from([(id, 1)]), 1.0)]);
    let operand = |at: usize| match draft.terms[term.args[at]].constant() {
        Some(bits) => {
            let double = Rounded::Convert.evaluate(64, &[Int::new(term.width, bits)]);
            collected([(Factors::new(), f64::from_bits(double as u64))])
        }
        None => term_to_sum.get(&term.args[at]).cloned().unwrap_or_else(|| alone(term.args[at])),
    };
    let is_number = |sum: &Sum| sum.keys().all(Factors::is_empty);
    let product = || {
        let sums = [operand(0), operand(1)];
        let opens = distributes || sums.iter().any(is_number);
        let [a, b] = [0, 1].map(|at| match sums[at].len() > 1 && !opens {
            true => alone(term.args[at]),
            false => sums[at].clone(),
        });
        multiplied(&a, &b)
    };
    let has_sums = flags.contains(Flags::NSZ);
    let sum = match term.op()? {
        Op::FNeg => negated(operand(0)),
        Op::FAdd if has_sums => collected(operand(0).into_iter().chain(operand(1))),
        Op::FSub if has_sums => collected(operand(0).into_iter().chain(negated(operand(1)))),
        Op::FMul => product(),
        Op::Fma | Op::FMulAdd if has_sums => collected(product().into_iter().chain(operand(2))),
        Op::FDiv => {
            let divisor =
                Some(operand(1)).filter(|it| it.len() == 1 && flags.contains(Flags::ARCP));
            let (factors, coefficient) =
                divisor.unwrap_or_else(|| alone(term.args[1])).pop_first()?;
            let inverse =
                factors.into_iter().map(|(factor, exponent)| (factor, -exponent)).collect();
            let quotient = multiplied(&operand(0), &Sum::from([(inverse, 1.0)]));
            collected(quotient.into_iter().map(|it| (it.0, it.1 / coefficient)))
        }
        _ => return None,
    };
    let is_tame = |(factors, coefficient): (&Factors, &f64)| {
        coefficient.is_finite() && factors.values().all(|it| it.abs() <= MAX_EXPONENT)
    };
    (sum.len() <= MAX_TERMS && sum.iter().all(is_tame)).then_some(sum)
}

fn collected(terms: impl IntoIterator<Item = (Factors, f64)>) -> Sum {
    let mut sum = Sum::new();
    terms.into_iter().for_each(|(factors, it)| *sum.entry(factors).or_default() += it);
    sum.retain(|_, coefficient| *coefficient != 0.0);
    sum
}

fn negated(sum: Sum) -> Sum {
    sum.into_iter().map(|(factors, coefficient)| (factors, -coefficient)).collect()
}

fn multiplied(a: &Sum, b: &Sum) -> Sum {
    collected(iproduct!(a, b).map(|(a, b)| {
        let mut factors = a.0.clone();
        b.0.iter().for_each(|(&factor, exponent)| *factors.entry(factor).or_default() += exponent);
        factors.retain(|_, exponent| *exponent != 0);
        (factors, a.1 * b.1)
    }))
}

struct Builder<'d, 'a> {
    draft: &'d mut Draft<'a>,
    width: u32,
}

impl Builder<'_, '_> {
    fn whole(&mut self, sum: &Sum) -> TermId {
        match self.sum(sum) {
            (term, true) => self.draft.operation(Op::FNeg, self.width, &[term]),
            (term, false) => term,
        }
    }

    /// Takes out the factor that most terms have, or else a coefficient. Each level of the recursion
    /// has fewer terms or lower exponents.
    fn sum(&mut self, sum: &Sum) -> Signed {
        let uses = sum.keys().flatten().map(|(&factor, exponent)| (factor, exponent.signum()));
        let commonest = uses.sorted().dedup_with_count().max().filter(|it| it.0 > 1);
        let sizes = sum.iter().filter(|it| !it.0.is_empty() && it.1.abs() != 1.0);
        let sizes = sizes.map(|it| it.1.abs().to_bits()).sorted().dedup_with_count();
        let (part, rest) = if let Some((_, (factor, sign))) = commonest {
            let has = |it: &(Factors, f64)| it.0.get(&factor).is_some_and(|it| it.signum() == sign);
            let (part, rest): (Sum, Sum) = sum.clone().into_iter().partition(has);
            let inverse = Sum::from([(Factors::from([(factor, -sign)]), 1.0)]);
            let (inner, is_negated) = self.sum(&multiplied(&part, &inverse));
            let op = if sign > 0 { Op::FMul } else { Op::FDiv };
            ((self.draft.operation(op, self.width, &[inner, factor]), is_negated), rest)
        } else if let Some((2.., size)) = sizes.max() {
            let size = f64::from_bits(size);
            let (part, rest): (Sum, Sum) =
                sum.clone().into_iter().partition(|it| it.1.abs() == size);
            let (inner, is_negated) =
                self.sum(&part.into_iter().map(|it| (it.0, it.1 / size)).collect());
            let factor = self.constant(if is_negated { -size } else { size });
            ((self.draft.operation(Op::FMul, self.width, &[inner, factor]), false), rest)
        } else {
            let mut rest = sum.clone();
            let (factors, coefficient) = rest.pop_first().unwrap_or_default();
            (self.product(&factors, coefficient), rest)
        };
        if rest.is_empty() {
            return part;
        }
        let (op, args, is_negated) = match (self.sum(&rest), part) {
            ((a, first), (b, second)) if first == second => (Op::FAdd, [a, b], first),
            ((a, false), (b, _)) | ((b, _), (a, _)) => (Op::FSub, [a, b], false),
        };
        (self.draft.operation(op, self.width, &args), is_negated)
    }

    fn product(&mut self, factors: &Factors, coefficient: f64) -> Signed {
        let (over, under) = (self.powers(factors, 1), self.powers(factors, -1));
        let (over, is_negated) = match over {
            Some(over) if coefficient.abs() == 1.0 => (over, coefficient < 0.0),
            Some(over) => {
                let factor = self.constant(coefficient);
                (self.draft.operation(Op::FMul, self.width, &[over, factor]), false)
            }
            None => (self.constant(coefficient), false),
        };
        let quotient = |under| self.draft.operation(Op::FDiv, self.width, &[over, under]);
        (under.map_or(over, quotient), is_negated)
    }

    /// The product of the factors whose exponents have this sign, by squaring.
    fn powers(&mut self, factors: &Factors, sign: i32) -> Option<TermId> {
        let mut product = None;
        for bit in (0..=MAX_EXPONENT.ilog2()).rev() {
            let has_bit =
                |it: &(&TermId, &i32)| it.1.signum() == sign && it.1.abs() >> bit & 1 == 1;
            let own = factors.iter().filter(has_bit).map(|it| *it.0);
            product = product
                .into_iter()
                .chain(product)
                .chain(own)
                .reduce(|a, b| self.draft.operation(Op::FMul, self.width, &[a, b]));
        }
        product
    }

    fn constant(&mut self, value: f64) -> TermId {
        let bits = Rounded::Convert.evaluate(self.width, &[Int::new(64, value.to_bits().into())]);
        self.draft.constant(self.width, bits)
    }
}
