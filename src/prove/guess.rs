//! Looks for a model by trying likely values.

use fastrand::Rng;

use super::formula::{Expr, Formula, Model};
use crate::semantics::{Domain, mask, sign_bit};

/// Evaluations of a single expression that one search may make.
const WORK: usize = 40_000;

pub(super) fn model(formula: &Formula, goal: Expr) -> Option<Model> {
    let (cone, variables) = (formula.cone(&[goal]), formula.variables(&[goal]));
    let constants: Vec<u128> = cone.iter().filter_map(|&expr| formula.as_constant(expr)).collect();
    let mut rng = Rng::with_seed(0);
    let mut values = vec![0; formula.len()];
    let mut model = Model::default();
    for _ in 0..WORK / cone.len() {
        for &variable in &variables {
            let value = match formula.width(variable) {
                // Most one-bit variables say that an input is poison, which rarely helps.
                1 => (rng.u8(..4) == 0).into(),
                width => likely_value(&mut rng, width, &constants),
            };
            model.insert(variable, value);
        }
        for &expr in &cone {
            values[expr.index()] = formula.evaluate_one(expr, &model, |arg| values[arg.index()]);
        }
        if values[goal.index()] == 1 {
            return Some(model);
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
