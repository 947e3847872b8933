//! Loops by induction: one arbitrary trip stands for all.
//!
//! Arriving at a loop's cut is an event. After it the source's values and memory are arbitrary,
//! but for what the loop cannot change, and the target's follow from them by guessed relations.
//! The relations must hold on the first arrival and after a trip, and the target may go round
//! only when the source does. So a loop that ends still ends, and one that does not still does not.

use itertools::Itertools;

use super::encoder::{Encoder, Subject};
use super::record::{Edge, Record, State, Trip};
use super::setting::{SOURCE, TARGET};
use crate::gate::refine::code::builtin::Builtin;
use crate::gate::refine::code::effects::has;
use crate::gate::refine::code::loops::{Loop, successors};
use crate::gate::refine::digest::digest;
use crate::gate::refine::model::blocks::Targets;
use crate::gate::refine::model::memory::{Change, Epoch, Havoc, Region, TOKEN_BITS};
use crate::gate::refine::model::value::Value;
use crate::gate::refine::report::Difference;
use crate::ir::typed::Action;
use crate::ir::{BlockId, InstId, Kind};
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
