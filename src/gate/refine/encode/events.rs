//! Events: what both functions must do alike and in the same order.
//!
//! The source numbers its events. An event of the target is that of the source which has the same
//! form, is reached when it is, and follows the same event. It then has that event's outcome.

use std::rc::Rc;

use itertools::Itertools;

use super::encoder::Encoder;
use super::record::{Deed, Event, Promise};
use super::setting::unknown_inputs;
use crate::gate::refine::code::effects::Effects;
use crate::gate::refine::code::effects::{READ, WRITE};
use crate::gate::refine::digest::digest;
use crate::gate::refine::model::blocks::{Storage, Targets};
use crate::gate::refine::model::memory::{Change, Epoch, Havoc, Place, Region, TOKEN_BITS};
use crate::gate::refine::model::value::{Value, all, any};
use crate::gate::refine::report::Difference;
use crate::ir::typed::Action;
use crate::ir::typed::Ty;
use crate::semantics::Domain;
use crate::solve::Expr;

/// How many events of the source are tried as the only partner of one of the target.
const MAX_TRIES: usize = 4;

/// What comes of an event that returns or unwinds.
pub(super) struct Outcome {
    pub(super) result: Value,
    pub(super) unwinds: Expr,
}

impl Encoder<'_> {
    pub(super) fn event(&mut self, deed: Deed, ty: &Ty) -> Outcome {
        let Some(source) = self.source else { return self.own_event(deed, ty) };
        let partners = self.partners(&deed);
        for &(is_it, number) in &partners {
            let event = &source.events[number];
            // Another call of the source might be this one, if calls can be swapped.
            if self.record.has_loose_events && source.form_to_events[&deed.form].len() > 1 {
                let pairs = event.deed.arguments.iter().zip(&deed.arguments);
                let ways = pairs.map(|(was, is)| self.fails_to_refine(was, is)).collect_vec();
                let differs = any(&mut self.world.f, ways);
                let differs = self.world.f.and(is_it, differs);
                self.doubt_if(differs, "the freedom to move ");
            }
            self.compare_deeds(&event.deed, &deed, is_it);
            self.compare_seen(event, is_it);
        }
        if partners.is_empty() {
            // The target is wrong if it gets here, so any outcome will do.
            let outcome = self.own_event(deed, ty);
            self.state.last = self.world.f.constant(TOKEN_BITS, u128::MAX);
            return outcome;
        }
        self.take_outcome(&source.events, &partners, &deed, ty)
    }

    fn own_event(&mut self, deed: Deed, ty: &Ty) -> Outcome {
        let number = self.add_event(deed, ty);
        let (always, events) = (self.world.f.truth(true), std::mem::take(&mut self.record.events));
        let outcome = self.take_outcome(&events, &[(always, number)], &events[number].deed, ty);
        self.record.events = events;
        outcome
    }

    /// Returns its number.
    pub(super) fn add_event(&mut self, deed: Deed, ty: &Ty) -> usize {
        let (number, effects) = (self.record.events.len(), deed.effects);
        let (name, world) = (("event", self.side, number), &mut *self.world);
        // Models favour zero, so that stands for the usual case.
        let mut flag = |part: &str, is_possible: bool| match is_possible {
            true => world.symbol(&(name, part), 1),
            false => world.f.truth(false),
        };
        let (hangs, unwinds) = (
            flag("stays", effects.may_hang || !deed.is_caught && effects.may_unwind),
            flag("unwinds", deed.is_caught),
        );
        // Other checkers take `willreturn` to rule out unwinding too.
        let stays = if effects.may_hang { hangs } else { world.f.and_not(hangs, world.lenient) };
        let lent =
            deed.sees.blocks.iter().fold(deed.sees.targets, |all, &it| all.with(world.targets(it)));
        let escaped = self.state.escaped | lent.locals;
        let havoc = (effects.any() & WRITE != 0).then(|| {
            let epoch = Epoch::Event(digest(&name));
            Rc::new(Havoc {
                epoch,
                written: deed.writes.clone(),
                frees: effects.may_free,
                hides: true,
                lives: Region::default(),
                escaped,
            })
        });
        let result = unknown_inputs(world, &name, ty, self.state.escaped);
        if number > 0 && (!result.is_empty() || havoc.is_some()) {
            self.record.causes.push(self.state.last);
        }
        self.record.form_to_events.entry(deed.form).or_default().push(number);
        self.record.events.push(Event { before: self.state, deed, stays, unwinds, result, havoc });
        number
    }

    /// The events of the source that this may be, each with when it is.
    pub(super) fn partners(&mut self, deed: &Deed) -> Vec<(Expr, usize)> {
        let source = self.source.expect("only the target has partners");
        let mut candidates = Vec::new();
        for &number in source.form_to_events.get(&deed.form).into_iter().flatten() {
            let event = &source.events[number];
            let distance =
                self.world.paths.distance(&self.world.f, event.before.path, self.state.path);
            if let Some(distance) =
                distance.filter(|_| event.before.sketch & self.state.sketch != 0)
            {
                let is_elsewhere = self.is_elsewhere(&event.before);
                let unlike = event
                    .deed
                    .arguments
                    .iter()
                    .zip(&deed.arguments)
                    .filter(|it| it.0.fields != it.1.fields);
                let is_other = event.deed.named.zip(deed.named).is_some_and(|(a, b)| a != b);
                if self.world.f.as_constant(is_elsewhere) != Some(1) && !is_other {
                    let rank = (
                        self.world.f.as_constant(is_elsewhere) != Some(0),
                        unlike.count(),
                        distance,
                    );
                    candidates.push((rank, is_elsewhere, number));
                }
            }
        }
        candidates.sort_unstable();
        let always = self.world.f.truth(true);
        if !self.world.is_exact {
            let only = match candidates[..] {
                [only] => Some(only),
                _ => candidates.iter().copied().take(MAX_TRIES).find(|it| self.plainly_never(it.1)),
            };
            if let Some((_, is_elsewhere, number)) = only {
                self.miss(is_elsewhere);
                let before = &source.events[number].before;
                (self.state.last, self.state.sketch) = (before.last, before.sketch);
                if !self.adopt_path([before.path]) && deed.is_convergent {
                    self.miss(always);
                }
                return vec![(always, number)];
            }
            candidates.retain(|it| {
                let is_there = self.world.f.not(it.1);
                !deed.is_convergent && !self.plainly_never(is_there)
            });
        }
        let partners = candidates.iter().map(|it| (self.world.f.not(it.1), it.2)).collect_vec();
        let is_elsewhere = all(&mut self.world.f, candidates.iter().map(|it| it.1));
        self.miss(is_elsewhere);
        if deed.is_convergent {
            self.doubt("the convergence of ");
            self.miss(always);
        }
        partners
    }

    /// Rules out that the arguments or the promises are worse, where `condition` holds.
    pub(super) fn compare_deeds(&mut self, old: &Deed, new: &Deed, condition: Expr) {
        for (was, is) in old.arguments.iter().zip(&new.arguments) {
            self.compare_values(Some(Difference::Calls), condition, was, is);
            // The callee may keep a pointer that stands in for poison.
            if is.ty.is_pointer() && !is.is(was) {
                let is_promised = self.is_based_on(is.bits(), |it| it.has("captures(none)"));
                let is_new = self.world.f.and_not(was.fields[0].poison, is.fields[0].poison);
                let is_captured = all(&mut self.world.f, [condition, is_promised, is_new]);
                self.doubt_if(is_captured, "the capture in ");
                self.rule_out(Difference::Ub, is_captured);
            }
        }
        for promise in new.promises.iter().filter(|it| !is_implied(it, old)) {
            let is_unsure = self.may_be_kept(promise, new);
            let is_unsure = self.world.f.and(condition, is_unsure);
            self.doubt_if(is_unsure, "a promise of ");
            self.rule_out(Difference::Ub, condition);
        }
    }

    /// When no callee need break a promise that only the target makes.
    fn may_be_kept(&mut self, promise: &Promise, deed: &Deed) -> Expr {
        let header = &self.setting.codes[0].header;
        let is_bound = self.setting.codes[0].effects.limits_memory()
            || header.parameters.iter().any(|it| !it.1.words.is_empty())
            || deed.promises.len() > 1;
        let limits = matches!(&self.code[self.current].action, Action::Call(call)
            if call.callee.as_ref().is_some_and(|it| Effects::of(&it.attributes).limits_memory()));
        match promise {
            _ if is_bound || limits => self.world.f.truth(true),
            Promise::Word(Some(at), word)
                if ["readnone", "readonly", "writeonly", "captures(none)"].contains(&&**word)
                    && deed.arguments[*at].ty.is_pointer() =>
            {
                let (pointer, f) = (deed.arguments[*at].fields[0], &mut self.world.f);
                let place = Place::of(f, pointer.bits);
                let (one, width) = (f.constant(f.width(place.address), 1), f.width(place.address));
                let (overruns, is_writable) = (
                    self.world.overruns(place, one),
                    self.world.extent(place.block, width).is_writable,
                );
                let is_alive = self.world.is_alive(self.state.memories[0], place.block);
                let is_usable = self.world.f.and(is_alive, is_writable);
                let is_unusable = self.world.f.not(is_usable);
                any(&mut self.world.f, [pointer.poison, overruns, is_unusable])
            }
            Promise::Word(None, word) => {
                self.world.f.truth(!["nounwind", "willreturn"].contains(&&**word))
            }
            _ => self.world.f.truth(true),
        }
    }

    /// Rules out that the event, or the caller that it unwinds to, finds a worse memory.
    fn compare_seen(&mut self, event: &Event, condition: Expr) {
        let (old, deed) = (event.before.memories[0], &event.deed);
        let wrong = self.memory_differs(0, old, &deed.sees, condition);
        let is_unsure =
            deed.sees.targets.locals & !event.before.handed != 0 || deed.effects.any() & READ == 0;
        if is_unsure {
            self.doubt_if(wrong, "which memory is read by ");
        }
        self.rule_out(Difference::Memory, wrong);
        let kept =
            Targets { outside: true, locals: self.world.blocks.locals(&[Storage::Restricted]) };
        if deed.effects.may_unwind && !deed.is_caught && !kept.is_within(deed.sees.targets) {
            let stays = self.world.f.and(condition, event.stays);
            let wrong = self.memory_differs(0, old, &Region::of(kept), stays);
            self.doubt_if(wrong, "the unwinding of ");
            self.rule_out(Difference::Memory, wrong);
        }
    }

    fn take_outcome(
        &mut self,
        events: &[Event],
        partners: &[(Expr, usize)],
        deed: &Deed,
        ty: &Ty,
    ) -> Outcome {
        let (before, mut merged) = (self.state, None::<(Expr, Outcome)>);
        self.state.sketch = 0;
        for &(is_it, number) in partners.iter().rev() {
            let event = &events[number];
            let returned = event.deed.returned.map(|at| deed.arguments[at].clone());
            let result = returned.unwrap_or_else(|| self.received(ty, &event.result));
            let memory = event.havoc.clone().map_or(before.memories[0], |it| {
                self.world.change(before.memories[0], Change::Havoc(it))
            });
            let (f, is_first) = (&mut self.world.f, merged.is_none());
            let (is_it, last) = (
                if is_first { f.truth(true) } else { is_it },
                f.constant(TOKEN_BITS, number as u128 + 1),
            );
            self.state.last = f.ite(is_it, last, self.state.last);
            self.state.sketch |= 1 << ((number + 1) % 128);
            self.state.memories[0] =
                self.world.memories.choose(f, is_it, memory, self.state.memories[0]);
            merged = Some(match merged {
                None => (event.stays, Outcome { result, unwinds: event.unwinds }),
                Some((stays, rest)) => {
                    let (result, unwinds) = (
                        Value::choose(f, is_it, result, rest.result),
                        f.ite(is_it, event.unwinds, rest.unwinds),
                    );
                    (f.ite(is_it, event.stays, stays), Outcome { result, unwinds })
                }
            });
        }
        let (stays, outcome) = merged.expect("there is a partner");
        let goes_on = self.world.f.not(stays);
        self.continue_if(goes_on);
        outcome
    }
}

fn is_implied(promise: &Promise, old: &Deed) -> bool {
    let has =
        |at: Option<usize>, word: &str| old.promises.contains(&Promise::Word(at, word.into()));
    match promise {
        &Promise::Memory(effects) => old.effects.has_memory_within(effects),
        Promise::Word(at, word) => {
            has(*at, word)
                || match (at, &**word) {
                    (Some(_), "readonly") => {
                        has(*at, "readnone") || old.effects.arguments & WRITE == 0
                    }
                    (Some(_), "writeonly") => {
                        has(*at, "readnone") || old.effects.arguments & READ == 0
                    }
                    (Some(_), "readnone") => old.effects.arguments == 0,
                    (Some(_), word) => word.starts_with("captures(") && has(*at, "captures(none)"),
                    (None, "nounwind") => !old.effects.may_unwind,
                    (None, "willreturn" | "mustprogress") => !old.effects.may_hang,
                    (None, "nofree") => !old.effects.may_free,
                    (None, "tail") => old.sees.targets.locals == 0 && old.sees.blocks.is_empty(),
                    _ => false,
                }
        }
    }
}
