//! Changes to vector code.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::apply::apply;
use super::pass::Pass;
use super::report::{Change, Origin};
use super::shapes::shape;
use crate::gate::region::{Region, Site, View, is_inside_crossing};
use crate::ir::{Cross, Function, InstId, Kind, Value};
use crate::search::Plan;
use crate::search::best::Tally;
use crate::search::lanes::{Found, Searcher};
use crate::target::{Cost, Model, Use};

/// A vector with more users than this is not done without.
const MAX_USERS: u32 = 16;

impl Pass<'_, '_> {
    pub(super) fn visit_vector(&mut self, root: InstId) {
        self.improve_crossing(root);
        self.improve_lanes(root);
        self.bypass(root);
    }

    fn improve_crossing(&mut self, root: InstId) -> Option<()> {
        let (region, site) = self.cut(root, View::Crossing)?;
        self.settled.insert((root, FxBuildHasher.hash_one(&region))).then_some(())?;
        let found =
            self.unless_hopeless(shape(&region), |it| it.search_crossing(&region, &site))?;
        let change = self.apply_found(&site, &found)?;
        self.changes.push(change);
        Some(())
    }

    /// Does without a shared vector whose users each pick some lanes, by changing them all.
    fn bypass(&mut self, shared: InstId) -> Option<()> {
        let function = self.gate.function();
        let is_computed = matches!(function[shared].kind, Kind::Lanewise(..) | Kind::Cross(_));
        (is_computed && (2..=MAX_USERS).contains(&function[shared].use_count())).then_some(())?;
        let picks = |&user: &InstId| {
            matches!(function[user].kind, Kind::Cross(Cross::Extract | Cross::Shuffle(_)))
                && function[user].block == function[shared].block
        };
        // The last goes first, since no earlier one can read it.
        let users = function
            .users(shared)
            .unique()
            .sorted_by_key(|&it| Reverse(function.position(it)))
            .collect_vec();
        (users.len() > 1 && users.iter().all(picks)).then_some(())?;
        self.gate.doom(&[shared]);
        let changes = self.pays_to_change(shared, &users).and_then(|()| self.change_all(&users));
        self.gate.doom(&[]);
        self.changes.extend(changes?);
        Some(())
    }

    fn pays_to_change(&mut self, shared: InstId, users: &[InstId]) -> Option<()> {
        let parts: Vec<_> =
            users.iter().map(|&it| self.cut(it, View::Crossing)).collect::<Option<_>>()?;
        let hash = FxBuildHasher.hash_one(parts.iter().map(|part| &part.0).collect_vec());
        self.settled.insert((shared, hash)).then_some(())?;
        // What one change counts on to die, no other may count on to stay.
        let seen = parts.iter().flat_map(|(region, site)| {
            let operations = region.terms.iter().filter(|it| it.1.op().is_some());
            operations.map(|(id, _)| (site.inst(id), region.dies(id)))
        });
        seen.unique().map(|it| it.0).all_unique().then_some(())?;
        let found = parts.iter().map(|(region, site)| {
            self.unless_hopeless(!shape(region), |it| it.search_crossing(region, site))
        });
        let found = found.collect::<Option<Vec<_>>>()?;
        let once = found.iter().map(|it| it.shared).min()?;
        let before =
            once + found.iter().map(|it| it.improvement.cost_before - it.shared).sum::<Cost>();
        let after = found.iter().map(|it| it.improvement.cost_after).sum();
        Searcher::pays(&self.model, before, after, Use::Value).then_some(())
    }

    /// Each change alters the regions of the rest, so each is searched again in its turn.
    fn change_all(&mut self, users: &[InstId]) -> Option<Vec<Change>> {
        let (backup, mut changes) = (self.gate.checkpoint(), Vec::new());
        for &user in users {
            if self.gate.function()[user].is_deleted() {
                continue;
            }
            let change = self.cut(user, View::Crossing).and_then(|(region, site)| {
                let found = self.search_crossing(&region, &site)?;
                self.apply_found(&site, &found)
            });
            let Some(change) = change else {
                self.gate.restore(backup);
                return None;
            };
            changes.push(change);
        }
        Some(changes)
    }

    fn search_crossing(&mut self, region: &Region, site: &Site) -> Option<Found> {
        let hash = FxBuildHasher.hash_one(region);
        let depth = self.trail.depth(hash, self.depth())?;
        self.counts.regions += 1;
        if self.work >= self.engine.plan.function_work {
            self.counts.out_of_budget += 1;
            return None;
        }
        let (function, context) = (self.gate.function(), self.gate.context());
        let doomed = context.doomed.iter().find_map(|&it| site.term_of(Value::Inst(it)));
        let is_outermost = !is_inside_crossing(function, &context.doomed, site.root);
        let mut searcher = Searcher {
            model: &self.model.clone(),
            dialect: self.dialect,
            plan: &Plan::at(depth, self.engine.options.prover),
            book: self.engine.book(self.model.goal()),
            is_little_endian: function.module.is_little_endian(),
            scalar: None,
            tally: Tally::default(),
            work: 0,
        };
        let scalar = &mut |region| self.search(region, &Model::ir());
        searcher.scalar = is_outermost.then_some(scalar);
        let found = searcher.search(region, doomed);
        let Searcher { tally, work, .. } = searcher;
        self.work += work;
        self.count(tally, found.is_some());
        found.inspect(|_| self.trail.add_find(hash, depth))
    }

    fn apply_found(&mut self, site: &Site, found: &Found) -> Option<Change> {
        let change = apply(&mut self.gate, &self.model, site, &found.improvement)?;
        Some(if found.is_cover { Change { found_by: Origin::Lanes, ..change } } else { change })
    }
}

/// Whether `id` crosses lanes inside the region of its only user.
pub(super) fn moves_for_one_user(function: &Function, id: InstId) -> bool {
    matches!(function[id].kind, Kind::Cross(_))
        && function[id].use_count() == 1
        && function.users(id).any(|user| function[user].is_pure())
}
