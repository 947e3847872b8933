//! Looks for a model by trying likely values.

use fastrand::Rng;
use itertools::Itertools;

use super::formula::{Expr, Formula, Model};
use crate::semantics::{Domain, Format, Int, Rounded, mask, sign_bit};

/// Evaluations of a single expression that one search may make.
const WORK: usize = 20_000;

/// All values of these are tried, so they must be few.
const MAX_BOUND_BITS: usize = 12;

/// Values under which `goal` holds, whatever the one-bit variables in `for_all` are.
pub(super) fn model(formula: &Formula, goal: Expr, for_all: &[Expr]) -> Option<Model> {
    if for_all.len() > MAX_BOUND_BITS || for_all.iter().any(|&it| formula.width(it) > 1) {
        return None;
    }
    let (cone, variables) = (formula.cone(&[goal]), formula.variables(&[goal]));
    let constants: Vec<u128> = cone.iter().filter_map(|&expr| formula.as_constant(expr)).collect();
    let (mut rng, has_floats) = (Rng::with_seed(0), !formula.roundings(goal).is_empty());
    let mut values = vec![0; formula.len()];
    let (operations, unused) =
        (cone.iter().filter(|it| !variables.contains(it)).collect_vec(), Model::default());
    // The bound values that last made the goal false are the likeliest to do so again.
    let (mut runs_left, mut escape) = (WORK / cone.len(), 0);
    while runs_left > 0 {
        for &variable in &variables {
            values[variable.index()] = match formula.width(variable) {
                // Most one-bit variables say that an input is poison, which rarely helps.
                1 => (rng.u8(..4) == 0).into(),
                width if has_floats && Format::WIDTHS.contains(&width) && rng.u8(..4) > 0 => {
                    likely_float(&mut rng, width, &[])
                }
                width => likely_value(&mut rng, width, &constants),
            };
        }
        let mut fails = |bound: &usize| {
            runs_left = runs_left.saturating_sub(1);
            for_all
                .iter()
                .enumerate()
                .for_each(|(bit, it)| values[it.index()] = (bound >> bit & 1) as u128);
            for &&expr in &operations {
                values[expr.index()] =
                    formula.evaluate_one(expr, &unused, |arg| values[arg.index()]);
            }
            values[goal.index()] == 0
        };
        match (0..1 << for_all.len()).map(|bound| bound ^ escape).find(&mut fails) {
            Some(bound) => escape = bound,
            None => return Some(variables.iter().map(|&it| (it, values[it.index()])).collect()),
        }
    }
    None
}

/// A random value that favours corners, small numbers and the neighbours of `constants`.
pub(crate) fn likely_value(rng: &mut Rng, width: u32, constants: &[u128]) -> u128 {
    let nearby =
        |rng: &mut Rng, value: u128| value.wrapping_add_signed([0, 0, 1, -1][rng.usize(..4)]);
    let value = match rng.u8(..16) {
        0..=2 if !constants.is_empty() => {
            let constant = constants[rng.usize(..constants.len())];
            let constant = if rng.u8(..4) == 0 { constant.wrapping_neg() } else { constant };
            nearby(rng, constant)
        }
        0..=4 => nearby(rng, 0),
        5 | 6 => nearby(rng, sign_bit(width)),
        7 => rng.u32(..=width).into(),
        8 => {
            let power = 1 << rng.u32(..width);
            nearby(rng, power)
        }
        9 | 10 => rng.u128(..) & mask(rng.u32(1..=width)),
        11 => !(rng.u128(..) & mask(rng.u32(1..=width))),
        _ => rng.u128(..),
    };
    value & mask(width)
}

/// A random float that favours the edges of classes, small numbers and `constants`.
pub(crate) fn likely_float(rng: &mut Rng, width: u32, constants: &[u128]) -> u128 {
    let format = Format::of(width);
    let (fraction, one) = (rng.u128(..) & mask(format.fraction), format.power_of_two(0));
    let nearby =
        |rng: &mut Rng, value: u128| value.wrapping_add_signed([0, 0, 1, -1][rng.usize(..4)]);
    let magnitude = match rng.u8(..16) {
        0..=2 if !constants.is_empty() => {
            let constant = constants[rng.usize(..constants.len())];
            nearby(rng, constant)
        }
        0..=4 => 0,
        5 => format.infinity(),
        6 => [format.nan(), format.infinity() + 1, format.infinity() | fraction][rng.usize(..3)],
        7 => [1, fraction, 1 << format.fraction, format.infinity() - 1][rng.usize(..4)],
        8 | 9 => {
            let halves = Rounded::FromUnsigned.evaluate(width, &[Int::new(8, rng.u128(1..12))]);
            halves - (1 << format.fraction)
        }
        10 => {
            let power = format.power_of_two(rng.u32(..=64));
            nearby(rng, power)
        }
        11..=14 => (one - (4 << format.fraction) + (rng.u128(..12) << format.fraction)) | fraction,
        _ => rng.u128(..),
    };
    (magnitude ^ if rng.bool() { format.sign() } else { 0 }) & mask(width)
}
