//! Queries in which the source chooses the bits of NaNs and the signs of zeros.
//!
//! Putting any terms in the place of those choices gives a query with more models, so if that has
//! none, the real one has none. The source mostly does well to wish for what the target gives.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::decide::{decide, decide_floats};
use super::formula::{Expr, Formula, Model};
use super::query::{Answer, Budget, Prover, Query};
use crate::semantics::{Domain, Format, Prim, convert_nan};

const ROUNDS: usize = 6;
/// The combinations of terms that are tried on one model.
const TRIES: usize = 300;

/// Decides `query.goal` for all values of `wishes`, trying for them the floats in `offers`, the
/// likeliest first. A model holds whatever the source wishes.
pub(crate) fn decide_wishes(
    formula: &mut Formula,
    query: &Query,
    wishes: &[Expr],
    offers: &[Expr],
    budget: Budget,
) -> Answer {
    if wishes.is_empty() {
        return decide(formula, query, budget);
    }
    let present = formula.variables(&[query.goal]);
    let wishes = wishes.iter().copied().filter(|it| present.contains(it)).collect_vec();
    let options =
        wishes.iter().map(|&it| options(formula, formula.width(it), offers)).collect_vec();
    let (mut terms, mut instances) =
        (options.iter().map(|it| it[0]).collect_vec(), formula.truth(true));
    for _ in 0..ROUNDS {
        let instance = formula.substitute(query.goal, &wishes.iter().copied().zip(terms).collect());
        instances = formula.and(instances, instance);
        let answer = decide_floats(formula, &Query { goal: instances, ..query.clone() }, budget);
        let Answer::Possible(mut model) = answer else { return answer };
        if let Some(picks) = escape(formula, query.goal, &mut model, &wishes, &options) {
            terms = picks.iter().zip(&options).map(|(&pick, options)| options[pick]).collect();
            continue;
        }
        let constant = |formula: &mut Formula, model: &Model, it: Expr| {
            formula.constant(formula.width(it), model.get(&it).copied().unwrap_or(0))
        };
        let others = present.iter().filter(|it| !wishes.contains(it));
        let fixed: FxHashMap<Expr, Expr> =
            others.map(|&it| (it, constant(formula, &model, it))).collect();
        let wrong = formula.substitute(query.goal, &fixed);
        let right = Query { goal: formula.not(wrong), ..Query::default() };
        // That is a small query, which is worth asking of diagrams whatever may prove.
        terms = match decide(formula, &right, Budget { prover: Prover::Auto, ..budget }) {
            Answer::Possible(escape) => {
                wishes.iter().map(|&it| constant(formula, &escape, it)).collect()
            }
            Answer::Impossible(_) => return Answer::Possible(model),
            Answer::Unknown => break,
        };
    }
    Answer::Unknown
}

fn options(formula: &mut Formula, width: u32, offers: &[Expr]) -> Vec<Expr> {
    let zero = formula.constant(width, 0);
    let mut options = Vec::new();
    for &offer in offers.iter().chain([&zero]) {
        let converted = convert_nan(formula, offer, width);
        options.extend([converted, formula.with(Prim::Xor, converted, Format::of(width).sign())]);
    }
    options.into_iter().unique().collect()
}

/// Picks under which `model` is none. Otherwise `model` is left with the first option of each.
fn escape(
    formula: &Formula,
    goal: Expr,
    model: &mut Model,
    wishes: &[Expr],
    options: &[Vec<Expr>],
) -> Option<Vec<usize>> {
    let (mut values, cone) = (formula.evaluate(model), formula.cone(&[goal]));
    let mut rng = fastrand::Rng::with_seed(0);
    for attempt in (0..TRIES).take_while(|_| !wishes.is_empty()) {
        // One offer goes to all, since a payload must pass through each operation. Signs vary.
        let shared = rng.usize(..=attempt / 8) * 2;
        let pick = |options: &Vec<Expr>| match attempt % 4 {
            3 => rng.usize(..options.len()),
            _ => (shared + usize::from(rng.bool())) % options.len(),
        };
        let picks = options.iter().map(pick).collect_vec();
        for ((&wish, options), &pick) in wishes.iter().zip(options).zip(&picks) {
            model.insert(wish, values[options[pick].index()]);
        }
        for &expr in &cone {
            values[expr.index()] = formula.evaluate_one(expr, model, |arg| values[arg.index()]);
        }
        if values[goal.index()] == 0 {
            return Some(picks);
        }
    }
    model.extend(
        wishes.iter().zip(options).map(|(&wish, options)| (wish, values[options[0].index()])),
    );
    None
}
