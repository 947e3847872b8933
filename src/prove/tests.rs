//! Every method of proof against the evaluator, on seeded random formulas.

use fastrand::Rng;

use super::integers::Reading;
use super::solver::{self, Limit};
use super::{
    Answer, Budget, Expr, Formula, Model, Prover, Query, decide, enumerate, exhaust, likely_value,
};
use crate::semantics::{Concrete, Domain, Flags, Int, Op, Prim, Shape, Val, apply};

const LIMIT: Limit = Limit { resources: 20_000_000, deadline: None };
const BUDGET: Budget = Budget {
    prover: Prover::Auto,
    diagram_steps: 100_000,
    solver_resources: LIMIT.resources,
    deadline: None,
};

/// A random expression, built both as a formula and as numbers for one input.
struct Sample {
    formula: Formula,
    input: Model,
    results: Vec<(Expr, u128)>,
}

impl Sample {
    fn new(seed: u64, widths: &[u32], steps: usize) -> Sample {
        let mut rng = Rng::with_seed(seed);
        let (mut formula, mut input) = (Formula::default(), Model::default());
        let mut pool: Vec<(Val<Expr>, Val<Int>)> = Vec::new();
        let mut results = Vec::new();
        for _ in 0..steps {
            let op = Op::ON_INTEGERS[rng.usize(..Op::ON_INTEGERS.len())];
            let [from, other] = [(); 2].map(|()| widths[rng.usize(..widths.len())]);
            let to = match op.shape() {
                Shape::Test => 1,
                Shape::Widen | Shape::Narrow | Shape::ThreeWay => other,
                _ => from,
            };
            if !op.exists_at(from, to) {
                continue;
            }
            let mut operand = |at: usize| {
                let width = if op == Op::Select && at == 0 { 1 } else { from };
                let earlier = pool.iter().rev().find(|it| it.1.bits.width == width && rng.bool());
                earlier.copied().unwrap_or_else(|| {
                    let value = likely_value(&mut rng, width, &[]);
                    let mut bits = formula.constant(width, value);
                    if rng.u8(..3) > 0 {
                        bits = formula.variable(width);
                        input.insert(bits, value);
                    }
                    let number = Val { bits: Int::new(width, value), poison: Int::new(1, 0) };
                    pool.push((Val { bits, poison: formula.truth(false) }, number));
                    pool[pool.len() - 1]
                })
            };
            let (exprs, numbers): (Vec<_>, Vec<_>) = (0..op.arity()).map(&mut operand).unzip();
            let flags = op.allowed_flags() & Flags::from_bits_truncate(rng.u8(..).into());
            let (expr, expr_ub) = apply(&mut formula, op, flags, to, &exprs);
            let (number, ub) = apply(&mut Concrete::new(), op, flags, to, &numbers);
            results.push((expr.bits, number.bits.value));
            results.extend([(expr.poison, number.poison.value), (expr_ub, ub.value)]);
            pool.push((expr, number));
        }
        Sample { formula, input, results }
    }

    /// Two queries that fix the input: all results are as evaluated, and some result is not.
    fn queries(&mut self) -> [Query; 2] {
        let f = &mut self.formula;
        let mut all_equal = |pairs: Vec<(Expr, u128)>| {
            pairs.into_iter().fold(f.truth(true), |all, (expr, value)| {
                let equal = f.with(Prim::Eq, expr, value);
                f.and(all, equal)
            })
        };
        let fixed = all_equal(self.input.clone().into_iter().collect());
        let right = all_equal(self.results.clone());
        [f.and(fixed, right), f.and_not(fixed, right)]
            .map(|goal| Query { goal, ..Query::default() })
    }
}

#[test]
fn simplified_formulas_evaluate_like_numbers() {
    for seed in 0..20_000 {
        let widths: &[u32] = if seed % 2 == 0 { &[1, 2, 3] } else { &[1, 5, 16, 64, 128] };
        let sample = Sample::new(seed, widths, 8);
        let values = sample.formula.evaluate(&sample.input);
        for (expr, expected) in sample.results {
            assert_eq!(values[expr.index()], expected, "seed {seed}");
        }
    }
}

#[test]
fn substituting_the_input_folds_to_the_result() {
    for seed in 0..1000 {
        let Sample { mut formula, input, results } = Sample::new(seed, &[1, 7, 32], 5);
        let constant = |(var, value)| (var, formula.constant(formula.width(var), value));
        let var_to_constant = input.into_iter().map(constant).collect();
        for (expr, expected) in results {
            let folded = formula.substitute(expr, &var_to_constant);
            assert_eq!(formula.as_constant(folded), Some(expected), "seed {seed}");
        }
    }
}

#[test]
fn diagrams_agree_with_the_evaluator() {
    let mut decided = 0;
    for seed in 0..4000 {
        let widths: &[u32] = if seed % 8 == 0 { &[16, 33] } else { &[1, 2, 3, 4, 5] };
        let mut sample = Sample::new(seed, widths, 2);
        for (query, possible) in sample.queries().iter().zip([true, false]) {
            if let Ok(model) = exhaust::solve(&sample.formula, query, 20_000) {
                assert_eq!(model.is_some(), possible, "seed {seed}");
                decided += 1;
            }
        }
    }
    assert!(decided > 7000, "only {decided} queries were small enough");
}

#[test]
fn enumeration_finds_the_one_model() {
    let mut decided = 0;
    for seed in 0..500 {
        let mut sample = Sample::new(seed, &[1, 2, 3], 3);
        let [right, wrong] = sample.queries();
        if let Some(model) = enumerate::solve(&sample.formula, right.goal, 100_000) {
            assert_eq!(model, Some(sample.input), "seed {seed}");
            assert_eq!(enumerate::solve(&sample.formula, wrong.goal, u64::MAX), Some(None));
            decided += 1;
        }
    }
    assert!(decided > 300, "only {decided} queries were small enough");
}

#[test]
fn z3_over_bits_agrees_with_the_evaluator() {
    for seed in 0..60 {
        let mut sample = Sample::new(seed, &[1, 3, 16, 128], 12);
        let [right, wrong] = sample.queries();
        let model = solver::bit_vectors(&sample.formula, &right, LIMIT).flatten();
        assert_eq!(model, Some(sample.input), "seed {seed}");
        assert_eq!(solver::bit_vectors(&sample.formula, &wrong, LIMIT), Some(None), "seed {seed}");
    }
}

#[test]
fn z3_over_integers_never_denies_a_real_model() {
    let limit = Limit { resources: 200_000, deadline: None };
    let mut proved = 0;
    for seed in 0..200 {
        let mut sample = Sample::new(seed, &[1, 2, 3, 16, 128], 6);
        let [right, wrong] = sample.queries();
        let reading = if seed % 2 == 0 { Reading::Signed } else { Reading::Unsigned };
        let impossible =
            |goal| solver::impossible_over_integers(&sample.formula, goal, reading, limit);
        assert!(!impossible(right.goal), "seed {seed}");
        proved += usize::from(seed < 40 && impossible(wrong.goal));
    }
    assert!(proved > 10, "the encoding settled only {proved} queries");
}

#[test]
fn quantified_variables_range_over_all_values() {
    for diagram_steps in [0, BUDGET.diagram_steps] {
        let budget = Budget { diagram_steps, ..BUDGET };
        let f = &mut Formula::default();
        let (x, any) = (f.variable(8), f.variable(8));
        let below = f.binary(Prim::Ult, x, any);
        let query = |goal| Query { goal, for_all: vec![any], ..Query::default() };
        assert!(matches!(decide(f, &query(below), budget), Answer::Impossible(_)));
        let largest = query(f.not(below));
        let Answer::Possible(model) = decide(f, &largest, budget) else { panic!("255 is a model") };
        assert_eq!(model[&x], 255);
    }
}

#[test]
fn a_wide_remainder_needs_the_solver_unless_its_quotient_defines_it() {
    let f = &mut Formula::default();
    let (x, y) = (f.variable(64), f.variable(64));
    let (quotient, remainder) = (f.binary(Prim::UDiv, x, y), f.binary(Prim::URem, x, y));
    let product = f.binary(Prim::Mul, quotient, y);
    let sum = f.binary(Prim::Add, product, remainder);
    let (differ, by_zero) = (f.differ(sum, x), f.with(Prim::Eq, y, 0));
    let no_solver = Budget { solver_resources: 0, ..BUDGET };
    let query = Query { goal: differ, ..Query::default() };
    assert!(matches!(decide(f, &query, no_solver), Answer::Impossible(_)));
    let is_less = f.binary(Prim::Ult, remainder, y);
    let is_right = f.or(is_less, by_zero);
    let query = Query { goal: f.not(is_right), ..Query::default() };
    assert!(matches!(decide(f, &query, BUDGET), Answer::Impossible(_)));
    assert!(matches!(decide(f, &query, no_solver), Answer::Unknown));
}
