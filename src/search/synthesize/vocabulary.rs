//! The operators, widths and constants that enumeration tries in one region.
//!
//! The last instruction of a candidate is solved for, and is not limited to these.

use itertools::Itertools;

use super::goal::Part::{self, Const, Entry};
use super::goal::{ones_in, sign_extend};
use crate::gate::region::Region;
use crate::semantics::{Op, Shape, sign_bit};

const LEAN_CONSTANTS: usize = 7;
const RICH_CONSTANTS: usize = 40;
const LEAN_AMOUNTS: usize = 4;
const RICH_AMOUNTS: usize = 12;

const ORDERED: [Op; 4] = [Op::SMin, Op::SMax, Op::UMin, Op::UMax];
const COUNTS: [Op; 3] = [Op::CtPop, Op::Ctlz, Op::Cttz];
const SHIFTS: [Op; 3] = [Op::Shl, Op::LShr, Op::AShr];

pub(super) struct Vocabulary {
    operators: u128,
    /// Whether the amount of a shift may be a value.
    variable_shifts: bool,
    /// Whether the region has a division or a remainder, without which a new one rarely pays.
    pub(super) divides: bool,
    pub(super) pools: Vec<Pool>,
}

pub(super) struct Pool {
    pub(super) width: u32,
    pub(super) constants: Vec<u64>,
    pub(super) amounts: Vec<u64>,
    pub(super) divisors: Vec<u64>,
}

impl Vocabulary {
    /// A `rich` one derives more constants and has more operators that the region lacks.
    pub(super) fn new(region: &Region, rich: bool) -> Vocabulary {
        let present = region.operators();
        let set = |ops: &[Op]| ops.iter().fold(0, |all, op| all | op.bit());
        let any = |ops: &[Op]| present & set(ops) != 0;
        let mut operators = present
            | set(&[Op::Add, Op::Sub, Op::And, Op::Or, Op::Xor, Op::ZExt, Op::SExt, Op::Trunc]);
        operators |= set(&SHIFTS);
        let tests = set(&[Op::Eq, Op::Ne, Op::Ult, Op::Ule, Op::Slt, Op::Sle]);
        let has_truths = region.terms.iter().any(|(_, term)| term.width == 1);
        if has_truths || (rich && any(&ORDERED)) {
            operators |= tests | Op::Select.bit();
        }
        if any(&ORDERED)
            || any(&[Op::Select, Op::USubSat, Op::UAddSat, Op::Abs])
            || (rich && has_truths)
        {
            operators |=
                set(&ORDERED) | if rich { set(&[Op::USubSat, Op::UAddSat, Op::Abs]) } else { 0 };
        }
        if has_truths && any(&[Op::And, Op::Xor]) && any(&[Op::Add, Op::Sub]) {
            // Tests for a power of two are made of these.
            operators |= Op::CtPop.bit();
        }
        let moves_bytes =
            any(&[Op::Or]) && any(&SHIFTS) && region.constants().any(|(_, value)| value == 8);
        if moves_bytes {
            operators |= Op::BSwap.bit();
        }
        if rich && any(&[Op::Mul]) && any(&ORDERED) {
            operators |= set(&[Op::UMulO, Op::SMulO]);
        }
        if rich && any(&COUNTS) {
            operators |= set(&COUNTS);
        }
        let is_variable_shift =
            |op: Op, amount| op.shifts() && region.terms[amount].constant().is_none();
        let variable_shifts = region.terms.iter().any(|(_, it)| {
            it.op().is_some_and(|op| is_variable_shift(op, it.args[it.args.len() - 1]))
        });
        let widths = region
            .terms
            .iter()
            .map(|(_, term)| term.width)
            .filter(|&width| width <= 64)
            .collect_vec();
        let narrower = [16, 32]
            .into_iter()
            .filter(|it| rich && moves_bytes && widths.iter().any(|width| it < width));
        let widths = widths.iter().copied().chain(narrower).unique().collect_vec();
        Vocabulary {
            operators,
            divides: any(&[Op::UDiv, Op::SDiv, Op::URem, Op::SRem]),
            variable_shifts: variable_shifts
                || (rich && any(&[Op::Mul, Op::UDiv, Op::URem, Op::Ctlz, Op::Cttz])),
            pools: widths.iter().map(|&width| Pool::new(region, width, &widths, rich)).collect(),
        }
    }

    pub(super) fn has(&self, op: Op) -> bool {
        self.operators & op.bit() != 0
    }

    /// It is empty for a width that the region lacks, as that of a new condition may be.
    pub(super) fn pool(&self, width: u32) -> &Pool {
        static EMPTY: Pool =
            Pool { width: 0, constants: Vec::new(), amounts: Vec::new(), divisors: Vec::new() };
        self.pools.iter().find(|pool| pool.width == width).unwrap_or(&EMPTY)
    }

    /// Calls `emit` with each operation that has the entry `seed` as an operand.
    pub(super) fn operations_on(
        &self,
        seed: usize,
        width: u32,
        partners: &[usize],
        conditions: Vec<usize>,
        mut emit: impl FnMut(Op, u32, &[Part]),
    ) {
        let (a, Some(pool)) = (Entry(seed), self.pools.iter().find(|pool| pool.width == width))
        else {
            return;
        };
        let constants = || pool.constants.iter().map(|&value| Const(width, value));
        let partners = || partners.iter().map(|&partner| Entry(partner));
        for &op in Op::ON_INTEGERS.iter().filter(|&&op| self.has(op) && op != Op::Freeze) {
            let result = if op.shape() == Shape::Test { 1 } else { width };
            let mut both_ways = |b: Part, forward: bool, backward: bool| {
                forward.then(|| emit(op, result, &[a, b]));
                (backward && !op.commutes()).then(|| emit(op, result, &[b, a]));
            };
            match op.shape() {
                Shape::Widen | Shape::Narrow => {
                    self.pools
                        .iter()
                        .filter(|to| op.exists_at(width, to.width))
                        .for_each(|to| emit(op, to.width, &[a]));
                }
                _ if width == 1 && !matches!(op, Op::And | Op::Or | Op::Xor) => {}
                Shape::Unary if op.exists_at(width, width) => emit(op, width, &[a]),
                Shape::Binary if op.shifts() => {
                    pool.amounts
                        .iter()
                        .for_each(|&amount| both_ways(Const(width, amount), true, false));
                    if self.variable_shifts {
                        partners().for_each(|b| both_ways(b, true, true));
                        constants().for_each(|b| both_ways(b, false, true));
                    }
                }
                Shape::Binary | Shape::Test => {
                    partners().for_each(|b| both_ways(b, true, true));
                    if !matches!(op, Op::Ule | Op::Sle) {
                        constants().for_each(|b| both_ways(b, op != Op::Sub, !op.divides()));
                    }
                }
                Shape::Ternary => pool
                    .amounts
                    .iter()
                    .for_each(|&amount| emit(op, width, &[a, a, Const(width, amount)])),
                Shape::Select => {
                    for (&condition, b) in
                        conditions.iter().cartesian_product(partners().chain(constants().take(3)))
                    {
                        emit(op, width, &[Entry(condition), a, b]);
                        emit(op, width, &[Entry(condition), b, a]);
                    }
                }
                Shape::Unary | Shape::ThreeWay | Shape::Convert | Shape::Typed(_) => {}
            }
        }
    }
}

impl Pool {
    fn new(region: &Region, width: u32, widths: &[u32], rich: bool) -> Pool {
        let (all, sign, bits) = (ones_in(width), sign_bit(width) as u64, u64::from(width));
        let cast = |(from, value): (u32, u128)| {
            [sign_extend(from.min(64), value as u64) & all, value as u64 & all]
        };
        let given = region
            .constants()
            .sorted_by_key(|&(from, _)| from != width)
            .flat_map(cast)
            .unique()
            .take(8)
            .collect_vec();
        let pairs =
            || given.iter().take(5).array_combinations().flat_map(|[&a, &b]| [(a, b), (b, a)]);
        let near = given
            .iter()
            .flat_map(|&c| [c.wrapping_neg(), !c, c.wrapping_add(1), c.wrapping_sub(1)]);
        let sums =
            pairs().flat_map(|(a, b)| [a.wrapping_add(b), a.wrapping_sub(b), a | b, a & b, a ^ b]);
        let shifted = pairs().filter(|pair| pair.1 < bits).flat_map(|(a, b)| [a << b, a >> b]);
        let scaled = pairs().flat_map(|(a, b)| [a.wrapping_mul(b), a.checked_div(b).unwrap_or(0)]);
        let masks = given
            .iter()
            .filter(|&&amount| amount < bits)
            .flat_map(|&amount| [1 << amount, !(all << amount), all << amount]);
        let narrow = widths.iter().filter(|&&other| other < width).map(|&other| ones_in(other));
        let common = [0, all, 1].into_iter().chain(given.iter().copied()).chain(narrow);
        let derived = near
            .interleave(sums)
            .interleave(shifted.chain(masks).chain([sign, sign - 1, bits - 1]))
            .chain(scaled);
        let constants = common.chain(derived).map(|value| value & all).unique();
        let logs =
            given.iter().flat_map(|&c| [c, c.trailing_zeros().into(), c.count_ones().into()]);
        let distances = pairs().flat_map(|(a, b)| [a.wrapping_add(b), a.wrapping_sub(b)]);
        let amounts = given
            .iter()
            .copied()
            .chain([bits - 1, 1])
            .chain(distances)
            .chain(logs.flat_map(|it| [it, bits.wrapping_sub(it)]));
        let amounts = amounts
            .chain(widths.iter().map(|&other| other.into()))
            .filter(|amount| (1..bits).contains(amount))
            .unique();
        let products = pairs().map(|(a, b)| a.wrapping_mul(b) & all);
        let divisors = given.iter().copied().chain(products).unique().take(8).collect();
        Pool {
            width,
            divisors,
            constants: constants.take(if rich { RICH_CONSTANTS } else { LEAN_CONSTANTS }).collect(),
            amounts: amounts.take(if rich { RICH_AMOUNTS } else { LEAN_AMOUNTS }).collect(),
        }
    }
}
