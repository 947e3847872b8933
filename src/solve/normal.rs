//! Normal forms, by which formulas that are equal as sums, or as sets of operands, get one `Expr`.
//!
//! Invariant: the first expression with a normal form stands for all later ones, so nothing is
//! rearranged.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::expr::Expr;
use crate::semantics::{Prim, mask};

/// An expression with more terms is one term itself.
const MAX_TERMS: usize = 40;

/// Terms, each with a factor, and a constant, joined by one associative operator.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Form {
    pub(super) prim: Prim,
    pub(super) width: u32,
    /// Sorted. In a product the number is an exponent.
    pub(super) terms: Vec<(Expr, u128)>,
    pub(super) constant: u128,
}

#[derive(Clone, Default)]
pub(super) struct Forms {
    pub(super) expr_to_form: FxHashMap<Expr, Arc<Form>>,
    pub(super) form_to_expr: FxHashMap<Arc<Form>, Expr>,
}

impl Form {
    pub(super) fn neutral(prim: Prim, width: u32) -> u128 {
        match prim {
            Prim::And => mask(width),
            Prim::Mul => 1,
            _ => 0,
        }
    }

    /// Of a sum.
    pub(super) fn times(mut self, factor: u128) -> Form {
        let scale = |it: u128| it.wrapping_mul(factor) & mask(self.width);
        self.terms.iter_mut().for_each(|it| it.1 = scale(it.1));
        self.terms.retain(|it| it.1 != 0);
        Form { constant: scale(self.constant), ..self }
    }

    /// `None` if that has too many terms.
    pub(super) fn join(mut self, other: &Form) -> Option<Form> {
        let (prim, all) = (self.prim, mask(self.width));
        self.terms.extend(&other.terms);
        self.terms.sort_by_key(|it| it.0);
        self.terms.dedup_by(|later, first| {
            if later.0 == first.0 {
                first.1 = match prim {
                    Prim::Add => first.1.wrapping_add(later.1) & all,
                    Prim::Mul => first.1.saturating_add(later.1),
                    Prim::Xor => 0,
                    _ => 1,
                };
            }
            later.0 == first.0
        });
        self.terms.retain(|it| it.1 != 0);
        let (a, b) = (self.constant, other.constant);
        self.constant = all
            & match prim {
                Prim::Add => a.wrapping_add(b),
                Prim::Mul => a.wrapping_mul(b),
                Prim::And => a & b,
                Prim::Or => a | b,
                _ => a ^ b,
            };
        let is_exact = prim != Prim::Mul || self.terms.iter().all(|it| it.1 < u128::MAX);
        (self.terms.len() <= MAX_TERMS && is_exact).then_some(self)
    }
}
