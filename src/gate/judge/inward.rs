//! Finds the part in which a candidate differs from the root.
//!
//! Invariant: if the new term of a pair refines the old one, the candidate refines the root. That
//! is so because an instruction whose operand is refined, and which gains no flag, is refined.

use itertools::Itertools;

use super::sides::Sides;
use crate::semantics::term::TermId;

/// Pairs of an old and a new term, from the root and `candidate` inward.
pub(super) fn pairs(sides: &Sides, candidate: TermId) -> Vec<(TermId, TermId)> {
    let region = sides.region;
    let inward = |&(old, new): &(TermId, TermId)| {
        let (outer, replaced) = (&sides.terms[old], &sides.terms[new]);
        let is_alike = region.dies(old)
            && region.subject() == region.root
            && !region.contains(new)
            && (outer.op(), outer.width) == (replaced.op(), replaced.width)
            && outer.flags().contains(replaced.flags());
        let op = outer.op().filter(|_| is_alike)?;
        let differing = |args: Vec<TermId>| {
            outer.args.iter().copied().zip(args).filter(|(a, b)| a != b).exactly_one().ok()
        };
        let commuted = || op.commutes().then(|| replaced.args.iter().rev().copied().collect());
        let (old, new) = differing(replaced.args.to_vec()).or_else(|| differing(commuted()?))?;
        // The source must be free to choose below `old` without a thought for the other operands.
        let others =
            sides.terms.cone(&outer.args.iter().copied().filter(|&it| it != old).collect_vec());
        let is_tied = |id: &TermId| sides.terms[*id].can_vary() && others.contains(id);
        let is_free = outer.args.iter().filter(|&&it| it == old).count() == 1
            && !sides.terms.cone(&[old]).iter().any(is_tied);
        (is_free && sides.terms[old].width == sides.terms[new].width).then_some((old, new))
    };
    std::iter::successors(Some((region.root, candidate)), inward).collect()
}
