//! When a value or a memory of the target may not stand in for that of the source.

use itertools::Itertools;

use super::encoder::Encoder;
use super::record::{Input, Probe, State};
use crate::gate::refine::model::blocks::{Storage, Targets};
use crate::gate::refine::model::memory::{Cell, Memory, Place, Region};
use crate::gate::refine::model::value::{Value, all, any};
use crate::gate::refine::report::Difference;
use crate::semantics::memory::{BLOCK_BITS, address_of, block_of, provenance_of};
use crate::semantics::{Domain, Prim, Val};
use crate::solve::Expr;

/// Beyond so many written bytes, an exact check compares one arbitrary byte.
const MAX_PROBES: u64 = 96;
/// How far into a choice a literal `undef` is looked for.
const UNDEF_DEPTH: u32 = 6;

impl Encoder<'_> {
    /// When the new field is poison and the old one is not, and when their numbers differ.
    pub(super) fn field_differences(
        &mut self,
        old: Val<Expr>,
        new: Val<Expr>,
        is_pointer: bool,
    ) -> [Expr; 2] {
        let f = &mut self.world.f;
        let poison = f.beyond(new.poison, old.poison);
        if old.bits == new.bits {
            return [poison, f.truth(false)];
        }
        let [was, is] =
            [old, new].map(|it| if is_pointer { address_of(f, it.bits) } else { it.bits });
        let mut differs = f.differ(was, is);
        if is_pointer {
            // All pointers with the address zero count as null.
            let (provenances, is_null) =
                ([old, new].map(|it| provenance_of(f, it.bits)), f.with(Prim::Eq, was, 0));
            let lost = self.loses_provenance(provenances);
            let lost = self.world.f.and_not(lost, is_null);
            differs = self.world.f.or(differs, lost);
        }
        let is_any = self.world.is_whole_undef(was, UNDEF_DEPTH);
        let is_loose = self.world.f.or(is_any, old.poison);
        [poison, self.world.f.and_not(differs, is_loose)]
    }

    /// Having no provenance is refined by having any.
    fn loses_provenance(&mut self, [old, new]: [Expr; 2]) -> Expr {
        let f = &mut self.world.f;
        let [old_block, new_block] = [old, new].map(|it| f.extract(it, 0, BLOCK_BITS));
        let (differs, elsewhere) = (f.differ(old, new), f.differ(old_block, new_block));
        let differs = f.ite(self.world.lenient, elsewhere, differs);
        let has_none =
            if self.world.null_is_valid { f.truth(false) } else { f.with(Prim::Eq, old_block, 0) };
        f.and_not(differs, has_none)
    }

    fn differences(&mut self, old: &Value, new: &Value) -> Vec<[Expr; 2]> {
        let fields = itertools::izip!(&old.fields, &new.fields, &old.ty.fields);
        fields
            .map(|(&old, &new, field)| self.field_differences(old, new, field.space.is_some()))
            .collect()
    }

    pub(super) fn fails_to_refine(&mut self, old: &Value, new: &Value) -> Expr {
        let ways = self.differences(old, new);
        any(&mut self.world.f, ways.into_iter().flatten())
    }

    /// Whether `new` is shown to refine `old` here, lane by lane. A pointer must keep its provenance
    /// even at the address zero.
    pub(super) fn may_replace(&mut self, old: &Value, new: &Value, is_needed: bool) -> bool {
        itertools::izip!(&old.fields, &new.fields, &old.ty.fields).all(|(&was, &is, field)| {
            let ways = self.field_differences(was, is, field.space.is_some());
            let mut wrong = any(&mut self.world.f, ways);
            if field.space.is_some() {
                let provenances = [was, is].map(|it| provenance_of(&mut self.world.f, it.bits));
                let lost = self.loses_provenance(provenances);
                let lost = self.world.f.and_not(lost, was.poison);
                wrong = self.world.f.or(wrong, lost);
            }
            self.never(wrong, is_needed)
        })
    }

    /// Rules out that `new` fails to refine `old` where `condition` holds.
    pub(super) fn compare_values(
        &mut self,
        difference: Option<Difference>,
        condition: Expr,
        old: &Value,
        new: &Value,
    ) {
        self.record.observed.extend(new.fields.iter().filter(|_| self.world.is_exact));
        for ways in self.differences(old, new) {
            for (way, kind) in ways.into_iter().zip([Difference::Poison, Difference::Value]) {
                let wrong = self.world.f.and(condition, way);
                self.rule_out(difference.unwrap_or(kind), wrong);
            }
        }
    }

    /// When control is not where the source's is in `state`.
    pub(super) fn is_elsewhere(&mut self, state: &State) -> Expr {
        let f = &mut self.world.f;
        let is_there = match self.world.paths.is_within(self.state.path, state.path) {
            true => f.truth(true),
            false => self.world.paths.holds(state.path),
        };
        let is_next = f.binary(Prim::Eq, state.last, self.state.last);
        let both = f.and(is_there, is_next);
        f.not(both)
    }

    pub(super) fn compare_exit(&mut self, result: Option<&Value>) {
        let Some(source) = self.source else { return };
        let Some(exit) = &source.exit else {
            let always = self.world.f.truth(true);
            return self.miss(always);
        };
        let is_elsewhere = self.is_elsewhere(&exit.state);
        let can_stop =
            |it: &super::record::Record| !it.events.is_empty() || !it.form_to_inquiries.is_empty();
        // A source that calls nothing returns unless it is undefined or goes round too often.
        if !self.world.is_exact || can_stop(source) {
            self.miss(is_elsewhere);
        }
        let is_there = if self.world.is_exact {
            self.world.f.not(is_elsewhere)
        } else {
            self.world.f.truth(true)
        };
        if let Some((old, new)) = exit.values.first().zip(result) {
            self.compare_values(None, is_there, old, new);
        }
        let kept = self.world.blocks.locals(&[Storage::Heap]) & exit.state.escaped;
        let locals = kept | self.world.blocks.locals(&[Storage::Restricted]);
        let is_unsure = self
            .world
            .f
            .truth(kept != 0 && !exit.values.first().is_some_and(|it| it.ty.is_pointer()));
        self.doubt_if(is_unsure, "what has escaped at ");
        self.compare_memory(
            0,
            exit.state.memories[0],
            &Region::of(Targets { outside: true, locals }),
            is_there,
        );
    }

    /// The target is wrong if it gets here when `is_elsewhere`.
    pub(super) fn miss(&mut self, is_elsewhere: Expr) {
        if self.record.has_loose_events || self.source.is_some_and(|it| it.has_loose_events) {
            self.doubt_if(is_elsewhere, "the freedom to move or drop calls before ");
        }
        self.rule_out(Difference::Calls, is_elsewhere);
    }

    /// Rules out that one of the target's memories fails to refine `old` in a region, where
    /// `condition` holds.
    pub(super) fn compare_memory(
        &mut self,
        side: usize,
        old: Memory,
        region: &Region,
        condition: Expr,
    ) {
        let wrong = self.memory_differs(side, old, region, condition);
        self.rule_out(Difference::Memory, wrong);
    }

    /// The target takes `old` for its own memory if they plainly have the same history.
    pub(super) fn memory_differs(
        &mut self,
        side: usize,
        old: Memory,
        region: &Region,
        condition: Expr,
    ) -> Expr {
        let (new, no) = (self.state.memories[side], self.world.f.truth(false));
        if old == new || region.is_empty() {
            return no;
        }
        let mut other_history = self.world.f.truth(true);
        if self.world.memories[old].sketch & self.world.memories[new].sketch != 0 {
            let [was, is] = [old, new].map(|it| self.world.memories.token(&mut self.world.f, it));
            other_history = self.world.f.differ(was, is);
        }
        let wrong = self.world.f.and(condition, other_history);
        if !self.world.is_exact
            && self.world.f.as_constant(wrong) != Some(1)
            && self.plainly_never(wrong)
        {
            if self.world.f.as_constant(condition) == Some(1) {
                self.state.memories[side] = old;
            }
            return no;
        }
        if self.world.mixes_spaces {
            return wrong;
        }
        let mut differs = no;
        let (places, is_arbitrary) = self.probes(side, region);
        for place in places {
            let cells = [old, new].map(|it| self.world.read(it, place, 1, false));
            let [was_alive, is_alive] = [old, new].map(|it| self.world.is_alive(it, place.block));
            let (is_seen, is_worse) =
                (self.world.covers(region, place), self.byte_differs(place, cells));
            let f = &mut self.world.f;
            let is_dead = f.not(is_alive);
            let is_worse = f.or(is_worse, is_dead);
            let here = all(f, [is_seen, was_alive, is_worse]);
            differs = f.or(differs, here);
            if self.world.is_exact {
                let bytes = cells.map(|it| Input {
                    bits: it.bytes.data,
                    poison: it.bytes.poison,
                    undef: it.vague.varies,
                });
                let differs = all(f, [self.world.paths.holds(self.state.path), wrong, here]);
                // An arbitrary byte ought to be picked after the source has chosen.
                self.record.causes.extend(is_arbitrary.then_some(here));
                self.record.probes.push(Probe { differs, place, bytes });
            }
        }
        self.world.f.and(wrong, differs)
    }

    /// Places among which two memories differ, if they do anywhere in the region, and whether their
    /// address is arbitrary.
    fn probes(&mut self, side: usize, region: &Region) -> (Vec<Place>, bool) {
        let earlier = self.source.iter().flat_map(|it| &it.writes);
        let writes = earlier.chain(&self.record.writes).copied().unique().collect_vec();
        let total = writes.iter().try_fold(0u64, |sum, it| Some(sum.saturating_add(it.1?)));
        if self.world.is_exact && total.is_some_and(|it| it <= MAX_PROBES) {
            let bytes = writes
                .iter()
                .flat_map(|&(place, length)| (0..length.unwrap_or(0)).map(move |at| (place, at)));
            return (
                bytes.map(|(place, at)| place.plus(&mut self.world.f, at)).unique().collect(),
                false,
            );
        }
        let address = self.world.symbol(&("probe", self.steps), self.world.address_width);
        if side == 1 {
            return (region.blocks.iter().map(|&block| Place { block, address }).collect(), true);
        }
        let provenance = self
            .world
            .provenance(u128::MAX, false, |world, width| world.symbol(&("probed", address), width));
        let pointer = self.world.f.concat(provenance, address);
        (vec![Place { block: block_of(&mut self.world.f, pointer), address }], true)
    }

    fn byte_differs(&mut self, place: Place, [old, new]: [Cell; 2]) -> Expr {
        let [mut was, mut is] =
            [old, new].map(|it| Val { bits: it.bytes.data, poison: it.bytes.poison });
        if let Some(source) = self.source.filter(|_| self.world.is_exact) {
            if self.world.f.as_constant(new.vague.varies) != Some(0) {
                let any = self.record.choices.undef(&mut self.world.f, is.bits);
                is.bits = self.world.f.ite(new.vague.varies, any, is.bits);
            }
            self.record.observed.push(is);
            self.record.has_shared_undef |=
                !source.choices.open_in(&self.world.f, &[was]).is_empty();
        }
        let lost = self.loses_provenance([old, new].map(|it| it.bytes.provenance));
        let is_any = self.world.is_whole_undef(was.bits, UNDEF_DEPTH);
        let is_local =
            self.world.is_stored(place.block, &[Storage::Stack, Storage::Copied, Storage::Heap]);
        let is_granted = self.is_granted(place);
        let (f, lenient) = (&mut self.world.f, self.world.lenient);
        // LLVM stores the number that it has just loaded, whatever the bytes were.
        let is_excused = f.and_not(lenient, old.is_written);
        let (lost, data_differs) = (f.and_not(lost, is_excused), f.differ(was.bits, is.bits));
        let mut differs = f.or(data_differs, lost);
        differs = f.and_not(differs, is_any);
        if self.world.is_exact {
            differs = f.and_not(differs, old.vague.varies);
            let is_unwritten = f.and(lenient, old.vague.varies);
            was.poison = f.or(was.poison, is_unwritten);
        }
        differs = f.or(differs, is.poison);
        differs = f.and_not(differs, was.poison);
        // Another thread may see a store that the source does not make, even of the same value.
        let is_allowed = any(f, [old.is_written, is_local, is_granted, lenient]);
        let is_added = f.and_not(new.is_written, is_allowed);
        f.or(differs, is_added)
    }

    /// Whether a `writable` parameter lets the function store to the byte.
    fn is_granted(&mut self, place: Place) -> Expr {
        let parameters =
            self.setting.codes[0].header.parameters.iter().zip(&self.setting.arguments);
        let writable = parameters.filter(|it| it.0.1.has("writable") && it.0.0.is_pointer());
        let ranges = writable.map(|(own, inputs)| {
            (Place::of(&mut self.world.f, inputs[0].bits), own.1.dereferenceable)
        });
        let mut region = Region { ranges: ranges.collect(), ..Region::default() };
        region
            .ranges
            .retain(|it| self.world.f.width(it.0.address) == self.world.f.width(place.address));
        self.world.covers(&region, place)
    }
}
