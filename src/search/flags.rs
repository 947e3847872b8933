//! Gives the new instructions of a proved candidate the flags that keep it proved.
//!
//! A flag is a courtesy to later passes, and each is proved again.

use itertools::Itertools;

use crate::gate::judge::{Candidate, Judge, Proof};
use crate::search::candidates::Draft;
use crate::search::samples::Samples;
use crate::semantics::term::{Head, Term, TermId};
use crate::semantics::{Flags, Op, Sort};

pub(super) fn add_flags(
    judge: &mut Judge,
    draft: &mut Draft,
    samples: &mut Samples,
    proved: (Candidate, Proof),
) -> Proof {
    let (mut candidate, mut proof) =
        with_math_flags(judge, draft, samples, &proved.0).unwrap_or(proved);
    // Flagging a term renumbers those above it but keeps their order.
    for (position, flag) in (0..draft.paid(candidate.term).len())
        .cartesian_product((Flags::all() - Flags::MATH).iter().collect_vec())
    {
        let Some(&id) = draft.paid(candidate.term).get(position) else { break };
        let Head::Op(op, flags) = draft.terms[id].head else { continue };
        let is_useful = !matches!(op, Op::Eq | Op::Ne | Op::Slt | Op::Sle) && !flags.contains(flag);
        if draft.region.contains(id) || !is_useful || !draft.dialect.flags_of(op).contains(flag) {
            continue;
        }
        let flagged =
            draft.add(Term { head: Head::Op(op, flags | flag), ..draft.terms[id].clone() });
        if samples.makes_poison(&draft.terms, flagged) {
            continue;
        }
        let term = draft.substitute(candidate.term, id, flagged);
        let stricter = Candidate { term, ..candidate.clone() };
        if let Some(own) = judge.glance(&draft.terms, &stricter) {
            (candidate, proof) = (stricter, own);
        }
    }
    proof
}

/// Tries the flags that any old instruction has, then those that all have. A flag that licenses
/// rewrites passes on only if all arithmetic had it, as the Language Reference asks.
fn with_math_flags(
    judge: &mut Judge,
    draft: &mut Draft,
    samples: &mut Samples,
    proved: &Candidate,
) -> Option<(Candidate, Proof)> {
    let region = draft.region;
    let dying = region.terms.iter().filter(|(id, _)| region.dies(*id)).map(|(_, term)| term);
    let floats: Vec<&Term> = dying
        .filter(|it| it.op().is_some_and(Op::is_float) || it.flags().intersects(Flags::MATH))
        .collect();
    let any = floats.iter().fold(Flags::empty(), |all, it| all | it.flags()) & Flags::MATH;
    let common = floats.iter().fold(any, |all, it| all & it.flags());
    let (rewrite, exact) =
        (region.licence(&draft.terms, proved.term) & Flags::REWRITE, any - Flags::REWRITE);
    let sets = [exact, exact - Flags::NSZ, common - Flags::REWRITE, Flags::empty()];
    let terms =
        sets.into_iter().dedup().map(|it| with_flags(draft, samples, proved.term, it | rewrite));
    let terms = terms.take_while(|&term| term != proved.term).collect_vec();
    terms.into_iter().find_map(|term| {
        let candidate = Candidate { term, ..proved.clone() };
        let proof = judge.examine(&draft.terms, &candidate).ok()?;
        Some((candidate, proof))
    })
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
