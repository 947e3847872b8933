//! Tries every input of a formula that has few. A narrow product has a large diagram, but only
//! so many values.

use super::formula::{Expr, Formula, Model};
use crate::semantics::{Domain, mask};

/// The outer `None` means that it would take more than `work` evaluations of one expression,
/// and the inner one that there is no model.
pub(super) fn solve(formula: &Formula, goal: Expr, work: u64) -> Option<Option<Model>> {
    let (cone, mut variables) = (formula.cone(&[goal]), formula.variables(&[goal]));
    let bits: u32 = variables.iter().map(|&variable| formula.width(variable)).sum();
    let inputs =
        1u64.checked_shl(bits).filter(|it| it.saturating_mul(cone.len() as u64) <= work)?;
    // Truth values count slowest, so that a model without poison is found first.
    variables.sort_by_key(|&variable| formula.width(variable) == 1);
    let operations: Vec<Expr> = cone.into_iter().filter(|it| !variables.contains(it)).collect();
    let (mut values, unused) = (vec![0; formula.len()], Model::default());
    for mut input in 0..u128::from(inputs) {
        for &variable in &variables {
            values[variable.index()] = input & mask(formula.width(variable));
            input >>= formula.width(variable);
        }
        for &expr in &operations {
            values[expr.index()] = formula.evaluate_one(expr, &unused, |arg| values[arg.index()]);
        }
        if values[goal.index()] == 1 {
            return Some(Some(variables.iter().map(|&it| (it, values[it.index()])).collect()));
        }
    }
    Some(None)
}
