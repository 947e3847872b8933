//! Solves for a compare that meets a one-bit goal.

use super::bank::Parts;
use super::goal::Part::{Const, Entry};
use super::goal::{Values, binary, ones_in};
use super::solve::Solver;
use crate::semantics::{Op, sign_bit};

/// Each predicate with whether its operands are swapped, in the order of `outcomes`.
const PREDICATES: [(Op, bool); 10] = [
    (Op::Eq, false),
    (Op::Ult, false),
    (Op::Ult, true),
    (Op::Slt, false),
    (Op::Slt, true),
    (Op::Ne, false),
    (Op::Ule, true),
    (Op::Ule, false),
    (Op::Sle, true),
    (Op::Sle, false),
];

impl Solver<'_> {
    pub(super) fn compare(&mut self, entry: usize, width: u32, a: &Values) {
        let (bank, goal, sign) = (self.bank, self.goal, sign_bit(width) as u64);
        for other in bank.partners_of(entry) {
            let b = &bank.columns[other];
            let narrow = |alive: u32, lane: usize| {
                let right = outcomes(a[lane], b[lane], sign)
                    ^ if goal.values[lane] == 1 { 0 } else { u32::MAX };
                Some(alive & right).filter(|&alive| alive != 0)
            };
            self.tested += PREDICATES.len() as u64;
            if let Some(alive) = goal.lanes().try_fold((1 << PREDICATES.len()) - 1, narrow) {
                let (op, swapped) = PREDICATES[alive.trailing_zeros() as usize];
                self.emit(
                    op,
                    &if swapped {
                        [Entry(other), Entry(entry)]
                    } else {
                        [Entry(entry), Entry(other)]
                    },
                );
            }
        }
        if goal.ones == 0 || goal.zeros == 0 {
            return;
        }
        // The first two lanes have different outcomes.
        let (first, second) = (goal.first(), goal.second());
        let [when_false, when_true] =
            if goal.values[first] == 0 { [a[first], a[second]] } else { [a[second], a[first]] };
        self.tested += 4;
        for (op, constant) in [(Op::Eq, when_true), (Op::Ne, when_false)] {
            if goal.is_met(|lane| u64::from((a[lane] == constant) == (op == Op::Eq))) {
                return self.emit(op, &[Entry(entry), Const(width, constant)]);
            }
        }
        for (op, bias) in [(Op::Ult, 0), (Op::Slt, sign)] {
            let is_below = when_true ^ bias < when_false ^ bias;
            let Some((low, high)) = self.gap(is_below, |lane| a[lane] ^ bias) else { continue };
            let known = self.words.pool(width).constants.iter().map(|constant| constant ^ bias);
            let start = known
                .flat_map(|it| [it, it.wrapping_add(1)])
                .find(|&it| low < it && it <= high)
                .unwrap_or(roundest(low, high));
            let parts = [Entry(entry), Const(width, start ^ bias)];
            self.emit(
                op,
                &if is_below { parts } else { [Const(width, (start - 1) ^ bias), Entry(entry)] },
            );
        }
    }

    /// The tests that take two instructions: of a range, of masked bits, and of overflow.
    pub(super) fn double_compare(&mut self, entry: usize) {
        let (bank, goal) = (self.bank, self.goal);
        let (width, a) = (bank.entries[entry].width, &bank.columns[entry]);
        if width == 1 || goal.ones == 0 || goal.zeros == 0 {
            return;
        }
        self.tested += 3;
        let lane_with = |outcome: u64| {
            if goal.values[goal.first()] == outcome { goal.first() } else { goal.second() }
        };
        let two = |inner: Op, constant: u64, outer: Op, bound: u64| {
            let operands =
                Parts::from_slice(&[Entry(entry), Const(width, constant & ones_in(width))]);
            [(inner, width, operands), (outer, 1, Parts::from_slice(&[Const(width, bound)]))].into()
        };
        let origin = a[lane_with(0)];
        if let Some((low, high)) =
            self.interval(|lane| a[lane].wrapping_sub(origin) & ones_in(width))
        {
            self.found.push(two(
                Op::Add,
                low.wrapping_add(origin).wrapping_neg(),
                Op::Ult,
                high - low + 1,
            ));
        }
        for (op, outcome) in [(Op::Eq, 1), (Op::Ne, 0)] {
            let pattern = a[lane_with(outcome)];
            let varying = |wanted: u64| {
                goal.lanes()
                    .filter(move |&lane| goal.values[lane] == wanted)
                    .map(|lane| a[lane] ^ pattern)
            };
            let telling = a[lane_with(1 - outcome)] ^ pattern;
            let Some(fixed) = varying(outcome).try_fold(u64::MAX, |fixed, bits| {
                Some(fixed & !bits).filter(|it| it & telling != 0)
            }) else {
                continue;
            };
            if varying(1 - outcome).all(|bits| bits & fixed != 0) {
                let mask = fixed & varying(1 - outcome).fold(0, |any, bits| any | bits);
                self.found.push(two(Op::And, mask, op, pattern & mask));
            }
        }
        for other in
            bank.levels[0].contains(&entry).then(|| bank.partners_of(entry)).into_iter().flatten()
        {
            for op in [Op::SAddO, Op::SSubO, Op::UMulO, Op::SMulO] {
                for (left, right) in [(entry, other), (other, entry)] {
                    if goal.is_met(|lane| {
                        binary(op, width, bank.columns[left][lane], bank.columns[right][lane])
                    }) {
                        self.emit(op, &[Entry(left), Entry(right)]);
                    }
                }
            }
        }
    }

    /// The greatest key on the lower side and the least on the upper side, if they are in order.
    fn gap(&self, true_is_lower: bool, key: impl Fn(usize) -> u64) -> Option<(u64, u64)> {
        self.goal.lanes().try_fold((0, u64::MAX), |(low, high): (u64, u64), lane| {
            let is_lower = (self.goal.values[lane] == 1) == true_is_lower;
            Some(if is_lower { (low.max(key(lane)), high) } else { (low, high.min(key(lane))) })
                .filter(|(low, high)| low < high)
        })
    }

    /// The least and greatest key of the true lanes, if no false lane has a key between them.
    fn interval(&self, key: impl Fn(usize) -> u64) -> Option<(u64, u64)> {
        let goal = self.goal;
        let inside = key(goal.lanes().find(|&lane| goal.values[lane] == 1)?);
        let mut edges = [0, inside, inside, u64::MAX];
        for lane in goal.lanes() {
            match (goal.values[lane] == 1, key(lane)) {
                (true, key) => (edges[1], edges[2]) = (edges[1].min(key), edges[2].max(key)),
                (false, key) if key < inside => edges[0] = edges[0].max(key),
                (false, key) => edges[3] = edges[3].min(key),
            }
            if edges[0] >= edges[1] || (edges[2] >= edges[3] && edges[3] != u64::MAX) {
                return None;
            }
        }
        Some((edges[1], edges[2]))
    }
}

/// Bit `i` is the result of `PREDICATES[i]`.
#[inline(always)]
fn outcomes(a: u64, b: u64, sign: u64) -> u32 {
    let tests = [a == b, a < b, b < a, a ^ sign < b ^ sign, b ^ sign < a ^ sign];
    let strict = tests.iter().rev().fold(0, |bits, &test| bits << 1 | u32::from(test));
    strict | !strict << tests.len()
}

/// The number above `low` and at most `high` that ends in the most zeros.
fn roundest(low: u64, high: u64) -> u64 {
    high & u64::MAX << (low ^ high).ilog2()
}
