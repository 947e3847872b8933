//! What the trips round a loop may change: the values that it carries, and memory.

use super::encoder::Encoder;
use super::setting::unknown_inputs;
use crate::gate::refine::code::builtin::{Builtin, POSITION_BYTES};
use crate::gate::refine::code::effects::{Effects, WRITE, attributes_of};
use crate::gate::refine::code::function::Role;
use crate::gate::refine::code::loops::Loop;
use crate::gate::refine::code::objects::{Base, bases};
use crate::gate::refine::digest::digest;
use crate::gate::refine::model::blocks::{Storage, Targets};
use crate::gate::refine::model::memory::{Epoch, Havoc, Place, Region};
use crate::gate::refine::model::value::{Vague, Value};
use crate::ir::typed::Cast;
use crate::ir::typed::{Action, Argument};
use crate::ir::{InstId, Kind};
use crate::semantics::Domain;
use crate::semantics::memory::{address_of, provenance_of};
use crate::solve::Expr;
use itertools::Itertools;

impl<'e> Encoder<'e> {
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
    pub(super) fn starts(&mut self, cycle: &Loop, pointer: Base<'e, 'e>) -> Option<Vec<Expr>> {
        let bases = bases(self.code, cycle, pointer)?;
        let start = |base: Base| match base {
            Base::Fixed(argument) => Some(self.operand(argument)),
            Base::Initial(id) => self.values[id.index()].clone(),
        };
        let values = bases.into_iter().map(start);
        values.map(|it| it.filter(|it| it.ty.is_pointer()).map(|it| it.bits())).collect()
    }

    /// The place that `pointer` has on every trip, if that is plain.
    pub(super) fn fixed_place(
        &mut self,
        cycle: &Loop,
        pointer: &Argument,
        depth: u32,
    ) -> Option<Place> {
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
    pub(super) fn havocs(&mut self, cycle: &Loop, ids: &[InstId], number: usize) -> [Havoc; 2] {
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
                (_, Some(Builtin::List(_))) => (&statement.arguments[0], Some(POSITION_BYTES)),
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
    pub(super) fn has_plain_base(&self, mut pointer: &'e Argument<'e>) -> bool {
        while let Some(id) = pointer.local() {
            match (&self.code[id].action, self.code.builtin(id)) {
                (Action::Address(..) | Action::Cast(Cast::Keep), _) => {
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
    pub(super) fn reached(&mut self, cycle: &Loop, pointer: &'e Argument<'e>) -> Targets {
        let starts =
            pointer.ty.is_pointer().then(|| self.starts(cycle, Base::Fixed(pointer))).flatten();
        let Some(starts) = starts else { return Targets::ALL };
        starts.into_iter().fold(Targets::default(), |all, it| {
            let block = Place::of(&mut self.world.f, it).block;
            all.with(self.world.targets(block))
        })
    }

    /// The local blocks of this function that pass a test of whether the other has them too.
    pub(super) fn local_blocks(&self, test: impl Fn(bool) -> bool) -> Vec<u32> {
        self.setting.locals[self.side]
            .values()
            .filter(|it| test(it.is_shared))
            .map(|it| it.number)
            .sorted()
            .collect()
    }

    pub(super) fn private_blocks(&mut self, test: impl Fn(bool) -> bool) -> Vec<Expr> {
        let blocks =
            self.local_blocks(test).into_iter().map(|it| self.world.block_number(it)).collect_vec();
        blocks.into_iter().filter(|&it| self.world.side_of(it) == 1).collect()
    }
}
