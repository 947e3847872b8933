//! `memcmp`, `bcmp` and `strlen`.

use super::encoder::Encoder;
use super::record::Deed;
use super::undef::Dependence;
use crate::gate::refine::code::effects::READ;
use crate::gate::refine::model::memory::Place;
use crate::gate::refine::model::value::Value;
use crate::ir::typed::Ty;
use crate::semantics::{Domain, Prim, Val, sign_bit};

/// How many bytes `memcmp` is modelled for.
const MAX_COMPARED: u128 = 32;
/// How far `strlen` is followed through bytes that are known, and through others in an exact check.
const MAX_STRING: u64 = 1024;
const MAX_UNKNOWN_STRING: u64 = 8;

impl Encoder<'_> {
    /// `memcmp` or `bcmp`. It reads all the bytes, even past the first that differ.
    pub(super) fn compare_bytes(
        &mut self,
        ty: &Ty,
        arguments: &[Value],
        is_ordered: bool,
    ) -> Option<Value> {
        let width = arguments[0].ty.fields[0].bits();
        (arguments[1].ty.id == arguments[0].ty.id).then_some(())?;
        let size_of = |this: &mut Self, pointer: &Value| {
            let block = Place::of(&mut this.world.f, pointer.bits()).block;
            let extent = this.world.known_block(block)?.extent;
            this.world.f.distance(extent.end, extent.start)
        };
        let sizes = [
            self.world.f.as_constant(arguments[2].bits()),
            size_of(self, &arguments[0]),
            size_of(self, &arguments[1]),
        ];
        let most = if arguments[0].is(&arguments[1]) {
            Some(0)
        } else {
            sizes.into_iter().flatten().min()
        };
        let (outer, length) = (self.guard, self.length(arguments[2].clone(), width));
        let is_empty = self.world.f.with(Prim::Eq, length, 0);
        self.guard = self.world.f.and_not(outer, is_empty);
        let places = [0, 1].map(|at| self.access(arguments[at].clone(), length, 1, READ));
        self.guard = outer;
        let Some(most) = most.filter(|&it| it <= MAX_COMPARED) else {
            return Some(self.read_unknown(&("compare", is_ordered), ty, arguments));
        };
        let f = &mut self.world.f;
        let (no, mut read) = (f.truth(false), Vec::new());
        let (mut differ, mut is_less, mut poison) = (no, no, no);
        for at in (0..most as u64).rev() {
            let [(a, a_vague), (b, b_vague)] = places.map(|it| {
                let place = it.plus(&mut self.world.f, at);
                self.read(place, 1)
            });
            let f = &mut self.world.f;
            read.extend(
                [a_vague, b_vague].map(|vague| Value { vague, ..Value::blank(f, ty, false) }),
            );
            let position = f.constant(width, at.into());
            let (counts, differs, less) = (
                f.binary(Prim::Ult, position, length),
                f.differ(a.data, b.data),
                f.binary(Prim::Ult, a.data, b.data),
            );
            let (decides, either) = (f.and(counts, differs), f.or(a.poison, b.poison));
            let spoils = f.and(counts, either);
            (differ, is_less, poison) =
                (f.or(differ, decides), f.ite(decides, less, is_less), f.or(poison, spoils));
        }
        let (bits, f) = (ty.fields[0].width, &mut self.world.f);
        let [zero, one, minus_one] = [0, 1, u128::MAX].map(|it| f.constant(bits, it));
        let usual = f.ite(is_less, minus_one, one);
        let wish = self.choose(&("compare", differ, is_less), usual);
        let f = &mut self.world.f;
        let (is_zero, is_negative) = (f.with(Prim::Eq, wish, 0), f.with(Prim::Slt, wish, 0));
        let wrong_sign = if is_ordered { f.differ(is_negative, is_less) } else { no };
        let is_wrong = f.or(is_zero, wrong_sign);
        let unequal = f.ite(is_wrong, usual, wish);
        let result = Val { bits: f.ite(differ, unequal, zero), poison };
        Some(self.derived(
            (&(differ, is_less, sign_bit(bits)), ty),
            [result].into(),
            &read,
            Dependence::Any,
        ))
    }

    /// The result of a library function that only reads memory.
    pub(super) fn read_unknown(
        &mut self,
        name: &impl std::hash::Hash,
        ty: &Ty,
        arguments: &[Value],
    ) -> Value {
        let mut deed: Deed = self.quiet_deed(
            &(name, ty.id, arguments.iter().map(|it| it.ty.id).collect::<Vec<_>>()),
            arguments.into(),
        );
        deed.effects.arguments = READ;
        self.doubt("the result of ");
        self.inquire(deed, ty, false)
    }

    pub(super) fn string_length(&mut self, ty: &Ty, pointer: Value) -> Value {
        let (width, outer, before) = (ty.fields[0].width, self.guard, self.state.path);
        let (mut ends, mut unknown) = (Vec::new(), 0);
        let limit = if self.world.is_exact { MAX_UNKNOWN_STRING } else { 1 };
        let pointer = self.well_defined(pointer);
        for at in 0..MAX_STRING {
            if unknown == limit || self.world.f.as_constant(self.guard) == Some(0) {
                break;
            }
            let length = self.world.f.constant(width, (at + 1).into());
            let place = self.access(pointer.clone(), length, 1, READ).plus(&mut self.world.f, at);
            let (byte, vague) = self.read(place, 1);
            let value = Value {
                vague,
                ..Value::new(
                    &mut self.world.f,
                    ty,
                    [Val { bits: byte.data, poison: byte.poison }].into(),
                )
            };
            let byte = self.well_defined(value).bits();
            let is_end = self.world.f.with(Prim::Eq, byte, 0);
            unknown += u64::from(self.world.f.as_constant(is_end).is_none());
            self.guard = self.world.f.and_not(self.guard, is_end);
            ends.push(is_end);
        }
        let goes_on = std::mem::replace(&mut self.guard, outer);
        let mut result = self.world.f.constant(width, ends.len() as u128);
        if self.world.f.as_constant(goes_on) != Some(0) {
            // The rest is a function of the pointer and of memory, and is no less than what was read.
            let has_ended = self.has_ended;
            self.continue_if(goes_on);
            let rest = self.read_unknown(&"length", ty, &[pointer]).bits();
            (self.state.path, self.has_ended) = (before, has_ended);
            let is_short = self.world.f.binary(Prim::Ult, rest, result);
            result = self.world.f.ite(is_short, result, rest);
        }
        for (at, &is_end) in ends.iter().enumerate().rev() {
            let length = self.world.f.constant(width, at as u128);
            result = self.world.f.ite(is_end, length, result);
        }
        Value::scalar(&mut self.world.f, ty, result)
    }
}
