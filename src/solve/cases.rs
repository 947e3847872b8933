//! Splits a query into cases in which a factor or a divisor is a constant.
//!
//! Invariant: every model of the goal is a model of one of its cases.

use rustc_hash::FxHashMap;

use super::formula::{Expr, Formula, Kind};
use super::weaken::nonlinear;
use crate::semantics::{Domain, Prim};

/// The cases of one shift amount or condition that such an operand depends on, if it depends on
/// nothing else but other amounts and conditions.
pub(super) fn split(formula: &mut Formula, goal: Expr) -> Option<Vec<Expr>> {
    let mut operands = nonlinear(formula, goal).flat_map(|(_, _, [a, b])| [b, a]);
    let (key, count) = operands.find_map(|operand| selector(formula, operand))?;
    drop(operands);
    let mut cases = Vec::new();
    for value in 0..count {
        let constant = formula.constant(formula.width(key), value.into());
        let (is_case, fixed) = (
            formula.binary(Prim::Eq, key, constant),
            formula.substitute(goal, &FxHashMap::from_iter([(key, constant)])),
        );
        cases.push(formula.and(is_case, fixed));
    }
    if formula.width(key) > 1 {
        // All larger amounts shift everything out, just as the width itself does.
        let limit = formula.constant(formula.width(key), count.into());
        let shifts =
            formula.cone(&[goal]).into_iter().filter(|&expr| matches!(formula.kind(expr), Kind::Binary(Prim::Shl | Prim::LShr, _, amount) if amount == key));
        let shifts: Vec<Expr> = shifts.collect();
        let zero = formula.constant(formula.width(key), 0);
        let emptied =
            formula.substitute(goal, &shifts.into_iter().map(|shift| (shift, zero)).collect());
        let is_small = formula.binary(Prim::Ult, key, limit);
        cases.push(formula.and_not(emptied, is_small));
    }
    Some(cases)
}

/// An amount or a condition on which `operand` depends, with how many values it has in range.
fn selector(formula: &Formula, operand: Expr) -> Option<(Expr, u32)> {
    const MAX_VISITS: usize = 32;
    let (mut work, mut amount, mut condition) = (vec![operand], None, None);
    for _ in 0..MAX_VISITS {
        let Some(expr) = work.pop() else { return amount.or(condition) };
        match formula.kind(expr) {
            Kind::Var(_) => return None,
            Kind::Binary(Prim::Shl | Prim::LShr, value, by)
                if formula.as_constant(by).is_none() && formula.width(by) > 1 =>
            {
                amount = Some((by, formula.width(by)));
                work.push(value);
            }
            Kind::Ite(test, a, b) => {
                condition = Some((test, 2));
                work.extend([a, b]);
            }
            kind => work.extend(kind.operands()),
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::split;
    use crate::semantics::{Domain, Prim};
    use crate::solve::{Formula, Model};

    #[test]
    fn the_cases_have_exactly_the_models_of_the_goal() {
        for (shift, prim, chooses) in
            itertools::iproduct!([Prim::Shl, Prim::LShr], [Prim::Mul, Prim::UDiv], [false, true])
        {
            let f = &mut Formula::default();
            let (x, n, six) = (f.variable(4), f.variable(4), f.constant(4, 6));
            let (test, nine) = (f.binary(Prim::Ult, x, n), f.constant(4, 9));
            let operand = if chooses { f.ite(test, six, nine) } else { f.binary(shift, six, n) };
            let result = f.binary(prim, x, operand);
            let goal = f.binary(Prim::Ult, result, n);
            let cases = split(f, goal).unwrap();
            for input in 0..256 {
                let values = f.evaluate(&Model::from_iter([(x, input & 15), (n, input >> 4)]));
                assert_eq!(
                    cases.iter().any(|case| values[case.index()] == 1),
                    values[goal.index()] == 1
                );
            }
        }
    }
}
