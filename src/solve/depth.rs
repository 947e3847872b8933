//! How much it takes to give an expression its clauses.

use super::expr::{Expr, Kind};
use super::formula::Formula;
use crate::semantics::{Domain, Prim};

/// What one step of arithmetic takes from the depth to which an expression is opened.
pub(super) const STEP: u32 = 4;

/// Whether the clauses of `expr` are so many that it is first taken as a mere function.
pub(super) fn is_product(f: &Formula, expr: Expr) -> bool {
    use Prim::{Mul, SDiv, SMulO, SRem, UDiv, UMulO, URem};
    match f.kind(expr) {
        Kind::Binary(Mul, a, b) => {
            let ones = |it: u128| {
                it.count_ones().min((it.wrapping_neg() << (128 - f.width(a))).count_ones())
            };
            f.width(a) > 8 && f.as_constant(b).is_none_or(|it| ones(it) > 4)
        }
        Kind::Binary(UDiv | SDiv | URem | SRem | UMulO | SMulO, a, _) => f.width(a) > 8,
        kind => matches!(kind, Kind::Rounded(..)),
    }
}

/// The depth that giving `expr` its clauses takes. Wiring and truth values take none.
pub(super) fn cost(f: &Formula, expr: Expr) -> u32 {
    use Prim::{AShr, And, LShr, Or, Shl, Xor};
    match f.kind(expr) {
        Kind::Var(_) => u32::MAX,
        _ if is_product(f, expr) => u32::MAX,
        Kind::Binary(And | Or | Xor, ..) | Kind::Ite(..) if f.width(expr) == 1 => 0,
        Kind::Binary(And | Or | Xor | Shl | LShr | AShr, _, b) if f.as_constant(b).is_some() => 0,
        Kind::Ite(..) => 1,
        Kind::Binary(..) => STEP,
        _ => 0,
    }
}
