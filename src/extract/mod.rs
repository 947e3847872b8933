//! Cheap terms from a saturated graph.
//!
//! Invariant: cost is of the DAG, and terms are built from their leaves, so none has a cycle.

mod exact;

use itertools::Itertools;
use smallvec::SmallVec;

use crate::draft::{Draft, UNUSABLE};
use crate::semantics::Op;
use crate::target::Cost;
use crate::term::TermId;

/// A graph as plain data. Classes are indices, and the root is class 0.
pub(crate) struct Classes {
    pub(crate) choices: Vec<Vec<Choice>>,
    /// A constant, an input or an instruction that stays, where the class has one.
    pub(crate) ready: Vec<Option<TermId>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Choice {
    pub(crate) op: Op,
    pub(crate) width: u32,
    pub(crate) args: SmallVec<[usize; 3]>,
}

pub(crate) struct Extracted {
    /// Terms for the root that cost less than the limit, the cheapest first.
    pub(crate) candidates: Vec<TermId>,
    /// A cheap term for each class that has one.
    pub(crate) hints: Vec<TermId>,
}

/// `steps` bounds the exhaustive search, which finishes on small graphs.
pub(crate) fn extract(draft: &mut Draft, classes: &Classes, limit: Cost, steps: u32) -> Extracted {
    let best = greedy(draft, classes);
    let mut terms = classes.choices[0]
        .iter()
        .filter_map(|choice| build(draft, choice, &best))
        .chain(best[0])
        .collect_vec();
    terms.extend(exact::search(draft, classes, &best, limit, steps));
    let priced = terms.into_iter().unique().filter(|&id| draft.could_cost_less(id, limit));
    let priced = priced.filter_map(|id| Some((draft.cost(id).filter(|&cost| cost < limit)?, id)));
    Extracted {
        candidates: priced.sorted().map(|(_, id)| id).collect(),
        hints: best.into_iter().flatten().collect(),
    }
}

/// For each class, the cheapest term over the cheapest terms of its operands.
fn greedy(draft: &mut Draft, classes: &Classes) -> Vec<Option<TermId>> {
    let mut best = classes.ready.clone();
    // The round in which each class last got cheaper.
    let mut improved = vec![0; best.len()];
    for round in 1.. {
        for class in (0..best.len()).rev().filter(|&class| classes.ready[class].is_none()) {
            for choice in &classes.choices[class] {
                let has_news = choice.args.iter().any(|&arg| improved[arg] + 1 >= round);
                let Some(term) = has_news.then(|| build(draft, choice, &best)).flatten() else {
                    continue;
                };
                if draft.estimate(term) < best[class].map_or(UNUSABLE, |old| draft.estimate(old)) {
                    (best[class], improved[class]) = (Some(term), round);
                }
            }
        }
        if !improved.contains(&round) {
            break;
        }
    }
    best
}

fn build(draft: &mut Draft, choice: &Choice, class_to_term: &[Option<TermId>]) -> Option<TermId> {
    let args: SmallVec<[TermId; 3]> =
        choice.args.iter().map(|&arg| class_to_term[arg]).collect::<Option<_>>()?;
    Some(draft.operation(choice.op, choice.width, &args))
}
