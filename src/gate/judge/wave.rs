//! Decides refinement in a region that sees the wave: each value becomes a vector with a lane for
//! each thread, under an arbitrary execution mask.
//!
//! Invariant: where the size of the wave is not known, both sizes are proved.

use super::lanes;
use super::scalar::Objection;
use super::sides::{Candidate, Sides};
use crate::gate::region::{Note, Region};
use crate::semantics::term::{TermId, Terms};
use crate::semantics::{EXEC, Op, on_wave};
use crate::solve::{Budget, Method};

pub(super) fn examine(
    sides: &Sides,
    candidate: &Candidate,
    budget: Budget,
) -> Result<Method, Objection> {
    let is_scalar = sides.terms.iter().all(|(_, term)| term.lanes.is_none());
    let is_call = sides.region.terms[sides.region.root].op().is_some_and(Op::sees_wave);
    if !is_scalar || !is_call || !candidate.stripped.is_empty() {
        return Err(Objection::Unfit);
    }
    let known = sides.region.notes[sides.region.root.index()].wave;
    let mut sizes = [32, 64].into_iter().filter(|&size| known.is_none_or(|it| it == size));
    sizes.try_fold(Method::Structure, |method, size| {
        let (region, terms, term) = widened(sides, candidate.term, size);
        let sides = Sides { region: &region, terms: &terms, ties_reads: true };
        Ok(method.max(lanes::examine(&sides, &term.into(), budget)?))
    })
}

/// The region on a wave of `size` lanes, its terms followed by the candidate's, and the candidate.
fn widened(sides: &Sides, candidate: TermId, size: u8) -> (Region, Terms, TermId) {
    let old = sides.region;
    let is_uniform = |id: TermId| old.notes[id.index()].is_uniform;
    let (terms, old_to_new) = on_wave(sides.terms, size, is_uniform);
    let last = old_to_new[old.terms.len() - 1];
    let mut notes = vec![Note::default(); last.index() + 1];
    notes[EXEC.index()].noundef = true;
    for (new, note) in old_to_new.iter().zip(&old.notes) {
        // A uniform input is a scalar, two terms before the vector that is made of it.
        notes[new.index() - if note.is_uniform { 2 } else { 0 }] = note.clone();
    }
    let mut given = Terms::default();
    terms.iter().take(notes.len()).for_each(|(_, term)| _ = given.push(term.clone()));
    let region = Region { terms: given, notes, root: old_to_new[old.root.index()], ..old.clone() };
    (region, terms, old_to_new[candidate.index()])
}
