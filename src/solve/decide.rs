//! Decides a query with the cheapest method that can.
//!
//! Invariant: a weakened query can only prove, and every model is replayed in the evaluator.

use super::formula::{Expr, Formula, Model};
use super::integers::Reading;
use super::lazy::{Effort, Finding, Search};
use super::query::{Answer, Budget, Method, Prover, Query};
use super::solver::{self, Limit};
use super::weaken::{nonlinear, weakened};
use super::{cases, clauses, climb, enumerate, exhaust, floats, guess, laws, memo, ring};
use crate::semantics::{Domain, Prim, Rounded};

/// Diagram steps for a first try, which settles most queries in well under a millisecond.
const QUICK_STEPS: u64 = 30_000;
/// Evaluating one expression on one input is about this much cheaper than a diagram step.
const EVALUATIONS_PER_STEP: u64 = 16;
/// Z3 counts work on integers far more slowly than work on bits.
const INTEGER_RESOURCE_SHARE: u32 = 10;
/// With less than this, Z3 hardly gets past reading a query on integers.
const LEAST_INTEGER_RESOURCES: u32 = 2_000;

/// Z3 does not count the building of multipliers and dividers, so it is charged beforehand.
const RESOURCES_PER_ADDER: u64 = 32;

/// Z3 counts work on floats far more quickly than work on bits.
const FLOAT_RESOURCE_FACTOR: u32 = 4;

/// Evaluations of one expression that guessing may take, and under a slight budget.
const GUESS_WORK: usize = 20_000;
const BRIEF_GUESS_WORK: usize = 1_000;

/// Evaluations of one expression in a local search: for each unit of the budget, and at most.
const CLIMB_FACTOR: u64 = 4;
const MAX_CLIMB: u64 = 8_000_000;

/// Visiting a clause is about this much cheaper than a diagram step.
const CLAUSES_PER_STEP: u64 = 30;
/// A larger query about addresses is beyond the other methods.
const MAX_WIDE_EXPRESSIONS: usize = 2500;

/// What trying inputs one by one may take of a slight budget.
const BRIEF_EVALUATIONS_PER_STEP: u64 = 4;

const MAX_SPLITS: u32 = 3;
const MAX_CASES: usize = 400;

pub(crate) fn decide(formula: &Formula, query: &Query, budget: Budget) -> Answer {
    let is_wide = formula.is_tidy();
    let answer = memo::answer(formula, query, budget, |formula, query| {
        let mut attempts = Attempts { formula, query, budget };
        (if is_wide { attempts.run_wide() } else { attempts.run() }).unwrap_or(Answer::Unknown)
    });
    if let Answer::Possible(model) = &answer {
        let holds = formula.evaluate(model)[query.goal.index()] == 1;
        assert!(holds, "a solver and the evaluator disagree");
    }
    answer
}

/// `decide`, for floats. Their compares are often easier as clauses than as diagrams.
pub(crate) fn decide_floats(formula: &Formula, query: &Query, budget: Budget) -> Answer {
    let is_plain = budget.prover != Prover::Z3
        && !formula.is_tidy()
        && query.for_all.is_empty()
        && formula.roundings(query.goal).is_empty();
    if is_plain && budget.diagram_steps > QUICK_STEPS {
        let work = budget.diagram_steps * CLAUSES_PER_STEP / 4;
        if let Some(None) = clauses::solve(formula, query.goal, work) {
            return Answer::Impossible(Method::Exhaustive);
        }
    }
    decide(formula, query, budget)
}

struct Attempts<'a> {
    formula: &'a mut Formula,
    query: &'a Query,
    budget: Budget,
}

impl Attempts<'_> {
    fn run(&mut self) -> Option<Answer> {
        let (steps, roundings) =
            (self.budget.diagram_steps, self.formula.roundings(self.query.goal));
        if !roundings.is_empty() {
            return self.with_floats(&roundings);
        }
        if self.budget.is_slight() {
            return self.run_briefly();
        }
        // A query with a quantifier mostly has a model, and its diagram is large.
        let (glance, guess) = (QUICK_STEPS.min(steps), || self.by_guessing(GUESS_WORK));
        let early = match self.query.for_all.is_empty() {
            true => self.exhaustively(self.query, glance).or_else(guess),
            false => self
                .exhaustively(self.query, glance / 16)
                .or_else(guess)
                .or_else(|| self.exhaustively(self.query, glance)),
        };
        if early.is_some() {
            return early;
        }
        if let Some(answer) = self.one_by_one(steps.saturating_mul(EVALUATIONS_PER_STEP)) {
            return Some(answer);
        }
        if self.by_algebra() {
            return Some(Answer::Impossible(Method::Algebra));
        }
        if steps >= QUICK_STEPS
            && self.query.for_all.is_empty()
            && self.by_cases(self.query.goal, MAX_SPLITS, &mut { MAX_CASES })
        {
            return Some(Answer::Impossible(Method::Exhaustive));
        }
        let resources = self.budget.solver_resources;
        let work =
            steps.saturating_add(resources.into()).saturating_mul(CLIMB_FACTOR).min(MAX_CLIMB);
        let mut weakened = weakened(self.formula, self.query);
        weakened.retain(|weak| self.by_climbing(weak, work / 8).is_none());
        self.by_weakening(&weakened)
            .or_else(|| self.by_climbing(self.query, work))
            .or_else(|| (steps > glance).then(|| self.exhaustively(self.query, steps))?)
            .or_else(|| {
                (resources > 0).then(|| solver::in_new_context(|| self.by_z3(&weakened)))?
            })
    }

    /// Most such queries have a model that a few guesses find, or a small diagram.
    fn run_briefly(&mut self) -> Option<Answer> {
        let steps = self.budget.diagram_steps;
        let early =
            self.by_guessing(BRIEF_GUESS_WORK).or_else(|| self.exhaustively(self.query, steps));
        if early.is_some() || steps == 0 {
            return early;
        } else if self.by_algebra() {
            return Some(Answer::Impossible(Method::Algebra));
        }
        let weakened = weakened(self.formula, self.query);
        self.by_weakening(&weakened).or_else(|| self.one_by_one(steps * BRIEF_EVALUATIONS_PER_STEP))
    }

    fn by_weakening(&self, weakened: &[Query]) -> Option<Answer> {
        let steps = self.budget.diagram_steps / 8;
        let mut answers = weakened.iter().filter_map(|weak| self.exhaustively(weak, steps));
        answers.find(|it| matches!(it, Answer::Impossible(_)))
    }

    fn by_guessing(&self, work: usize) -> Option<Answer> {
        guess::model(self.formula, self.query.goal, &self.query.for_all, work).map(Answer::Possible)
    }

    /// For a query about addresses: many wide words, of which few matter.
    fn run_wide(&mut self) -> Option<Answer> {
        let (goal, always) = (self.query.goal, self.formula.truth(true));
        let is_small = self.formula.len() <= MAX_WIDE_EXPRESSIONS;
        if self.query.for_all.is_empty() {
            let effort =
                Effort { stages: u32::MAX, work: self.budget.diagram_steps * CLAUSES_PER_STEP };
            match Search::new(self.formula).run(goal, always, effort) {
                Finding::Impossible => return Some(Answer::Impossible(Method::Exhaustive)),
                Finding::Possible(model) if self.formula.evaluate(&model)[goal.index()] == 1 => {
                    return Some(Answer::Possible(model));
                }
                _ => {}
            }
        }
        (is_small && self.budget.solver_resources > 0).then(|| self.run())?
    }

    fn by_z3(&self, weakened: &[Query]) -> Option<Answer> {
        let impossible = |answer: &Answer| matches!(answer, Answer::Impossible(_));
        let resources = self.budget.solver_resources;
        let is_ample = resources / 16 / INTEGER_RESOURCE_SHARE >= LEAST_INTEGER_RESOURCES;
        // A short try on bits pays only where it can spare the tries after it.
        let is_last = !self.query.for_all.is_empty()
            || nonlinear(self.formula, self.query.goal).next().is_none();
        self.over_integers(if is_ample { resources / 16 } else { 0 })
            .or_else(|| self.over_bits(self.query, if is_last { 0 } else { resources / 16 }))
            .or_else(|| {
                weakened
                    .iter()
                    .find_map(|weak| self.over_bits(weak, resources / 8).filter(impossible))
            })
            .or_else(|| self.over_integers(resources))
            .or_else(|| self.over_bits(self.query, resources))
    }

    /// Most folds of floats hold whatever rounding does, or by its `laws`.
    fn with_floats(&mut self, roundings: &[(Expr, Rounded)]) -> Option<Answer> {
        if !self.query.for_all.is_empty() {
            return None;
        }
        let work = if self.budget.is_slight() { BRIEF_GUESS_WORK } else { GUESS_WORK };
        if let Some(answer) = self.by_guessing(work) {
            return Some(answer);
        }
        let Budget { diagram_steps, solver_resources, .. } = self.budget;
        let is_impossible = |formula: &Formula, goal: Expr, diagram_steps, solver_resources| {
            let budget = Budget { diagram_steps, solver_resources, ..self.budget };
            let answer = decide(formula, &Query { goal, ..Query::default() }, budget);
            matches!(answer, Answer::Impossible(_)).then_some(answer)
        };
        let bare = self.formula.without_rounding(self.query.goal, false);
        if let Some(answer) = is_impossible(self.formula, bare, diagram_steps.min(QUICK_STEPS), 0) {
            return Some(answer);
        }
        let laws = laws::laws(self.formula, self.query.goal);
        let lawful = self.formula.and(self.query.goal, laws);
        let lawful = self.formula.without_rounding(lawful, true);
        let answer = match clauses::solve(self.formula, lawful, diagram_steps * CLAUSES_PER_STEP) {
            Some(Some(model)) => {
                let is_real = self.formula.evaluate(&model)[self.query.goal.index()] == 1;
                is_real.then_some(Answer::Possible(model))
            }
            Some(None) if self.budget.prover != Prover::Z3 => self.exhausted(None),
            Some(None) => is_impossible(self.formula, lawful, 0, solver_resources),
            None => is_impossible(self.formula, bare, diagram_steps, 0)
                .or_else(|| is_impossible(self.formula, lawful, 0, solver_resources / 4)),
        };
        if answer.is_some() {
            return answer;
        }
        let resources = solver_resources.saturating_mul(FLOAT_RESOURCE_FACTOR);
        let circuits = roundings
            .iter()
            .map(|&(expr, prim)| floats::circuit_resources(self.formula, expr, prim));
        (resources > 0 && circuits.sum::<Option<u64>>()? <= resources.into())
            .then(|| solver::in_new_context(|| self.over_bits(self.query, resources)))?
    }

    fn exhaustively(&self, query: &Query, steps: u64) -> Option<Answer> {
        self.exhausted(exhaust::solve(self.formula, query, steps).ok()?)
    }

    fn by_climbing(&self, query: &Query, work: u64) -> Option<Answer> {
        let model =
            query.for_all.is_empty().then(|| climb::model(self.formula, query.goal, work))?;
        model.map(Answer::Possible)
    }

    /// Whether `goal` splits into cases that all have no model. Each takes one from `left`.
    fn by_cases(&mut self, goal: Expr, splits: u32, left: &mut usize) -> bool {
        let Some(cases) = (splits > 0).then(|| cases::split(self.formula, goal)).flatten() else {
            return false;
        };
        let Some(rest) = left.checked_sub(cases.len()) else { return false };
        *left = rest;
        cases.into_iter().all(|goal| {
            self.by_cases(goal, splits - 1, left)
                || matches!(
                    self.exhaustively(&Query { goal, ..Query::default() }, QUICK_STEPS),
                    Some(Answer::Impossible(_))
                )
        })
    }

    fn by_algebra(&mut self) -> bool {
        let steps = self.budget.diagram_steps;
        let multiplies = nonlinear(self.formula, self.query.goal).any(|it| it.1 == Prim::Mul);
        let Some(goal) =
            multiplies.then(|| ring::simplify(self.formula, self.query.goal, 2 * steps)).flatten()
        else {
            return false;
        };
        let simpler = Query { goal, ..self.query.clone() };
        let weak = weakened(self.formula, &simpler);
        self.by_weakening(&[simpler]).or_else(|| self.by_weakening(&weak)).is_some()
    }

    fn one_by_one(&self, work: u64) -> Option<Answer> {
        if !self.query.for_all.is_empty() {
            return None;
        }
        self.exhausted(enumerate::solve(self.formula, self.query.goal, work)?)
    }

    fn exhausted(&self, model: Option<Model>) -> Option<Answer> {
        match model {
            Some(model) => Some(Answer::Possible(model)),
            None if self.budget.prover == Prover::Z3 => None,
            None => Some(Answer::Impossible(Method::Exhaustive)),
        }
    }

    fn over_bits(&self, query: &Query, resources: u32) -> Option<Answer> {
        let adders = |(_, prim, [a, b]): (Expr, Prim, [Expr; 2])| {
            let width = self.formula.width(a);
            let rows = match (prim, self.formula.as_constant(b)) {
                (Prim::Mul, factor) => factor.map_or(width, u128::count_ones),
                (Prim::UMulO | Prim::SMulO, _) | (_, Some(_)) => 4 * width,
                _ => 10 * width,
            };
            u64::from(width * rows)
        };
        if nonlinear(self.formula, query.goal).map(adders).sum::<u64>() * RESOURCES_PER_ADDER
            > resources.into()
        {
            return None;
        }
        let model = solver::bit_vectors(self.formula, query, self.limit(resources)?)?;
        Some(model.map_or(Answer::Impossible(Method::Z3), Answer::Possible))
    }

    fn over_integers(&self, resources: u32) -> Option<Answer> {
        let prims: Vec<Prim> = nonlinear(self.formula, self.query.goal).map(|it| it.1).collect();
        if !self.query.for_all.is_empty() || prims.is_empty() {
            return None;
        }
        let signed = prims.iter().any(|prim| matches!(prim, Prim::SDiv | Prim::SRem | Prim::SMulO));
        let reading = if signed { Reading::Signed } else { Reading::Unsigned };
        let limit = self.limit(resources / INTEGER_RESOURCE_SHARE)?;
        solver::impossible_over_integers(self.formula, self.query.goal, reading, limit)
            .then_some(Answer::Impossible(Method::Z3))
    }

    fn limit(&self, resources: u32) -> Option<Limit> {
        (resources > 0).then_some(Limit { resources, deadline: self.budget.deadline })
    }
}
