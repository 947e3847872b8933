//! The calls to Z3.
//!
//! Each query has a context of its own: resource counts and models depend on a context's
//! history, and results must not depend on what a thread did before.

use std::time::Instant;

use z3::ast::{BV, Bool};
use z3::{Config, Params, SatResult, Solver, Tactic};

use super::formula::{Expr, Formula, Model};
use super::integers::{self, Reading};
use super::query::Query;
use super::smtlib;
use crate::semantics::Domain;

/// How much one call may do: Z3's deterministic `rlimit`, and optionally the clock.
#[derive(Clone, Copy)]
pub(super) struct Limit {
    pub(super) resources: u32,
    pub(super) deadline: Option<Instant>,
}

pub(crate) fn solver_version() -> &'static str {
    z3::full_version()
}

/// Runs the calls for one query. No call may be made outside of this.
pub(super) fn in_new_context<T: Send + Sync>(calls: impl FnOnce() -> T + Send + Sync) -> T {
    z3::with_z3_config(&Config::new(), calls)
}

/// The outer `None` is "unknown", and the inner one is "no model".
pub(super) fn bit_vectors(formula: &Formula, query: &Query, limit: Limit) -> Option<Option<Model>> {
    let script = smtlib::assertions(formula, query);
    let mut variables = formula.variables(&[query.goal]);
    variables.retain(|variable| !query.for_all.contains(variable));
    let solver = match (query.for_all.is_empty(), formula.roundings(query.goal).is_empty()) {
        (true, true) => Tactic::new("qfbv"),
        (true, false) => Tactic::new("qffpbv"),
        (false, _) => Tactic::new("bv"),
    };
    let solver = solver.solver();
    match check(&solver, &script, limit) {
        SatResult::Unknown => None,
        SatResult::Unsat => Some(None),
        SatResult::Sat => {
            let model = solver.get_model()?;
            let read = |&var: &Expr| Some((var, value_in(&model, var, formula.width(var))?));
            variables.iter().map(read).collect::<Option<Model>>().map(Some)
        }
    }
}

/// Whether integer arithmetic shows that `goal` never holds.
pub(super) fn impossible_over_integers(
    formula: &Formula,
    goal: Expr,
    reading: Reading,
    limit: Limit,
) -> bool {
    let script = integers::assertions(formula, goal, reading);
    // This theory's search goes astray among the terms that an earlier call has left.
    in_new_context(|| {
        let steps = ["propagate-values", "solve-eqs", "simplify", "smt"].map(Tactic::new);
        let tactic = steps.iter().fold(Tactic::new("simplify"), |all, step| all.and_then(step));
        check(&tactic.solver(), &script, limit) == SatResult::Unsat
    })
}

/// Whether assertions about polynomials over the real numbers can all hold, if Z3 can tell.
pub(super) fn has_real_model(script: &str, limit: Limit) -> Option<bool> {
    match in_new_context(|| check(&Tactic::new("qfnra-nlsat").solver(), script, limit)) {
        SatResult::Unknown => None,
        answer => Some(answer == SatResult::Sat),
    }
}

fn check(solver: &Solver, script: &str, limit: Limit) -> SatResult {
    let mut params = Params::new();
    // Z3 would take Ctrl-C for itself and answer "unknown", and the run would go on without a proof.
    params.set_bool("ctrl_c", false);
    params.set_u32("rlimit", limit.resources);
    if let Some(deadline) = limit.deadline {
        match deadline.saturating_duration_since(Instant::now()).as_millis() {
            0 => return SatResult::Unknown,
            left => params.set_u32("timeout", left.try_into().unwrap_or(u32::MAX)),
        }
    }
    solver.set_params(&params);
    solver.from_string(script);
    assert!(!solver.get_assertions().is_empty(), "Z3 rejected this script:\n{script}");
    solver.check()
}

fn value_in(model: &z3::Model, variable: Expr, width: u32) -> Option<u128> {
    let name = smtlib::name(variable);
    if width == 1 {
        return model.eval(&Bool::new_const(name), true)?.as_bool().map(u128::from);
    }
    let wide = BV::new_const(name, width).zero_ext(128 - width);
    let half = |low| model.eval(&wide.extract(low + 63, low), true)?.as_u64().map(u128::from);
    Some(half(64)? << 64 | half(0)?)
}
