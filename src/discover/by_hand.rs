//! Takes in rules that a person wrote, so that they get the evidence and the patch of a find.

use std::sync::Arc;

use super::fold::Fold;
use super::generalize::General;
use super::lit::Sample;
use crate::rules::{Outcome, Policy, Rule, check_all};

/// Why a rule may not go into a compiler.
pub(crate) struct Rejection {
    pub(crate) is_refuted: bool,
    pub(crate) reason: String,
}

/// Each rule, if it is proved as a refinement. That an `identity` claims less is no excuse.
pub(crate) fn proved(rules: &[Arc<Rule>]) -> Vec<Result<General, Rejection>> {
    let claims: Vec<_> = rules.iter().map(|it| Arc::new(it.as_refinement())).collect();
    let reviews = check_all(&claims, Policy::STANDARD, |_| {});
    let judge = |(rule, review): (Arc<Rule>, crate::rules::Review)| {
        let (is_refuted, reason) = match review.flaws.iter().find(|it| it.is_fatal()) {
            Some(flaw) => (true, flaw.to_string()),
            None if review.verdict.outcome() == Outcome::Unknown => {
                (false, "it is not proved".into())
            }
            None => (true, "it is wrong as a fold; `peepsat verify` shows why of a `rule`".into()),
        };
        General::passed(&rule.standalone(), (rule, review)).ok_or(Rejection { is_refuted, reason })
    };
    claims.into_iter().zip(reviews).map(judge).collect()
}

/// An instance of a rule on scalars, with constants for which its guards hold.
pub(crate) fn example(rule: &Rule) -> Option<Fold> {
    let trees = rule.trees().filter(|_| !rule.crosses_lanes())?;
    Sample::draw(rule, &trees, 4).iter().find_map(|it| it.fold(rule, &trees))
}
