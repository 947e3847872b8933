//! The intrinsics and library functions that are modelled, other than arithmetic.

use super::encoder::Encoder;
use super::setting::SOURCE;
use super::undef::Dependence;
use crate::gate::refine::arithmetic::Pure;
use crate::gate::refine::code::builtin::Builtin;
use crate::gate::refine::code::effects::{READ, WRITE};
use crate::gate::refine::model::blocks::Storage;
use crate::gate::refine::model::memory::{Cell, Change, Place};
use crate::gate::refine::model::value::{Value, all, any};
use crate::ir::typed::{Call, Promises, Statement};
use crate::semantics::memory::{Bytes, address_of, provenance_of};
use crate::semantics::{Domain, Flags, Op, Prim, Val};
use crate::solve::Expr;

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
            Builtin::List(step) => return Some(self.list_step(step, ty, passed)),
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
}
