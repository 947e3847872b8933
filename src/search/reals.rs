//! Looks for cheaper arithmetic that is equal only as real numbers: rules first, then synthesis.

use itertools::Itertools;

use crate::gate::judge::{Candidate, Judge, Objection, Proof};
use crate::gate::region::Region;
use crate::search::best::Tally;
use crate::search::candidates::Draft;
use crate::search::egraph::{Book, Graph, Limits};
use crate::search::extract::extract;
use crate::search::repair::freeze_all_reads;
use crate::search::synthesize::collect_terms;
use crate::semantics::term::{Head, Term, TermId};
use crate::semantics::{Flags, Op};
use crate::solve::Budget;
use crate::target::Cost;

const MAX_CANDIDATES: usize = 8;
const MAX_FREEZES: usize = 2;

pub(super) struct Effort {
    pub(super) graph: Limits,
    pub(super) extraction_steps: u32,
    pub(super) synthesizes: bool,
    pub(super) proof: Budget,
}

pub(super) struct Found {
    pub(super) proof: Proof,
    pub(super) cost: Cost,
    /// `None` if only synthesis reaches it.
    pub(super) rules: Option<Vec<String>>,
}

/// The operations that may be rewritten together with the root. It is empty if the root may not be.
pub(crate) fn loose_terms(region: &Region) -> Vec<TermId> {
    let root = &region.terms[region.root];
    let flags = root.flags() & (Flags::REASSOC | Flags::ARCP | Flags::CONTRACT);
    let shared = if flags.contains(Flags::REASSOC) { Flags::REASSOC } else { flags };
    let is_loose = |id: &TermId| match region.terms[*id].head {
        Head::Op(Op::FNeg, _) => *id != region.root,
        Head::Op(op, own) => {
            region.dies(*id)
                && op.is_real_arithmetic()
                && op.is_float_math()
                && own.intersects(shared)
        }
        _ => false,
    };
    let (mut loose, mut work) = (Vec::new(), vec![region.root]);
    while let Some(id) = work.pop() {
        if is_loose(&id) && !loose.contains(&id) && !region.is_wide() {
            loose.push(id);
            work.extend(&region.terms[id].args);
        }
    }
    loose
}

/// The cheapest candidate below `limit` that is proved.
pub(super) fn search(
    (draft, loose): (&mut Draft, &[TermId]),
    book: &Book,
    effort: &Effort,
    limit: Cost,
    tally: &mut Tally,
) -> Option<Found> {
    let region = draft.region;
    let mut graph = Graph::over_reals(region, loose, false);
    graph.saturate(book, effort.graph);
    let classes = graph.classes(draft);
    let by_rules = extract(draft, &classes, limit, effort.extraction_steps).candidates;
    let collected = if effort.synthesizes { collect_terms(draft, loose) } else { Vec::new() };
    // A contraction saves nothing that the back end would not, so it loses a tie.
    let priced = by_rules.iter().chain(&collected).unique().filter_map(|&id| {
        let fuses = |it: &&TermId| draft.terms[**it].op() == Some(Op::FMulAdd);
        Some(((draft.cost(id)?, draft.paid(id).iter().filter(fuses).count()), id))
    });
    let ranked = priced.sorted_by_key(|it| it.0).take(MAX_CANDIDATES).collect_vec();
    let (mut judge, mut limit, mut best) = (Judge::new(region, effort.proof), limit, None);
    for ((cost, _), term) in ranked {
        if cost >= limit {
            break;
        }
        tally.candidates += 1;
        match prove(&mut judge, draft, term, limit) {
            Ok((proof, cost)) => (limit, best) = (cost, Some((term, proof))),
            Err(Objection::Unknown) => tally.undecided += 1,
            Err(_) => tally.refuted += 1,
        }
    }
    let (term, proof) = best?;
    let rules = by_rules.contains(&term).then(|| {
        Graph::over_reals(region, loose, true).chain(book, effort.graph, &draft.terms, term)
    });
    Some(Found { proof, cost: limit, rules: rules.flatten() })
}

/// Proves `term`, with the flags that it inherits and a `freeze` where it needs one.
fn prove(
    judge: &mut Judge,
    draft: &mut Draft,
    term: TermId,
    limit: Cost,
) -> Result<(Proof, Cost), Objection> {
    let mut candidate = Candidate::from(with_licence(draft, term));
    for _ in 0..=MAX_FREEZES {
        let cost = draft.cost(candidate.term).filter(|&it| it < limit).ok_or(Objection::Unfit)?;
        match judge.examine_over_reals(&draft.terms, &candidate) {
            Err(Objection::ReadsUndef(leaf)) => {
                candidate = freeze_all_reads(draft, &candidate, leaf).ok_or(Objection::Unfit)?
            }
            answer => return answer.map(|proof| (proof, cost)),
        }
    }
    Err(Objection::Unfit)
}

/// `root` with the flags of all the arithmetic that it replaces on each new operation.
fn with_licence(draft: &mut Draft, mut root: TermId) -> TermId {
    let licence = draft.region.licence(&draft.terms, root);
    // Flagging a term renumbers those above it but keeps their order.
    for position in 0..draft.paid(root).len() {
        let Some(&id) = draft.paid(root).get(position) else { break };
        if let Some(op) = draft.terms[id].op().filter(|_| !draft.region.contains(id)) {
            let head = Head::Op(op, licence & op.allowed_flags());
            let flagged = draft.add(Term { head, ..draft.terms[id].clone() });
            root = draft.substitute(root, id, flagged);
        }
    }
    root
}
