//! Cheap terms from a saturated graph.
//!
//! Invariant: cost is of the DAG under all roots, and terms are built from their leaves, so none has a cycle.

mod bounds;
mod classes;
mod climb;
mod exact;
#[cfg(test)]
mod tests;

use itertools::Itertools;
use smallvec::SmallVec;

pub(crate) use self::bounds::{hides_bounds, keep_bounds};
pub(crate) use self::classes::{Choice, Classes, Roots};
use self::classes::{Options, build};
use crate::search::candidates::{Draft, UNUSABLE};
use crate::semantics::Family;
use crate::semantics::term::TermId;
use crate::target::{Arg, Cost, INSTRUCTION};

pub(crate) struct Extracted {
    /// Terms for the root that cost less than the limit, the cheapest first.
    pub(crate) candidates: Vec<TermId>,
    /// A cheap term for each class that has one.
    pub(crate) hints: Vec<TermId>,
}

/// `steps` bounds the search, which is exact on small graphs.
pub(crate) fn extract(draft: &mut Draft, classes: &Classes, limit: Cost, steps: u32) -> Extracted {
    let (best, may_grow) = (greedy(draft, classes), draft.may_grow);
    let mut terms = classes.choices[0]
        .iter()
        // These may pass through the root's own class, and a table may like such a detour.
        .filter(|choice| !may_grow && choice.op.family() != Family::Literal)
        .filter_map(|choice| build(draft, choice, &best))
        .chain(best[0])
        .collect_vec();
    terms.retain(|&id| draft.could_cost_less(id, limit));
    // The finer searches price operators on scalars.
    if classes.ready[0].is_none() && !draft.region.is_wide() {
        terms.extend(search(draft, classes, &best, &[0], limit, steps).into_iter().flatten());
    }
    let priced = terms.into_iter().unique();
    let priced = priced.filter_map(|id| Some((draft.cost(id).filter(|&cost| cost < limit)?, id)));
    Extracted {
        candidates: priced.sorted().map(|(_, id)| id).collect(),
        hints: best.into_iter().flatten().collect(),
    }
}

/// The cheapest terms for all of the classes `roots` together, if they are a gain.
pub(crate) fn extract_jointly(
    draft: &mut Draft,
    classes: &Classes,
    roots: &[usize],
    steps: u32,
) -> Option<Roots> {
    let (best, limit) = (greedy(draft, classes), draft.original_cost());
    let found = search(draft, classes, &best, roots, limit, steps).into_iter();
    found.filter_map(|terms| Some((draft.cost_of(&terms)?, terms))).min().map(|it| it.1)
}

fn search(
    draft: &mut Draft,
    classes: &Classes,
    greedy: &[Option<TermId>],
    roots: &[usize],
    limit: Cost,
    steps: u32,
) -> Vec<Roots> {
    let options = options(draft, classes, greedy);
    if !draft.may_grow || is_small(&options, steps) {
        exact::search(draft, classes, &options, roots, limit, steps)
    } else {
        climb::search(draft, classes, &options, roots, steps, INSTRUCTION)
    }
}

/// Terms for the root that are among the cheapest, whether or not they are a gain.
pub(crate) fn programs(draft: &mut Draft, classes: &Classes, steps: u32) -> Vec<TermId> {
    let best = greedy(draft, classes);
    let options = options(draft, classes, &best);
    climb::search(draft, classes, &options, &[0], steps, climb::DETOUR)
        .into_iter()
        .flatten()
        .collect()
}

fn options(draft: &Draft, classes: &Classes, greedy: &[Option<TermId>]) -> Options {
    let option = |(index, choice): (usize, &Choice)| {
        let terms: SmallVec<[TermId; 3]> =
            choice.args.iter().map(|&arg| greedy[arg]).collect::<Option<_>>()?;
        let args: SmallVec<[Arg; 3]> =
            terms.iter().map(|&term| Arg::of(&draft.terms, term)).collect();
        let price = draft.price_of(choice.op, choice.width, &args);
        (price < UNUSABLE).then(|| (draft.estimate_over(price, &terms), index, price))
    };
    let of_class = |(choices, ready): (&Vec<Choice>, &Option<TermId>)| {
        let priced = choices.iter().enumerate().filter(|_| ready.is_none()).filter_map(option);
        priced.sorted().map(|(_, index, price)| (index, price)).collect()
    };
    classes.choices.iter().zip(&classes.ready).map(of_class).collect()
}

/// Whether `steps` are sure to suffice for trying every program.
fn is_small(options: &Options, steps: u32) -> bool {
    let counts = || options.iter().map(Vec::len).filter(|&count| count > 0);
    counts().fold(counts().count() + 1, usize::saturating_mul) <= steps as usize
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
