//! Exact checks of loops that end within one trip for each bit of their widest phi.
//!
//! Invariant: a pair is proved only if no defined run goes round more often than that. A
//! counterexample needs no such proof, since both of its runs end.

use super::problem::{Problem, Solution};
use super::{doubt, trace};
use crate::gate::refine::headers::{self, Bodies};
use crate::gate::refine::report::{Method, UndefNote, Verdict};
use crate::gate::refine::{Checked, Options, Pair};
use crate::ir::Function;
use crate::semantics::Domain;
use crate::solve::{Budget, script};

/// Diagrams are the only method that gets through so many trips, so they get this much more.
const STEPS_FACTOR: u64 = 8;
/// Z3 gets this part of the usual budget.
const SOLVER_SHARE: u32 = 16;

pub(in crate::gate::refine) fn check_unrolled(
    pair: &Pair,
    options: Options,
    budget: Budget,
) -> Option<Checked> {
    let widest = [pair.source, pair.target].into_iter().filter_map(widest_loop_phi).max()?;
    let pair = &Pair { trips: widest + 1, ..*pair };
    let mut problem = Problem::new(pair, options.undef, &[]).ok()?;
    let is_plain = [&problem.source, &problem.target].iter().all(|it| it.events.is_empty());
    headers::compare(pair, Bodies::Arithmetic).ok().filter(|()| is_plain)?;
    let budget = Budget {
        diagram_steps: budget.diagram_steps * STEPS_FACTOR,
        solver_resources: budget.solver_resources / SOLVER_SHARE,
        ..budget
    };
    // A run that is cut off has not returned, so it differs from another only by being undefined.
    let f = &mut problem.world.formula;
    let source_ends = f.not(problem.source.loops);
    problem.care = f.and(problem.care, source_ends);
    problem.query.goal = f.and(problem.query.goal, source_ends);
    problem.differences.iter_mut().for_each(|it| it.1 = f.and(it.1, source_ends));
    let (verdict, status) = match problem.solve(budget) {
        Solution::Refuted(model) if doubt(pair, &problem).is_none() => {
            let counterexample = trace::counterexample(pair, &problem, model);
            (Verdict::Refuted { counterexample, repairs: Vec::new() }, "sat")
        }
        Solution::Proved => {
            problem.care = problem.world.formula.not(problem.source.ub);
            problem.never_loops(budget).then_some(())?;
            let is_loose = pair.source.parameters().any(|it| !pair.source[it].attributes.noundef);
            let reason = "that was not tried, because of the loop".to_string();
            let note = UndefNote { refuted: false, reason, repairs: Vec::new() };
            let undef_note = (is_loose && !options.undef).then_some(note);
            (Verdict::Proved { method: Method::Exact, undef_note }, "unsat")
        }
        _ => return None,
    };
    let text =
        || format!("; expected: {status}\n{}", script(&problem.world.formula, &problem.query));
    Some((verdict, options.keep_scripts.then(text).into_iter().collect()))
}

fn widest_loop_phi(function: &Function) -> Option<u32> {
    let headers = function.cfg.order().iter().filter(|&&it| function.cfg.header(it) == Some(it));
    headers.flat_map(|&it| function.phis(it)).filter_map(|phi| function[phi].ty.width()).max()
}
