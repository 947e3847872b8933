//! Guesses the last instruction of a candidate, and inverts it to get a goal for its operand.

use itertools::Itertools;

use super::bank::{Bank, Parts};
use super::goal::Part::{self, Const, Entry};
use super::goal::{Goal, binary, ones_in, sign_extend, smear_down};
use super::vocabulary::Vocabulary;
use crate::semantics::{Op, lanes_where};

const MAX_ARMS: usize = 12;
/// How many conditions that are themselves new are tried for each arm of a select.
const NEW_CONDITIONS: usize = 2;

/// An instruction with one operand left open.
#[derive(Clone)]
pub(super) struct Frame {
    pub(super) op: Op,
    pub(super) width: u32,
    pub(super) others: Parts,
    pub(super) open: usize,
}

/// The cheap terms that are right in some lanes, with those lanes.
pub(super) fn arms(bank: &Bank, goal: &Goal) -> Vec<(Part, u64)> {
    let mut values = goal.lanes().map(|lane| goal.values[lane]).collect_vec();
    values.sort_unstable();
    let frequent =
        values.into_iter().dedup_with_count().filter(|&(count, _)| count > 1).k_largest(3);
    let constants =
        frequent.map(|(_, value)| (Const(goal.width, value), goal.lanes_met(|_| value)));
    let entries = bank.levels[0].clone().filter(|&entry| bank.entries[entry].width == goal.width);
    let entries =
        entries.map(|entry| (Entry(entry), goal.lanes_met(|lane| bank.columns[entry][lane])));
    constants.chain(entries.filter(|arm| arm.1.count_ones() > 2)).take(MAX_ARMS).collect()
}

pub(super) fn peels(
    bank: &Bank,
    words: &Vocabulary,
    goal: &Goal,
    arms: &[(Part, u64)],
) -> Vec<(Frame, Goal)> {
    let mut peeler = Peeler { bank, words, goal, found: Vec::new() };
    peeler.casts();
    peeler.with_partners();
    peeler.selects(arms);
    if goal.width > 1 {
        peeler.with_constants();
    } else {
        peeler.add(Op::Xor, 0, &[Const(1, 1)], 1, |_, value, bits| (!value, bits));
    }
    peeler.found
}

struct Peeler<'a> {
    bank: &'a Bank,
    words: &'a Vocabulary,
    goal: &'a Goal,
    found: Vec<(Frame, Goal)>,
}

impl Peeler<'_> {
    fn add(
        &mut self,
        op: Op,
        open: usize,
        others: &[Part],
        width: u32,
        invert: impl Fn(usize, u64, u64) -> (u64, u64),
    ) {
        let frame = Frame { op, width: self.goal.width, others: others.into(), open };
        self.found.extend(self.goal.map(width, invert).map(|goal| (frame, goal)));
    }

    /// Whether the demanded bits of each lane are its lowest, so that carries do no harm.
    fn is_arithmetic(&self) -> bool {
        self.goal.width > 1 && self.goal.demanded.iter().all(|&bits| bits == smear_down(bits))
    }

    fn casts(&mut self) {
        let goal = self.goal;
        for width in self.words.pools.iter().map(|pool| pool.width) {
            if width > goal.width {
                self.add(Op::Trunc, 0, &[], width, |_, value, bits| (value, bits));
            } else if width < goal.width && goal.ones <= ones_in(width) {
                self.add(Op::ZExt, 0, &[], width, |_, value, bits| (value, bits));
            } else if width < goal.width
                && goal.is_met(|lane| sign_extend(width, goal.values[lane]))
            {
                self.add(Op::SExt, 0, &[], width, |_, value, bits| (value, bits));
            }
        }
    }

    fn with_partners(&mut self) {
        let (bank, goal, width) = (self.bank, self.goal, self.goal.width);
        for entry in (0..bank.partners).filter(|&entry| bank.entries[entry].width == width) {
            let (a, other) = (&bank.columns[entry], &[Entry(entry)]);
            self.add(Op::Xor, 0, other, width, |lane, value, bits| (value ^ a[lane], bits));
            if self.is_arithmetic() {
                self.add(Op::Add, 0, other, width, |lane, value, bits| {
                    (value.wrapping_sub(a[lane]), bits)
                });
                self.add(Op::Sub, 0, other, width, |lane, value, bits| {
                    (value.wrapping_add(a[lane]), bits)
                });
                self.add(Op::Sub, 1, other, width, |lane, value, bits| {
                    (a[lane].wrapping_sub(value), bits)
                });
            }
            self.absorbing(Entry(entry), |lane| a[lane]);
            if goal.is_whole && width > 1 && goal.lanes().all(|lane| a[lane] < width.into()) {
                self.shifts(Entry(entry), |lane| a[lane] % u64::from(width));
            }
        }
        // A new compare may be one side of a conjunction.
        let fresh = bank.levels.get(1).filter(|_| width == 1).cloned().unwrap_or_default();
        let truths = fresh.filter(|&entry| bank.entries[entry].width == 1);
        let (wanted, truth) = (lanes_where(|lane| goal.values[lane] == 1), |entry: &usize| {
            bank.entries[*entry].truth & goal.care
        });
        let above = truths
            .clone()
            .filter(|it| wanted & !truth(it) == 0)
            .k_smallest_by_key(NEW_CONDITIONS, |it| truth(it).count_ones());
        let below = truths
            .filter(|it| truth(it) & !wanted == 0)
            .k_largest_by_key(NEW_CONDITIONS, |it| truth(it).count_ones());
        for entry in above.chain(below) {
            self.absorbing(Entry(entry), |lane| bank.columns[entry][lane]);
        }
    }

    /// The operators for which `other` settles some bits or lanes and leaves the rest alone.
    fn absorbing(&mut self, other: Part, value_in: impl Fn(usize) -> u64) {
        let (goal, width) = (self.goal, self.goal.width);
        let settles = |bits: &dyn Fn(usize) -> u64| {
            goal.lanes().any(|lane| bits(lane) & goal.demanded[lane] != 0)
        };
        if goal.is_met(|lane| goal.values[lane] & value_in(lane))
            && settles(&|lane| !value_in(lane))
        {
            self.add(Op::And, 0, &[other], width, |lane, value, bits| {
                (value, bits & value_in(lane))
            });
        }
        if goal.is_met(|lane| goal.values[lane] | value_in(lane)) && settles(&value_in) {
            self.add(Op::Or, 0, &[other], width, |lane, value, bits| {
                (value, bits & !value_in(lane))
            });
        }
        for op in [Op::UMin, Op::UMax, Op::SMin, Op::SMax]
            .into_iter()
            .filter(|&op| width > 1 && goal.is_whole && self.words.has(op))
        {
            let absorbs = goal.is_met(|lane| binary(op, width, goal.values[lane], value_in(lane)));
            if absorbs && goal.lanes_met(&value_in).count_ones() > 2 {
                self.add(op, 0, &[other], width, |lane, value, bits| {
                    (value, if value == value_in(lane) { 0 } else { bits })
                });
            }
        }
    }

    fn shifts(&mut self, other: Part, amount: impl Fn(usize) -> u64) {
        let (goal, width) = (self.goal, self.goal.width);
        if goal.is_met(|lane| goal.values[lane] >> amount(lane) << amount(lane)) {
            self.add(Op::Shl, 0, &[other], width, |lane, value, bits| {
                (value >> amount(lane), bits >> amount(lane))
            });
        }
        let undoes = |op: Op| {
            goal.is_met(|lane| binary(op, width, goal.values[lane] << amount(lane), amount(lane)))
        };
        if let Some(op) = [Op::LShr, Op::AShr].into_iter().find(|&op| undoes(op)) {
            self.add(op, 0, &[other], width, |lane, value, bits| {
                (value << amount(lane), bits << amount(lane))
            });
        }
    }

    fn with_constants(&mut self) {
        let (goal, width) = (self.goal, self.goal.width);
        let (all, pool) = (ones_in(width), self.words.pool(width));
        let limits = goal.bounds().map(|(_, bound)| bound);
        for constant in [goal.ones, goal.ones & !goal.zeros].into_iter().chain(limits).unique() {
            self.absorbing(Const(width, constant), |_| constant);
        }
        let spare =
            [goal.ones.trailing_zeros(), goal.ones.leading_zeros() - (64 - width)].map(u64::from);
        for amount in spare
            .into_iter()
            .chain(pool.amounts.iter().copied())
            .filter(|it| (1..width.into()).contains(it))
            .unique()
        {
            self.shifts(Const(width, amount), |_| amount);
        }
        self.add(Op::Xor, 0, &[Const(width, all)], width, |_, value, bits| (!value, bits));
        if self.is_arithmetic() {
            self.add(Op::Sub, 1, &[Const(width, 0)], width, |_, value, bits| {
                (value.wrapping_neg(), bits)
            });
            for constant in pool.constants.iter().copied().filter(|&constant| constant != 0).take(6)
            {
                let other = &[Const(width, constant)];
                self.add(Op::Add, 0, other, width, |_, value, bits| {
                    (value.wrapping_sub(constant), bits)
                });
            }
        }
        for op in [Op::BSwap, Op::BitReverse]
            .into_iter()
            .filter(|&op| self.words.has(op) && op.exists_at(width, width))
        {
            self.add(op, 0, &[], width, |_, value, bits| {
                (binary(op, width, value, 0), binary(op, width, bits, 0))
            });
        }
    }

    fn selects(&mut self, arms: &[(Part, u64)]) {
        let (bank, goal, width) = (self.bank, self.goal, self.goal.width);
        if width == 1 && !self.words.has(Op::Select) {
            return;
        }
        let only =
            |lanes: u64, lane: usize, bits: u64| if lanes >> lane & 1 == 1 { bits } else { 0 };
        let covering =
            arms.iter().array_combinations().filter(|[a, b]| width > 1 && a.1 | b.1 == goal.care);
        for (a, b) in covering.take(2).flat_map(|[a, b]| [(a, b), (b, a)]) {
            self.add(Op::Select, 0, &[a.0, b.0], 1, |lane, _, _| {
                (a.1 >> lane, only(a.1 ^ b.1, lane, 1))
            });
        }
        let known = bank.levels[..bank.levels.len().min(2)].last().map_or(0, |level| level.end);
        let conditions = (0..known).filter(|&entry| bank.entries[entry].width == 1).collect_vec();
        for &(arm, right) in arms.iter().filter(|arm| width > 1 || matches!(arm.0, Entry(_))) {
            let sides = conditions.iter().flat_map(|&it| {
                [(it, 2, bank.entries[it].truth), (it, 1, !bank.entries[it].truth)]
            });
            let settled =
                sides.filter(|side| side.2 & goal.care != 0 && side.2 & goal.care & !right == 0);
            let merit = |side: &(usize, usize, u64)| {
                (std::cmp::Reverse((side.2 & goal.care).count_ones()), bank.entries[side.0].cost)
            };
            let (old, new): (Vec<_>, Vec<_>) =
                settled.sorted_by_key(merit).partition(|side| side.0 < bank.levels[0].end);
            for (condition, open, lanes) in
                old.into_iter().take(2).chain(new.into_iter().take(NEW_CONDITIONS))
            {
                self.add(Op::Select, open, &[Entry(condition), arm], width, |lane, value, bits| {
                    (value, only(!lanes, lane, bits))
                });
            }
        }
    }
}
