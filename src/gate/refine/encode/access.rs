//! `alloca`, `load` and `store`.

use super::encoder::Encoder;
use super::setting::{Local, SOURCE};
use crate::gate::lanes::regroup;
use crate::gate::refine::code::effects::{READ, WRITE};
use crate::gate::refine::model::blocks::Targets;
use crate::gate::refine::model::memory::{Cell, Change, Place};
use crate::gate::refine::model::value::{Fields, Vague, Value};
use crate::gate::refine::report::Difference;
use crate::ir::typed::Ty;
use crate::semantics::memory::block_of;
use crate::semantics::memory::{Bytes, PROVENANCE_BITS, is_aligned};
use crate::semantics::{Domain, Prim, Val};
use crate::solve::Expr;

impl Encoder<'_> {
    /// The pointer to a local block, which has `size` bytes where `exists`.
    pub(super) fn allocated(&mut self, local: Local, size: Expr, exists: Expr) -> Expr {
        let (extent, reach) =
            (self.world.blocks.get(local.number).expect("it was added").extent, self.reach());
        let f = &mut self.world.f;
        let own = f.binary(Prim::Sub, extent.end, extent.start);
        let differs = f.differ(own, size);
        let differs = f.and(exists, differs);
        if local.is_shared && self.side != SOURCE {
            self.doubt_if(differs, "the size of ");
            self.rule_out(Difference::Ub, differs);
        } else if f.as_constant(differs) != Some(0) {
            self.world.facts.add(reach, differs);
            self.record.causes.push(size);
        }
        let provenance = self.world.f.constant(PROVENANCE_BITS, local.number.into());
        self.world.f.concat(provenance, extent.start)
    }

    pub(super) fn alloca(&mut self, local: Local, element: &Ty, arguments: Vec<Value>) -> Expr {
        let width = self.code[self.current].ty.fields[0].bits();
        let mut size = self.world.f.constant(width, element.size().unwrap_or(0).into());
        for count in arguments {
            let count = self.length(count, width);
            let f = &mut self.world.f;
            let wraps = f.binary(Prim::UMulO, count, size);
            size = f.binary(Prim::Mul, count, size);
            let is_huge = f.is_negative(size);
            let overflows = f.or(wraps, is_huge);
            self.undefined_if(overflows);
        }
        if local.is_started {
            let block = self.world.block_number(local.number);
            self.write(Change::Life(block, false));
        }
        let always = self.world.f.truth(true);
        self.allocated(local, size, always)
    }

    /// A count of bytes in the width of an address.
    pub(super) fn length(&mut self, count: Value, width: u32) -> Expr {
        let (bits, f) = (self.well_defined(count).bits(), &mut self.world.f);
        if f.width(bits) <= width {
            return f.zext(bits, width);
        }
        let (high, low) =
            (f.extract(bits, width, f.width(bits) - width), f.extract(bits, 0, width));
        let fits = f.with(Prim::Eq, high, 0);
        self.undefined_unless(fits);
        low
    }

    /// The place of an access, which is undefined unless `pointer` allows it.
    pub(super) fn access(
        &mut self,
        pointer: Value,
        length: Expr,
        alignment: u64,
        access: u8,
    ) -> Place {
        let pointer = self.adopt_pointer(pointer, length);
        let pointer = self.well_defined(pointer).bits();
        let place = Place::of(&mut self.world.f, pointer);
        let is_aligned = is_aligned(&mut self.world.f, place.address, alignment);
        self.undefined_unless(is_aligned);
        if self.world.known_block(place.block).is_some() && !self.world.targets(place.block).outside
        {
            let start = self.world.bounds(place).start;
            let is_sure = crate::semantics::memory::is_aligned(&mut self.world.f, start, alignment);
            self.record
                .address_reads
                .extend(self.world.f.as_constant(is_sure).is_none().then_some(is_aligned));
        }
        self.in_bounds(place, length, access);
        self.permitted(pointer, access);
        self.noted(pointer, access);
        if access == READ {
            self.read_contents(Some(place.block));
            let limits_callees = self.side == SOURCE && self.code.effects.limits_memory();
            if limits_callees && !self.record.events.is_empty() {
                self.doubt("what the function's `memory` says of the calls before ");
            }
        }
        place
    }

    fn typed_access(
        &mut self,
        pointer: Value,
        ty: &Ty,
        alignment: u64,
        access: u8,
    ) -> Option<Place> {
        let Some(bytes) = ty.stored.filter(|&it| it > 0) else {
            self.well_defined(pointer);
            return None;
        };
        let length = self.world.f.constant(pointer.ty.fields[0].bits(), bytes.into());
        Some(self.access(pointer, length, alignment, access))
    }

    pub(super) fn load(&mut self, ty: &Ty, pointer: Value, alignment: u64) -> Value {
        let mut value = Value::blank(&mut self.world.f, ty, false);
        let Some(place) = self.typed_access(pointer, ty, alignment, READ) else { return value };
        let spans: Vec<(u64, u32, bool)> = match ty.is_packed {
            true => (0..ty.stored.unwrap_or(0)).map(|at| (at, 1, false)).collect(),
            false => ty
                .fields
                .iter()
                .map(|it| (it.offset, it.bits().div_ceil(8), it.space.is_some()))
                .collect(),
        };
        let mut fields = Fields::new();
        for (offset, size, is_pointer) in spans {
            let place = place.plus(&mut self.world.f, offset);
            let (mut bytes, vague) = self.read(place, size);
            bytes.data = self.world.read_again(bytes.data, value.vague, vague);
            value.vague = value.vague.or(&mut self.world.f, vague);
            fields.push(bytes.value(&mut self.world.f, is_pointer));
        }
        if ty.is_packed {
            let (width, bits) = (ty.fields[0].width, regroup(&mut self.world.f, &fields, 1, false));
            let lanes = bits.chunks(width as usize).take(ty.fields.len());
            fields = lanes.map(|it| regroup(&mut self.world.f, it, width, false)[0]).collect();
        }
        for ((slot, val), field) in value.fields.iter_mut().zip(fields).zip(&ty.fields) {
            *slot = self.without_padding(val, field.width);
            if field.space.is_some()
                && self
                    .world
                    .f
                    .as_constant(place.block)
                    .is_none_or(|it| Targets::of(it as u32).outside)
            {
                self.world.doubt_stray_null(val.bits);
            }
        }
        value
    }

    /// The low bits of whole bytes. They mean nothing unless a store of that width has put them there.
    fn without_padding(&mut self, bytes: Val<Expr>, width: u32) -> Val<Expr> {
        let (spare, f) = (self.world.f.width(bytes.bits) - width, &mut self.world.f);
        let mut value = Val { bits: f.extract(bytes.bits, 0, width), ..bytes };
        if spare > 0 && !self.world.paddings.contains(&f.extract(bytes.bits, width, spare)) {
            let is_unlike = self.world.apply(&("stored otherwise", width), bytes.bits, 1);
            let (f, is_source) = (&mut self.world.f, self.side == SOURCE);
            let is_unlike =
                if is_source { is_unlike } else { f.and_not(is_unlike, self.world.lenient) };
            value.poison = f.or(value.poison, is_unlike);
            if is_source && self.record.writes.iter().any(|it| it.1.is_some()) {
                self.doubt("the width of ");
            }
        }
        value
    }

    /// Bytes as they are now, with choices of their own for what is undef.
    pub(super) fn read(&mut self, place: Place, size: u32) -> (Bytes<Expr>, Vague) {
        let memory = self.state.memories[self.world.side_of(place.block)];
        let Cell { mut bytes, vague, .. } = self.world.read(memory, place, size, true);
        if !self.world.is_exact {
            return (bytes, vague);
        }
        let whole = Val { bits: bytes.data, poison: bytes.poison };
        let whole = self.record.choices.reread(&mut self.world.f, &[whole])[0];
        (bytes.data, bytes.poison) = (whole.bits, whole.poison);
        if self.world.f.as_constant(vague.varies) != Some(0) {
            let mut parts = Vec::new();
            for at in 0..size {
                let own = place.plus(&mut self.world.f, at.into());
                let (is_undef, f) =
                    (self.world.read(memory, own, 1, true).vague.varies, &mut self.world.f);
                let mut part = bytes.part(f, (at, 1), self.world.is_big_endian);
                if f.as_constant(is_undef) != Some(0) {
                    let any = self.record.choices.undef(f, part.data);
                    part.data = f.ite(is_undef, any, part.data);
                }
                parts.push(part);
            }
            let (f, big_endian) = (&mut self.world.f, self.world.is_big_endian);
            bytes.data =
                parts[1..].iter().fold(parts[0], |all, &it| all.then(f, it, big_endian)).data;
            // Other checkers take memory that was never written to be poison.
            if self.side == SOURCE && !self.world.targets(place.block).outside {
                let is_poison = self.world.f.and(self.world.lenient, vague.varies);
                bytes.poison = self.world.f.or(bytes.poison, is_poison);
            }
        }
        (bytes, Vague::none(&mut self.world.f))
    }

    pub(super) fn store(&mut self, value: Value, pointer: Value, alignment: u64) {
        let ty = value.ty.clone();
        let Some(place) = self.typed_access(pointer, &ty, alignment, WRITE) else { return };
        let mut parts: Vec<(u64, Val<Expr>, bool)> = ty
            .fields
            .iter()
            .zip(&value.fields)
            .map(|(field, &val)| (field.offset, val, field.space.is_some()))
            .collect();
        if ty.is_packed {
            let bits = regroup(&mut self.world.f, &value.fields, 1, false);
            let byte = |(at, bits): (usize, &[_])| {
                (at as u64, regroup(&mut self.world.f, bits, bits.len() as u32, false)[0], false)
            };
            parts = bits.chunks(8).enumerate().map(byte).collect();
        }
        let mut end = 0;
        for (offset, mut val, is_pointer) in parts {
            self.pad(place, end..offset);
            if is_pointer {
                self.keeps_copy(val, place);
            }
            let spare = self.world.f.width(val.bits).wrapping_neg() % 8;
            if spare > 0 {
                let zeros = self.world.f.constant(spare, 0);
                let padding = self.choose(&("padding", val), zeros);
                self.world.paddings.insert(padding);
                val.bits = self.world.f.concat(padding, val.bits);
            }
            let f = &mut self.world.f;
            let cell = Cell {
                bytes: Bytes::of(f, val, is_pointer),
                vague: value.vague,
                is_written: f.truth(true),
            };
            let to = place.plus(f, offset);
            end = offset + u64::from(cell.size(f));
            self.write(Change::Store(to, cell));
        }
        self.pad(place, end..ty.stored.unwrap_or(0));
    }

    /// It is undefined to put a pointer that is not captured where it outlives the function.
    fn keeps_copy(&mut self, pointer: Val<Expr>, place: Place) {
        let is_promised = self.is_based_on(pointer.bits, |it| it.has("captures(none)"));
        let outlives =
            self.world.names_any(place.block, Targets { outside: true, locals: 0 }, |_| false);
        let block = block_of(&mut self.world.f, pointer.bits);
        if let (Some(number), Some(1)) =
            (self.world.f.as_constant(block), self.world.f.as_constant(outlives))
        {
            self.state.handed |= Targets::of(number as u32).locals;
        }
        let both = self.world.f.and(is_promised, outlives);
        let broken = self.world.f.and_not(both, pointer.poison);
        // A copy that is overwritten in time breaks no promise, so this is not assumed of the source.
        // The target may make the copies that the source makes, since memory is compared later.
        let (copy, paths) = ((broken, place), &self.world.paths);
        let copies = self.source.and_then(|it| it.landmarks.copy_to_paths.get(&copy));
        if copies.into_iter().flatten().any(|&it| paths.is_within(self.state.path, it)) {
            return;
        }
        if self.side == SOURCE {
            self.record.landmarks.copy_to_paths.entry(copy).or_default().push(self.state.path);
            self.doubt_if(broken, "the capture in ");
        } else if self.world.is_exact {
            self.undefined_if(broken);
        } else {
            self.rule_out(Difference::Ub, broken);
        }
    }

    /// The padding of an aggregate becomes undef.
    fn pad(&mut self, place: Place, bytes: std::ops::Range<u64>) {
        for at in bytes {
            let data = self.world.symbol(&("padding", at), 8);
            let f = &mut self.world.f;
            let (yes, no, to) = (f.truth(true), f.truth(false), place.plus(f, at));
            let bytes = Bytes::of(f, Val { bits: data, poison: no }, false);
            self.write(Change::Store(
                to,
                Cell { bytes, vague: Vague { varies: yes, leaves: 1 }, is_written: yes },
            ));
        }
    }

    pub(super) fn write(&mut self, change: Change) {
        let f = &self.world.f;
        let (block, written) = match change {
            Change::Store(to, cell) => (to.block, Some((to, Some(cell.size(f).into())))),
            Change::Fill(to, length, _) | Change::Copy(to, length, ..) => {
                (to.block, Some((to, f.as_constant(length).map(|it| it as u64))))
            }
            Change::Life(block, _) => {
                let start = self
                    .world
                    .known_block(block)
                    .map(|it| Place { block, address: it.extent.start });
                (block, start.map(|it| (it, None)))
            }
            Change::Havoc(_) => unreachable!("only events and loops make one"),
        };
        let side = self.world.side_of(block);
        self.record.writes.extend(written.filter(|_| self.world.is_exact && side == 0));
        let (before, after) =
            (self.state.memories[side], self.world.change(self.state.memories[side], change));
        self.state.memories[side] = self.adopt_change(before, after);
    }
}
