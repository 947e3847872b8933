//! Refinement of functions without loops, or with loops that soon end, decided exactly.
//!
//! The target refines the source if, for all inputs and all of its own choices, the source has
//! choices under which it is undefined or does what the target does.
//!
//! Invariant: a pair is proved only if no defined run goes round a loop more often than it was
//! unrolled. A counterexample needs no such proof, since the source's run in it ends.

mod lanes;
mod problem;
mod quantified;
mod repair;
mod solving;
mod trace;

use std::time::Instant;

use self::problem::{Problem, Solution};
use super::code::function::Code;
use super::encode::encoder::Plan;
use super::pair::Options;
use super::report::{Method, UndefNote, Verdict};
use crate::solve::{Budget, Prover, script};

/// For one query: about numbers, and about all else.
const DIAGRAM_STEPS: u64 = 1_000_000;
const MEMORY_STEPS: u64 = 400_000;
/// Z3's `rlimit` for one query when no timeout is given: about numbers, and about all else.
const SOLVER_RESOURCES: u32 = 40_000_000;
const MEMORY_RESOURCES: u32 = 1_500_000;
/// More than Z3 spends in a millisecond, so that the clock is what ends a timed query.
const RESOURCES_PER_MILLISECOND: u128 = 10_000;
/// Repairs and notes are extras, and must not cost much more than the verdict.
/// Z3 takes part in them only if the verdict had to wait for it anyway.
const EXTRA_DIAGRAM_STEPS: u64 = 100_000;
const EXTRA_SOLVER_RESOURCES: u32 = 200_000;
/// How often loops go round in the searches for a counterexample.
const TRIPS: [u32; 2] = [2, 6];
/// Diagrams are the only method that gets through a trip for each bit, so they get this much more.
const LONG_LOOP_FACTOR: u64 = 8;

/// Whether Z3 gets what the other methods leave open.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Solver {
    Asked,
    Spared,
}

/// The verdict, and its script if the options keep that. It is "proved" only if `may_prove`. An
/// error says why there is none.
pub(super) fn check(
    codes: [&Code; 2],
    options: Options,
    deadline: Option<Instant>,
    may_prove: bool,
    solver: Solver,
) -> Result<(Verdict, Vec<String>), String> {
    let (is_numeric, has_loops) =
        (codes.iter().all(|it| it.is_numeric()), codes.iter().any(|it| it.has_loops()));
    let timed = options
        .timeout
        .map(|it| (it.as_millis() * RESOURCES_PER_MILLISECOND).try_into().unwrap_or(u32::MAX));
    let solver_resources =
        timed.unwrap_or(if is_numeric && !has_loops { SOLVER_RESOURCES } else { MEMORY_RESOURCES });
    let solver_resources = if solver == Solver::Asked { solver_resources } else { 0 };
    let diagram_steps = if is_numeric || timed.is_some() { DIAGRAM_STEPS } else { MEMORY_STEPS };
    let budget = Budget { prover: Prover::Auto, diagram_steps, solver_resources, deadline };
    let asked = options.source_unroll.max(options.target_unroll).filter(|&it| it > TRIPS[0]);
    let widest = codes
        .iter()
        .filter_map(|it| widest_loop_phi(it))
        .max()
        .filter(|_| is_numeric)
        .map(|it| it + 1);
    let mut rounds: Vec<u32> = TRIPS.into_iter().chain(asked).chain(widest).collect();
    rounds.sort_unstable();
    rounds.dedup();
    let mut searched = None;
    for trips in rounds {
        let factor = if trips > TRIPS[1] { LONG_LOOP_FACTOR } else { 1 };
        let budget = Budget { diagram_steps: budget.diagram_steps * factor, ..budget };
        let plan = Plan { trips, ..Plan::default() };
        match check_unrolled(codes, options, &plan, budget, may_prove) {
            Ok(Some(checked)) => return Ok(checked),
            Ok(None) if has_loops => searched = Some(trips),
            Ok(None) => break,
            Err(reason) if searched.is_none() => return Err(reason),
            Err(_) => break,
        }
    }
    Err(match searched {
        Some(trips) => format!("no run of up to {trips} trips round each loop differs"),
        None => "no run differs".into(),
    })
}

/// `None` if no run within the plan's bound differs, and that is no proof.
fn check_unrolled(
    codes: [&Code; 2],
    options: Options,
    plan: &Plan,
    budget: Budget,
    may_prove: bool,
) -> Result<Option<(Verdict, Vec<String>)>, String> {
    let without_undef = Options { undef: false, ..options };
    let attempt = |options| {
        let mut problem = Problem::new(codes, options, plan)?;
        if options.undef && !problem.undef_matters() {
            // The source can then read each input as the target does, and undef adds nothing.
            problem = Problem::new(codes, without_undef, plan)?;
        }
        let solution = match problem.solve(budget) {
            Solution::Refuted(model) => Solution::Refuted(problem.confirm(model, budget)?),
            other => other,
        };
        Ok::<_, String>((problem, solution))
    };
    // Each undef byte is a choice, so a counterexample without them is far easier to find.
    let is_plain = !options.undef || codes.iter().all(|it| it.is_numeric() && !it.has_loops());
    let (mut problem, solution) = match attempt(if is_plain { options } else { without_undef })? {
        (_, Solution::Proved) if !is_plain => attempt(options)?,
        first => first,
    };
    let solver_resources =
        if problem.was_hard { EXTRA_SOLVER_RESOURCES.min(budget.solver_resources) } else { 0 };
    let extra = Budget { diagram_steps: EXTRA_DIAGRAM_STEPS, solver_resources, ..budget };
    let (verdict, status) = match solution {
        Solution::Proved if !may_prove || !problem.never_loops(budget) => return Ok(None),
        Solution::Proved => {
            let is_noted =
                !options.undef && codes.iter().all(|it| it.is_numeric() && !it.has_loops());
            let undef_note = is_noted.then(|| undef_note(codes, options, extra)).flatten();
            (Verdict::Proved { method: Method::Exact, undef_note }, "unsat")
        }
        Solution::Refuted(model) => {
            let first_fields =
                problem.setting.arguments.iter().map(|it| it.first().map(|it| it.bits));
            let witness: Vec<u128> = first_fields
                .map(|bits| bits.and_then(|it| model.get(&it).copied()).unwrap_or(0))
                .collect();
            let repairs = match options.repairs && may_prove {
                true => repair::find(codes, options, &witness, extra),
                false => Vec::new(),
            };
            (
                Verdict::Refuted {
                    counterexample: trace::counterexample(&problem, model),
                    repairs,
                },
                "sat",
            )
        }
        Solution::Open => return Err("the solver ran out of budget".into()),
    };
    let text = || format!("; expected: {status}\n{}", script(&problem.world.f, &problem.query));
    Ok(Some((verdict, options.keep_scripts.then(text).into_iter().collect())))
}

fn widest_loop_phi(code: &Code) -> Option<u32> {
    let function = code.function;
    let headers = function.cfg.order().iter().filter(|&&it| function.cfg.header(it) == Some(it));
    headers.flat_map(|&it| function.phis(it)).filter_map(|phi| function[phi].ty.width()).max()
}

/// What becomes of a proved pair when inputs may be undef, unless it stays right.
fn undef_note(codes: [&Code; 2], options: Options, budget: Budget) -> Option<UndefNote> {
    let options = Options { undef: true, ..options };
    let mut problem = match Problem::new(codes, options, &Plan::default()) {
        Ok(problem) => problem,
        Err(reason) => return Some(UndefNote { refuted: false, reason, repairs: Vec::new() }),
    };
    if !problem.undef_matters() {
        return None;
    }
    let refuted = match problem.solve(budget) {
        Solution::Proved => return None,
        Solution::Refuted(model) => problem.confirm(model, budget).is_ok(),
        Solution::Open => false,
    };
    let reason = match refuted {
        true => "each use of an undef value may see a different number",
        false => "a short attempt did not settle it; try --undef",
    };
    Some(UndefNote {
        refuted,
        reason: reason.into(),
        repairs: repair::find(codes, options, &[], budget),
    })
}
