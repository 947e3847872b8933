//! What the attributes of a value, and those of the function, make poison or undefined.

use super::encoder::Encoder;
use crate::gate::refine::code::effects::{READ, WRITE, access_through};
use crate::gate::refine::model::blocks::{Storage, Targets};
use crate::gate::refine::model::memory::Place;
use crate::gate::refine::model::value::Value;
use crate::ir::typed::{Action, Note, Promises};
use crate::semantics::memory::{address_of, is_aligned, origin_of};
use crate::semantics::{Domain, Prim, outside};
use crate::solve::Expr;

impl Encoder<'_> {
    pub(super) fn promised<'p>(
        &mut self,
        mut value: Value,
        promises: impl Iterator<Item = &'p Promises> + Clone,
    ) -> Value {
        let f = &mut self.world.f;
        let is_copied = promises.clone().any(|it| it.byval.is_some());
        for (promises, at) in itertools::iproduct!(promises.clone(), 0..value.fields.len()) {
            let val = &mut value.fields[at];
            for ranges in &promises.value.ranges {
                let beyond = outside(f, val.bits, ranges);
                val.poison = f.or(val.poison, beyond);
            }
            if value.ty.fields[at].space.is_some() && !is_copied {
                let address = address_of(f, val.bits);
                let (is_aligned, is_null) =
                    (is_aligned(f, address, promises.alignment), f.with(Prim::Eq, address, 0));
                let (is_odd, no) = (f.not(is_aligned), f.truth(false));
                let broken = f.or(is_odd, if promises.nonnull { is_null } else { no });
                val.poison = f.or(val.poison, broken);
            }
        }
        let needed = promises
            .clone()
            .map(|it| it.dereferenceable.max(it.byval.unwrap_or(0)))
            .max()
            .unwrap_or(0);
        let or_null = promises.clone().map(|it| it.dereferenceable_or_null).max().unwrap_or(0);
        if needed > 0 || or_null > 0 || promises.clone().any(|it| it.value.noundef) {
            value = self.well_defined(value);
        }
        for (bytes, may_be_null) in [(needed, false), (or_null, true)] {
            if bytes > 0 && value.ty.is_pointer() {
                let length = self.world.f.constant(value.ty.fields[0].bits(), bytes.into());
                self.dereferenceable(value.bits(), length, may_be_null);
            }
        }
        value
    }

    /// It is undefined unless `length` bytes from `pointer` can be read.
    pub(super) fn dereferenceable(&mut self, pointer: Expr, length: Expr, may_be_null: bool) {
        let place = Place::of(&mut self.world.f, pointer);
        let (outer, is_null) = (self.guard, self.world.f.with(Prim::Eq, place.address, 0));
        if may_be_null {
            self.guard = self.world.f.and_not(outer, is_null);
        }
        self.in_bounds(place, length, READ);
        self.guard = outer;
    }

    /// A stack object outside its lifetime may be read, and holds poison.
    pub(super) fn in_bounds(&mut self, place: Place, length: Expr, access: u8) {
        let overruns = self.world.overruns(place, length);
        self.undefined_if(overruns);
        let memory = self.state.memories[self.world.side_of(place.block)];
        let mut is_there = self.world.is_alive(memory, place.block);
        if access == READ {
            let is_stack = self.world.is_stored(place.block, &[Storage::Stack]);
            is_there = self.world.f.or(is_there, is_stack);
        }
        self.undefined_unless(is_there);
    }

    /// Whether `pointer` is based on a parameter whose promises pass the test.
    pub(super) fn is_based_on(&mut self, pointer: Expr, test: impl Fn(&Promises) -> bool) -> Expr {
        let (f, tracks) = (&mut self.world.f, self.world.tracks_origins);
        let origin = origin_of(f, pointer);
        let parameters =
            self.code.header.parameters.iter().zip(1..).filter(|it| tracks && test(&it.0.1));
        parameters.fold(f.truth(false), |any, (_, number)| {
            let is_it = f.with(Prim::Eq, origin, number);
            f.or(any, is_it)
        })
    }

    /// It is undefined if the function's header forbids this access.
    pub(super) fn permitted(&mut self, pointer: Expr, access: u8) {
        let is_forbidden = self.is_based_on(pointer, |it| access_through(it) & access == 0);
        self.undefined_if(is_forbidden);
        let (effects, place) = (self.code.effects, Place::of(&mut self.world.f, pointer));
        let is_writable =
            self.world.extent(place.block, self.world.f.width(place.address)).is_writable;
        if access == WRITE {
            self.undefined_unless(is_writable);
        }
        if effects.arguments & effects.beyond() & access != 0 {
            return;
        }
        let is_foreign =
            self.world.names_any(place.block, Targets::ALL, |it| it.storage == Storage::Restricted);
        let f = &mut self.world.f;
        let origin = origin_of(f, pointer);
        let [of_argument, of_other] =
            [effects.arguments, effects.beyond()].map(|it| f.truth(it & access == 0));
        let is_other = f.with(Prim::Eq, origin, 0);
        let is_forbidden = f.ite(is_other, of_other, of_argument);
        let matters = f.and(is_foreign, is_writable);
        let broken = f.and(is_forbidden, matters);
        self.undefined_if(broken);
    }

    /// A note that is not modelled may make an access undefined, by its place and by what has been
    /// done there before.
    pub(super) fn noted(&mut self, pointer: Expr, access: u8) {
        let statement = &self.code[self.current];
        for note in &statement.notes {
            if let Note::Aliasing(contents) | Note::Other(contents) = note {
                let place = Place::of(&mut self.world.f, pointer);
                let memory = self.state.memories[self.world.side_of(place.block)];
                let name = (contents, access);
                let is_broken = match (&statement.action, note) {
                    // Other stores may go, but this one must be the source's: of the same value, and
                    // after the same event.
                    (Action::Store(_), Note::Aliasing(_)) if !self.world.is_exact => {
                        let (stored, f) =
                            (self.operand(&statement.arguments[0]).bits(), &mut self.world.f);
                        let stored = f.extract(stored, 0, f.width(stored).min(u64::BITS));
                        let deed = f.concat(self.state.last, stored);
                        let deed = self.world.apply(&"deed", deed, u32::BITS);
                        let argument = self.world.f.concat(deed, pointer);
                        self.world.apply(&name, argument, 1)
                    }
                    _ if access == READ => {
                        let past = self.world.read(memory, place, 1, false).bytes.data;
                        self.world.apply(&(name, past), pointer, 1)
                    }
                    _ => {
                        let past = self.world.memories.token(&mut self.world.f, memory);
                        self.world.apply(&(name, past), pointer, 1)
                    }
                };
                let is_broken = self.world.f.and_not(is_broken, self.world.lenient);
                self.undefined_if(is_broken);
                if self.source.is_none() {
                    self.doubt("the metadata of ");
                }
            }
        }
    }
}
