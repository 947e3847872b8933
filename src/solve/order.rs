//! The order of a decision diagram's variables. It decides the size, and never the answer.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::formula::{Expr, Formula, Kind};
use crate::semantics::{Domain, Prim};

/// The bits of the goal's variables in the order in which the diagram tests them.
///
/// Truth values come first, and then one family after another. In a family, shift amounts come
/// first. The rest go from high to low, aligned by the position that constant shifts give them,
/// so that bits which meet in a sum are neighbours.
pub(super) fn order_bits(formula: &Formula, goal: Expr) -> Vec<(Expr, u32)> {
    let mut expr_to_offset = FxHashMap::from_iter([(goal, 0i64)]);
    let mut amounts = FxHashSet::default();
    let mut keyed = Vec::new();
    let cone = formula.cone(&[goal]);
    let expr_to_family = families(formula, &cone);
    for expr in cone.into_iter().rev() {
        let (kind, width) = (formula.kind(expr), formula.width(expr));
        let mut offset = if width == 1 { 0 } else { expr_to_offset[&expr] };
        let is_amount = amounts.contains(&expr);
        match kind {
            Kind::Var(_) => keyed.extend((0..width).map(|bit| {
                let first = width == 1 || (is_amount && bit < width.ilog2() + 1);
                let family = (width > 1).then(|| expr_to_family[expr.index()]);
                ((family, Reverse((first, i64::from(bit) + offset))), expr, bit)
            })),
            Kind::Binary(prim @ (Prim::Shl | Prim::LShr | Prim::AShr), _, amount) => {
                let by = formula.as_constant(amount).map_or(0, |by| by.min(width.into()) as i64);
                offset += if prim == Prim::Shl { by } else { -by };
                amounts.insert(amount);
            }
            Kind::Extract(_, low) if width > 1 => offset -= i64::from(low),
            _ => {}
        }
        for operand in kind.operands() {
            // What a single bit reads has no say, unless nothing wider reads it.
            let slot = expr_to_offset.entry(operand).or_insert(offset);
            if *slot == 0 {
                *slot = offset;
            }
            if is_amount && width > 1 {
                amounts.insert(operand);
            }
        }
    }
    keyed.sort_unstable();
    keyed.into_iter().map(|(_, variable, bit)| (variable, bit)).collect()
}

/// For each expression by its index, that of the last one in its family.
///
/// Two values are of one family if their bits meet other than through a truth value. Interleaving
/// two families would multiply their diagrams' sizes, which otherwise add up.
fn families(formula: &Formula, cone: &[Expr]) -> Vec<usize> {
    let mut heads: Vec<usize> = (0..=cone.last().map_or(0, |it| it.index())).collect();
    let mut is_bits = vec![false; heads.len()];
    for &expr in cone {
        let mut operands = formula.operands(expr);
        operands.retain(|it| is_bits[it.index()]);
        for operand in &operands {
            let mut member = operand.index();
            while member != expr.index() {
                member = std::mem::replace(&mut heads[member], expr.index());
            }
        }
        let is_variable = matches!(formula.kind(expr), Kind::Var(_));
        is_bits[expr.index()] = formula.width(expr) > 1 && (is_variable || !operands.is_empty());
    }
    for index in (0..heads.len()).rev() {
        heads[index] = heads[heads[index]];
    }
    heads
}
