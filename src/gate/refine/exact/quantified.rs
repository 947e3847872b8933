//! Queries that must hold for all of the source's choices.
//!
//! Putting any terms in the place of those choices gives a query with more models, so if that
//! has none, the real one has none. Most pairs need only one good guess at the terms.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::gate::refine::encode::choices::Choice;
use crate::semantics::Domain;
use crate::solve::{Answer, Budget, Expr, Formula, Model, Query, decide};

/// Guesses before the quantifier is left to the solver.
const ROUNDS: usize = 6;
/// The part of the budget that one guess gets.
const SHARE: u32 = 4;

type Terms = FxHashMap<Expr, Expr>;

/// The source chooses what the target chose in the same place, or else the bits at hand.
pub(super) fn imitation(f: &mut Formula, source: &[Choice], target: &[Choice]) -> Terms {
    let mut terms = Terms::default();
    for choice in source {
        let origin = f.substitute(choice.origin, &terms);
        // The last copy is the one that a `freeze` has closed.
        let twin = target.iter().rfind(|it| it.origin == origin);
        terms.insert(choice.variable, twin.map_or(origin, |it| it.variable));
    }
    terms
}

pub(super) fn solve(f: &mut Formula, query: &Query, mut guess: Terms, budget: Budget) -> Answer {
    let ask = |f: &mut Formula, goal| {
        let share = Budget { solver_resources: budget.solver_resources / SHARE, ..budget };
        decide(f, &Query { goal, ..Query::default() }, share)
    };
    let diagrams =
        Budget { diagram_steps: budget.diagram_steps / 8, solver_resources: 0, ..budget };
    if let answer @ (Answer::Impossible(_) | Answer::Possible(_)) = decide(f, query, diagrams) {
        return answer;
    }
    guess.retain(|variable, _| query.for_all.contains(variable));
    let mut instances = f.truth(true);
    for _ in 0..ROUNDS {
        let instance = f.substitute(query.goal, &guess);
        instances = f.and(instances, instance);
        let mut model = match ask(f, instances) {
            Answer::Possible(model) => model,
            Answer::Unknown => break,
            impossible @ Answer::Impossible(_) => return impossible,
        };
        model.retain(|variable, _| !query.for_all.contains(variable));
        let mut fixed = Terms::default();
        for variable in f.variables(&[query.goal]) {
            if !query.for_all.contains(&variable) {
                let value = model.get(&variable).copied().unwrap_or(0);
                fixed.insert(variable, f.constant(f.width(variable), value));
            }
        }
        let wrong = f.substitute(query.goal, &fixed);
        let right = f.not(wrong);
        match ask(f, right) {
            Answer::Impossible(_) => return Answer::Possible(model),
            Answer::Possible(escape) => guess = generalize(f, query, &model, &escape),
            Answer::Unknown => break,
        }
    }
    decide(f, query, budget)
}

/// For each choice, a term that has its value in `escape` under `model`.
fn generalize(f: &mut Formula, query: &Query, model: &Model, escape: &Model) -> Terms {
    let values = f.evaluate(model);
    let mut bound: FxHashSet<Expr> = query.for_all.iter().copied().collect();
    let mut free = f.cone(&[query.goal]);
    free.retain(|&expr| {
        if f.operands(expr).iter().any(|operand| bound.contains(operand)) {
            bound.insert(expr);
        }
        !bound.contains(&expr)
    });
    let term = |&variable: &Expr| {
        let (width, value) = (f.width(variable), escape.get(&variable).copied().unwrap_or(0));
        let alike = free.iter().rfind(|&&it| f.width(it) == width && values[it.index()] == value);
        (variable, alike.copied().unwrap_or_else(|| f.constant(width, value)))
    };
    query.for_all.iter().map(term).collect()
}
