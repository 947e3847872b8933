//! Changes to vector code.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::function::Pass;
use super::pair::Pair;
use crate::gate::region::use_of;
use crate::ir::{Cross, Function, InstId, Kind};
use crate::optimize::report::{Change, Origin};
use crate::search::best::Tally;
use crate::search::lanes::{Found, Searcher, Window};
use crate::target::{Cost, INSTRUCTION, Model, Use};

/// A vector with more users than this is not done without.
const MAX_USERS: u32 = 16;

impl Pass<'_, '_> {
    pub(super) fn visit_vector(&mut self, root: InstId) {
        if !self.function[root].is_deleted() {
            self.improve_window(root);
        }
        if !self.function[root].is_deleted() {
            self.improve_lanes(root);
        }
        if !self.function[root].is_deleted() {
            self.bypass(root);
        }
    }

    fn improve_window(&mut self, root: InstId) {
        let window = Window::cut(self.function, root, None, self.dialect);
        let is_new = |it: &Window| self.settled.insert((root, FxBuildHasher.hash_one(it)));
        if let Some(window) = window.filter(is_new)
            && let Some(found) = self.search_window(root, &window)
        {
            self.changes.push(apply(self.function, root, &window, found));
        }
    }

    /// Does without a shared vector whose users each pick some lanes, by changing them all.
    fn bypass(&mut self, shared: InstId) -> Option<()> {
        let function = &*self.function;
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
        let cut = |&user: &InstId| Window::cut(function, user, Some(shared), self.dialect);
        let windows = users.iter().map(cut).collect::<Option<Vec<_>>>()?;
        self.settled.insert((shared, FxBuildHasher.hash_one(&windows))).then_some(())?;
        // What one change counts on to die, no other may count on to stay.
        let seen = windows.iter().flat_map(Window::instructions).unique();
        seen.map(|it| it.0).all_unique().then_some(())?;
        let found =
            users.iter().zip(&windows).map(|(&user, window)| self.search_window(user, window));
        let found = found.collect::<Option<Vec<_>>>()?;
        let once = found.iter().map(|it| it.shared).min()?;
        let before = once + found.iter().map(|it| it.costs[0] - it.shared).sum::<Cost>();
        let after = found.iter().map(|it| it.costs[1]).sum();
        Searcher::pays(&self.model, before, after, Use::Value).then_some(())?;
        for ((user, window), found) in users.into_iter().zip(&windows).zip(found) {
            if !self.function[user].is_deleted() && found.rewrite.is_current(self.function) {
                self.changes.push(apply(self.function, user, window, found));
            }
        }
        Some(())
    }

    fn search_window(&mut self, root: InstId, window: &Window) -> Option<Found> {
        self.counts.regions += 1;
        if self.work >= self.engine.plan.function_work {
            self.counts.out_of_budget += 1;
            return None;
        }
        let (model, usage, budget) =
            (self.model.clone(), use_of(self.function, root), self.engine.plan.proof);
        let scalar = &mut |region| self.search(region, &Model::ir());
        let mut searcher =
            Searcher { model: &model, usage, budget, scalar, tally: Tally::default(), work: 0 };
        let found = searcher.search(window);
        let Searcher { tally, work, .. } = searcher;
        self.work += work;
        self.count(tally, found.is_some());
        found
    }
}

/// Whether `id` crosses lanes inside the window of its only user.
pub(super) fn moves_for_one_user(function: &Function, id: InstId) -> bool {
    matches!(function[id].kind, Kind::Cross(_))
        && function[id].use_count() == 1
        && function.users(id).any(|user| function[user].is_pure())
}

fn apply(function: &mut Function, root: InstId, window: &Window, found: Found) -> Change {
    let dying = window.instructions().filter_map(|(id, dies)| dies.then_some(id));
    let dying = dying.sorted_by_key(|&id| function.position(id)).collect_vec();
    let before = dying.iter().map(|&id| function.display(id)).collect();
    let (name, source) = (function.display_name(root), function.source_place(root));
    let pair = Pair::before(function, root, window.instructions().map(|it| it.0));
    let (added, value) = found.rewrite.graft(function, root);
    let pair = Some(pair.after(function, &added, value));
    let after = dying.into_iter().chain(added).filter(|&id| !function[id].is_deleted());
    let [cost_before, cost_after] = found.costs.map(|it| f64::from(it) / f64::from(INSTRUCTION));
    Change {
        root: name,
        source,
        before,
        after: after.map(|id| function.display(id)).collect(),
        result: function.display_value(&function[root].ty, value),
        dropped_flags: Vec::new(),
        found_by: Origin::Lanes,
        rules: found.rules,
        cost_before,
        cost_after,
        verdict: "proved",
        proved_by: found.method,
        pair,
    }
}
