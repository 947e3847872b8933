//! Proves or refutes a rule, width by width.
//!
//! Invariant: a width is proved only by an answer of the prover for each case at that very width,
//! and every counterexample is replayed in the evaluator.

use serde::Serialize;

use super::cases::{Case, cases};
use super::claim::{Claim, Selections};
use super::counterexample::Counterexample;
use super::policy::{GLANCE, ONE_AMOUNT, Policy, Reach, SAMPLES_ONLY};
use super::widths::{Mix, is_narrow, is_standard, mixes, size};
use super::{enumerate, reals};
use crate::rules::rule::Rule;
use crate::solve::{Answer, Budget, Equality};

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

/// Checks what the rule claims: a refinement, unless it is marked as an identity of values.
pub(crate) fn check(rule: &Rule, policy: Policy) -> Verdict {
    let (mut verdict, mut selections) = (Verdict::default(), Selections::default());
    for (mix, instance) in mixes(rule, policy) {
        // One that fails over the reals must hold bit for bit, and else gets such a counterexample.
        if let Some(equality) = rule.is_over_reals().then(|| reals::decide(&instance, policy))
            && equality != Equality::Fails
        {
            if equality == Equality::Unknown { &mut verdict.open } else { &mut verdict.proved }
                .push(mix);
            continue;
        }
        // What is too hard at one width is too hard at greater ones, but may yet be refuted.
        let rules_out = |open: &Mix| {
            open.iter().zip(&mix).all(|(a, b)| a <= b) && (is_standard(open) || !is_standard(&mix))
        };
        let hopeless = verdict.open.iter().any(rules_out);
        let budget = if hopeless { SAMPLES_ONLY } else { policy.budget(size(&mix, &instance)) };
        let may_enumerate = !hopeless && policy.reach != Reach::Quick && is_narrow(&mix);
        let mut is_open = false;
        for case in cases(&instance) {
            let splits = policy.reach == Reach::Thorough && !hopeless && !is_open;
            let found = case.as_ref().and_then(|it| {
                refute(it, budget, may_enumerate, &mut selections)
                    .or_else(|| splits.then(|| refute_by_amounts(it, &mut selections))?)
            });
            is_open |= found.is_none();
            if let (Some(case), Some(Some(inputs))) = (case, found) {
                verdict.counterexample = Some(Counterexample::new(rule, &case, mix, &inputs));
                return verdict;
            }
        }
        if is_open { &mut verdict.open } else { &mut verdict.proved }.push(mix);
    }
    verdict
}

/// Inputs that break `case`. The outer `None` is "unknown", and the inner one is "none".
fn refute(
    case: &Case,
    budget: Budget,
    may_enumerate: bool,
    selections: &mut Selections,
) -> Option<Option<Vec<u128>>> {
    let mut claim = Claim::new(case);
    // Products and quotients defeat diagrams and solvers long before they defeat a plain loop.
    let enumerable = may_enumerate && enumerate::is_feasible(case);
    match claim.refute(if enumerable { GLANCE } else { budget }, selections) {
        Answer::Impossible(_) => Some(None),
        Answer::Possible(model) => Some(Some(claim.inputs(&model))),
        Answer::Unknown => enumerable.then(|| enumerate::counterexample(case)),
    }
}

/// `refute`, for each amount of the shifts in turn.
fn refute_by_amounts(case: &Case, selections: &mut Selections) -> Option<Option<Vec<u128>>> {
    let mut claim = Claim::new(case);
    let amounts = claim.amounts(case);
    match claim.refute_for_each(&amounts, ONE_AMOUNT, selections) {
        Answer::Impossible(_) => Some(None),
        Answer::Possible(model) => Some(Some(claim.inputs(&model))),
        Answer::Unknown => None,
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

    /// Whether it is proved at every width to 8.
    pub(crate) fn holds(&self) -> bool {
        matches!(self.outcome(), Outcome::Proved | Outcome::PartlyProved)
    }
}
