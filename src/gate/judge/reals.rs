//! Decides whether the flags of a region let a candidate that is not bit-exact replace its root.

use super::scalar::Objection;
use super::sides::{Candidate, Sides};
use super::undef;
use crate::gate::reals::Rewrite;
use crate::semantics::Op;
use crate::semantics::term::TermId;
use crate::solve::{Budget, Equality, Method};

pub(super) fn examine(
    sides: &Sides,
    candidate: &Candidate,
    budget: Budget,
) -> Result<Method, Objection> {
    let Sides { region, terms, .. } = *sides;
    let (old, new) = (terms.cone(&[region.root]), terms.cone(&[candidate.term]));
    let is_kept = |id: TermId| region.contains(id) && (!region.dies(id) || new.contains(&id));
    // A negation that only the candidate reads could be poison by its own flags.
    let is_stray = |id: &TermId| {
        region.contains(*id) && terms[*id].op() == Some(Op::FNeg) && !old.contains(id)
    };
    let is_plain = !region.is_wide() && candidate.stripped.is_empty() && !new.iter().any(is_stray);
    let rewrite = is_plain.then(|| Rewrite::new(terms, [region.root, candidate.term], is_kept));
    let rewrite = rewrite.flatten().ok_or(Objection::Unfit)?;
    // Whatever the candidate picks for an undef value that it reads once, the source can pick too.
    if let Some(leaf) = rewrite.repeated().find(|&it| undef::may_be_undef(sides, it)) {
        return Err(Objection::ReadsUndef(leaf));
    }
    match rewrite.decide(budget) {
        Equality::Holds(method) => Ok(method),
        Equality::Fails => Err(Objection::Unfit),
        Equality::Unknown => Err(Objection::Unknown),
    }
}
