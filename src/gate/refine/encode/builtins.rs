//! The intrinsics and library functions that are modelled, other than arithmetic.

use super::encoder::Encoder;
use super::record::Deed;
use super::setting::SOURCE;
use super::undef::Dependence;
use crate::gate::refine::arithmetic::Pure;
use crate::gate::refine::code::builtin::Builtin;
use crate::gate::refine::code::effects::{Effects, READ, WRITE, attributes_of, has};
use crate::gate::refine::model::blocks::{Storage, Targets};
use crate::gate::refine::model::memory::{Cell, Change, Place};
use crate::gate::refine::model::value::{Vague, Value, all, any};
use crate::ir::typed::{Call, Promises, Statement, Ty};
use crate::semantics::memory::{Bytes, address_of, provenance_of};
use crate::semantics::{Domain, Flags, Op, Prim, Val, sign_bit};
use crate::solve::Expr;

/// How many bytes `memcmp` is modelled for.
const MAX_COMPARED: u128 = 32;
/// How far `strlen` is followed through bytes that are known, and through others in an exact check.
const MAX_STRING: u64 = 1024;
const MAX_UNKNOWN_STRING: u64 = 8;

impl Encoder<'_> {
    /// The result. `None` if this call is not modelled after all.
    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        statement: &Statement,
        call: &Call,
        arguments: &[Value],
    ) -> Option<Value> {
        let (ty, passed) = (&statement.ty, &arguments[..call.passed]);
        match builtin {
            Builtin::Assume => self.assume(call, arguments),
            Builtin::Identity => {}
            Builtin::Lifetime(starts) => self.lifetime(&passed[passed.len() - 1], starts)?,
            Builtin::Copy(_) | Builtin::Fill => self.transfer(builtin, call, passed),
            Builtin::Mask => {
                let (f, [pointer, mask]) =
                    (&mut self.world.f, [0, 1].map(|at| passed[at].fields[0]));
                let (provenance, address) =
                    (provenance_of(f, pointer.bits), address_of(f, pointer.bits));
                let address = f.and(address, mask.bits);
                let masked = Val {
                    bits: f.concat(provenance, address),
                    poison: f.or(pointer.poison, mask.poison),
                };
                return Some(self.derived(
                    (&builtin, ty),
                    [masked].into(),
                    passed,
                    Dependence::Any,
                ));
            }
            Builtin::Allocate(is_zeroed) => return self.allocate(ty, passed, is_zeroed),
            Builtin::Free => self.free(call, passed[0].clone()),
            Builtin::Compare(is_ordered) => return self.compare_bytes(ty, passed, is_ordered),
            Builtin::Length => return Some(self.string_length(ty, passed[0].clone())),
            Builtin::FirstSet => {
                let (f, value) = (&mut self.world.f, passed[0].fields[0]);
                let (zeros, is_zero, width) = (
                    f.trailing_zeros(value.bits),
                    f.with(Prim::Eq, value.bits, 0),
                    ty.fields[0].width,
                );
                let zeros = f.extract(zeros, 0, width.min(f.width(zeros)));
                let (zeros, none) = (f.zext(zeros, width), f.constant(width, 0));
                let position = f.with(Prim::Add, zeros, 1);
                let first = Val { bits: f.ite(is_zero, none, position), ..value };
                return Some(self.derived((&builtin, ty), [first].into(), passed, Dependence::Any));
            }
            Builtin::Operator(op) => {
                let flags = if op == Op::Abs { Flags::POISON } else { call.math };
                return Some(self.pure(
                    Pure::Op(op, flags),
                    (ty, &self.code.function[self.current].ty),
                    passed.into(),
                ));
            }
        }
        Some(if ty.fields.is_empty() {
            Value::blank(&mut self.world.f, ty, false)
        } else {
            passed[0].clone()
        })
    }

    fn assume(&mut self, call: &Call, arguments: &[Value]) {
        let holds = self.well_defined(arguments[0].clone()).bits();
        self.undefined_unless(holds);
        for (tag, range) in call.bundles.iter().filter(|it| !matches!(it.0, b"ignore" | b"cold")) {
            let values: Vec<Value> =
                arguments[range.clone()].iter().map(|it| self.well_defined(it.clone())).collect();
            let Some(pointer) = values.first().filter(|_| *tag != b"noundef") else { continue };
            let is_known = pointer.ty.is_pointer()
                && values[1..]
                    .iter()
                    .all(|it| it.ty.bits() <= pointer.ty.bits() && it.fields.len() == 1);
            let width = pointer.ty.fields.first().map_or(0, |it| it.bits());
            match (*tag, values.len()) {
                (b"nonnull", 1) if is_known => {
                    let promises = Promises { nonnull: true, ..Promises::default() };
                    let pointer = self.promised(pointer.clone(), [&promises].into_iter());
                    self.well_defined(pointer);
                }
                (b"dereferenceable" | b"dereferenceable_or_null", 2) if is_known => {
                    let (outer, length) = (self.guard, self.length(values[1].clone(), width));
                    let is_empty = self.world.f.with(Prim::Eq, length, 0);
                    self.guard = self.world.f.and_not(outer, is_empty);
                    self.dereferenceable(pointer.bits(), length, tag.ends_with(b"null"));
                    self.guard = outer;
                }
                (b"align", 2 | 3) if is_known => {
                    let f = &mut self.world.f;
                    let (mut address, alignment) =
                        (address_of(f, pointer.bits()), f.zext(values[1].bits(), width));
                    if let Some(offset) = values.get(2) {
                        let offset = f.sext(offset.bits(), width);
                        address = f.binary(Prim::Sub, address, offset);
                    }
                    // Only null has an alignment that is no power of two.
                    let low = f.with(Prim::Sub, alignment, 1);
                    let (others, ones) = (f.and(alignment, low), f.constant(width, u128::MAX));
                    let is_power = f.with(Prim::Eq, others, 0);
                    let mask = f.ite(is_power, low, ones);
                    let rest = f.and(address, mask);
                    let is_aligned = f.with(Prim::Eq, rest, 0);
                    self.undefined_unless(is_aligned);
                }
                _ => {
                    let is_broken = self
                        .world
                        .symbol(&(tag, values.iter().map(|it| &it.fields).collect::<Vec<_>>()), 1);
                    self.undefined_if(is_broken);
                    self.doubt("a bundle of ");
                }
            }
        }
    }

    fn lifetime(&mut self, pointer: &Value, starts: bool) -> Option<()> {
        if self.world.f.as_constant(pointer.fields[0].poison) == Some(1) {
            return Some(());
        }
        let place = Place::of(&mut self.world.f, pointer.bits());
        self.world.known_block(place.block).filter(|it| {
            it.storage == Storage::Stack
                && (it.extent.start == place.address || self.world.side_of(place.block) == 1)
        })?;
        self.write(Change::Life(place.block, starts));
        Some(())
    }

    /// `memcpy`, `memmove` or `memset`.
    fn transfer(&mut self, builtin: Builtin, call: &Call, arguments: &[Value]) {
        let length = self.length(arguments[2].clone(), arguments[0].ty.fields[0].bits());
        let (outer, is_empty) = (self.guard, self.world.f.with(Prim::Eq, length, 0));
        if self.world.f.as_constant(is_empty) == Some(1) {
            return;
        }
        self.guard = self.world.f.and_not(outer, is_empty);
        let to = self.access(arguments[0].clone(), length, 1, WRITE);
        let mut places = vec![to];
        let change = if let Builtin::Copy(may_overlap) = builtin {
            let read = self.length(arguments[2].clone(), arguments[1].ty.fields[0].bits());
            let from = self.access(arguments[1].clone(), read, 1, READ);
            if !may_overlap && !self.world.mixes_spaces {
                self.apart(to, from, length);
            }
            places.push(from);
            self.doubt_copy(from, length);
            Change::Copy(to, length, self.state.memories[self.world.side_of(from.block)], from)
        } else {
            let (f, value) = (&mut self.world.f, arguments[1].fields[0]);
            let byte = Val { bits: f.extract(value.bits, 0, 8), ..value };
            Change::Fill(
                to,
                length,
                Cell {
                    bytes: Bytes::of(f, byte, false),
                    vague: arguments[1].vague,
                    is_written: f.truth(true),
                },
            )
        };
        // `tail` promises that the callee leaves the caller's stack alone.
        for place in places.iter().filter(|_| call.is_tail) {
            let is_stack = self.world.is_stored(place.block, &[Storage::Stack, Storage::Copied]);
            self.undefined_if(is_stack);
        }
        self.guard = outer;
        self.write(change);
    }

    /// It is undefined for the two ranges to overlap, unless they are the same.
    fn apart(&mut self, a: Place, b: Place, length: Expr) {
        let (same_block, f) = (self.world.same_block(a.block, b.block), &mut self.world.f);
        let near = [(a, b), (b, a)].map(|(a, b)| {
            let distance = f.binary(Prim::Sub, a.address, b.address);
            f.binary(Prim::Ult, distance, length)
        });
        let (is_near, differ) = (any(f, near), f.differ(a.address, b.address));
        let overlaps = all(f, [same_block, is_near, differ]);
        self.undefined_if(overlaps);
    }

    /// LLVM copies a few bytes as one integer, which loses provenance and spreads poison.
    fn doubt_copy(&mut self, from: Place, length: Expr) {
        let is_word =
            |it: &u128| self.world.is_exact && self.side == SOURCE && matches!(it, 2 | 4 | 8);
        let Some(size) = self.world.f.as_constant(length).filter(is_word) else { return };
        for at in 0..size as u64 {
            let place = from.plus(&mut self.world.f, at);
            let cell = self.world.read(
                self.state.memories[self.world.side_of(place.block)],
                place,
                1,
                false,
            );
            let is_number = self.world.f.with(Prim::Eq, cell.bytes.provenance, 0);
            let is_pointer = self.world.f.not(is_number);
            let is_special = self.world.f.or(is_pointer, cell.bytes.poison);
            self.doubt_if(is_special, "copying pointers or poison as a number in ");
        }
    }

    fn allocate(&mut self, ty: &Ty, factors: &[Value], is_zeroed: bool) -> Option<Value> {
        let (local, width) =
            (*self.setting.locals[self.side].get(&self.current)?, ty.fields[0].bits());
        let factors: Vec<Expr> = factors.iter().map(|it| self.length(it.clone(), width)).collect();
        // A source may do without an allocation that only it makes, so that one does not fail.
        let mut fails = match local.is_shared || self.side != SOURCE {
            true => self.world.symbol(&("fails", local.number), 1),
            false => self.world.f.truth(false),
        };
        let (f, mut size) = (&mut self.world.f, factors[0]);
        for &factor in &factors[1..] {
            let wraps = f.binary(Prim::UMulO, size, factor);
            (fails, size) = (f.or(fails, wraps), f.binary(Prim::Mul, size, factor));
        }
        let is_huge = f.is_negative(size);
        let fails = f.or(fails, is_huge);
        let exists = f.not(fails);
        if !local.is_shared {
            self.doubt_if(fails, "the failure of ");
        }
        let pointer = self.allocated(local, size, exists);
        let f = &mut self.world.f;
        let (null, place) = (f.constant(ty.fields[0].width, 0), Place::of(f, pointer));
        let result = f.ite(fails, null, pointer);
        if is_zeroed {
            let zero = Val { bits: f.constant(8, 0), poison: f.truth(false) };
            let cell = Cell {
                bytes: Bytes::of(f, zero, false),
                vague: Vague::none(f),
                is_written: f.truth(true),
            };
            self.write(Change::Fill(place, size, cell));
        }
        let is_aligned = crate::semantics::memory::is_aligned(
            &mut self.world.f,
            place.address,
            u64::from(width / 8),
        );
        let is_odd = self.world.f.not(is_aligned);
        self.doubt_if(is_odd, "the alignment of ");
        Some(Value::scalar(&mut self.world.f, ty, result))
    }

    fn free(&mut self, call: &Call, pointer: Value) {
        let (pointer, outer) = (self.well_defined(pointer), self.guard);
        let place = Place::of(&mut self.world.f, pointer.bits());
        let (is_null, targets) =
            (self.world.f.with(Prim::Eq, place.address, 0), self.world.targets(place.block));
        if self.world.f.as_constant(is_null) == Some(1) {
            return;
        }
        let extent = self.world.extent(place.block, self.world.f.width(place.address));
        let (is_alive, is_own) = (
            self.world.is_alive(self.state.memories[0], place.block),
            self.world.is_stored(place.block, &[Storage::Heap]),
        );
        let f = &mut self.world.f;
        let (is_start, may_free) = (
            f.binary(Prim::Eq, place.address, extent.start),
            f.truth(!has(&self.code.header.attributes, "nofree")),
        );
        let is_allowed = f.or(may_free, is_own);
        let is_valid = all(f, [is_start, extent.can_be_freed, is_alive, is_allowed]);
        self.guard = f.and_not(outer, is_null);
        self.undefined_unless(is_valid);
        self.guard = outer;
        let mut own = place.block;
        while let Some([_, a, b]) = self
            .world
            .f
            .as_choice(own)
            .filter(|it| it[1..].iter().any(|&it| self.world.f.as_constant(it) == Some(0)))
        {
            own = if self.world.f.as_constant(a) == Some(0) { b } else { a };
        }
        // Nobody else can tell whether a block that has not escaped is freed.
        if self.world.targets(own).meets(Targets {
            outside: true,
            locals: self.state.escaped | self.world.blocks.locals(&[Storage::Restricted]),
        }) {
            let is_odd = self
                .world
                .f
                .truth(Effects::of(&attributes_of(call)).any() & WRITE == 0 || targets.locals != 0);
            let is_odd = self.world.f.or(is_odd, is_null);
            self.doubt_if(is_odd, "the effect of ");
            let (deed, void) =
                (self.quiet_deed(&"free", vec![pointer]), &self.code[self.current].ty);
            self.event(deed, void);
        }
        let none = self.world.block_number(0);
        let freed = if self.world.f.as_constant(own).is_some() {
            own
        } else {
            self.world.f.ite(is_null, none, place.block)
        };
        self.write(Change::Life(freed, false));
    }

    /// `memcmp` or `bcmp`. It reads all the bytes, even past the first that differ.
    fn compare_bytes(&mut self, ty: &Ty, arguments: &[Value], is_ordered: bool) -> Option<Value> {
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
    fn read_unknown(&mut self, name: &impl std::hash::Hash, ty: &Ty, arguments: &[Value]) -> Value {
        let mut deed: Deed = self.quiet_deed(
            &(name, ty.id, arguments.iter().map(|it| it.ty.id).collect::<Vec<_>>()),
            arguments.into(),
        );
        deed.effects.arguments = READ;
        self.doubt("the result of ");
        self.inquire(deed, ty, false)
    }

    fn string_length(&mut self, ty: &Ty, pointer: Value) -> Value {
        let (width, outer, before) = (ty.fields[0].width, self.guard, self.state.path);
        let (mut ends, mut unknown) = (Vec::new(), 0);
        let limit = if self.world.is_exact { MAX_UNKNOWN_STRING } else { 1 };
        let pointer = self.well_defined(pointer);
        for at in (0..MAX_STRING).take_while(|_| true) {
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
