//! Proves or refutes a rule, width by width.
//!
//! Invariant: a width is proved only by an answer of the prover at that very width, and every
//! counterexample is replayed in the evaluator.

mod claim;
mod counterexample;
mod enumerate;
mod flaws;
#[cfg(test)]
mod tests;
mod widths;

use std::sync::Arc;

use itertools::Itertools;
use rayon::iter::{IntoParallelIterator, ParallelIterator};
use serde::Serialize;

use self::claim::Claim;
pub(crate) use self::counterexample::Counterexample;
pub(crate) use self::flaws::Flaw;
pub(crate) use self::widths::spell_widths;
use self::widths::{Mix, is_narrow, is_standard, mixes};
use super::rule::{Instance, Rule};
use super::set::RuleSet;
use crate::semantics::Op;
use crate::solve::{Answer, Budget, Prover, script};

/// Which widths are tried, and how hard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Policy {
    /// The widths of `Standard`, without Z3: about a millisecond for most rules.
    Quick,
    /// Widths 1 to 8 in earnest, and the wider ones as `Quick` does.
    #[cfg(test)]
    Narrow,
    /// Widths 1 to 8, and 16, 32 and 64 under a small budget.
    Standard,
    /// Also every other width to 64, and 128, by diagrams alone.
    AllWidths,
}

/// What is known of a rule. Each mix holds the widths of the classes that the rule leaves free.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Verdict {
    pub(crate) proved: Vec<Mix>,
    pub(crate) open: Vec<Mix>,
    /// The check stops at the first, which is among the narrowest.
    pub(crate) counterexample: Option<Counterexample>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Outcome {
    /// At every width that was tried.
    Proved,
    /// At every width to 8, but not at some wider one.
    PartlyProved,
    Unknown,
    Refuted,
}

const fn budget(diagram_steps: u64, solver_resources: u32) -> Budget {
    Budget { prover: Prover::Auto, diagram_steps, solver_resources, deadline: None }
}

const SAMPLES_ONLY: Budget = budget(0, 0);
const QUICK: Budget = budget(30_000, 0);
const NARROW: Budget = budget(1_000_000, 8_000_000);
const WIDE: Budget = budget(150_000, 40_000);
const FLOATS: Budget = budget(400_000, 1_000_000);
const UNUSUAL: Budget = budget(150_000, 0);

pub(crate) fn check(rule: &Rule, policy: Policy) -> Verdict {
    let mut verdict = Verdict::default();
    for (mix, instance) in mixes(rule, policy) {
        let has_floats =
            instance.terms.iter().any(|(_, it)| it.op().is_some_and(Op::is_float) || it.can_vary());
        // What is too hard at one width is too hard at greater ones, but may yet be refuted.
        let rules_out = |open: &Mix| {
            open.iter().zip(&mix).all(|(a, b)| a <= b) && (is_standard(open) || !is_standard(&mix))
        };
        let hopeless = verdict.open.iter().any(rules_out);
        let budget = match () {
            () if hopeless => SAMPLES_ONLY,
            () if has_floats && policy != Policy::Quick => FLOATS,
            () => budget_for(policy, &mix),
        };
        let may_enumerate = !hopeless && policy != Policy::Quick && is_narrow(&mix);
        match refute(&instance, budget, may_enumerate) {
            Some(None) => verdict.proved.push(mix),
            None => verdict.open.push(mix),
            Some(Some(inputs)) => {
                verdict.counterexample = Some(Counterexample::new(rule, &instance, mix, &inputs));
                break;
            }
        }
    }
    verdict
}

/// Inputs that break `instance`. The outer `None` is "unknown", and the inner one is "none".
fn refute(instance: &Instance, budget: Budget, may_enumerate: bool) -> Option<Option<Vec<u128>>> {
    let mut claim = Claim::new(instance);
    // Products and quotients defeat diagrams and solvers long before they defeat a plain loop.
    let enumerable = may_enumerate && enumerate::is_feasible(instance);
    match claim.decide(claim.broken, if enumerable { QUICK } else { budget }) {
        Answer::Impossible(_) => Some(None),
        Answer::Possible(model) => Some(Some(claim.inputs(&model, instance.is_value.len()))),
        Answer::Unknown => enumerable.then(|| enumerate::counterexample(instance)),
    }
}

/// The verdict and the flaws of each rule, on all threads. `done` hears how many more are done.
pub(crate) fn check_all(
    set: &RuleSet,
    policy: Policy,
    done: impl Fn(usize) + Sync,
) -> Vec<(Verdict, Vec<Flaw>)> {
    let form = |(_, rule): &(usize, &Arc<Rule>)| (Arc::as_ptr(&rule.source), rule.offset);
    let forms = set.rules().iter().enumerate().into_group_map_by(form).into_values().collect_vec();
    let review = |siblings: Vec<(usize, &Arc<Rule>)>| {
        let (indices, rules): (Vec<usize>, Vec<_>) = siblings.into_iter().unzip();
        let results = flaws::review(&rules, policy);
        done(results.len());
        indices.into_iter().zip(results)
    };
    let results: Vec<_> = forms.into_par_iter().flat_map_iter(review).collect();
    results.into_iter().sorted_by_key(|&(index, _)| index).map(|(_, result)| result).collect()
}

/// One SMT-LIB script with a query for each mix of widths. `unsat` means that the rule holds.
pub(crate) fn queries(rule: &Rule, policy: Policy) -> String {
    let query = |(mix, instance): (Mix, Instance)| {
        let claim = Claim::new(&instance);
        let script = script(&claim.formula, &claim.query());
        format!("; {} at {}\n{script}(reset)\n", rule.name.escape_debug(), spell_widths(&[mix]))
    };
    mixes(rule, policy).map(query).join("")
}

fn budget_for(policy: Policy, mix: &Mix) -> Budget {
    match policy {
        Policy::Quick => QUICK,
        _ if is_narrow(mix) => NARROW,
        #[cfg(test)]
        Policy::Narrow => QUICK,
        _ if is_standard(mix) => WIDE,
        _ => UNUSUAL,
    }
}

impl Verdict {
    pub(crate) fn outcome(&self) -> Outcome {
        if self.counterexample.is_some() {
            Outcome::Refuted
        } else if self.proved.is_empty() || self.open.iter().any(is_narrow) {
            Outcome::Unknown
        } else if self.open.is_empty() {
            Outcome::Proved
        } else {
            Outcome::PartlyProved
        }
    }
}
