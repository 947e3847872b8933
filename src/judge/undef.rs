//! Extends a proof to inputs that are undef, wholly or in part.
//!
//! Such an input is a set of values, and every read of it picks one anew, also through the
//! instructions between. A candidate that reads it once picks a value that the source can pick
//! for all its own reads, which is the case already proved. Otherwise the source must be able to
//! match any picks of the candidate, using only those same values.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Candidate;
use super::refine::{any_value, mismatch, target_step};
use crate::draft::Draft;
use crate::prove::{Answer, Budget, Expr, Formula, Query, decide};
use crate::semantics::{Domain, Op, Val};
use crate::term::{Head, TermId};

/// Both sides are expanded into trees, of at most this many terms together.
const MAX_TREE: usize = 160;
const MAX_CHOICES: usize = 12;

/// A value that must be frozen before a candidate that is otherwise proved may be used.
pub(super) fn hazard(draft: &Draft, candidate: &Candidate, budget: Budget) -> Option<TermId> {
    let region = draft.region;
    if region.subject() != region.root {
        // All users of a `freeze` see one value, so its replacement must not be undef at all.
        return unfrozen_input(draft, candidate.term);
    }
    let repeated = |leaves: &[TermId]| {
        let reads = count_reads(draft, candidate.term, leaves).into_iter();
        reads
            .filter(|&(id, count)| count > 1 && may_be_undef(draft, id))
            .map(|(id, _)| id)
            .collect_vec()
    };
    let inputs = region.inputs().collect_vec();
    let &input = repeated(&inputs).first()?;
    let coarse = leaves(draft, candidate.term);
    let mut cuts = [&coarse, &inputs].into_iter().dedup();
    let holds =
        cuts.any(|leaves| holds_strictly(draft, candidate, leaves, &repeated(leaves), budget));
    (!holds).then(|| repeated(&coarse).first().copied().unwrap_or(input))
}

fn may_be_undef(draft: &Draft, id: TermId) -> bool {
    unfrozen_input(draft, id).is_some()
}

fn unfrozen_input(draft: &Draft, root: TermId) -> Option<TermId> {
    let is_loose = |id: TermId| {
        matches!(draft.terms[id].head, Head::Input(_)) && !draft.region.notes[id.index()].noundef
    };
    let frozen = draft
        .terms
        .cone(&[root])
        .into_iter()
        .filter(|&id| draft.terms[id].op() == Some(Op::Freeze))
        .collect_vec();
    let reads = count_reads(draft, root, &frozen);
    reads.into_iter().map(|(id, _)| id).find(|&id| is_loose(id))
}

/// The terms that a proof may take as unknown sets: the inputs, and the reused instructions
/// through which alone both sides reach the possibly undef inputs below them.
fn leaves(draft: &Draft, term: TermId) -> Vec<TermId> {
    let region = draft.region;
    let mut leaves = region.inputs().collect_vec();
    for id in draft
        .terms
        .cone(&[term])
        .into_iter()
        .filter(|&id| region.contains(id) && draft.terms[id].op().is_some())
    {
        let below = draft.terms.cone(&[id]);
        let bypasses = |&root: &TermId| {
            let reads = count_reads(draft, root, &[id]);
            reads
                .iter()
                .any(|&(read, _)| read != id && below.contains(&read) && may_be_undef(draft, read))
        };
        if ![term, region.root].iter().any(bypasses) {
            leaves.push(id);
        }
    }
    leaves
}

/// How many paths lead from `root` to each input and each of `stops`. A `freeze` reads once.
fn count_reads(draft: &Draft, root: TermId, stops: &[TermId]) -> Vec<(TermId, usize)> {
    let mut term_to_paths = FxHashMap::from_iter([(root, 1usize)]);
    let mut reads = Vec::new();
    for id in draft.terms.cone(&[root]).into_iter().rev() {
        let (term, Some(&paths)) = (&draft.terms[id], term_to_paths.get(&id)) else { continue };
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

/// The facts are left out, and a leaf may have any value, which only makes the claim stronger.
fn holds_strictly(
    draft: &Draft,
    candidate: &Candidate,
    leaves: &[TermId],
    repeated: &[TermId],
    budget: Budget,
) -> bool {
    let mut formula = Formula::default();
    let never = formula.truth(false);
    let mut trees = Trees {
        draft,
        candidate,
        leaves,
        repeated,
        formula,
        leaf_to_picks: FxHashMap::default(),
        frozen_to_val: FxHashMap::default(),
        choices: Vec::new(),
        size: 0,
    };
    let (mut target_ub, mut source_ub) = (never, never);
    let Some(actual) = trees.target(candidate.term, &mut target_ub) else { return false };
    let Some(expected) = trees.source(draft.region.root, &mut source_ub) else { return false };
    let formula = &mut trees.formula;
    let excused = formula.or(source_ub, expected.poison);
    let (care, wrong) = (formula.not(excused), mismatch(formula, expected, actual, target_ub));
    let query =
        Query { goal: formula.and(care, wrong), for_all: trees.choices, ..Query::default() };
    query.for_all.len() <= MAX_CHOICES
        && matches!(decide(formula, &query, budget), Answer::Impossible(_))
}

struct Trees<'a> {
    draft: &'a Draft<'a>,
    candidate: &'a Candidate,
    leaves: &'a [TermId],
    repeated: &'a [TermId],
    formula: Formula,
    leaf_to_picks: FxHashMap<TermId, Vec<Val<Expr>>>,
    frozen_to_val: FxHashMap<TermId, Val<Expr>>,
    /// Which pick each read of the source takes.
    choices: Vec<Expr>,
    size: usize,
}

impl Trees<'_> {
    fn target(&mut self, id: TermId, ub: &mut Expr) -> Option<Val<Expr>> {
        self.size = Some(self.size + 1).filter(|&size| size < MAX_TREE)?;
        if self.leaves.contains(&id) {
            return self.picks(id, self.repeated.contains(&id)).last().copied();
        }
        if let Some(&val) = self.frozen_to_val.get(&id) {
            return Some(val);
        }
        let term = &self.draft.terms[id];
        let args = term.args.iter().map(|&arg| self.target(arg, ub)).collect::<Option<_>>()?;
        let val = target_step(&mut self.formula, self.draft, self.candidate, id, args, ub);
        if term.op() == Some(Op::Freeze) {
            self.frozen_to_val.insert(id, val);
        }
        Some(val)
    }

    fn source(&mut self, id: TermId, ub: &mut Expr) -> Option<Val<Expr>> {
        self.size = Some(self.size + 1).filter(|&size| size < MAX_TREE)?;
        if self.leaves.contains(&id) {
            return self.picks(id, false).to_vec().into_iter().reduce(|a, b| {
                let choice = self.formula.variable(1);
                self.choices.push(choice);
                Val {
                    bits: self.formula.ite(choice, a.bits, b.bits),
                    poison: self.formula.ite(choice, a.poison, b.poison),
                }
            });
        }
        let term = &self.draft.terms[id];
        let args: Vec<_> =
            term.args.iter().map(|&arg| self.source(arg, ub)).collect::<Option<_>>()?;
        let (val, undefined) = self.draft.region.step(&mut self.formula, (id, term), &args, true);
        *ub = self.formula.or(*ub, undefined);
        Some(val)
    }

    /// The values that reads of `leaf` have picked: at least one, and one more if `anew`.
    fn picks(&mut self, leaf: TermId, anew: bool) -> &[Val<Expr>] {
        let (region, picks) = (self.draft.region, self.leaf_to_picks.entry(leaf).or_default());
        if anew || picks.is_empty() {
            let val = any_value(&mut self.formula, region, leaf);
            let is_input = region.terms[leaf].op().is_none();
            picks.push(if is_input {
                region.step(&mut self.formula, (leaf, &region.terms[leaf]), &[val], true).0
            } else {
                val
            });
        }
        picks
    }
}
