//! `malloc`, `calloc` and `free`.

use super::encoder::Encoder;
use super::setting::SOURCE;
use crate::gate::refine::code::effects::{Effects, WRITE, attributes_of, has};
use crate::gate::refine::model::blocks::{Storage, Targets};
use crate::gate::refine::model::memory::{Cell, Change, Place};
use crate::gate::refine::model::value::{Vague, Value, all};
use crate::ir::typed::{Call, Ty};
use crate::semantics::memory::Bytes;
use crate::semantics::{Domain, Prim, Val};
use crate::solve::Expr;

impl Encoder<'_> {
    pub(super) fn allocate(
        &mut self,
        ty: &Ty,
        factors: &[Value],
        is_zeroed: bool,
    ) -> Option<Value> {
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

    pub(super) fn free(&mut self, call: &Call, pointer: Value) {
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
}
