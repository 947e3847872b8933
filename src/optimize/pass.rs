//! The state of the work on one function, and the step that searches a region and changes it.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::apply::apply;
use super::engine::Engine;
use super::report::{Change, Counts};
use super::shapes::{Misses, shape};
use super::trail::Trail;
use crate::gate::Gate;
use crate::gate::region::{Region, Site, View};
use crate::ir::{Dialect, Frequencies, Function, InstId};
use crate::search::best::Tally;
use crate::search::{Depth, Improvement};
use crate::semantics::Op;
use crate::target::{Goal, Model};

/// A `freeze` hides its operand from every later search, so changes that need one come last.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Freezes {
    Deferred,
    Waiting,
    Allowed,
}

pub(super) struct Pass<'p, 'a> {
    pub(super) gate: Gate<'a>,
    pub(super) engine: &'p Engine,
    pub(super) model: Model,
    pub(super) dialect: Dialect,
    pub(super) counts: Counts,
    pub(super) changes: Vec<Change>,
    /// Roots with the hash of a region that had nothing to gain.
    pub(super) settled: FxHashSet<(InstId, u64)>,
    /// The `prints` that roots had when a brisk search last visited them.
    pub(super) visited: Vec<u64>,
    /// The hashes of the regions whose search is part of `work`.
    pub(super) paid: FxHashSet<u64>,
    pub(super) work: u64,
    /// The revision of the function whose control flow was last looked at.
    pub(super) flow_revision: Option<u64>,
    /// The same for its memory.
    pub(super) memory_revision: Option<u64>,
    /// How many changes of blocks were made.
    pub(super) relinks: usize,
    /// How often a brisk search of each shape has found nothing since it last found something.
    pub(super) misses: Misses,
    pub(super) freezes: Freezes,
    pub(super) frequencies: Frequencies,
    /// Outside hot loops.
    pub(super) usual_depth: Depth,
    /// Whether the root at hand is in a hot loop.
    pub(super) is_hot: bool,
    pub(super) trail: Trail,
    /// The site of each of `changes`.
    pub(super) sites: Vec<InstId>,
}

impl Pass<'_, '_> {
    pub(super) fn cut(&self, root: InstId, view: View) -> Option<(Region, Site)> {
        self.gate.cut(root, view, self.model.goal() != Goal::Ir)
    }

    pub(super) fn visit(&mut self, root: InstId) {
        for view in [View::Integers, View::Mixed] {
            if let Some((region, site)) = self.cut(root, view) {
                self.improve(region, &site);
            }
        }
    }

    pub(super) fn improve(&mut self, region: Region, site: &Site) {
        let hash = FxBuildHasher.hash_one(&region);
        if !self.settled.insert((site.root, hash)) {
            return;
        }
        let model = self.model.with_lanes(site.spread.as_ref().map_or(1, |it| it.lanes));
        let model = model.in_loop(self.trip(&region, site));
        let Some(found) = self.search_hashed(region, model, hash) else { return };
        let freezes =
            found.proof.replacement.terms.iter().any(|term| term.op() == Some(Op::Freeze));
        if !self.makes_scalar_field(site, &found) && !self.defers(site.root, hash, freezes) {
            self.changes.extend(apply(&mut self.gate, &self.model, site, &found));
        }
    }

    pub(super) fn search(&mut self, region: Region, model: &Model) -> Option<Improvement> {
        let hash = FxBuildHasher.hash_one(&region);
        self.search_hashed(region, model.clone(), hash)
    }

    /// `hash` is that of the region.
    fn search_hashed(&mut self, region: Region, model: Model, hash: u64) -> Option<Improvement> {
        let depth = self.trail.depth(hash, self.depth())?;
        self.counts.regions += 1;
        if self.work >= self.engine.plan.function_work && !self.paid.contains(&hash) {
            self.counts.out_of_budget += 1;
            return None;
        }
        let key = (region, model, self.dialect, depth);
        let found = self.unless_hopeless(shape(&key.0), |pass| {
            pass.engine.with_outcome(&key, |outcome| {
                pass.work += if pass.paid.insert(hash) { outcome.work } else { 0 };
                pass.count(outcome.tally, outcome.improvement.is_some());
                outcome.improvement.clone()
            })
        });
        found.inspect(|_| self.trail.add_find(hash, depth))
    }

    /// What `search` finds, unless a brisk search has given up that shape.
    pub(super) fn unless_hopeless<T>(
        &mut self,
        shape: u64,
        search: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        if self.depth() > Depth::Brisk {
            return search(self);
        }
        (!self.misses.is_hopeless(shape)).then_some(())?;
        let found = search(self);
        self.misses.record(shape, found.is_some());
        found
    }

    pub(super) fn count(&mut self, tally: Tally, is_improved: bool) {
        self.counts.candidates += tally.candidates as usize;
        self.counts.refuted += tally.refuted as usize;
        self.counts.out_of_budget += usize::from(tally.undecided > 0 && !is_improved);
    }

    /// Whether a change must wait because it `freezes`. The root is then visited again.
    pub(super) fn defers(&mut self, root: InstId, hash: u64, freezes: bool) -> bool {
        let waits = freezes && self.freezes != Freezes::Allowed;
        if waits {
            self.settled.remove(&(root, hash));
            self.visited.get_mut(root.index()).into_iter().for_each(|it| *it = 0);
            self.freezes = Freezes::Waiting;
        }
        waits
    }
}

/// The instructions of the reachable blocks, each after those that dominate it.
pub(crate) fn reachable(function: &Function) -> Vec<InstId> {
    function.cfg.order().iter().flat_map(|&block| function.instructions(block)).collect()
}
