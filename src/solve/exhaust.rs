//! Exhaustive evaluation of a formula: all inputs at once, as a decision diagram.
//!
//! With the bits of all variables interleaved, sums, compares and selects have diagrams that
//! grow slowly with the width. Products do not, and run out of budget.

use rustc_hash::FxHashMap;

use super::bdd::{Bdd, Built, FALSE, Manager, TRUE, TooLarge};
use super::circuit::{self, Bits};
use super::formula::{Expr, Formula, Kind, Model};
use super::order::order_bits;
use super::query::{Query, Taste};
use crate::semantics::{Domain, Prim};

/// The diagram operations recurse once for each level.
const MAX_LEVELS: usize = 2048;
/// How many `and`s and `or`s at the top of a goal pass their context down.
const MAX_CONTEXT_DEPTH: u32 = 12;

/// A model of the query, `None` if there is none, or an error past `steps`.
pub(super) fn solve(formula: &Formula, query: &Query, steps: u64) -> Built<Option<Model>> {
    let levels = order_bits(formula, query.goal);
    if levels.len() > MAX_LEVELS {
        return Err(TooLarge);
    }
    let mut blaster =
        Blaster { formula, manager: Manager::new(steps), expr_to_bits: FxHashMap::default() };
    for (level, &(variable, bit)) in levels.iter().enumerate() {
        let unset = || vec![FALSE; formula.width(variable) as usize];
        let bits = blaster.expr_to_bits.entry(variable).or_insert_with(unset);
        bits[bit as usize] = blaster.manager.variable(level as u32);
    }
    let mut models = blaster.within(TRUE, query.goal, 0)?;
    if !query.for_all.is_empty() {
        let bound: Vec<bool> = levels.iter().map(|(var, _)| query.for_all.contains(var)).collect();
        models = blaster.manager.for_all(models, &bound, &mut FxHashMap::default())?;
    }
    if models == FALSE {
        return Ok(None);
    }
    let mut values = vec![false; levels.len()];
    if let Taste::Random(seed) = query.taste {
        let mut rng = fastrand::Rng::with_seed(seed);
        for (value, &(variable, _)) in values.iter_mut().zip(&levels) {
            *value = formula.width(variable) > 1 && rng.bool();
        }
    }
    blaster.manager.satisfy(models, &mut values);
    let mut model = Model::default();
    for (&(variable, bit), value) in levels.iter().zip(values) {
        *model.entry(variable).or_default() |= u128::from(value) << bit;
    }
    Ok(Some(model))
}

struct Blaster<'a> {
    formula: &'a Formula,
    manager: Manager,
    expr_to_bits: FxHashMap<Expr, Bits>,
}

impl Blaster<'_> {
    /// `care` and `goal`. Two results that differ only outside `care` may have a huge
    /// difference, so the context is applied bit by bit.
    fn within(&mut self, care: Bdd, goal: Expr, depth: u32) -> Built {
        let inverse = self.formula.inverted(goal).map(|inner| self.formula.kind(inner));
        match (self.formula.kind(goal), inverse) {
            _ if care == FALSE => Ok(FALSE),
            (Kind::Binary(Prim::And, a, b), _) if depth < MAX_CONTEXT_DEPTH => {
                let care = self.within(care, a, depth + 1)?;
                self.within(care, b, depth + 1)
            }
            (Kind::Binary(Prim::Or, a, b), _) if depth < MAX_CONTEXT_DEPTH => {
                let (a, b) = (self.within(care, a, depth + 1)?, self.within(care, b, depth + 1)?);
                self.manager.or(a, b)
            }
            (_, Some(Kind::Binary(Prim::Eq, a, b))) => {
                self.blast(&[a, b])?;
                let (a, b) = (&self.expr_to_bits[&a], &self.expr_to_bits[&b]);
                circuit::differ(&mut self.manager, care, a, b)
            }
            _ => {
                self.blast(&[goal])?;
                self.manager.and(care, self.expr_to_bits[&goal][0])
            }
        }
    }

    fn blast(&mut self, roots: &[Expr]) -> Built<()> {
        for expr in self.formula.cone(roots) {
            if self.expr_to_bits.contains_key(&expr) {
                continue;
            }
            let width = self.formula.width(expr) as usize;
            let of = |operand: Expr| self.expr_to_bits[&operand].as_slice();
            let m = &mut self.manager;
            let bits = match self.formula.kind(expr) {
                Kind::Var(_) => unreachable!("variables get their bits first"),
                Kind::Rounded(..) => return Err(TooLarge),
                Kind::Const(value) => {
                    (0..width).map(|bit| if value >> bit & 1 == 1 { TRUE } else { FALSE }).collect()
                }
                Kind::Binary(prim, a, b) => circuit::binary(m, prim, of(a), of(b))?,
                Kind::Ite(c, a, b) => circuit::choose(m, of(c)[0], of(a), of(b))?,
                Kind::Extract(a, low) => of(a)[low as usize..][..width].to_vec(),
                Kind::Concat(high, low) => [of(low), of(high)].concat(),
                Kind::SExt(a) => (0..width).map(|bit| of(a)[bit.min(of(a).len() - 1)]).collect(),
            };
            self.expr_to_bits.insert(expr, bits);
        }
        Ok(())
    }
}
