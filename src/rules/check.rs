//! Proves or refutes a rule, width by width.
//!
//! Invariant: a width is proved only by an answer of the prover at that very width, and every
//! counterexample is replayed in the evaluator.

mod claim;
mod counterexample;
#[cfg(test)]
mod tests;
mod widths;

use itertools::Itertools;
use serde::Serialize;

use self::claim::Claim;
pub(crate) use self::counterexample::Counterexample;
pub(crate) use self::widths::spell_widths;
use self::widths::{Mix, is_narrow, mixes};
use super::rule::{Instance, Rule};
use crate::prove::{Answer, Budget, Prover, script};

/// Which widths are tried, and how hard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Policy {
    /// The widths of `Standard`, without Z3: about a millisecond for most rules.
    Quick,
    /// Widths 1 to 8, and 16, 32 and 64 under a small budget.
    Standard,
    /// Also every other width to 64, and 128.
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

/// A fault of a rule that is not wrong.
#[derive(Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case", tag = "kind", content = "guard")]
pub(crate) enum Flaw {
    NoWidth,
    SameSides,
    GuardNeverHolds(String),
    /// The guards and the flags of the left side exclude each other.
    NeverApplies,
    GuardNotNeeded(String),
}

const fn budget(diagram_steps: u64, solver_resources: u32) -> Budget {
    Budget { prover: Prover::Auto, diagram_steps, solver_resources, deadline: None }
}

const SAMPLES_ONLY: Budget = budget(0, 0);
const QUICK: Budget = budget(30_000, 0);
const NARROW: Budget = budget(1_000_000, 8_000_000);
const WIDE: Budget = budget(150_000, 40_000);

pub(crate) fn check(rule: &Rule, policy: Policy) -> Verdict {
    let mut verdict = Verdict::default();
    for (mix, instance) in mixes(rule, policy) {
        // What is too hard at one width is too hard at greater ones, but may yet be refuted.
        let hopeless = verdict.open.iter().any(|open| open.iter().zip(&mix).all(|(a, b)| a <= b));
        let budget = if hopeless { SAMPLES_ONLY } else { budget_for(policy, &mix) };
        let mut claim = Claim::new(&instance);
        match claim.decide(claim.broken, budget) {
            Answer::Impossible(_) => verdict.proved.push(mix),
            Answer::Unknown => verdict.open.push(mix),
            Answer::Possible(model) => {
                let inputs = claim.inputs(&model, rule.variables.len());
                verdict.counterexample = Some(Counterexample::new(rule, &instance, mix, &inputs));
                break;
            }
        }
    }
    verdict
}

/// The flaws of a rule that `check` did not refute. Each is shown at every width of `policy`.
pub(crate) fn flaws(rule: &Rule, policy: Policy, verdict: &Verdict) -> Vec<Flaw> {
    if verdict.counterexample.is_some() {
        return Vec::new();
    }
    let never = |goal: &dyn Fn(&Claim) -> _| {
        mixes(rule, policy).all(|(mix, instance)| {
            let mut claim = Claim::new(&instance);
            matches!(claim.decide(goal(&claim), budget_for(policy, &mix)), Answer::Impossible(_))
        })
    };
    let written = || rule.guards.iter().enumerate().filter(|(_, guard)| !guard.implicit);
    if verdict.proved.is_empty() && verdict.open.is_empty() {
        return vec![Flaw::NoWidth];
    } else if mixes(rule, policy).all(|(_, Instance { lhs, rhs, .. })| lhs == rhs) {
        return vec![Flaw::SameSides];
    } else if never(&|claim| claim.applies) {
        let culprit = written().find(|&(index, _)| never(&|claim| claim.guards[index]));
        let flaw = culprit.map(|(_, guard)| Flaw::GuardNeverHolds(guard.text.clone()));
        return vec![flaw.unwrap_or(Flaw::NeverApplies)];
    }
    // Of two guards that imply each other, only one can go.
    let (mut weakest, mut found) = (rule.clone(), Vec::new());
    for (index, guard) in written().rev().filter(|(_, guard)| !guard.limits) {
        let weaker = weakest.without_guard(index);
        let without = check(&weaker, policy);
        if without.counterexample.is_none()
            && !without.proved.is_empty()
            && without.open.iter().all(|mix| verdict.open.contains(mix))
        {
            found.insert(0, Flaw::GuardNotNeeded(guard.text.clone()));
            weakest = weaker;
        }
    }
    found
}

/// One SMT-LIB script with a query for each mix of widths. `unsat` means that the rule holds.
pub(crate) fn queries(rule: &Rule, policy: Policy) -> String {
    let query = |(mix, instance): (Mix, Instance)| {
        let claim = Claim::new(&instance);
        let script = script(&claim.formula, &Claim::query(claim.broken));
        format!("; {} at {}\n{script}(reset)\n", rule.name.escape_debug(), spell_widths(&[mix]))
    };
    mixes(rule, policy).map(query).join("")
}

fn budget_for(policy: Policy, mix: &Mix) -> Budget {
    match policy {
        Policy::Quick => QUICK,
        _ if is_narrow(mix) => NARROW,
        _ => WIDE,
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

impl Flaw {
    /// Whether the rule can never change anything.
    pub(crate) fn is_fatal(&self) -> bool {
        !matches!(self, Flaw::GuardNotNeeded(_))
    }
}

impl std::fmt::Display for Flaw {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Flaw::NoWidth => write!(f, "its casts, literals and guards allow no width"),
            Flaw::SameSides => write!(f, "its two sides are the same"),
            Flaw::GuardNeverHolds(guard) => write!(f, "the guard {guard} never holds"),
            Flaw::NeverApplies => write!(f, "its guards never hold where the left side is defined"),
            Flaw::GuardNotNeeded(guard) => {
                write!(f, "the guard {guard} is not needed at any proved width")
            }
        }
    }
}
