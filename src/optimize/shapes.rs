//! Real code repeats with other constants. A brisk search gives up on a shape that keeps failing.
//!
//! Invariant: each function learns by itself, so no result depends on what else was optimized.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use super::pass::Pass;
use crate::gate::region::Region;
use crate::search::Depth;

/// How many searches of one shape may fail in a row.
const MAX_MISSES: u32 = 2;

impl Pass<'_, '_> {
    /// What `search` finds, unless the shape of `region` is given up.
    pub(super) fn unless_hopeless<T>(
        &mut self,
        shape: u64,
        search: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        if self.depth() > Depth::Brisk {
            return search(self);
        }
        let misses = self.shape_to_misses.get(&shape).copied().unwrap_or(0);
        (misses < MAX_MISSES).then_some(())?;
        let found = search(self);
        self.shape_to_misses.insert(shape, if found.is_some() { 0 } else { misses + 1 });
        found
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
