//! Loops by induction: one arbitrary trip stands for all.
//!
//! Arriving at a loop's cut is an event. After it the source's values and memory are arbitrary,
//! but for what the loop cannot change, and the target's follow from them by guessed relations.
//! The relations must hold on the first arrival and after a trip, and the target may go round
//! only when the source does. So a loop that ends still ends, and one that does not still does not.

use itertools::Itertools;

use super::encoder::{Encoder, Subject};
use super::record::{Edge, Record, State, Trip};
use super::setting::{SOURCE, TARGET, unknown_inputs};
use crate::gate::refine::code::builtin::Builtin;
use crate::gate::refine::code::effects::{Effects, WRITE, attributes_of, has};
use crate::gate::refine::code::function::Role;
use crate::gate::refine::code::loops::{Loop, successors};
use crate::gate::refine::code::objects::{Base, bases};
use crate::gate::refine::digest::digest;
use crate::gate::refine::model::blocks::{Storage, Targets};
use crate::gate::refine::model::memory::{Change, Epoch, Havoc, Place, Region, TOKEN_BITS};
use crate::gate::refine::model::value::{Vague, Value};
use crate::gate::refine::report::Difference;
use crate::ir::typed::{Action, Argument};
use crate::ir::{BlockId, InstId, Kind};
use crate::semantics::memory::{address_of, provenance_of};
use crate::semantics::{Domain, Form};
use crate::solve::Expr;

impl<'e> Encoder<'e> {
    pub(super) fn induct(&mut self, at: usize) -> Result<(), String> {
        let cycle = &self.setting.forests[self.side].loops[at];
        self.walk(&cycle.body[1..])?;
        let Some(entry) = self.arrive(cycle.cut) else { return Ok(()) };
        self.state = entry.state;
        for (id, value) in self.code.received[cycle.cut.index()].iter().zip(&entry.values) {
            self.values[id.index()] = Some(value.clone());
        }
        match self.source {
            None => self.lead(at, entry),
            Some(source) => self.follow_trip(source, cycle, entry),
        }
    }

    /// Encodes one trip from `head`, and returns the arrival after it.
    fn go_round(&mut self, cycle: &Loop, head: Edge, trip: usize) -> Result<Option<Edge>, String> {
        let outer = self.trip.replace(trip);
        self.block_to_edges.insert(cycle.cut, vec![head]);
        self.walk(&cycle.body)?;
        let back = self.arrive(cycle.cut);
        self.trip = outer;
        Ok(back)
    }

    fn lead(&mut self, at: usize, entry: Edge) -> Result<(), String> {
        let (cycle, number) = (&self.setting.forests[SOURCE].loops[at], self.record.trips.len());
        let ids = cycle.instructions(self.code);
        let is_quiet = |&id: &InstId| {
            let is_event = matches!(self.code[id].action, Action::Other(_) | Action::Alloca(..))
                || matches!(
                    self.code.builtin(id),
                    Some(Builtin::Allocate(_) | Builtin::Free | Builtin::Lifetime(_))
                );
            !is_event && self.code.plain_call(id).is_none()
        };
        let inner = self.setting.forests[SOURCE]
            .loops
            .iter()
            .filter(|it| cycle.blocks.contains(&it.header));
        let is_alone = inner.map(|it| it.header).all(|it| self.plan.alone.contains(&it))
            && ids.iter().all(is_quiet);
        let event = (!is_alone).then(|| {
            let void = &self.code[self.code.function.terminator_id(cycle.cut)].ty;
            self.add_event(self.quiet_deed(&"loop", Vec::new()), void)
        });
        self.pass_cut(event, &ids);
        let havocs = self.havocs(cycle, &ids, number);
        for (side, havoc) in havocs.into_iter().enumerate() {
            if havoc.frees || !havoc.written.is_empty() || havoc.hides {
                self.state.memories[side] =
                    self.world.change(self.state.memories[side], Change::Havoc(havoc.into()));
            }
        }
        let carried = self.code.received[cycle.cut.index()].iter().zip(&entry.values);
        let values = carried
            .map(|(&id, first)| self.arbitrary(cycle, id, first, (SOURCE, number)))
            .collect();
        let head = Edge { state: self.state, values };
        let limits = self.limits(cycle, &ids);
        let (parent, values) = (self.trip, self.values.clone());
        self.record.trips.push(Trip {
            cycle: at,
            parent,
            entry,
            head: head.clone(),
            back: None,
            limits,
            values,
            event,
        });
        self.record.trips[number].back = self.go_round(cycle, head, number)?;
        Ok(())
    }

    fn pass_cut(&mut self, event: Option<usize>, ids: &[InstId]) {
        if let Some(number) = event {
            self.state.last = self.world.f.constant(TOKEN_BITS, number as u128 + 1);
            self.state.sketch = 1 << ((number + 1) % 128);
        }
        self.state.escaped |= ids
            .iter()
            .filter_map(|id| self.setting.escapes[self.side].get(id))
            .fold(0, |all, it| all | it);
    }

    /// The values from outside that the loop compares with.
    fn limits(&mut self, cycle: &Loop, ids: &[InstId]) -> Vec<Value> {
        let code = self.code;
        let compares = ids.iter().filter(|&&id| {
            matches!(code.function[id].kind, Kind::Op(op, _) if op.form() == Form::Predicate)
                || matches!(code[id].action, Action::Binary(..))
        });
        let fixed = compares
            .flat_map(|&id| &code[id].arguments)
            .filter(|it| self.is_invariant(cycle, it, 2));
        let available = fixed.filter(|it| {
            it.local().is_none_or(|id| {
                !cycle.defines(code, id) || code.received[cycle.cut.index()].contains(&id)
            })
        });
        available
            .collect_vec()
            .into_iter()
            .map(|it| self.operand(it))
            .unique_by(|it| it.fields.clone())
            .collect()
    }

    /// Whether the value is plainly the same on every trip.
    pub(super) fn is_invariant(&self, cycle: &Loop, argument: &Argument, depth: u32) -> bool {
        argument.local().is_none_or(|id| {
            !cycle.defines(self.code, id)
                || (depth > 0 && self.stays_the_same(cycle, id, depth - 1))
        })
    }

    pub(super) fn stays_the_same(&self, cycle: &Loop, id: InstId, depth: u32) -> bool {
        let (statement, inst) = (&self.code[id], &self.code.function[id]);
        let is_function = match (&statement.action, self.code.role(id)) {
            _ if !cycle.defines(self.code, id) => return true,
            (Action::Phi(_), _) if inst.block == cycle.cut => {
                let inputs = statement.arguments.iter().zip(&inst.labels);
                return inputs
                    .filter(|it| cycle.blocks.contains(&it.1.0))
                    .all(|it| it.0.local() == Some(id));
            }
            (_, Role::Pure(pure)) => pure.is_function(),
            (action, _) => {
                matches!(action, Action::Address(..) | Action::Cast(_) | Action::Binary(..))
            }
        };
        is_function
            && statement.arguments.iter().all(|it| {
                self.is_invariant(cycle, it, depth)
                    && it.local().is_none_or(|it| {
                        self.code.function[it].kind != Kind::Phi || !cycle.defines(self.code, it)
                    })
            })
    }

    /// What a value that is `first` on the first arrival may be on any.
    pub(super) fn arbitrary(
        &mut self,
        cycle: &Loop,
        id: InstId,
        first: &Value,
        trip: (usize, usize),
    ) -> Value {
        if self.stays_the_same(cycle, id, 4) {
            return first.clone();
        }
        let name = ("trip", trip, cycle.cut, id);
        let inputs = unknown_inputs(self.world, &name, &first.ty, u128::MAX);
        let mut value = self.received(&first.ty, &inputs);
        let may_vary = self.setting.vague[self.side].contains(&id) && !inputs.is_empty();
        let varies = if may_vary {
            self.world.symbol(&(name, "varies"), 1)
        } else {
            self.world.f.truth(false)
        };
        value.vague =
            Vague::leaf(&self.world.f, varies, inputs.first().map_or(varies, |it| it.bits));
        let pointers =
            first.ty.is_pointer().then(|| self.starts(cycle, Base::Initial(id))).flatten();
        let provenances =
            pointers.into_iter().flatten().map(|it| provenance_of(&mut self.world.f, it));
        if let Ok(provenance) = provenances.collect_vec().into_iter().all_equal_value() {
            let address = address_of(&mut self.world.f, value.bits());
            value.fields[0].bits = self.world.f.concat(provenance, address);
        }
        value
    }

    /// Pointers from before the loop, one of which has the provenance of `pointer` on each trip.
    fn starts(&mut self, cycle: &Loop, pointer: Base<'e, 'e>) -> Option<Vec<Expr>> {
        let bases = bases(self.code, cycle, pointer)?;
        let start = |base: Base| match base {
            Base::Fixed(argument) => Some(self.operand(argument)),
            Base::Initial(id) => self.values[id.index()].clone(),
        };
        let values = bases.into_iter().map(start);
        values.map(|it| it.filter(|it| it.ty.is_pointer()).map(|it| it.bits())).collect()
    }

    /// The place that `pointer` has on every trip, if that is plain.
    fn fixed_place(&mut self, cycle: &Loop, pointer: &Argument, depth: u32) -> Option<Place> {
        let mut ids = vec![pointer];
        while let Some(id) = ids[ids.len() - 1].local().filter(|&id| cycle.defines(self.code, id)) {
            let (statement, is_address) =
                (&self.code[id], matches!(self.code[id].action, Action::Address(..)));
            let is_outside =
                |it: &Argument| it.local().is_none_or(|id| !cycle.defines(self.code, id));
            (is_address
                && statement.arguments[1..].iter().all(is_outside)
                && ids.len() < depth as usize)
                .then_some(())?;
            ids.push(&statement.arguments[0]);
        }
        let mut scratch = Encoder::new(self.world, self.setting, self.plan, None);
        (scratch.code, scratch.side, scratch.is_tentative) = (self.code, self.side, true);
        scratch.values = std::mem::take(&mut self.values);
        let inside = ids.iter().rev().skip(1).filter_map(|it| it.local()).collect_vec();
        let saved = inside.iter().map(|id| scratch.values[id.index()].clone()).collect_vec();
        for id in &inside {
            scratch.values[id.index()] = Some(scratch.compute(&self.code[*id]));
        }
        let value = scratch.operand(pointer);
        inside.iter().zip(saved).for_each(|(id, value)| scratch.values[id.index()] = value);
        self.values = scratch.values;
        // Each read of a pointer that varies may give another place, but then no access is defined.
        Some(Place::of(&mut self.world.f, value.bits()))
    }

    /// What the trips may do to each of the two memories.
    fn havocs(&mut self, cycle: &Loop, ids: &[InstId], number: usize) -> [Havoc; 2] {
        let mut havocs = [0, 1].map(|side: usize| Havoc {
            epoch: Epoch::Trip(digest(&(self.side, number, cycle.cut, side))),
            written: Region::default(),
            frees: false,
            hides: false,
            lives: Region::default(),
            escaped: self.state.escaped,
        });
        let everything = Targets { outside: true, locals: self.state.escaped };
        for &id in ids {
            let statement = &self.code[id];
            let (pointer, length) = match (&statement.action, self.code.builtin(id)) {
                (Action::Store(_), _) => {
                    (&statement.arguments[1], statement.arguments[0].ty.stored)
                }
                (_, Some(Builtin::Copy(_) | Builtin::Fill)) => {
                    (&statement.arguments[0], statement.arguments[2].number().map(|it| it as u64))
                }
                (Action::Call(call), Some(Builtin::Lifetime(_) | Builtin::Free)) => {
                    (&statement.arguments[call.passed - 1], None)
                }
                (Action::Call(call), None | Some(Builtin::Allocate(_))) => {
                    let effects = Effects::of(&attributes_of(call));
                    havocs[0].frees |= effects.may_free;
                    havocs[0].hides |= effects.any() & WRITE != 0;
                    if effects.beyond() & WRITE != 0 {
                        havocs[0].written.targets = havocs[0].written.targets.with(everything);
                    }
                    for argument in statement.arguments[..statement.arguments.len() - 1]
                        .iter()
                        .filter(|it| it.ty.has_pointers())
                    {
                        let lent = self.reached(cycle, argument);
                        havocs[0].escaped |= lent.locals;
                        if effects.arguments & WRITE != 0 {
                            havocs[0].written.targets = havocs[0].written.targets.with(lent);
                        }
                    }
                    continue;
                }
                (Action::Other(_) | Action::Alloca(..), _) if !self.code.is_operator(id) => {
                    (havocs[0].frees, havocs[0].written.targets) =
                        (true, havocs[0].written.targets.with(everything));
                    continue;
                }
                _ => continue,
            };
            let changes_life =
                matches!(self.code.builtin(id), Some(Builtin::Lifetime(_) | Builtin::Free));
            if let Some((place, length)) =
                length.and_then(|it| Some((self.fixed_place(cycle, pointer, 8)?, it)))
            {
                havocs[self.world.side_of(place.block)].written.ranges.push((place, length));
                continue;
            }
            let Some(starts) = self.starts(cycle, Base::Fixed(pointer)) else {
                let private = self.private_blocks(|_| true);
                let is_plain = self.has_plain_base(pointer);
                havocs[0].written.targets = Targets::ALL;
                havocs[0].lives.targets =
                    if changes_life { Targets::ALL } else { havocs[0].lives.targets };
                havocs[1].written.blocks.extend(private.into_iter().filter(|_| !is_plain));
                continue;
            };
            for start in starts {
                let block = Place::of(&mut self.world.f, start).block;
                let havoc = &mut havocs[self.world.side_of(block)];
                havoc.written.blocks.push(block);
                havoc.lives.blocks.extend(changes_life.then_some(block));
                // A marker on what is no `alloca` is a call like any other.
                havoc.frees |= changes_life
                    && self.world.known_block(block).is_none_or(|it| it.storage != Storage::Stack);
            }
        }
        for havoc in &mut havocs {
            let Region { targets, blocks, ranges } = std::mem::take(&mut havoc.written);
            let mut is_new = |block: Expr| {
                self.world.side_of(block) == 1 || !self.world.targets(block).is_within(targets)
            };
            let blocks = blocks.into_iter().unique().filter(|&it| is_new(it)).collect_vec();
            let ranges = ranges
                .into_iter()
                .unique()
                .filter(|it| is_new(it.0.block) && !blocks.contains(&it.0.block))
                .collect();
            havoc.written = Region { targets, blocks, ranges };
        }
        havocs
    }

    /// Whether the pointer cannot be derived from a private block, which only a few operators keep.
    fn has_plain_base(&self, mut pointer: &'e Argument<'e>) -> bool {
        while let Some(id) = pointer.local() {
            match (&self.code[id].action, self.code.builtin(id)) {
                (Action::Address(..) | Action::Cast(crate::ir::typed::Cast::Keep), _) => {
                    pointer = &self.code[id].arguments[0]
                }
                (_, builtin) => {
                    return !matches!(
                        builtin,
                        Some(Builtin::Mask | Builtin::Copy(_) | Builtin::Fill)
                    );
                }
            }
        }
        true
    }

    /// The blocks that an argument of a call in the loop may point to.
    fn reached(&mut self, cycle: &Loop, pointer: &'e Argument<'e>) -> Targets {
        let starts =
            pointer.ty.is_pointer().then(|| self.starts(cycle, Base::Fixed(pointer))).flatten();
        let Some(starts) = starts else { return Targets::ALL };
        starts.into_iter().fold(Targets::default(), |all, it| {
            let block = Place::of(&mut self.world.f, it).block;
            all.with(self.world.targets(block))
        })
    }

    /// The local blocks of this function that pass a test of whether the other has them too.
    fn local_blocks(&self, test: impl Fn(bool) -> bool) -> Vec<u32> {
        self.setting.locals[self.side]
            .values()
            .filter(|it| test(it.is_shared))
            .map(|it| it.number)
            .sorted()
            .collect()
    }

    fn private_blocks(&mut self, test: impl Fn(bool) -> bool) -> Vec<Expr> {
        let blocks =
            self.local_blocks(test).into_iter().map(|it| self.world.block_number(it)).collect_vec();
        blocks.into_iter().filter(|&it| self.world.side_of(it) == 1).collect()
    }

    fn follow_trip(
        &mut self,
        source: &'e Record,
        cycle: &'e Loop,
        entry: Edge,
    ) -> Result<(), String> {
        let (always, partners) =
            (self.world.f.truth(true), self.partners(&self.quiet_deed(&"loop", Vec::new())));
        let number = partners
            .iter()
            .exactly_one()
            .ok()
            .and_then(|it| source.trips.iter().position(|trip| trip.event == Some(it.1)));
        let Some(number) = number else {
            self.miss(always);
            return Ok(());
        };
        let (trip, private) = (&source.trips[number], Subject::PrivateMemory(cycle.cut));
        let promises_progress = |side: usize, cycle: &Loop| {
            let (code, latches) = (self.setting.codes[side], cycle.blocks.iter());
            let closes =
                |&&it: &&BlockId| successors(code.function, it).any(|to| to == cycle.header);
            has(&code.header.attributes, "mustprogress")
                || latches.filter(closes).any(|&it| code.function.must_progress(it))
        };
        if promises_progress(TARGET, cycle)
            && !promises_progress(SOURCE, &self.setting.forests[SOURCE].loops[trip.cycle])
        {
            self.rule_out(Difference::Ub, always);
        }
        let regions = self.shared_regions();
        self.compare_memory(0, trip.entry.state.memories[0], &regions[0], always);
        let shares_private = !self.plan.subject_to_failures.contains_key(&private) && {
            let differs = self.memory_differs(1, trip.entry.state.memories[1], &regions[1], always);
            self.world.never(differs, self.reach())
        };
        let relations = self.relate(trip, cycle, &entry, number);
        self.pass_cut(trip.event, &cycle.instructions(self.code));
        self.state.memories = trip.head.state.memories;
        self.forget_own(cycle, number, entry.state, shares_private);
        let head = Edge {
            state: self.state,
            values: relations.iter().map(|it| it.head.clone()).collect(),
        };
        let Some(back) = self.go_round(cycle, head, number)? else { return Ok(()) };
        let (outer, has_failed) = (self.trip.replace(number), self.failure.is_some());
        self.state = back.state;
        let is_elsewhere = trip.back.as_ref().map_or(always, |it| self.is_elsewhere(&it.state));
        self.miss(is_elsewhere);
        if let Some(theirs) = &trip.back {
            for (relation, value) in relations.iter().zip(&back.values) {
                let Some(expected) = &relation.back else { continue };
                let wrong = self.fails_to_refine(expected, value);
                if !(if has_failed {
                    self.plainly_never(wrong)
                } else {
                    self.world.never(wrong, self.reach())
                }) {
                    self.broken.push(Subject::Value(cycle.cut, relation.id));
                    self.current = relation.id;
                    self.rule_out(Difference::Value, wrong);
                }
            }
            self.compare_memory(0, theirs.state.memories[0], &regions[0], always);
            if shares_private && self.failure.is_none() {
                self.compare_memory(1, theirs.state.memories[1], &regions[1], always);
                self.broken.extend(self.failure.map(|_| private));
            }
        }
        self.trip = outer;
        Ok(())
    }

    /// In each memory, the blocks that both functions have.
    fn shared_regions(&mut self) -> [Region; 2] {
        let unshared =
            self.setting.locals.iter().flat_map(|it| it.values()).filter(|it| !it.is_shared);
        let locals = unshared
            .fold(u128::MAX, |all, it| all & !(Targets::of(it.number).locals & u128::MAX >> 1));
        let blocks = self.private_blocks(|is_shared| is_shared);
        [Region::of(Targets { outside: true, locals }), Region { blocks, ..Region::default() }]
    }

    /// Makes arbitrary the blocks of the target that no relation speaks of.
    fn forget_own(&mut self, cycle: &Loop, number: usize, entry: State, shares_private: bool) {
        let own = self
            .local_blocks(|is_shared| !is_shared)
            .into_iter()
            .map(|it| self.world.block_number(it));
        let (private, exposed): (Vec<Expr>, Vec<Expr>) =
            own.collect_vec().into_iter().partition(|&it| self.world.side_of(it) == 1);
        for (side, blocks) in
            [exposed, private].into_iter().enumerate().filter(|it| !it.1.is_empty())
        {
            let (epoch, written) = (
                Epoch::Trip(digest(&(TARGET, number, side))),
                Region { blocks, ..Region::default() },
            );
            let havoc = Havoc {
                epoch,
                lives: written.clone(),
                written,
                frees: false,
                hides: false,
                escaped: u128::MAX,
            };
            self.state.memories[side] =
                self.world.change(self.state.memories[side], Change::Havoc(havoc.into()));
        }
        if !shares_private || self.private_blocks(|is_shared| is_shared).is_empty() {
            let [_, havoc] = self.havocs(cycle, &cycle.instructions(self.code), number);
            self.state.memories[1] =
                self.world.change(entry.memories[1], Change::Havoc(havoc.into()));
        }
    }
}
