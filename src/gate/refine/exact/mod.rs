//! Refinement of functions without loops, or with loops that soon end, decided exactly.
//!
//! The target refines the source if, for all inputs and all of its own choices, the source has
//! choices under which it is undefined or does what the target does.

mod calls;
mod choices;
mod encode;
mod flow;
mod lanes;
mod problem;
mod quantified;
mod repair;
mod trace;
mod unrolled;
mod world;

use bstr::ByteSlice;

use self::problem::{Problem, Solution};
pub(super) use self::unrolled::check_unrolled;
use super::headers::{self, Bodies, is_among};
use super::report::{Method, UndefNote, Verdict};
use super::{Checked, Options, Pair};
use crate::ir::Kind;
use crate::semantics::Flags;
use crate::solve::{Budget, script};

/// Repairs and notes are extras, and must not cost much more than the verdict.
/// Z3 takes part in them only if the verdict had to wait for it anyway.
const EXTRA_DIAGRAM_STEPS: u64 = 100_000;
const EXTRA_SOLVER_RESOURCES: u32 = 200_000;

/// An error names what keeps the pair from being decided exactly.
pub(super) fn check(pair: &Pair, options: Options, budget: Budget) -> Result<Checked, String> {
    let mut problem = Problem::new(pair, options.undef, &[])?;
    let extra = Budget {
        diagram_steps: EXTRA_DIAGRAM_STEPS,
        solver_resources: EXTRA_SOLVER_RESOURCES.min(budget.solver_resources),
        ..budget
    };
    if !problem.never_loops(extra) {
        return Err("a loop is not modelled".into());
    }
    let has_calls = !problem.source.events.is_empty() || !problem.target.events.is_empty();
    headers::compare(
        pair,
        if has_calls { Bodies::ArithmeticAndCalls } else { Bodies::Arithmetic },
    )?;
    for step in &problem.target.steps {
        if let Kind::Call { callee, .. } = &pair.target[step.id].kind
            && pair.comparison.has_changed(callee.as_bytes())
        {
            return Err(format!("the declarations of `@{callee}` differ"));
        }
    }
    let solution = problem.solve(budget);
    let extra = if problem.was_hard { extra } else { Budget { solver_resources: 0, ..extra } };
    let verdict = match solution {
        Solution::Proved => {
            let undef_note = (!options.undef).then(|| undef_note(pair, extra)).flatten();
            Verdict::Proved { method: Method::Exact, undef_note }
        }
        Solution::Refuted(model) => {
            if let Some(reason) = doubt(pair, &problem) {
                return Err(reason);
            }
            let first_fields =
                problem.world.arguments.iter().map(|it| it.first().map(|it| it.bits));
            let witness: Vec<u128> = first_fields
                .map(|bits| bits.and_then(|it| model.get(&it).copied()).unwrap_or(0))
                .collect();
            let find = || repair::find(pair, options.undef, &witness, extra);
            let repairs = options.repairs.then(find).unwrap_or_default();
            Verdict::Refuted {
                counterexample: trace::counterexample(pair, &problem, model),
                repairs,
            }
        }
        Solution::Open => match super::lockstep::check(pair, options, extra) {
            // A small change to a large function is easier piece by piece.
            Ok(checked) => return Ok(checked),
            Err(_) => Verdict::Unknown { reason: "the solver ran out of budget".into() },
        },
    };
    let status = match verdict {
        Verdict::Proved { .. } => "unsat",
        Verdict::Refuted { .. } => "sat",
        Verdict::Unknown { .. } => "unknown",
    };
    let text =
        || format!("; expected: {status}\n{}", script(&problem.world.formula, &problem.query));
    Ok((verdict, options.keep_scripts.then(text).into_iter().collect()))
}

/// Why a model may be no real counterexample.
fn doubt(pair: &Pair, problem: &Problem) -> Option<String> {
    let (source, target) = (&problem.source, &problem.target);
    if let Some(callee) = calls::called_differently(source, target) {
        return Some(format!("the calls of `@{callee}` differ in attributes or types"));
    }
    let mut floats = source.choices.float_operators.iter().chain(&target.choices.float_operators);
    if let Some((_, flags)) =
        floats.find(|it| it.0.is_float_math() && it.1.intersects(Flags::REWRITE))
    {
        return Some(format!(
            "what{} may license is not modelled",
            (*flags & Flags::REWRITE).spelled()
        ));
    }
    // `dereferenceable` and its like imply the `noundef` that a target may spell out.
    let mut slots = pair.interfaces[0].parameters.iter().zip(&pair.interfaces[1].parameters);
    if let Some((old, _)) = slots.find(|(old, new)| {
        !old.others.is_empty() && new.attributes.noundef && !old.attributes.noundef
    }) {
        return Some(format!("`{}` on the source is not modelled", old.others[0]));
    }
    let limits_calls =
        |name| !source.events.is_empty() && is_among(name, "willreturn memory readnone readonly");
    let header = &pair.interfaces[0];
    let names = header.attributes.iter().map(|it| it.name);
    let promises =
        names.filter(|&it| limits_calls(it) || is_among(it, "speculatable nocreateundeforpoison"));
    let on_parameters =
        header.parameters.iter().flat_map(|slot| &slot.others).map(|it| it.as_bytes());
    let promise = promises.chain(on_parameters.filter(|it| it == b"returned")).next();
    let promise = promise.map(|name| format!("`{}` on the source is not modelled", name.as_bstr()));
    source.inexact.clone().or(target.inexact.clone()).or(promise)
}

/// What becomes of a proved pair when inputs may be undef, unless it stays right.
fn undef_note(pair: &Pair, budget: Budget) -> Option<UndefNote> {
    let unproved = |reason| Some(UndefNote { refuted: false, reason, repairs: Vec::new() });
    let mut problem = match Problem::new(pair, true, &[]) {
        Ok(problem) => problem,
        Err(reason) => return unproved(reason),
    };
    let source_freezes = problem.source.choices.all.len() > problem.source.choices.open.len();
    if !problem.target.choices.undef_matters && !source_freezes {
        return None;
    }
    let (refuted, reason) = match problem.solve(budget) {
        Solution::Proved => return None,
        Solution::Refuted(_) if doubt(pair, &problem).is_none() => {
            (true, "each use of an undef value may see a different number")
        }
        _ => (false, "a short attempt did not settle it; try --undef"),
    };
    let repairs = repair::find(pair, true, &[], budget);
    Some(UndefNote { refuted, reason: reason.into(), repairs })
}
