//! Cuts a small query out of the formulas of a large function.
//!
//! Invariant: an excerpt only turns subterms into variables and leaves facts out, so if it has
//! no model, the whole query has none.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::gate::refine::values;
use crate::semantics::Domain;
use crate::solve::{Expr, Formula, Query};

/// How much an excerpt keeps.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    /// Levels of operands below the parts that changed.
    depth: usize,
    /// Times that facts about what is kept are added.
    rounds: usize,
}

/// The excerpts to try, from the smallest.
pub(super) const REACHES: [Reach; 6] = [
    Reach { depth: 0, rounds: 0 },
    Reach { depth: 2, rounds: 0 },
    Reach { depth: 1, rounds: 1 },
    Reach { depth: 5, rounds: 1 },
    Reach { depth: 12, rounds: 2 },
    Reach { depth: 48, rounds: 3 },
];

/// A fact is relevant if it is at most this many levels, plus the depth, above a kept part.
const FACT_LEVELS: usize = 6;

/// Can `goal` hold together with `facts`? The parts in `changed` are always kept.
pub(super) fn excerpt(
    f: &Formula,
    goal: Expr,
    changed: &[Expr],
    facts: &[Expr],
    reach: Reach,
) -> (Formula, Query) {
    let mut kept = FxHashSet::default();
    keep(f, &mut kept, changed, reach.depth);
    let mut roots = vec![goal];
    let under_facts = if reach.rounds == 0 { Vec::new() } else { f.cone(facts) };
    for _ in 0..reach.rounds {
        let mut heights = FxHashMap::default();
        let seen = visible(f, &kept, &roots);
        for &expr in &under_facts {
            let above =
                f.operands(expr).iter().filter_map(|it| heights.get(it)).min().map(|it| it + 1);
            let height = if seen.contains(&expr) { Some(0) } else { above };
            heights
                .extend(height.filter(|&it| it <= FACT_LEVELS + reach.depth).map(|it| (expr, it)));
        }
        roots.truncate(1);
        roots.extend(facts.iter().filter(|fact| heights.contains_key(fact)));
        let mut on_the_way: Vec<Expr> = f.cone(&roots[1..]);
        on_the_way.retain(|expr| heights.get(expr).is_some_and(|&height| height > 0));
        keep(f, &mut kept, &on_the_way, reach.depth);
    }
    // A part that is made of visible ones alone costs little, and ties them together.
    let seen = visible(f, &kept, &roots);
    let is_known = |expr: &Expr| seen.contains(expr) || f.as_constant(*expr).is_some();
    if reach.depth > 0 {
        kept.extend(seen.iter().filter(|&&expr| f.operands(expr).iter().all(is_known)));
    }
    let (mut small, roots) = f.excerpt(&roots, &kept);
    let context = values::all(&mut small, roots[1..].iter().copied());
    let goal = small.and(context, roots[0]);
    (small, Query { goal, ..Query::default() })
}

/// Keeps `roots` and `depth` levels below them.
fn keep(f: &Formula, kept: &mut FxHashSet<Expr>, roots: &[Expr], depth: usize) {
    let mut level = roots.to_vec();
    let mut reached: FxHashSet<Expr> = level.iter().copied().collect();
    for _ in 0..depth {
        level =
            level.iter().flat_map(|&it| f.operands(it)).filter(|&it| reached.insert(it)).collect();
    }
    kept.extend(reached);
}

/// The parts other than constants that the excerpt would mention.
fn visible(f: &Formula, kept: &FxHashSet<Expr>, roots: &[Expr]) -> FxHashSet<Expr> {
    let operands = kept.iter().flat_map(|&expr| f.operands(expr));
    let all = operands.chain(kept.iter().chain(roots).copied());
    all.filter(|&expr| f.as_constant(expr).is_none()).collect()
}
