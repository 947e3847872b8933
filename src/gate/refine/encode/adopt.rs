//! Keeps the target of a lockstep proof in the formulas of the source.
//!
//! Once a value, a condition or a memory of the target is proved to refine one of the source, the
//! target takes that one for its own. It can only do worse with it, so a proof still holds. All
//! that follows is then the same `Expr` on both sides, and needs no query.

use itertools::Itertools;

use super::encoder::{Adoption, Encoder};
use super::record::Sample;
use crate::gate::refine::model::memory::{Change, History, Memory, Place};
use crate::gate::refine::model::paths::Path;
use crate::gate::refine::model::value::{Value, any};
use crate::ir::InstId;
use crate::semantics::Domain;
use crate::semantics::memory::address_of;
use crate::solve::Expr;

/// How many guesses are put to a query at one place.
pub(super) const MAX_TRIES: usize = 3;

impl Encoder<'_> {
    pub(super) fn distance(&self, path: Path) -> Option<u32> {
        self.world.paths.distance(&self.world.f, path, self.state.path)
    }

    fn sample_of(&mut self, value: &Value) -> Sample {
        let (last, f) = (value.fields[value.fields.len() - 1].bits, &mut self.world.f);
        let bits = if value.ty.is_pointer() { address_of(f, last) } else { last };
        (value.ty.id, self.world.sample(bits))
    }

    /// What the target goes on with in place of `value`, which `id` has computed: a value of the
    /// source that it refines, or else itself. `likely` are worth a try in any case.
    pub(super) fn adopt_value(&mut self, id: InstId, value: Value, likely: &[Value]) -> Value {
        let is_constant = value.fields.iter().all(|it| self.world.f.as_constant(it.bits).is_some());
        if is_constant || self.world.is_exact || self.is_tentative {
            return value;
        }
        let Some(source) = self.source else {
            self.mark_value(id, &value);
            return value;
        };
        // It may be poison less often, and have more users for that reason.
        let mut same = source.landmarks.bits_to_values.get(&value.all_bits()).into_iter().flatten();
        if self.plan.adoption == Adoption::None
            || same.any(|it| it.0.vague.varies == value.vague.varies)
        {
            return value;
        }
        let sample = self.sample_of(&value);
        let is_telling = value.ty.fields[0].width > 1 && sample.1[0] != sample.1[1];
        let ids = self.setting.alignment.counterparts(self.setting.codes, id);
        let value_of =
            |id: InstId| Some((id, self.nearest(source.landmarks.id_to_values.get(&id)?).next()?));
        let counterparts =
            ids.into_iter().filter_map(value_of).filter(|it| it.1.ty.id == value.ty.id);
        let (counterparts, mut candidates) = (counterparts.take(2).collect_vec(), Vec::new());
        for &(other, it) in &counterparts {
            let is_alike = is_telling && self.sample_of(it) == sample;
            let is_needed = is_alike || self.plan.adoption == Adoption::Counterparts;
            if let Some(adopted) = self.adopt_reread([other, id], [it, &value], is_needed) {
                return adopted;
            }
            candidates.push((it, is_needed));
        }
        if self.plan.adoption == Adoption::Any {
            let alike = match is_telling {
                true => source.landmarks.sample_to_values.get(&sample),
                false => source.landmarks.bits_to_values.get(&value.all_bits()),
            };
            let likely = likely.iter().filter(|it| it.ty.id == value.ty.id).take(MAX_TRIES);
            let alike = alike
                .into_iter()
                .flat_map(|it| self.nearest(it))
                .filter(|it| it.ty.id == value.ty.id);
            candidates.extend(alike.take(2).chain(likely).map(|it| (it, false)));
        }
        let refined =
            candidates.into_iter().find(|&(it, is_needed)| self.may_replace(it, &value, is_needed));
        refined.map_or(value, |it| it.0.clone())
    }

    fn mark_value(&mut self, id: InstId, value: &Value) {
        let (sample, here) = (self.sample_of(value), (value.clone(), self.state.path));
        let landmarks = &mut self.record.landmarks;
        landmarks.id_to_values.entry(id).or_default().push(here.clone());
        let same = landmarks.bits_to_values.entry(value.all_bits()).or_default();
        if !same.iter().any(|it| it.0.is(value)) {
            same.push(here.clone());
            landmarks.sample_to_values.entry(sample).or_default().push(here);
        }
    }

    fn nearest<'v>(
        &self,
        values: &'v [(Value, Path)],
    ) -> impl Iterator<Item = &'v Value> + use<'v> {
        let near = values.iter().filter_map(|(it, path)| Some((self.distance(*path)?, it)));
        near.sorted_by_key(|it| it.0).map(|it| it.1)
    }

    /// A value of the source with the same bits, for where a choice is named after its operands.
    pub(super) fn as_in_source(&mut self, value: Value) -> Value {
        let same = self.leader().and_then(|it| it.landmarks.bits_to_values.get(&value.all_bits()));
        let Some(same) = same.filter(|all| !all.iter().any(|it| it.0.is(&value))) else {
            return value;
        };
        let refined = self
            .nearest(same)
            .filter(|it| it.ty.id == value.ty.id)
            .take(MAX_TRIES)
            .find(|it| self.may_replace(it, &value, false));
        refined.cloned().unwrap_or(value)
    }

    /// The operands of an operator, which are taken from the source if it reads undef twice.
    pub(super) fn adopt_operands(&mut self, operands: Vec<Value>) -> Vec<Value> {
        let mut pairs = operands.iter().array_combinations();
        match pairs.any(|[a, b]| a.vague.leaves & b.vague.leaves != 0) {
            true => operands.into_iter().map(|it| self.as_in_source(it)).collect(),
            false => operands,
        }
    }

    /// The same for a pointer that is about to be accessed.
    pub(super) fn adopt_pointer(&mut self, pointer: Value, length: Expr) -> Value {
        let (bits, here) = (pointer.bits(), (self.state.path, self.state.memories[0]));
        if self.leaves_landmarks() {
            self.record.landmarks.accessed.insert(bits);
            self.record
                .landmarks
                .state_to_pointers
                .entry(here)
                .or_default()
                .push((pointer.clone(), length));
        }
        let Some(landmarks) = self.leader().map(|it| &it.landmarks) else { return pointer };
        if landmarks.accessed.contains(&bits) {
            return pointer;
        }
        let (f, mut candidates) = (&mut self.world.f, Vec::new());
        for (other, _) in
            landmarks.state_to_pointers.get(&here).into_iter().flatten().filter(|it| it.1 == length)
        {
            let [own, theirs] = [bits, other.bits()].map(|it| Place::of(f, it));
            if other.ty.id == pointer.ty.id
                && f.distance(own.address, theirs.address).is_none_or(|it| it == 0)
            {
                candidates.push((own.block != theirs.block, other));
            }
        }
        candidates.sort_by_key(|it| it.0);
        let refined = candidates
            .into_iter()
            .map(|it| it.1)
            .take(MAX_TRIES)
            .find(|it| self.may_replace(it, &pointer, false));
        refined.cloned().unwrap_or(pointer)
    }

    /// The same for a memory that one change has made of `before`.
    pub(super) fn adopt_change(&mut self, before: Memory, after: Memory) -> Memory {
        if self.leaves_landmarks() {
            self.record
                .landmarks
                .memory_to_changes
                .entry(before)
                .or_default()
                .push((after, self.state.path));
        }
        let Some(source) = self.leader() else { return after };
        let changes = source.landmarks.memory_to_changes.get(&before).map_or(&[][..], |it| it);
        let adopted = changes.iter().find(|it| it.0 == after).or_else(|| {
            let near = changes
                .iter()
                .filter_map(|it| Some((self.distance(it.1)?, it)))
                .sorted_by_key(|it| it.0);
            near.map(|it| it.1).take(MAX_TRIES).collect_vec().into_iter().find(|it| {
                let wrong = self.changes_differ(it.0, after);
                let is_there =
                    it.1 == self.state.path && self.place_of(it.0) == self.place_of(after);
                wrong.is_some_and(|it| self.never(it, is_there))
            })
        });
        let Some(&(adopted, _)) = adopted else { return after };
        if !source.landmarks.paths.contains(&self.state.path) {
            self.adopt_path(changes.iter().filter(|it| it.0 == adopted).map(|it| it.1));
        }
        adopted
    }

    fn place_of(&self, memory: Memory) -> Option<Place> {
        match self.world.memories[memory].history {
            History::After(
                _,
                Change::Store(to, _) | Change::Fill(to, ..) | Change::Copy(to, ..),
            ) => Some(to),
            _ => None,
        }
    }

    /// When the last change of `new` is worse than that of `old`. `None` if they are not alike.
    fn changes_differ(&mut self, old: Memory, new: Memory) -> Option<Expr> {
        let [History::After(_, was), History::After(_, is)] =
            [old, new].map(|it| self.world.memories[it].history.clone())
        else {
            return None;
        };
        let places = |a: Place, b: Place| vec![(a.block, b.block), (a.address, b.address)];
        let (pairs, cells) = match (was, is) {
            (Change::Store(a, x), Change::Store(b, y)) => (places(a, b), Some([x, y])),
            (Change::Fill(a, m, x), Change::Fill(b, n, y)) => {
                ([places(a, b), vec![(m, n)]].concat(), Some([x, y]))
            }
            (Change::Copy(a, m, from, c), Change::Copy(b, n, own, d)) if from == own => {
                ([places(a, b), places(c, d), vec![(m, n)]].concat(), None)
            }
            _ => return None,
        };
        let f = &mut self.world.f;
        let data = cells.map(|[x, y]| (x.bytes.data, y.bytes.data));
        pairs.iter().chain(&data).all(|it| f.width(it.0) == f.width(it.1)).then_some(())?;
        let moved = pairs.into_iter().map(|(a, b)| f.differ(a, b)).collect_vec();
        let mut wrong = any(f, moved);
        if let Some([x, y]) = cells {
            let is_pointer =
                f.as_constant(x.bytes.provenance) != Some(0) && f.width(x.bytes.data) <= 64;
            let [was, is] = [x, y].map(|it| it.bytes.value(f, is_pointer));
            let ways = self.field_differences(was, is, is_pointer);
            wrong = any(&mut self.world.f, ways.into_iter().chain([wrong]));
        }
        (self.world.f.as_constant(wrong) != Some(1)).then_some(wrong)
    }
}
