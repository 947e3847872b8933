//! Rules with `reassoc`, `arcp` or `contract`, which the gate proves over the real numbers.

use super::policy::{Policy, Size};
use crate::gate::reals::Rewrite;
use crate::rules::rule::Instance;
use crate::solve::Equality;

/// It fails also where the flags do not allow the rule. Guards play no part.
pub(super) fn decide(instance: &Instance, policy: Policy) -> Equality {
    let budget = Policy { timeout: policy.timeout, ..Policy::STANDARD }.budget(Size::Floats);
    rewrite(instance).map_or(Equality::Fails, |it| it.decide(budget))
}

/// The query in which each constant stands for itself, if the flags allow the rule.
pub(super) fn script(instance: &Instance) -> Option<String> {
    rewrite(instance)?.equations().next().map(|it| it.script())
}

fn rewrite(instance: &Instance) -> Option<Rewrite<'_>> {
    let is_scalar = instance.terms.iter().all(|it| it.1.is_plain());
    Rewrite::new(&instance.terms, [instance.lhs, instance.rhs], |_| false).filter(|_| is_scalar)
}
