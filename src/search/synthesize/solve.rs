//! Solves for one instruction over known terms that meets a goal wider than one bit.
//!
//! A constant operand is computed from the samples, and never enumerated.

use smallvec::SmallVec;

use super::bank::{Bank, Parts};
use super::goal::Part::{self, Const, Entry};
use super::goal::{Goal, Values, binary, divide_modulo, ones_in, sign_extend, smear_down};
use super::vocabulary::Vocabulary;
use crate::semantics::{Int, Op, evaluate};

/// What evaluating a whole column counts for, in terms tested.
pub(super) const COLUMN_WORK: u64 = 20;

/// Instructions to apply in turn. A later one has the one before as its first operand.
pub(super) type Solution = SmallVec<[(Op, u32, Parts); 2]>;

/// What the terms that are tried against one goal have in common.
pub(super) struct Solver<'a> {
    pub(super) bank: &'a Bank,
    pub(super) words: &'a Vocabulary,
    pub(super) goal: &'a Goal,
    pub(super) found: Vec<Solution>,
    /// Terms that were compared with the goal.
    pub(super) tested: u64,
    /// The possible arms of a select, each with the lanes where it is right.
    pub(super) arms: &'a [(Part, u64)],
    bounds: [(Op, u64); 4],
    /// Earlier entries that could be an operand of each of `ABSORBING`.
    absorbed: [SmallVec<[usize; 8]>; 6],
}

/// Operators for which `op(a, b) = goal` needs `op(a, goal) = goal`.
const ABSORBING: [Op; 6] = [Op::And, Op::Or, Op::UMin, Op::UMax, Op::SMin, Op::SMax];
const MAX_ABSORBED: usize = 48;

/// Expands to the body once for each operator, so that each loop is compiled for its operator.
macro_rules! for_each_op {
    ($op:ident in [$($name:ident),*] $body:block) => { $({ const $op: Op = Op::$name; $body })* };
}

impl<'a> Solver<'a> {
    pub(super) fn new(
        bank: &'a Bank,
        words: &'a Vocabulary,
        goal: &'a Goal,
        arms: &'a [(Part, u64)],
    ) -> Solver<'a> {
        Solver {
            bank,
            words,
            goal,
            arms,
            found: Vec::new(),
            tested: 0,
            bounds: goal.bounds(),
            absorbed: Default::default(),
        }
    }

    pub(super) fn emit(&mut self, op: Op, parts: &[Part]) {
        self.found.push(SmallVec::from_iter([(op, self.goal.width, parts.into())]));
    }

    /// Tries every instruction that reads `entry`.
    pub(super) fn one_step(&mut self, entry: usize) {
        let (width, a) = (self.bank.entries[entry].width, &self.bank.columns[entry]);
        if width == 1 {
            self.select(entry);
        }
        if width != self.goal.width {
            self.cast(entry, width, a);
        }
        if self.goal.width == 1 && width > 1 {
            self.compare(entry, width, a);
        } else if width == self.goal.width {
            self.bitwise_constant(entry, a);
            self.absorbing(entry);
            self.with_partners(entry);
            if width > 1 {
                self.arithmetic_constant(entry, a);
                self.shift(entry, a);
                self.unary(entry, a);
            }
        } else if width > 1 && self.goal.is_whole {
            self.three_way(entry, width, a);
        }
    }

    /// `a * c + d`, which no single step reaches.
    pub(super) fn affine(&mut self, entry: usize) {
        let (goal, a, first) = (self.goal, &self.bank.columns[entry], self.goal.first());
        let Some(other) = goal
            .lanes()
            .take(8)
            .min_by_key(|&lane| a[lane].wrapping_sub(a[first]).trailing_zeros())
        else {
            return;
        };
        let factor = divide_modulo(
            goal.values[other].wrapping_sub(goal.values[first]),
            a[other].wrapping_sub(a[first]),
        );
        let offset = goal.values[first].wrapping_sub(a[first].wrapping_mul(factor));
        self.tested += 1;
        if goal.is_met(|lane| a[lane].wrapping_mul(factor).wrapping_add(offset)) {
            let (op, operand) = self.multiplication(factor);
            let product = (op, goal.width, Parts::from_slice(&[Entry(entry), operand]));
            self.found.push(
                [product, (Op::Add, goal.width, Parts::from_slice(&[self.constant(offset)]))]
                    .into(),
            );
        }
    }

    /// Sums, differences and `xor`s of any two entries, by looking up what one leaves for the other.
    pub(super) fn meet_in_the_middle(&mut self, entry: usize) {
        let (goal, a) = (self.goal, &self.bank.columns[entry]);
        for (op, inverse, is_left) in
            [(Op::Add, Op::Sub, false), (Op::Sub, Op::Add, true), (Op::Xor, Op::Xor, false)]
        {
            self.tested += COLUMN_WORK / 2;
            let rest = |lane: usize| binary(inverse, goal.width, goal.values[lane], a[lane]);
            if let Some(other) = self.bank.find(goal.width, rest) {
                self.emit(
                    op,
                    &if is_left {
                        [Entry(other), Entry(entry)]
                    } else {
                        [Entry(entry), Entry(other)]
                    },
                );
            }
        }
    }

    /// Notes which operators could take `entry` together with a later entry.
    pub(super) fn absorbing(&mut self, entry: usize) {
        let (goal, bank) = (self.goal, self.bank);
        let (width, a) = (goal.width, &bank.columns[entry]);
        let mut kind = 0;
        for_each_op!(OP in [And, Or, UMin, UMax, SMin, SMax] {
            let applies = kind < 2 || (width > 1 && goal.is_whole);
            if applies && goal.is_met(|lane| binary(OP, width, a[lane], goal.values[lane])) {
                for other in self.absorbed[kind].clone() {
                    self.pair(OP, other, entry);
                }
                if self.absorbed[kind].len() < MAX_ABSORBED {
                    self.absorbed[kind].push(entry);
                }
                if kind >= 2 {
                    let bound = self.bounds.iter().find(|it| it.0 == OP).map_or(0, |it| it.1);
                    self.with_constant(OP, entry, bound);
                }
            }
            kind += 1;
        });
        debug_assert_eq!(kind, ABSORBING.len());
    }

    #[inline(always)]
    fn pair(&mut self, op: Op, left: usize, right: usize) {
        let (a, b, width) = (&self.bank.columns[left], &self.bank.columns[right], self.goal.width);
        self.tested += 1;
        if self.goal.is_met(|lane| binary(op, width, a[lane], b[lane])) {
            self.emit(op, &[Entry(left), Entry(right)]);
        }
    }

    #[inline(always)]
    fn with_constant(&mut self, op: Op, entry: usize, constant: u64) -> bool {
        let (a, width) = (&self.bank.columns[entry], self.goal.width);
        self.tested += 1;
        let is_met = self.goal.is_met(|lane| binary(op, width, a[lane], constant));
        is_met.then(|| self.emit(op, &[Entry(entry), self.constant(constant)])).is_some()
    }

    #[inline(always)]
    fn constant_with(&mut self, op: Op, constant: u64, entry: usize) {
        let (b, width) = (&self.bank.columns[entry], self.goal.width);
        self.tested += 1;
        if self.goal.is_met(|lane| binary(op, width, constant, b[lane])) {
            self.emit(op, &[self.constant(constant), Entry(entry)]);
        }
    }

    fn constant(&self, value: u64) -> Part {
        Const(self.goal.width, value & ones_in(self.goal.width))
    }

    fn with_partners(&mut self, entry: usize) {
        let (bank, goal) = (self.bank, self.goal);
        let (width, first) = (goal.width, goal.first());
        for other in bank.partners_of(entry) {
            self.pair(Op::Xor, other, entry);
            if width == 1 {
                continue;
            }
            for_each_op!(OP in [Add, Mul, UAddSat, SAddSat] { self.pair(OP, other, entry); });
            for (left, right) in [(entry, other), (other, entry)] {
                for_each_op!(OP in [Sub, USubSat, SSubSat] { self.pair(OP, left, right); });
                if bank.columns[right][first] < width.into() {
                    for_each_op!(OP in [Shl, LShr, AShr] { self.pair(OP, left, right); });
                }
                if self.words.divides {
                    for_each_op!(OP in [UDiv, SDiv, URem, SRem] { self.pair(OP, left, right); });
                }
                if bank.columns[left][first].count_ones() == goal.values[first].count_ones() {
                    self.funnel([left, left], Entry(right));
                }
            }
        }
    }

    fn funnel(&mut self, [high, low]: [usize; 2], amount: Part) {
        let (bank, width) = (self.bank, self.goal.width);
        let amount_in = |lane: usize| match amount {
            Entry(entry) => bank.columns[entry][lane],
            Const(_, value) => value,
        };
        let shifted = |op: Op, lane: usize| {
            let [high, low] = [high, low].map(|it| u128::from(bank.columns[it][lane]));
            let by = (amount_in(lane) % u64::from(width)) as u32;
            let down = if op == Op::FShl { width - by } else { by };
            ((high << width | low) >> down) as u64 & u64::MAX >> (64 - width)
        };
        for op in [Op::FShl, Op::FShr] {
            self.tested += 1;
            if self.goal.is_met(|lane| shifted(op, lane)) {
                return self.emit(op, &[Entry(high), Entry(low), amount]);
            }
        }
    }

    fn bitwise_constant(&mut self, entry: usize, a: &Values) {
        let (goal, first) = (self.goal, self.goal.first());
        let gather = |bits: &dyn Fn(usize) -> u64| {
            goal.lanes().fold(0, |any, lane| any | bits(lane) & goal.demanded[lane])
        };
        let differing = |lane: usize| a[lane] ^ goal.values[lane];
        let agree = (differing(first) ^ differing(goal.second()))
            & goal.demanded[first]
            & goal.demanded[goal.second()]
            == 0;
        if agree {
            let flipped = if goal.is_whole { differing(first) } else { gather(&differing) };
            let _ = self.with_constant(Op::Xor, entry, u64::MAX)
                || self.with_constant(Op::Xor, entry, flipped);
        }
        self.tested += 2;
        if goal.is_met(|lane| a[lane] & goal.ones) {
            let mask = self.likeliest(goal.ones, gather(&differing));
            self.emit(Op::And, &[Entry(entry), self.constant(mask)]);
        }
        if goal.is_met(|lane| a[lane] | !goal.zeros) {
            let mask = self.likeliest(gather(&differing), goal.zeros);
            self.emit(Op::Or, &[Entry(entry), self.constant(mask)]);
        }
    }

    /// A mask with all of `ones` and none of `zeros`: a known one, or else one without gaps.
    fn likeliest(&self, ones: u64, zeros: u64) -> u64 {
        let known = self
            .words
            .pool(self.goal.width)
            .constants
            .iter()
            .find(|&&it| it & ones == ones && it & zeros == 0);
        known.copied().unwrap_or(smear_down(ones) & (ones | ones.wrapping_neg()) & !zeros)
    }

    fn arithmetic_constant(&mut self, entry: usize, a: &Values) {
        let (goal, first, second) = (self.goal, self.goal.first(), self.goal.second());
        let (wanted, known) = (goal.values[first], 64 - goal.demanded[first].leading_zeros());
        let difference = sign_extend(known, wanted.wrapping_sub(a[first]));
        self.with_constant(Op::Add, entry, difference);
        self.constant_with(Op::Sub, sign_extend(known, wanted.wrapping_add(a[first])), entry);
        let crossed =
            wanted.wrapping_mul(a[second]).wrapping_sub(goal.values[second].wrapping_mul(a[first]));
        let low = goal.demanded[first] & goal.demanded[second];
        if crossed & low & !low.wrapping_add(1) == 0 {
            let lane = goal.lanes().min_by_key(|&lane| a[lane].trailing_zeros()).unwrap_or(first);
            let factor = sign_extend(
                known.saturating_sub(a[lane].trailing_zeros()).max(1),
                divide_modulo(goal.values[lane], a[lane]),
            );
            self.tested += 1;
            if goal.is_met(|lane| a[lane].wrapping_mul(factor)) {
                let (op, operand) = self.multiplication(factor);
                self.emit(op, &[Entry(entry), operand]);
            }
        }
        if !goal.is_whole {
            return;
        }
        for_each_op!(OP in [UAddSat, SAddSat] { self.with_constant(OP, entry, difference); });
        self.with_constant(Op::USubSat, entry, difference.wrapping_neg());
        for_each_op!(OP in [USubSat, SSubSat] { self.constant_with(OP, wanted.wrapping_add(a[first]), entry); });
        if self.words.divides {
            self.division(entry, a);
        }
    }

    fn division(&mut self, entry: usize, a: &Values) {
        let (goal, width, first) = (self.goal, self.goal.width, self.goal.first());
        let magnitude = |value: u64| binary(Op::Abs, width, value, 0);
        let (wanted, given) = (goal.values[first], a[first]);
        let signed = magnitude(given).checked_div(magnitude(wanted)).unwrap_or(0);
        let guesses = [given.checked_div(wanted).unwrap_or(0), signed, signed.wrapping_neg()];
        let known = &self.words.pool(width).divisors;
        for_each_op!(OP in [UDiv, SDiv] { known.iter().chain(&guesses).any(|&it| it > 1 && self.with_constant(OP, entry, it)); });
        // What a remainder leaves is a multiple of the divisor in every lane.
        for_each_op!(OP in [URem, SRem] {
            let rest = |lane: usize| binary(Op::Sub, width, a[lane], goal.values[lane]);
            let mut multiples = goal.lanes().map(|lane| if OP == Op::SRem { magnitude(rest(lane)) } else { rest(lane) });
            let floor = if OP == Op::SRem { magnitude(wanted) } else { wanted }.max(1);
            let divisor = multiples.try_fold(0, |common, it| Some(num_integer::gcd(common, it)).filter(|&it| it == 0 || it > floor));
            divisor.filter(|&it| it > 0).map(|it| self.with_constant(OP, entry, it));
        });
    }

    fn multiplication(&self, factor: u64) -> (Op, Part) {
        let factor = factor & ones_in(self.goal.width);
        if factor.is_power_of_two() {
            (Op::Shl, self.constant(factor.ilog2().into()))
        } else {
            (Op::Mul, self.constant(factor))
        }
    }

    fn shift(&mut self, entry: usize, a: &Values) {
        let (goal, width, first) = (self.goal, self.goal.width, self.goal.first());
        let (wanted, given) = (goal.values[first], a[first]);
        let valid = |amount: u32| (1..width).contains(&amount).then_some(u64::from(amount));
        let sign_bits = |value: u64| {
            (sign_extend(width, value) ^ sign_extend(width, value) << 1).leading_zeros()
        };
        if goal.is_whole {
            let left = wanted.trailing_zeros().wrapping_sub(given.trailing_zeros());
            let right = wanted.leading_zeros().wrapping_sub(given.leading_zeros());
            let signed = if sign_bits(wanted) >= 63 {
                width - 1
            } else {
                sign_bits(wanted).wrapping_sub(sign_bits(given))
            };
            valid(left).map(|amount| self.with_constant(Op::Shl, entry, amount));
            valid(right).map(|amount| self.with_constant(Op::LShr, entry, amount));
            valid(signed).map(|amount| self.with_constant(Op::AShr, entry, amount));
        } else {
            for_each_op!(OP in [Shl, LShr, AShr] { (1..width).any(|amount| self.with_constant(OP, entry, amount.into())); });
        }
        if goal.lanes().take(4).all(|lane| a[lane].count_ones() == goal.values[lane].count_ones()) {
            (1..width).for_each(|amount| self.funnel([entry, entry], Const(width, amount.into())));
        }
        for other in self
            .bank
            .partners_of(entry)
            .filter(|_| self.words.has(Op::Or) && self.bank.levels[0].contains(&entry))
        {
            for (&amount, pair) in itertools::iproduct!(
                &self.words.pool(width).amounts,
                [[entry, other], [other, entry]]
            ) {
                self.funnel(pair, Const(width, amount));
            }
        }
        if goal.lanes().all(|lane| a[lane] < width.into()) {
            let gather =
                |bits: &dyn Fn(usize) -> u64| goal.lanes().fold(0, |any, lane| any | bits(lane));
            self.constant_with(Op::Shl, gather(&|lane| goal.values[lane] >> a[lane]), entry);
            for_each_op!(OP in [LShr, AShr] { self.constant_with(OP, gather(&|lane| goal.values[lane] << a[lane]), entry); });
        }
    }

    fn unary(&mut self, entry: usize, a: &Values) {
        let width = self.goal.width;
        for_each_op!(OP in [Abs, CtPop, Ctlz, Cttz, BSwap, BitReverse] {
            self.tested += 1;
            if OP.exists_at(width, width) && self.goal.is_met(|lane| binary(OP, width, a[lane], 0)) {
                self.emit(OP, &[Entry(entry)]);
            }
        });
    }

    fn cast(&mut self, entry: usize, width: u32, a: &Values) {
        self.tested += 1;
        if self.goal.is_met(|lane| a[lane]) {
            self.emit(if width < self.goal.width { Op::ZExt } else { Op::Trunc }, &[Entry(entry)]);
        } else if width < self.goal.width && self.goal.is_met(|lane| sign_extend(width, a[lane])) {
            self.emit(Op::SExt, &[Entry(entry)]);
        }
    }

    fn three_way(&mut self, entry: usize, width: u32, a: &Values) {
        let (goal, bank) = (self.goal, self.bank);
        if goal.lanes().any(|lane| sign_extend(goal.width, goal.values[lane]).wrapping_add(1) > 2) {
            return;
        }
        let level =
            goal.lanes().find(|&lane| goal.values[lane] == 0).map(|lane| Const(width, a[lane]));
        for other in bank.partners_of(entry).map(Entry).chain(level) {
            let value_of = |part: Part, lane: usize| match part {
                Entry(entry) => Int::new(width, bank.columns[entry][lane].into()),
                Const(_, value) => Int::new(width, value.into()),
            };
            for (op, parts) in itertools::iproduct!(
                [Op::SCmp, Op::UCmp],
                [[Entry(entry), other], [other, Entry(entry)]]
            ) {
                self.tested += 1;
                if goal.is_met(|lane| {
                    evaluate(op, goal.width, &parts.map(|part| value_of(part, lane))) as u64
                }) {
                    self.emit(op, &parts);
                }
            }
        }
    }

    fn select(&mut self, condition: usize) {
        let truth = self.bank.entries[condition].truth;
        let covering = |lanes: u64| {
            self.arms.iter().find(|arm| lanes & self.goal.care & !arm.1 == 0).map(|arm| arm.0)
        };
        self.tested += 1;
        if let Some((then, otherwise)) =
            covering(truth).zip(covering(!truth)).filter(|(a, b)| a != b)
        {
            self.emit(Op::Select, &[Entry(condition), then, otherwise]);
        }
    }
}
