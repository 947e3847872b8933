//! Changes a candidate that computes the right bits but is poison or undef too often.
//!
//! Nothing here is trusted: a repaired candidate is proved again.

use crate::gate::judge::{Candidate, Trace};
use crate::search::candidates::Draft;
use crate::semantics::term::{Head, Term, TermId};
use crate::semantics::{Flags, Op};

/// Stops the poison that `trace` shows, in the cheapest way.
pub(super) fn remove_poison(
    draft: &mut Draft,
    candidate: &Candidate,
    trace: &Trace,
) -> Option<Candidate> {
    let val = |id: TermId| trace.term_to_val[&id];
    let mut path = vec![Some(candidate.term).filter(|&id| val(id).poison == 1)?];
    while let Some(&source) = path.last().and_then(|&id| {
        let term = &draft.terms[id];
        let is_read = |position: usize| {
            term.op() != Some(Op::Select)
                || position as u128 + val(term.args[0]).bits == 2
                || position == 0
        };
        term.args
            .iter()
            .enumerate()
            .find(|&(position, &arg)| val(arg).poison == 1 && is_read(position))
            .map(|it| it.1)
    }) {
        path.push(source);
    }
    // `and` and `or` pass poison on even where the other operand decides. A select does not.
    for pair in path.windows(2) {
        let (logic, poisoned) = (draft.terms[pair[0]].clone(), pair[1]);
        let Some(op @ (Op::And | Op::Or)) = logic.op() else { continue };
        let (other, deciding) =
            (logic.args[usize::from(logic.args[0] == poisoned)], u128::from(op == Op::Or));
        if logic.width == 1
            && draft.estimate(pair[0]) > 0
            && val(other).poison == 0
            && val(other).bits == deciding
        {
            let decided = draft.constant(1, deciding);
            let args =
                if op == Op::And { [other, poisoned, decided] } else { [other, decided, poisoned] };
            let select = draft.operation(Op::Select, 1, &args);
            return Some(Candidate {
                term: draft.substitute(candidate.term, pair[0], select),
                ..candidate.clone()
            });
        }
    }
    let origin = *path.last()?;
    if let Head::Op(op, flags) = draft.terms[origin].head
        && !flags.is_empty()
        && !draft.region.contains(origin)
    {
        let bare = Term { head: Head::Op(op, Flags::empty()), ..draft.terms[origin].clone() };
        let bare = draft.add(bare);
        let term = draft.substitute(candidate.term, origin, bare);
        return Some(Candidate { term, ..candidate.clone() });
    }
    let promises =
        draft.region.notes.get(origin.index()).is_some_and(|note| !note.ranges.is_empty())
            || !draft.terms[origin].flags().is_empty();
    if promises && draft.terms[origin].op().is_some() && !candidate.stripped.contains(&origin) {
        let stripped = candidate.stripped.iter().copied().chain([origin]).collect();
        return Some(Candidate { term: candidate.term, stripped });
    }
    // Freezing lower would keep more of the value, but only a term that is paid for can change.
    freeze(
        draft,
        candidate,
        path.iter().copied().find(|&id| draft.paid(id).is_empty()).unwrap_or(origin),
    )
}

/// `freeze`, unless an instruction that stays would still read `id` as it is.
pub(super) fn freeze_all_reads(
    draft: &mut Draft,
    candidate: &Candidate,
    id: TermId,
) -> Option<Candidate> {
    let stays_and_reads =
        |&user: &TermId| draft.paid(user).is_empty() && draft.terms[user].args.contains(&id);
    let is_hopeless = draft.terms.cone(&[candidate.term]).iter().any(stays_and_reads);
    if is_hopeless { None } else { freeze(draft, candidate, id) }
}

/// Makes the candidate read a `freeze` of `id`.
fn freeze(draft: &mut Draft, candidate: &Candidate, id: TermId) -> Option<Candidate> {
    let frozen = draft.operation(Op::Freeze, draft.terms[id].width, &[id]);
    let term = draft.substitute(candidate.term, id, frozen);
    (term != candidate.term).then(|| Candidate { term, ..candidate.clone() })
}
