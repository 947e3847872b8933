//! Checks that one function refines another.
//!
//! Invariant: "refuted" comes only from `exact`, with a counterexample that was replayed.
//! `lockstep` abstracts memory, calls and loops, so it can only prove.

mod exact;
pub(crate) mod headers;
mod library;
mod licence;
mod lockstep;
pub(crate) mod report;
mod values;
mod x86;

use std::time::{Duration, Instant};

use report::Verdict;

use crate::ir::{Comparison, Function, Interface};
use crate::solve::{Budget, Prover};

const LONG_FUNCTION: usize = 24;
const DIAGRAM_STEPS: u64 = 1_000_000;
/// Z3's `rlimit` for one query when no timeout is given.
const SOLVER_RESOURCES: u32 = 40_000_000;
/// More than Z3 spends in a millisecond, so that the clock is what ends a timed query.
const RESOURCES_PER_MILLISECOND: u128 = 10_000;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Options {
    /// Inputs may be undef.
    pub(crate) undef: bool,
    /// Inputs may be poison.
    pub(crate) poison: bool,
    /// How often each loop of the source may go round in the search for a counterexample.
    pub(crate) source_unroll: Option<u32>,
    pub(crate) target_unroll: Option<u32>,
    pub(crate) bidirectional: bool,
    /// A refutation comes with repairs.
    pub(crate) repairs: bool,
    /// For each pair. Without it the budgets are deterministic.
    pub(crate) timeout: Option<Duration>,
    pub(crate) keep_scripts: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            undef: true,
            poison: true,
            source_unroll: None,
            target_unroll: None,
            bidirectional: false,
            repairs: true,
            timeout: None,
            keep_scripts: false,
        }
    }
}

impl Options {
    fn budget(&self) -> Budget {
        let scaled = |time: Duration| {
            (time.as_millis() * RESOURCES_PER_MILLISECOND).try_into().unwrap_or(u32::MAX)
        };
        Budget {
            prover: Prover::Auto,
            diagram_steps: DIAGRAM_STEPS,
            solver_resources: self.timeout.map_or(SOLVER_RESOURCES, scaled),
            deadline: self.timeout.map(|time| Instant::now() + time),
        }
    }
}

pub(crate) struct Pair<'a> {
    pub(crate) source: &'a Function<'a>,
    pub(crate) target: &'a Function<'a>,
    pub(crate) interfaces: &'a [Interface<'a>; 2],
    pub(crate) comparison: &'a Comparison<'a>,
    /// How often an exact check lets each loop go round.
    pub(crate) trips: u32,
}

impl<'a> Pair<'a> {
    pub(crate) fn new(
        source: &'a Function<'a>,
        target: &'a Function<'a>,
        interfaces: &'a [Interface<'a>; 2],
        comparison: &'a Comparison<'a>,
    ) -> Pair<'a> {
        Pair { source, target, interfaces, comparison, trips: 0 }
    }
}

/// A verdict, and the SMT-LIB scripts that it rests on if the options keep them.
type Checked = (Verdict, Vec<String>);

pub(crate) fn check(pair: &Pair, options: Options) -> Checked {
    match (check_values(pair, options), licence::gained(pair.source, pair.target)) {
        ((Verdict::Proved { .. }, _), Some(flag)) => {
            let reason = format!("the target may have{} where the source has not", flag.spelled());
            (Verdict::Unknown { reason }, Vec::new())
        }
        (checked, _) => checked,
    }
}

fn check_values(pair: &Pair, options: Options) -> Checked {
    if !headers::same_types(pair) {
        return (Verdict::Unknown { reason: "the signatures differ".into() }, Vec::new());
    }
    let budget = options.budget();
    // Lockstep proves a long function piece by piece, where one query for all of it may never end.
    if pair.source.instruction_count() > LONG_FUNCTION
        && let Ok(checked) = lockstep::check(pair, options, budget)
    {
        return checked;
    }
    let obstacle = match exact::check(pair, options, budget) {
        Ok(checked) => return checked,
        Err(obstacle) => obstacle,
    };
    lockstep::check(pair, options, budget).unwrap_or_else(|failure| {
        if let Some(checked) = exact::check_unrolled(pair, options, budget) {
            return checked;
        }
        let reason = if failure == obstacle {
            failure
        } else {
            format!("{obstacle}; in lockstep, {failure}")
        };
        (Verdict::Unknown { reason }, Vec::new())
    })
}
