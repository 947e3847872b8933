//! Extends a proof to inputs that are undef, wholly or in part.
//!
//! Such an input is a set of values, and every read of it picks one anew, also through the
//! instructions between. A candidate that reads it once picks a value that the source can pick
//! for all its own reads, which is the case already proved. Otherwise the source must be able to
//! match any picks of the candidate, using only those same values.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::local;
use super::sides::{Candidate, Sides};
use crate::semantics::Op;
use crate::semantics::term::{Head, TermId};
use crate::solve::Budget;

const MAX_COMPARED: u32 = 500;

/// A value that must be frozen before a candidate that is otherwise proved may be used.
pub(super) fn hazard(sides: &Sides, candidate: &Candidate, budget: Budget) -> Option<TermId> {
    let region = sides.region;
    if region.subject() != region.root {
        // All users of a `freeze` see one value, so its replacement must not be undef at all.
        return unfrozen_input(sides, candidate.term);
    }
    let repeated = |root: TermId, leaves: &[TermId]| {
        let reads = count_reads(sides, root, leaves).into_iter();
        reads
            .filter(|&(id, count)| count > 1 && may_be_undef(sides, id))
            .map(|(id, _)| id)
            .collect_vec()
    };
    let inputs = repeated(candidate.term, &region.inputs().collect_vec());
    inputs.first()?;
    if reads_alike(sides, [region.root, candidate.term], &mut { MAX_COMPARED })
        || (region.has_floats() && local::holds_read_by_read(sides, candidate, &inputs, budget))
        || local::prove(sides, candidate, repeated, budget).is_some()
    {
        return None;
    }
    // One `freeze` covers all that is read only through it. Of those needed, the lowest goes
    // first, since it may make the others needless.
    let mut needed = Vec::new();
    for id in sides.terms.cone(&[candidate.term]).into_iter().rev() {
        needed.push(id);
        if !repeated(candidate.term, &needed).contains(&id) {
            needed.pop();
        }
    }
    needed.pop()
}

/// Whether `root` may stand in with no thought of undef, as it picks each such value once.
pub(super) fn reads_once(sides: &Sides, root: TermId) -> bool {
    let is_undef = |id: &TermId| sides.terms[*id].head == Head::plain(Op::Undef);
    let is_repeated = |&(id, count): &(TermId, usize)| count > 1 && may_be_undef(sides, id);
    sides.region.subject() == sides.region.root
        && !sides.terms.cone(&[root]).iter().any(is_undef)
        && !count_reads(sides, root, &[]).iter().any(is_repeated)
}

/// Whether `new` is `old` with no more flags, so that the source can follow it read by read.
fn reads_alike(sides: &Sides, [old, new]: [TermId; 2], fuel: &mut u32) -> bool {
    let (before, after) = (&sides.terms[old], &sides.terms[new]);
    let is_alike = !sides.region.contains(new)
        && (before.op(), before.width) == (after.op(), after.width)
        && before.flags().contains(after.flags());
    let Some(op) = before.op().filter(|_| is_alike && *fuel > 0) else { return old == new };
    *fuel -= 1;
    let mut follows = |args: &mut dyn Iterator<Item = &TermId>| {
        before.args.iter().zip(args).all(|(&old, &new)| reads_alike(sides, [old, new], fuel))
    };
    follows(&mut after.args.iter()) || (op.commutes() && follows(&mut after.args.iter().rev()))
}

pub(super) fn may_be_undef(sides: &Sides, id: TermId) -> bool {
    unfrozen_input(sides, id).is_some()
}

fn unfrozen_input(sides: &Sides, root: TermId) -> Option<TermId> {
    let is_loose = |id: TermId| {
        matches!(sides.terms[id].head, Head::Input(_)) && !sides.region.notes[id.index()].noundef
    };
    let frozen = sides
        .terms
        .cone(&[root])
        .into_iter()
        .filter(|&id| sides.terms[id].op() == Some(Op::Freeze))
        .collect_vec();
    let reads = count_reads(sides, root, &frozen);
    reads.into_iter().map(|(id, _)| id).find(|&id| is_loose(id))
}

/// How many paths lead from `root` to each input and each of `stops`. A `freeze` reads once.
fn count_reads(sides: &Sides, root: TermId, stops: &[TermId]) -> Vec<(TermId, usize)> {
    let mut term_to_paths = FxHashMap::from_iter([(root, 1usize)]);
    let mut reads = Vec::new();
    for id in sides.terms.cone(&[root]).into_iter().rev() {
        let (term, Some(&paths)) = (&sides.terms[id], term_to_paths.get(&id)) else { continue };
        if stops.contains(&id) || matches!(term.head, Head::Input(_)) {
            reads.push((id, paths));
            continue;
        }
        for &arg in &term.args {
            let total = term_to_paths.entry(arg).or_default();
            *total = total.saturating_add(if term.op() == Some(Op::Freeze) { 1 } else { paths });
        }
    }
    reads
}
