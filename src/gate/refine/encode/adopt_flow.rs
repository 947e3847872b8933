//! Keeps the target of a lockstep proof on the paths of the source, as `adopt` does for values.

use super::adopt::MAX_TRIES;
use super::encoder::Encoder;
use super::record::Edge;
use crate::gate::refine::model::memory::Memory;
use crate::gate::refine::model::paths::Path;
use crate::gate::refine::model::value::Value;
use crate::ir::BlockId;
use crate::ir::Kind;
use crate::semantics::Domain;
use crate::solve::Expr;
use itertools::Itertools;

impl Encoder<'_> {
    /// Takes the first of `paths` that holds just when the current one does, if any.
    pub(super) fn adopt_path(&mut self, paths: impl IntoIterator<Item = Path>) -> bool {
        let near =
            paths.into_iter().filter_map(|it| Some((self.distance(it)?, it))).sorted().dedup();
        for (distance, path) in near.take(MAX_TRIES) {
            let (own, theirs) = (self.reach(), self.world.paths.holds(path));
            let is_implied = |this: &mut Self, (from, to): (Path, Path), condition: Expr| {
                let fails = this.world.f.not(condition);
                this.world.paths.is_within(from, to)
                    || this.world.plainly_never(fails, this.world.paths.holds(from))
            };
            let here = self.state.path;
            if distance == 0
                || (is_implied(self, (here, path), theirs) && is_implied(self, (path, here), own))
            {
                self.state.path = path;
                return true;
            }
        }
        false
    }

    /// What the source tests at this `br`, or its opposite, if `tested` refines that.
    pub(super) fn adopt_condition(&mut self, tested: Value) -> Value {
        let (path, bits) = (self.state.path, tested.bits());
        if self.world.f.width(bits) > 1 || self.world.f.as_constant(bits).is_some() {
            return tested;
        }
        if self.leaves_landmarks() {
            self.record
                .landmarks
                .path_to_tests
                .entry(path)
                .or_default()
                .push((tested.clone(), self.state.memories[0]));
        }
        let Some(landmarks) = self.leader().map(|it| &it.landmarks) else { return tested };
        let opposite = self.world.f.not(bits);
        let tests = landmarks.path_to_tests.get(&path).map_or(&[][..], |it| it);
        let is_same = |it: &Value| {
            it.vague.varies == tested.vague.varies && [bits, opposite].contains(&it.bits())
        };
        if tests.iter().any(|it| is_same(&it.0)) {
            return tested;
        }
        let (sample, mut candidates) = (self.world.sample(bits), Vec::new());
        for (test, memory) in tests {
            let mut inverse = test.clone();
            inverse.fields[0].bits = self.world.f.not(test.bits());
            for it in [test.clone(), inverse] {
                candidates.push((
                    (*memory != self.state.memories[0], self.world.sample(it.bits()) != sample),
                    it,
                ));
            }
        }
        candidates.sort_by_key(|it| it.0);
        candidates.truncate(2 * MAX_TRIES);
        for is_needed in [false, true] {
            let mut tried =
                candidates.iter().map(|it| &it.1).take(if is_needed { 2 } else { usize::MAX });
            let same = tried.find(|it| {
                self.may_replace(
                    it,
                    &tested,
                    is_needed && tests.len() == 1 && self.setting.alignment.has(self.current),
                )
            });
            if let Some(same) = same {
                return same.clone();
            }
        }
        tested
    }

    /// Takes the source's path to a branch on these conditions, and its conditions for a `switch`.
    pub(super) fn adopt_branch(&mut self, conditions: &mut [Expr]) {
        if conditions.len() < 2 {
            return;
        }
        if self.leaves_landmarks() {
            for &condition in conditions.iter() {
                self.record
                    .landmarks
                    .path_to_conditions
                    .entry(self.state.path)
                    .or_default()
                    .push(condition);
                self.record
                    .landmarks
                    .condition_to_paths
                    .entry(condition)
                    .or_default()
                    .push(self.state.path);
            }
        }
        let Some(landmarks) = self.leader().map(|it| &it.landmarks) else { return };
        let known = conditions.iter().filter(|&&it| self.world.f.as_constant(it).is_none());
        let paths = known
            .filter_map(|it| landmarks.condition_to_paths.get(it))
            .flatten()
            .copied()
            .collect_vec();
        if !paths.contains(&self.state.path) {
            self.adopt_path(paths);
        }
        let theirs = landmarks.path_to_conditions.get(&self.state.path).map_or(&[][..], |it| it);
        let mut free = theirs.iter().copied().filter(|it| !conditions.contains(it)).collect_vec();
        let is_switch = self.code.function[self.current].kind == Kind::Switch;
        for condition in conditions.iter_mut().filter(|it| is_switch && !theirs.contains(it)) {
            let same = free.iter().take(MAX_TRIES).position(|&it| {
                let differs = self.world.f.differ(it, *condition);
                self.plainly_never(differs)
            });
            *condition = same.map_or(*condition, |at| free.remove(at));
        }
    }

    /// Takes the state and the values of a join of the source.
    pub(super) fn adopt_join(&mut self, mut edge: Edge, block: BlockId) -> Edge {
        let (ids, phis) =
            (&self.code.received[block.index()], self.code.function.phis(block).count());
        self.state = edge.state;
        let mut likely = Vec::new();
        if self.leaves_landmarks() {
            self.record.landmarks.paths.insert(edge.state.path);
            self.record
                .landmarks
                .joins
                .push(Edge { state: edge.state, values: edge.values[..phis].into() });
        }
        if let Some(landmarks) = self.leader().map(|it| &it.landmarks) {
            let sketch = |memory: Memory| self.world.memories[memory].sketch;
            let is_alike = |it: &&Edge| {
                it.state.sketch == edge.state.sketch
                    && sketch(it.state.memories[0]) == sketch(edge.state.memories[0])
            };
            let mut joins = landmarks.joins.iter().filter(is_alike).collect_vec();
            if joins.is_empty() {
                joins = landmarks
                    .joins
                    .iter()
                    .filter(|it| it.state.sketch == edge.state.sketch)
                    .collect();
            }
            if !landmarks.paths.contains(&self.state.path)
                || joins.iter().all(|it| it.state.path != self.state.path)
            {
                self.adopt_path(joins.iter().map(|it| it.state.path));
            }
            joins.retain(|it| it.state.path == self.state.path);
            for side in 0..2 {
                let memories = joins.iter().map(|it| it.state.memories[side]).collect_vec();
                self.adopt_memory(side, memories);
            }
            if joins.iter().all(|it| it.state.last != self.state.last) {
                let same =
                    joins.iter().map(|it| it.state.last).unique().take(MAX_TRIES).find(|&it| {
                        let differs = self.world.f.differ(it, self.state.last);
                        self.plainly_never(differs)
                    });
                self.state.last = same.unwrap_or(self.state.last);
            }
            likely = joins.iter().flat_map(|it| it.values.clone()).collect();
            likely.retain(|it| edge.values.iter().all(|own| !own.is(it)));
        }
        for (at, value) in edge.values.iter_mut().enumerate() {
            let own =
                self.adopt_value(ids[at], value.clone(), if at < phis { &likely } else { &[] });
            likely.retain(|it| !it.is(&own));
            *value = own;
        }
        Edge { state: self.state, ..edge }
    }

    pub(super) fn adopt_memory(&mut self, side: usize, candidates: Vec<Memory>) {
        let own = self.state.memories[side];
        if candidates.contains(&own) {
            return;
        }
        let is_alike =
            |it: &Memory| self.world.memories[*it].sketch & self.world.memories[own].sketch != 0;
        for memory in candidates.into_iter().filter(is_alike).unique().take(MAX_TRIES).collect_vec()
        {
            let [a, b] = [own, memory].map(|it| self.world.memories.token(&mut self.world.f, it));
            let differs = self.world.f.differ(a, b);
            if self.plainly_never(differs) {
                self.state.memories[side] = memory;
                return;
            }
        }
    }
}
