//! Looks for a model by trying likely values.

use fastrand::Rng;

use super::formula::{Expr, Formula, Model};
use crate::semantics::{Domain, Format, likely_float, likely_value};

/// All values of these are tried, so they must be few.
const MAX_BOUND_BITS: usize = 12;

/// Values under which `goal` holds, whatever the one-bit variables in `for_all` are. `work` counts
/// evaluations of a single expression.
pub(super) fn model(formula: &Formula, goal: Expr, for_all: &[Expr], work: usize) -> Option<Model> {
    if for_all.len() > MAX_BOUND_BITS || for_all.iter().any(|&it| formula.width(it) > 1) {
        return None;
    }
    let (cone, variables) = (formula.cone(&[goal]), formula.variables(&[goal]));
    let constants: Vec<u128> = cone.iter().filter_map(|&expr| formula.as_constant(expr)).collect();
    let (mut rng, has_floats) = (Rng::with_seed(0), !formula.roundings(goal).is_empty());
    let mut values = vec![0; formula.len()];
    let (mut operations, unused) = (Vec::new(), Model::default());
    for &expr in cone.iter().filter(|it| variables.binary_search(it).is_err()) {
        match formula.as_constant(expr) {
            Some(value) => values[expr.index()] = value,
            None => operations.push(expr),
        }
    }
    // The bound values that last made the goal false are the likeliest to do so again.
    let (mut runs_left, mut escape) = (work / cone.len(), 0);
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
            for &expr in &operations {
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
