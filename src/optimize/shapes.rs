//! Real code repeats with other constants. A brisk search gives up on a shape that keeps failing.
//!
//! Invariant: each function learns by itself, so no result depends on what else was optimized.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use crate::gate::region::Region;

/// How many searches of one shape may fail in a row.
const MAX_MISSES: u32 = 2;

/// How many searches of each shape have failed in a row.
#[derive(Default)]
pub(super) struct Misses(FxHashMap<u64, u32>);

impl Misses {
    pub(super) fn is_hopeless(&self, shape: u64) -> bool {
        self.0.get(&shape).is_some_and(|&misses| misses >= MAX_MISSES)
    }

    pub(super) fn record(&mut self, shape: u64, is_found: bool) {
        let misses = self.0.entry(shape).or_default();
        *misses = if is_found { 0 } else { *misses + 1 };
    }
}

/// A hash of the instructions that die and of what they read, with only the kind of each constant.
pub(super) fn shape(region: &Region) -> u64 {
    let mut hasher = FxHasher::default();
    let dying = region.terms.iter().filter(|it| region.dies(it.0));
    for (id, term) in dying {
        (term.head, term.size()).hash(&mut hasher);
        for &arg in &term.args {
            let operand = &region.terms[arg];
            let kind = operand
                .constant()
                .map(|it| (it.min(2), it.is_power_of_two(), it.wrapping_add(1).is_power_of_two()));
            let is_repeated = region.terms.iter().any(|it| it.0 != id && it.1.args.contains(&arg));
            (operand.op(), kind, is_repeated).hash(&mut hasher);
        }
    }
    // What is new in a fact, or in a lone instruction, is mostly in the constants.
    if !region.facts.is_empty()
        || (region.notes.iter().filter(|it| it.dies).count() == 1 && !region.is_wide())
    {
        region.hash(&mut hasher);
    }
    hasher.finish()
}
