//! The rule checker: verdicts, flaws, repairs and queries.

mod cases;
mod claim;
mod counterexample;
mod enumerate;
mod flaws;
mod lanes;
mod policy;
mod reals;
mod repair;
#[cfg(test)]
mod tests;
mod verdict;
mod widths;

use std::sync::Arc;

use itertools::Itertools;
use rayon::iter::{IntoParallelIterator, ParallelIterator};
use serde::Serialize;

use self::cases::cases;
use self::claim::Claim;
pub(crate) use self::counterexample::Counterexample;
pub(crate) use self::flaws::Flaw;
pub(crate) use self::policy::{Policy, Reach};
use self::repair::{Repair, repairs};
pub(crate) use self::verdict::{Outcome, Verdict, check};
pub(crate) use self::widths::spell_widths;
use self::widths::{Mix, mixes};
use super::rule::{Instance, Rule};
use crate::solve::script;

/// All that `verify` says of a rule.
#[derive(Debug, Serialize)]
pub(crate) struct Review {
    #[serde(flatten)]
    pub(crate) verdict: Verdict,
    pub(crate) flaws: Vec<Flaw>,
    /// Of a refuted rule.
    pub(crate) repairs: Vec<Repair>,
    /// Whether a refuted rule would hold if it were marked as an identity of values.
    pub(crate) holds_as_identity: bool,
}

/// Reviews each rule, on all threads. `done` hears how many more are done.
pub(crate) fn check_all(
    rules: &[Arc<Rule>],
    policy: Policy,
    done: impl Fn(usize) + Sync,
) -> Vec<Review> {
    let form = |(_, rule): &(usize, &Arc<Rule>)| (Arc::as_ptr(&rule.source), rule.offset);
    let forms = rules.iter().enumerate().into_group_map_by(form).into_values().collect_vec();
    let review = |siblings: Vec<(usize, &Arc<Rule>)>| {
        let (indices, rules): (Vec<usize>, Vec<_>) = siblings.into_iter().unzip();
        let results = rules.iter().zip(flaws::review(&rules, policy));
        let reviews = results.map(|(rule, result)| Review::new(rule, policy, result)).collect_vec();
        done(reviews.len());
        indices.into_iter().zip(reviews)
    };
    let results: Vec<_> = forms.into_par_iter().flat_map_iter(review).collect();
    results.into_iter().sorted_by_key(|&(index, _)| index).map(|(_, result)| result).collect()
}

impl Review {
    fn new(rule: &Rule, policy: Policy, (verdict, flaws): (Verdict, Vec<Flaw>)) -> Review {
        let mut review = Review { verdict, flaws, repairs: Vec::new(), holds_as_identity: false };
        if review.verdict.counterexample.is_some() && !rule.is_identity {
            let of_values = check(&rule.as_identity(), policy);
            review.holds_as_identity = of_values.holds();
            review.repairs = repairs(rule, policy);
            // A fault that needs no poison and no undef is the one to hear of first.
            if of_values.counterexample.is_some() && review.repairs.is_empty() {
                review.verdict.counterexample = of_values.counterexample;
            }
        }
        review
    }
}

/// One SMT-LIB script with a query for each mix of widths and each case. The rule holds where all
/// are `unsat`.
pub(crate) fn queries(rule: &Rule, policy: Policy) -> String {
    let queries = |(mix, instance): (Mix, Instance)| {
        let title = format!("; {} at {}", rule.name.escape_debug(), spell_widths(&[mix]));
        if let Some(script) = rule.is_over_reals().then(|| reals::script(&instance)).flatten() {
            return format!("{title}, over the reals\n{script}(reset)\n");
        }
        let query = |case: Option<cases::Case>| {
            let Some(case) = case else {
                return format!("{title}: a case that is too large to write, or not modelled\n");
            };
            let which = match case.kind {
                cases::Kind::Plain => String::new(),
                cases::Kind::Undef => ", with undef values".to_string(),
                cases::Kind::AnyPoison => ", with poison".to_string(),
                cases::Kind::Poison(index) => {
                    format!(", with {} poison", case.name(rule, index).escape_debug())
                }
            };
            let claim = Claim::new(&case);
            format!("{title}{which}\n{}(reset)\n", script(&claim.formula, &claim.query()))
        };
        cases(&instance).map(query).join("")
    };
    mixes(rule, policy).map(queries).join("")
}
