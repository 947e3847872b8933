//! Every method of proof against the evaluator, on seeded random formulas.

use fastrand::Rng;

use super::integers::Reading;
use super::solver::{self, Limit};
use super::{
    Answer, Budget, Expr, Formula, Model, Prover, Query, climb, decide, enumerate, exhaust,
};
use crate::semantics::likely_value;
use crate::semantics::{Concrete, Domain, Flags, Int, Op, Prim, Shape, Val, apply, value};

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
fn local_search_gives_only_real_models() {
    let mut found = 0;
    for seed in 0..400 {
        let mut sample = Sample::new(seed, &[1, 3, 8, 33, 64], 5);
        let [_, wrong] = sample.queries();
        assert_eq!(climb::model(&sample.formula, wrong.goal, 50_000), None, "seed {seed}");
        for (expr, value) in sample.results {
            let goal = sample.formula.with(Prim::Eq, expr, value);
            if let Some(model) = climb::model(&sample.formula, goal, 20_000) {
                assert_eq!(sample.formula.evaluate(&model)[goal.index()], 1, "seed {seed}");
                found += 1;
            }
        }
    }
    assert!(found > 1000, "only {found} models were found");
}

#[test]
fn a_rare_model_of_a_wide_quotient_needs_no_solver() {
    let f = &mut Formula::default();
    let (x, y) = (f.variable(64), f.variable(64));
    let (quotient, remainder) = (f.binary(Prim::UDiv, x, y), f.binary(Prim::URem, x, y));
    let product = f.binary(Prim::Mul, quotient, remainder);
    let (first, second) = (f.with(Prim::Eq, product, 35), f.with(Prim::Ult, y, 12));
    let (both, is_small) = (f.and(first, second), f.with(Prim::Ult, x, 60));
    let query = Query { goal: f.and_not(both, is_small), ..Query::default() };
    let budget = Budget { diagram_steps: 1_000_000, solver_resources: 0, ..BUDGET };
    assert!(matches!(decide(f, &query, budget), Answer::Possible(_)));
}

#[test]
fn a_repeated_query_gets_its_answer_in_its_own_variables() {
    for (unused, sum) in [(0, 77), (3, 77), (1, 78), (0, 77)] {
        let f = &mut Formula::default();
        (0..unused).for_each(|_| _ = f.variable(16));
        let (x, y) = (f.variable(16), f.variable(16));
        let total = f.binary(Prim::Add, x, y);
        let (first, second) = (f.with(Prim::Eq, x, 7), f.with(Prim::Eq, total, sum));
        let query = Query { goal: f.and(first, second), ..Query::default() };
        let Answer::Possible(model) = decide(f, &query, BUDGET) else { panic!("it has a model") };
        assert_eq!(model, Model::from_iter([(x, 7), (y, sum - 7)]));
    }
}

#[test]
fn conversions_to_floats_are_related_only_as_they_really_are() {
    let no_solver = Budget { solver_resources: 0, ..BUDGET };
    for (signed, is_same) in [(false, true), (true, false)] {
        let f = &mut Formula::default();
        let x = f.variable(32);
        let wide = if signed { f.sext(x, 64) } else { f.zext(x, 64) };
        let (a, b) = (value(f, Op::UIToFP, 64, &[x]), value(f, Op::SIToFP, 64, &[wide]));
        let goal = f.differ(a, b);
        let query = Query { goal: f.without_rounding(goal, true), ..Query::default() };
        assert_eq!(matches!(decide(f, &query, no_solver), Answer::Impossible(_)), is_same);
    }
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
