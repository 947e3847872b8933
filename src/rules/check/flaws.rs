//! Faults of rules that are not wrong: guards that never hold, and guards that are not needed.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::cases::plain_case;
use super::claim::Claim;
use super::policy::Policy;
use super::verdict::{Verdict, check};
use super::widths::{mixes, size};
use crate::rules::rule::{Instance, Rule};
use crate::solve::Answer;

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

/// Checks rules that one `rule` form gave. A guard is needed if any of them needs it.
pub(super) fn review(siblings: &[&Arc<Rule>], policy: Policy) -> Vec<(Verdict, Vec<Flaw>)> {
    let mut needed = FxHashSet::default();
    for rule in siblings {
        for (index, guard) in rule.guards.iter().enumerate() {
            // A promise is judged on all inputs, also where the policy makes it for every variable.
            let refuted =
                || check(&rule.without_guard(index), Policy::QUICK).counterexample.is_some();
            if !guard.implicit && !guard.limits && !needed.contains(&guard.offset) && refuted() {
                needed.insert(guard.offset);
            }
        }
    }
    let both = |rule: &&Arc<Rule>| {
        let verdict = check(rule, policy);
        let found = flaws(rule, policy, &verdict, &needed);
        (verdict, found)
    };
    siblings.iter().map(both).collect()
}

/// The flaws of a rule that `check` did not refute. Each is shown at every width of `policy`.
/// The guards at the offsets in `needed` are above suspicion.
fn flaws(rule: &Rule, policy: Policy, verdict: &Verdict, needed: &FxHashSet<usize>) -> Vec<Flaw> {
    if verdict.counterexample.is_some() {
        return Vec::new();
    }
    let never = |goal: &dyn Fn(&Claim) -> _| {
        mixes(rule, policy).all(|(mix, instance)| {
            let Some(case) = plain_case(&instance) else { return false };
            let claim = Claim::new(&case);
            matches!(
                claim.decide(goal(&claim), policy.budget(size(&mix, &instance))),
                Answer::Impossible(_)
            )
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
    for (index, guard) in
        written().rev().filter(|(_, guard)| !guard.limits && !needed.contains(&guard.offset))
    {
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

impl Flaw {
    /// Whether the rule can never change anything.
    pub(crate) fn is_fatal(&self) -> bool {
        !matches!(self, Flaw::GuardNotNeeded(_))
    }
}

impl std::fmt::Display for Flaw {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Flaw::NoWidth => {
                write!(f, "its casts, literals and guards allow none of the widths tried")
            }
            Flaw::SameSides => write!(f, "its two sides are the same"),
            Flaw::GuardNeverHolds(guard) => {
                write!(f, "the guard {guard} never holds at the widths tried")
            }
            Flaw::NeverApplies => write!(f, "its guards never hold where the left side is defined"),
            Flaw::GuardNotNeeded(guard) => {
                write!(f, "the guard {guard} is not needed at any proved width")
            }
        }
    }
}
