//! Gives the new float instructions of a proved candidate the fast-math flags of the old ones.

use super::{Candidate, Finding, Judge, Proof};
use crate::search::candidates::Draft;
use crate::search::samples::Samples;
use crate::semantics::term::{Head, Term, TermId};
use crate::semantics::{Flags, Op, Sort};

impl Judge {
    /// Tries the flags that any old instruction has, then those that all have. A flag that
    /// licenses rewrites passes on only if all arithmetic had it, as the Language Reference asks.
    pub(super) fn add_math_flags(
        &mut self,
        draft: &mut Draft,
        samples: &mut Samples,
        proof: &mut Proof,
    ) {
        let region = draft.region;
        let dying = region.terms.iter().filter(|(id, _)| region.dies(*id)).map(|(_, term)| term);
        let floats: Vec<&Term> = dying
            .filter(|it| it.op().is_some_and(Op::is_float) || it.flags().intersects(Flags::MATH))
            .collect();
        let any = floats.iter().fold(Flags::empty(), |all, it| all | it.flags()) & Flags::MATH;
        let common = |is_counted: fn(Op) -> bool| {
            let counted = floats.iter().filter(|it| it.op().is_some_and(is_counted));
            counted.map(|it| it.flags()).reduce(|a, b| a & b).unwrap_or_default() & Flags::MATH
        };
        let (rewrite, exact) = (common(Op::is_float_math) & Flags::REWRITE, any - Flags::REWRITE);
        let mut sets =
            vec![exact, exact - Flags::NSZ, common(|_| true) - Flags::REWRITE, Flags::empty()];
        sets.dedup();
        for flags in sets {
            let term = with_flags(draft, samples, proof.candidate.term, flags | rewrite);
            let candidate = Candidate { term, ..proof.candidate.clone() };
            // The flags that license rewrites change no formula.
            if term == proof.candidate.term
                || flags.is_empty()
                || matches!(self.examine(draft, &candidate), Finding::Refines(_))
            {
                return proof.candidate = candidate;
            }
        }
    }
}

/// `root` with those of `wanted` on each new float instruction that make no poison on the samples.
pub(crate) fn with_flags(
    draft: &mut Draft,
    samples: &mut Samples,
    mut root: TermId,
    wanted: Flags,
) -> TermId {
    // Flagging a term renumbers those above it but keeps their order.
    for position in 0..draft.paid(root).len() {
        let Some(&id) = draft.paid(root).get(position) else { break };
        let Head::Op(op, mut flags) = draft.terms[id].head else { continue };
        let sorts = draft.region.sorts(root, |id| &draft.terms[id]).unwrap_or_default();
        let allowed = match sorts.iter().find(|it| it.0 == id) {
            Some((_, Sort::Float)) if op == Op::Select => Flags::MATH,
            Some(_) => draft.dialect.flags_of(op),
            None => continue,
        };
        let mut flagged = id;
        for flag in wanted & allowed {
            let trial =
                draft.add(Term { head: Head::Op(op, flags | flag), ..draft.terms[id].clone() });
            if !samples.makes_poison(&draft.terms, trial) {
                (flagged, flags) = (trial, flags | flag);
            }
        }
        root = draft.substitute(root, id, flagged);
    }
    root
}
