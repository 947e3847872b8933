//! Where a function may change, and which of its searches find something.
//!
//! How deep a search goes depends on the work before it. So a pass that leaves out the searches
//! which found nothing must be told the depths of the others, or it would end elsewhere.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::ir::InstId;
use crate::search::Depth;

/// By a hash of the region, its site and the number of changes before it.
pub(super) type Finds = BTreeMap<u64, Depth>;

/// By default, all may change and all is searched.
#[derive(Default)]
pub(super) struct Trail {
    sites: Option<FxHashSet<InstId>>,
    earlier: Option<Finds>,
    pub(super) finds: Finds,
    /// That of the root at hand.
    pub(super) site: Option<InstId>,
    pub(super) changes: usize,
}

impl Trail {
    /// Changes are made only at `sites`. With `earlier`, only those searches are made.
    pub(super) fn along(sites: impl IntoIterator<Item = InstId>, earlier: Option<Finds>) -> Trail {
        Trail { sites: Some(sites.into_iter().collect()), earlier, ..Trail::default() }
    }

    pub(super) fn allows(&self, site: impl FnOnce() -> InstId) -> bool {
        self.sites.as_ref().is_none_or(|it| it.contains(&site()))
    }

    /// How deep to search the region with `hash`, if at all.
    pub(super) fn depth(&self, hash: u64, usual: Depth) -> Option<Depth> {
        self.earlier.as_ref().map_or(Some(usual), |it| it.get(&self.key(hash)).copied())
    }

    pub(super) fn add_find(&mut self, hash: u64, depth: Depth) {
        let key = self.key(hash);
        self.finds.entry(key).or_insert(depth);
    }

    fn key(&self, hash: u64) -> u64 {
        FxBuildHasher.hash_one((self.site, self.changes, hash))
    }
}
