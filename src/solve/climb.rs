//! Looks for a rare model by local search, on many inputs at once.
//!
//! Each lane changes one variable at a time, and keeps the change unless fewer of the goal's
//! conjuncts hold. Finding none proves nothing.

use fastrand::Rng;
use itertools::Itertools;
use multiversion::multiversion;

use super::formula::{Expr, Formula, Kind, Model};
use crate::semantics::likely_value;
use crate::semantics::{Column, Concrete, Domain, Int, LANES, Prim, mask};

/// A quotient takes about as long as this many other operations.
const DIVISION_WORK: u64 = 8;
/// Drawing and scoring a lane, likewise.
const LANE_WORK: u64 = 40;

/// Values under which `goal` holds, within `work` evaluations of one expression on one input.
pub(super) fn model(formula: &Formula, goal: Expr, work: u64) -> Option<Model> {
    let cone = formula.cone(&[goal]);
    let cost = |&expr: &Expr| match formula.kind(expr) {
        Kind::Binary(Prim::UDiv | Prim::SDiv | Prim::URem | Prim::SRem, ..) => DIVISION_WORK,
        _ => 1,
    };
    let rounds = work / LANES as u64 / (LANE_WORK + cone.iter().map(cost).sum::<u64>());
    if rounds == 0 || cone.iter().any(|&it| formula.width(it) > u64::BITS) {
        return None;
    }
    let variables = formula.variables(&[goal]);
    let mut climb = Climb::new(formula, &cone, &variables)?;
    let conjuncts = conjuncts(formula, goal);
    let (mut scores, mut undo) = ([0; LANES], [None::<(Expr, u64)>; LANES]);
    for _ in 0..rounds {
        evaluate(formula, &cone, &mut climb.columns);
        if let Some(lane) = climb.columns[goal.index()].iter().position(|&holds| holds == 1) {
            let value = |&it: &Expr| (it, climb.columns[it.index()][lane].into());
            return Some(variables.iter().map(value).collect());
        }
        let mut held = [0; LANES];
        for conjunct in &conjuncts {
            held.iter_mut().zip(&climb.columns[conjunct.index()]).for_each(|(sum, it)| *sum += it);
        }
        for lane in 0..LANES {
            match undo[lane] {
                Some((variable, old)) if held[lane] < scores[lane] => {
                    climb.columns[variable.index()][lane] = old;
                }
                _ => scores[lane] = held[lane],
            }
            undo[lane] = Some(climb.step(lane));
        }
    }
    None
}

struct Climb<'a> {
    formula: &'a Formula,
    rng: Rng,
    /// The variables, the wide ones several times.
    urn: Vec<Expr>,
    constants: Vec<u128>,
    compares: Vec<[Expr; 2]>,
    /// By `Expr::index`.
    columns: Vec<Column<u64>>,
}

impl<'a> Climb<'a> {
    /// `None` if there is no variable to change.
    fn new(formula: &'a Formula, cone: &[Expr], variables: &[Expr]) -> Option<Climb<'a>> {
        let share = |&it: &Expr| std::iter::repeat_n(it, if formula.width(it) > 1 { 8 } else { 1 });
        let compare = |&it: &Expr| match formula.kind(it) {
            Kind::Binary(Prim::Eq | Prim::Ult | Prim::Slt, a, b) => Some([a, b]),
            _ => None,
        };
        let mut climb = Climb {
            formula,
            rng: Rng::with_seed(0),
            urn: variables.iter().flat_map(share).collect(),
            constants: cone.iter().filter_map(|&it| formula.as_constant(it)).collect(),
            compares: cone.iter().filter_map(compare).collect(),
            columns: vec![[0; LANES]; cone.last()?.index() + 1],
        };
        // Some lanes start with all values alike, which no run of single changes would reach.
        let common: Column<u64> = std::array::from_fn(|lane| climb.draw(lane / 4, u64::BITS));
        // Most one-bit variables say that an input is poison, which rarely helps.
        for &variable in variables.iter().filter(|&&it| formula.width(it) > 1) {
            let width = formula.width(variable);
            climb.columns[variable.index()] = std::array::from_fn(|lane| match lane % 8 {
                0 | 1 => Int::new(width, common[lane]).value,
                2 => Int::new(width, !common[lane - 1]).value,
                _ => climb.draw(lane, width),
            });
        }
        (!climb.urn.is_empty()).then_some(climb)
    }

    /// Half of the lanes draw small numbers, among which coincidences are common.
    fn draw(&mut self, lane: usize, width: u32) -> u64 {
        let value = match lane % 2 {
            0 => likely_value(&mut self.rng, width, &self.constants),
            _ if self.rng.u8(..8) == 0 => self.rng.u128(..16).wrapping_neg(),
            _ => self.rng.u128(..) & mask(self.rng.u32(1..=2 + lane as u32 / 8)),
        };
        (value & mask(width)) as u64
    }

    /// Changes a variable, and returns it with its old value.
    fn step(&mut self, lane: usize) -> (Expr, u64) {
        let variable = self.urn[self.rng.usize(..self.urn.len())];
        let (old, width) = (self.columns[variable.index()][lane], self.formula.width(variable));
        let new = match self.rng.u8(..8) {
            _ if width == 1 => !old,
            0 => old ^ 1 << self.rng.u32(..width),
            1 => old.wrapping_add_signed(self.rng.i64(-8..=8)),
            // This closes the gap of a compare that reads the variable through sums.
            2..=4 if !self.compares.is_empty() => {
                let sides = self.compares[self.rng.usize(..self.compares.len())];
                let [a, b] = sides.map(|it| self.columns[it.index()][lane]);
                let gap = if self.rng.bool() { a.wrapping_sub(b) } else { b.wrapping_sub(a) };
                old.wrapping_add(gap).wrapping_add_signed(self.rng.i64(-1..=1))
            }
            _ => self.draw(lane, width),
        };
        self.columns[variable.index()][lane] = Int::new(width, new).value;
        (variable, old)
    }
}

fn conjuncts(formula: &Formula, goal: Expr) -> Vec<Expr> {
    let (mut all, mut next) = (vec![goal], 0);
    while let Some(&expr) = all.get(next) {
        next += 1;
        if let Kind::Binary(Prim::And, a, b) = formula.kind(expr) {
            all.extend([a, b].into_iter().filter(|it| !all.contains(it)).collect_vec());
        }
    }
    all.retain(|&it| !matches!(formula.kind(it), Kind::Binary(Prim::And, ..)));
    all
}

/// Fills the columns of `cone` from those of its variables.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
fn evaluate(formula: &Formula, cone: &[Expr], columns: &mut [Column<u64>]) {
    let d = &mut Concrete::<u64>::new();
    for &expr in cone {
        let (below, [result, ..]) = columns.split_at_mut(expr.index()) else { continue };
        let (width, of) = (formula.width(expr), |it: Expr| (formula.width(it), &below[it.index()]));
        // One loop for each operation, which the compiler can then turn into vector code.
        macro_rules! each_lane {
            ($($arg:ident),* => $value:expr) => {{
                $(let $arg = of($arg);)*
                for (lane, slot) in result.iter_mut().enumerate() {
                    $(let $arg = Int { width: $arg.0, value: $arg.1[lane] };)*
                    *slot = $value.value;
                }
            }};
        }
        match formula.kind(expr) {
            Kind::Var(_) => {}
            Kind::Const(value) => result.fill(value as u64),
            Kind::Ite(c, a, b) => each_lane!(c, a, b => d.ite(c, a, b)),
            Kind::Extract(a, low) => each_lane!(a => d.extract(a, low, width)),
            Kind::Concat(high, low) => each_lane!(high, low => d.concat(high, low)),
            Kind::SExt(a) => each_lane!(a => d.sext(a, width)),
            Kind::Rounded(prim, [a, b, c]) => {
                each_lane!(a, b, c => d.rounded(prim, width, &[a, b, c]))
            }
            Kind::Binary(Prim::And, a, b) => each_lane!(a, b => d.binary(Prim::And, a, b)),
            Kind::Binary(Prim::Or, a, b) => each_lane!(a, b => d.binary(Prim::Or, a, b)),
            Kind::Binary(Prim::Xor, a, b) => each_lane!(a, b => d.binary(Prim::Xor, a, b)),
            Kind::Binary(Prim::Add, a, b) => each_lane!(a, b => d.binary(Prim::Add, a, b)),
            Kind::Binary(Prim::Eq, a, b) => each_lane!(a, b => d.binary(Prim::Eq, a, b)),
            Kind::Binary(Prim::Ult, a, b) => each_lane!(a, b => d.binary(Prim::Ult, a, b)),
            Kind::Binary(Prim::Slt, a, b) => each_lane!(a, b => d.binary(Prim::Slt, a, b)),
            Kind::Binary(prim, a, b) => each_lane!(a, b => d.binary(prim, a, b)),
        }
    }
}
