//! Easier queries, whose having no model shows that the original has none.
//!
//! Invariant: every model of the original extends to a model of each of them.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::formula::{Expr, Formula, Kind};
use super::query::Query;
use crate::semantics::{Domain, Prim};

/// The laws of products, or of divisions, are stated for every pair, so only for a few.
const MAX_RELATED: usize = 3;

/// A product or a quotient, with its operands.
type Hard = (Expr, Prim, [Expr; 2]);

/// The query with shared subterms, or with products and quotients, made into variables. Some say
/// first how those are related.
pub(super) fn weakened(formula: &mut Formula, query: &Query) -> Vec<Query> {
    if !query.for_all.is_empty() {
        // A subterm may depend on a quantified variable, which a new variable would not.
        return Vec::new();
    }
    let mut shared = query.shared.clone();
    shared.retain(|&expr| !matches!(formula.kind(expr), Kind::Var(_) | Kind::Const(_)));
    let hard = nonlinear(formula, query.goal).collect_vec();
    let products = hard.iter().copied().filter(|it| it.1 == Prim::Mul).collect_vec();
    let mut goals = vec![(query.goal, shared), (query.goal, hard.iter().map(|it| it.0).collect())];
    if (2..=MAX_RELATED).contains(&products.len()) {
        let pairs = products
            .iter()
            .array_combinations()
            .filter(|[p, q]| formula.width(p.0) == formula.width(q.0))
            .collect_vec();
        let related = pairs.into_iter().fold(query.goal, |goal, [p, q]| {
            let law = sign_laws(formula, (p.0, p.2), (q.0, q.2));
            formula.and(goal, law)
        });
        goals.push((related, goals[1].1.clone()));
    }
    if let Some(goal) = with_division_laws(formula, query.goal, &hard) {
        goals.push((goal, goals[1].1.clone()));
    }
    if let Some(goal) = without_paired_remainders(formula, query.goal, &hard) {
        goals.push((goal, nonlinear(formula, goal).map(|it| it.0).collect()));
    }
    let cut = |(goal, cut): (Expr, Vec<Expr>)| {
        let fresh = |expr: Expr| (expr, formula.variable(formula.width(expr)));
        let old_to_new: FxHashMap<Expr, Expr> = cut.into_iter().map(fresh).collect();
        Query { goal: formula.substitute(goal, &old_to_new), ..Query::default() }
    };
    goals.into_iter().filter(|it| !it.1.is_empty() || it.0 != query.goal).map(cut).collect()
}

/// `goal` and how its quotients, and its remainders, are related. `None` if they are not.
fn with_division_laws(formula: &mut Formula, goal: Expr, hard: &[Hard]) -> Option<Expr> {
    let mut related = goal;
    for kind in [[Prim::UDiv, Prim::SDiv], [Prim::URem, Prim::SRem]] {
        let divisions = hard.iter().copied().filter(|it| kind.contains(&it.1)).collect_vec();
        if divisions.len() > MAX_RELATED {
            continue;
        }
        for pair in divisions.into_iter().array_combinations() {
            let divisors = pair.map(|(_, _, [_, divisor])| formula.as_constant(divisor));
            if !matches!(divisors, [Some(a), Some(b)] if a != b) {
                let law = division_law(formula, pair);
                related = formula.and(related, law);
            }
        }
    }
    (related != goal).then_some(related)
}

/// A truth about two quotients, or two remainders: the same numbers give the same result whatever
/// the width and the signedness, unless one is read as negative or the divisor is zero.
fn division_law(formula: &mut Formula, pair @ [(p, _, [a, b]), (q, _, [c, d])]: [Hard; 2]) -> Expr {
    let width = formula.width(p).max(formula.width(q));
    let [results, dividends, divisors] = [[p, q], [a, c], [b, d]].map(|sides| {
        let [x, y] = sides.map(|it| formula.zext(it, width));
        formula.binary(Prim::Eq, x, y)
    });
    let (operands, by_zero) = (formula.and(dividends, divisors), formula.with(Prim::Eq, b, 0));
    let mut premise = formula.and_not(operands, by_zero);
    let signed = pair.into_iter().filter(|it| matches!(it.1, Prim::SDiv | Prim::SRem));
    for operand in signed.flat_map(|it| it.2) {
        let is_negative = formula.is_negative(operand);
        premise = formula.and_not(premise, is_negative);
    }
    let broken = formula.and_not(premise, results);
    formula.not(broken)
}

/// `goal` with `a - a / b * b` for each remainder whose quotient it also has. That is equal
/// to the remainder for all operands, a divisor of zero included.
fn without_paired_remainders(formula: &mut Formula, goal: Expr, hard: &[Hard]) -> Option<Expr> {
    let mut old_to_new = FxHashMap::default();
    for (&(remainder, prim, [a, b]), &(quotient, other, args)) in itertools::iproduct!(hard, hard) {
        let is_pair = matches!((prim, other), (Prim::URem, Prim::UDiv) | (Prim::SRem, Prim::SDiv));
        if is_pair && args == [a, b] {
            let product = formula.binary(Prim::Mul, quotient, b);
            old_to_new.insert(remainder, formula.binary(Prim::Sub, a, product));
        }
    }
    (!old_to_new.is_empty()).then(|| formula.substitute(goal, &old_to_new))
}

/// The products and quotients under `goal`.
pub(super) fn nonlinear(formula: &Formula, goal: Expr) -> impl Iterator<Item = Hard> {
    use Prim::{Mul, SDiv, SMulO, SRem, UDiv, UMulO, URem};
    formula.cone(&[goal]).into_iter().filter_map(|expr| match formula.kind(expr) {
        Kind::Binary(prim @ (Mul | UDiv | SDiv | URem | SRem | UMulO | SMulO), a, b) => {
            Some((expr, prim, [a, b]))
        }
        _ => None,
    })
}

/// A truth about two products: factors that agree up to order and sign give the same up to sign.
fn sign_laws(
    formula: &mut Formula,
    (p, [a, b]): (Expr, [Expr; 2]),
    (q, [c, d]): (Expr, [Expr; 2]),
) -> Expr {
    let zero = formula.constant(formula.width(p), 0);
    let mut all = formula.truth(true);
    for ([c, d], first, second) in
        itertools::iproduct!([[c, d], [d, c]], [false, true], [false, true])
    {
        let mut equal = |x: Expr, y: Expr, negated: bool| {
            let y = if negated { formula.binary(Prim::Sub, zero, y) } else { y };
            formula.binary(Prim::Eq, x, y)
        };
        let (left, right, result) =
            (equal(a, c, first), equal(b, d, second), equal(p, q, first != second));
        let premise = formula.and(left, right);
        let broken = formula.and_not(premise, result);
        all = formula.and_not(all, broken);
    }
    all
}

#[cfg(test)]
mod tests {
    use super::{nonlinear, with_division_laws};
    use crate::semantics::{Domain, Prim};
    use crate::solve::{Formula, enumerate};

    #[test]
    fn the_laws_of_divisions_exclude_no_input() {
        let prims = [Prim::UDiv, Prim::SDiv, Prim::URem, Prim::SRem];
        let mut related = 0;
        for (p, q, first, second) in itertools::iproduct!(prims, prims, [1, 3, 4], [1, 3, 4]) {
            let f = &mut Formula::default();
            let [x, y] = [(p, first), (q, second)].map(|(prim, width)| {
                let (a, b) = (f.variable(width), f.variable(width));
                let result = f.binary(prim, a, b);
                f.zext(result, 4)
            });
            let goal = f.differ(x, y);
            let hard: Vec<_> = nonlinear(f, goal).collect();
            let Some(lawful) = with_division_laws(f, goal, &hard) else { continue };
            let lost = f.and_not(goal, lawful);
            assert_eq!(enumerate::solve(f, lost, u64::MAX), Some(None), "{p:?} and {q:?}");
            related += 1;
        }
        assert_eq!(related, 72);
    }
}
