//! Random programs, shaped like those that compilers see.
//!
//! Invariant: the programs depend on the seed alone.

use fastrand::Rng;
use itertools::Itertools;

use super::probe::Probe;
use crate::semantics::term::{Head, Term, TermId};
use crate::semantics::{Flags, Form, Op, Shape, mask, sign_bit};
use crate::target::Use;

/// With the pointer, these fill the argument registers of the target that has the fewest.
pub(super) const MAX_INPUTS: usize = 4;

/// How often each width is drawn.
const WIDTHS: [(u32, u32); 14] = [
    (32, 62),
    (64, 44),
    (8, 46),
    (16, 16),
    (1, 6),
    (4, 6),
    (5, 2),
    (9, 2),
    (12, 1),
    (24, 2),
    (37, 2),
    (48, 1),
    (65, 2),
    (128, 3),
];

pub(super) struct Random {
    pub(super) rng: Rng,
    /// The program so far.
    pub(super) probe: Probe,
}

impl Random {
    pub(super) fn new(seed: u64) -> Random {
        Random { rng: Rng::with_seed(seed), probe: Probe::default() }
    }

    /// A program of a size that depends on `turn`, unless some part of it came out idle.
    pub(super) fn lively_program(&mut self, turn: usize) -> Option<Probe> {
        const OPERATIONS: [u32; 10] = [1, 1, 1, 2, 2, 2, 2, 3, 3, 4];
        let root = if turn.is_multiple_of(100) {
            let width = self.width();
            let constant = self.constant(width);
            if self.chance(80) {
                self.probe.terms.constant(width, constant)
            } else {
                self.probe.input(width)
            }
        } else {
            let width = if self.chance(30) { 1 } else { self.width() };
            self.operation(width, OPERATIONS[turn % OPERATIONS.len()])
        };
        let probe = self.finish(root);
        self.is_lively(&probe).then_some(probe)
    }

    /// Ends the program with a reader of `root`.
    pub(super) fn finish(&mut self, root: TermId) -> Probe {
        let width = self.probe.terms[root].width;
        let usage = match width {
            1 if self.chance(35) => Use::Condition,
            32 | 64 if self.chance(10) => Use::Index,
            _ => Use::Value,
        };
        self.probe.result = Some((root, usage));
        self.probe.stored = self.inner_value(root);
        std::mem::take(&mut self.probe)
    }

    /// Now and then, an operation under `root` that is to have a reader outside the program.
    pub(super) fn inner_value(&mut self, root: TermId) -> Option<TermId> {
        let terms = &self.probe.terms;
        let is_inner =
            |&id: &TermId| id != root && terms[id].op().is_some() && terms[id].width >= 8;
        let inner = terms.cone(&[root]).into_iter().filter(is_inner).collect_vec();
        self.rng.choice(inner).filter(|_| self.chance(12))
    }

    /// One more operation, which reads `value`.
    pub(super) fn reader(&mut self, value: TermId) -> TermId {
        const ON_BOOLS: [Op; 5] = [Op::ZExt, Op::Select, Op::And, Op::Or, Op::Xor];
        const ON_NUMBERS: [Op; 8] =
            [Op::Add, Op::Sub, Op::And, Op::Xor, Op::Eq, Op::Ult, Op::Slt, Op::ZExt];
        let width = self.probe.terms[value].width;
        let ops: &[Op] = if width == 1 { &ON_BOOLS } else { &ON_NUMBERS };
        let op = ops[self.rng.usize(..ops.len())];
        let other = |random: &mut Random, width: u32| {
            if width > 1 && random.chance(50) {
                let constant = random.constant(width);
                return random.probe.terms.constant(width, constant);
            }
            let operations = u32::from(width == 1 && random.chance(60));
            random.value(width, operations)
        };
        let (width, args) = match op.shape() {
            Shape::Widen if width >= 64 => return value,
            Shape::Widen => (if width < 32 { 32 } else { 64 }, vec![value]),
            Shape::Select => (32, vec![value, other(self, 32), other(self, 32)]),
            Shape::Test => (1, vec![value, other(self, width)]),
            _ => (width, vec![value, other(self, width)]),
        };
        self.probe.terms.operation(op, width, &args)
    }

    pub(super) fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    pub(super) fn width(&mut self) -> u32 {
        self.weighted(WIDTHS.into_iter())
    }

    fn weighted<T: Copy>(&mut self, choices: impl Iterator<Item = (T, u32)> + Clone) -> T {
        let mut left = self.rng.u32(..choices.clone().map(|(_, weight)| weight).sum::<u32>());
        let mut passed = choices
            .skip_while(|&(_, weight)| left.checked_sub(weight).map(|it| left = it).is_some());
        passed.next().expect("the draw is below the sum of the weights").0
    }

    /// A value that takes about `operations` operations.
    pub(super) fn value(&mut self, width: u32, operations: u32) -> TermId {
        if operations > 0 {
            return self.operation(width, operations);
        }
        let terms = || self.probe.terms.iter();
        let inputs = terms().filter(|(_, term)| matches!(term.head, Head::Input(_))).count();
        let fits = |(_, term): &(TermId, &Term)| term.width == width && term.constant().is_none();
        let old = terms().filter(fits).map(|(id, _)| id).collect_vec();
        let reuse = inputs >= MAX_INPUTS || self.chance(30);
        self.rng.choice(old).filter(|_| reuse).unwrap_or_else(|| self.probe.input(width))
    }

    fn operation(&mut self, width: u32, operations: u32) -> TermId {
        let (op, from) = loop {
            let op = self.weighted(Op::ON_INTEGERS.iter().map(|&op| (op, frequency(op, width))));
            let from = match op.shape() {
                Shape::Widen if self.chance(35) => 1,
                Shape::Test | Shape::ThreeWay | Shape::Widen | Shape::Narrow => self.width(),
                _ => width,
            };
            if op.exists_at(from, width) {
                break (op, from);
            }
        };
        let mut shares = vec![0; op.arity()];
        let is_constant = self.constant_operands(op, from);
        let variables = (0..op.arity()).filter(|&at| !is_constant[at]).collect_vec();
        for turn in 1..operations {
            let to_condition = op == Op::Select && turn == 1 && self.chance(70);
            shares[if to_condition { 0 } else { variables[self.rng.usize(..variables.len())] }] +=
                1;
        }
        let mut operand = |at: usize| match at {
            0 if op == Op::Select => self.value(1, shares[0]),
            _ if !is_constant[at] => self.value(from, shares[at]),
            _ => {
                let is_amount =
                    (op.shifts() && at == 1) || (op.shape() == Shape::Ternary && at == 2);
                let value = if is_amount { self.amount(from) } else { self.constant(from) };
                self.probe.terms.constant(from, value)
            }
        };
        let args = (0..op.arity()).map(&mut operand).collect();
        let flags =
            if self.chance(40) { op.allowed_flags() & Flags::POISON } else { Flags::empty() };
        self.probe.terms.intern(Term { head: Head::Op(op, flags), width, args, lanes: None })
    }

    /// Which operands are to be constants. One at least is not.
    fn constant_operands(&mut self, op: Op, width: u32) -> [bool; 3] {
        let percent = if width == 1 && op != Op::Select { 15 } else { 62 };
        match op.shape() {
            Shape::Select => [false, self.chance(40), self.chance(40)],
            Shape::Ternary => [false, false, self.chance(50)],
            Shape::Binary | Shape::Test if self.chance(percent) => {
                let on_left = match op {
                    Op::Sub => 100,
                    _ if op.commutes() => 0,
                    _ if op.form() == Form::Predicate => 50,
                    _ => 15,
                };
                let left = self.chance(on_left);
                [left, !left, false]
            }
            _ => [false; 3],
        }
    }

    pub(super) fn amount(&mut self, width: u32) -> u128 {
        let amount = match self.rng.u32(..10) {
            0..2 => width - 1,
            2..5 => self.rng.u32(1..4),
            5 => width / 2,
            6 => 8 * self.rng.u32(1..=width.div_ceil(8)),
            _ => self.rng.u32(..width),
        };
        amount.min(width - 1).max(1).into()
    }

    pub(super) fn constant(&mut self, width: u32) -> u128 {
        let mut bits = || self.rng.u32(1..=width);
        let (low, high) = (bits(), bits());
        let near = self.rng.u32(1..=width.min(12));
        let value = match self.rng.u32(..40) {
            0..5 => 0,
            5..8 => 1,
            8..11 => u128::MAX,
            11 => sign_bit(width),
            12 => sign_bit(width) - 1,
            13..15 => sign_bit(near),
            15..17 => sign_bit(low),
            17..19 => mask(near),
            19..21 => mask(low),
            21 => mask(8 << self.rng.u32(..3)),
            22 => !mask(near),
            23 => !mask(low),
            24 => !sign_bit(low),
            25..27 => mask(low) ^ mask(high),
            27 => sign_bit(low) + 1,
            28..32 => self.rng.u128(2..16),
            32..34 => self.rng.u128(..) & mask(near + 2),
            34..36 => (self.rng.u128(..) & mask(near + 2)).wrapping_neg(),
            36 => self.rng.u128(..256) << (low - 1),
            37..39 => self.rng.u128(..) & mask(low),
            _ => self.rng.u128(..),
        };
        value & mask(width)
    }
}

/// How often `op` is drawn for a result of `width` bits.
fn frequency(op: Op, width: u32) -> u32 {
    match (op, width) {
        (Op::Freeze, _) => 0,
        (Op::Eq | Op::Ne | Op::Ult | Op::Slt, 1) => 50,
        (Op::And | Op::Or, 1) => 30,
        (Op::Xor | Op::Ule | Op::Sle, 1) => 12,
        (Op::Select | Op::Trunc, 1) => 6,
        (_, 1) => {
            if op.form() == Form::Overflow {
                2
            } else {
                0
            }
        }
        _ if op.shape() == Shape::Test => 0,
        (Op::And | Op::Add | Op::Select, _) => 44,
        (Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::ZExt, _) => 28,
        (Op::AShr | Op::SExt | Op::Trunc | Op::Mul, _) => 18,
        (Op::SMin | Op::SMax | Op::UMin | Op::UMax, _) => 9,
        (Op::Abs | Op::USubSat, _) => 5,
        (Op::UShlSat | Op::SShlSat | Op::BitReverse | Op::SCmp | Op::UCmp, _) => 1,
        _ => 2,
    }
}
