//! Decides a small query about floats by giving all of it to the solver of clauses at once.
//!
//! Invariant: roundings, products and quotients are free bits, so a model must be replayed.

use rustc_hash::FxHashMap;

use super::blast::{Blaster, Word, constant};
use super::formula::{Expr, Formula, Kind, Model};
use super::payloads::Tests;
use super::weaken::nonlinear;
use crate::semantics::{Domain, Prim};

/// The outer `None` is "unknown", and the inner one is "no model".
pub(super) fn solve(f: &Formula, goal: Expr, work: u64) -> Option<Option<Model>> {
    let hard: Vec<Expr> = nonlinear(f, goal).map(|it| it.0).collect();
    let (mut blaster, mut expr_to_word) = (Blaster::new(), FxHashMap::<Expr, Word>::default());
    let mut tests = Tests::default();
    for expr in f.cone(&[goal]) {
        let (width, of) = (f.width(expr), |it: Expr| &expr_to_word[&it][..]);
        let word = match f.kind(expr) {
            _ if hard.contains(&expr) => blaster.free(width),
            Kind::Var(_) | Kind::Rounded(..) => blaster.free(width),
            Kind::Const(value) => constant(width, value),
            Kind::Binary(Prim::Eq, a, b) => vec![tests.equal(&mut blaster, of(a), of(b))],
            Kind::Binary(Prim::Ult, a, b) if f.as_constant(b).is_some() => {
                vec![tests.test(&mut blaster, Prim::Ult, [a, b].map(|it| of(it).to_vec()))]
            }
            Kind::Binary(prim, a, b) => blaster.binary(prim, of(a), of(b)),
            Kind::Ite(condition, a, b) => {
                tests.choose(&mut blaster, of(condition)[0], of(a), of(b))
            }
            Kind::Extract(a, low) => of(a)[low as usize..][..width as usize].into(),
            Kind::Concat(high, low) => [of(low), of(high)].concat(),
            Kind::SExt(a) => (0..width as usize).map(|at| of(a)[at.min(of(a).len() - 1)]).collect(),
        };
        expr_to_word.insert(expr, word);
    }
    tests.state_transitivity(&mut blaster);
    blaster.sat.add(&expr_to_word[&goal]);
    let has_model = blaster.sat.solve(work)?;
    let value = |it: Expr| (it, blaster.read(&expr_to_word[&it]));
    Some(has_model.then(|| f.variables(&[goal]).into_iter().map(value).collect()))
}
