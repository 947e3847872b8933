//! Easier queries, whose having no model shows that the original has none.
//!
//! Invariant: every model of the original extends to a model of each of them.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Query;
use super::formula::{Expr, Formula, Kind};
use crate::semantics::{Domain, Prim};

/// The laws of products are stated for every pair, so only for a few.
const MAX_RELATED_PRODUCTS: usize = 3;

/// The query with shared subterms, or with products and quotients, made into variables. Some say
/// first how products, or a quotient and its remainder, are related.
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
    if (2..=MAX_RELATED_PRODUCTS).contains(&products.len()) {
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

/// `goal` with `a - a / b * b` for each remainder whose quotient it also has. That is equal
/// to the remainder for all operands, a divisor of zero included.
fn without_paired_remainders(
    formula: &mut Formula,
    goal: Expr,
    hard: &[(Expr, Prim, [Expr; 2])],
) -> Option<Expr> {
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

/// The products and quotients under `goal`, with their operands.
pub(super) fn nonlinear(
    formula: &Formula,
    goal: Expr,
) -> impl Iterator<Item = (Expr, Prim, [Expr; 2])> {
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
