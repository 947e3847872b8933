//! What memory holds just before an instruction, by the accesses that must have run.
//!
//! Invariant: a supplier dominates the point, and nothing between them writes the bytes that it
//! supplies. A walk ends in the block that defines a part of the address.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::spot::Spot;
use super::sum::Sum;
use super::transfer::{Supply, Transfer, written};
use crate::ir::{Access, BlockId, Function, InstId, Kind, Operand, Type, Value};

/// How many instructions one walk looks at.
const MAX_STEPS: u32 = 300;
const MAX_BYTES: u32 = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Byte {
    Missing,
    /// Of an `alloca`, and never written.
    Fresh,
    Number(u8),
    /// A byte of what a load gave or a store wrote, counted from the lowest address.
    Of(InstId, u32),
}

/// The access whose bytes are sought.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'w> {
    pub(super) ty: &'w Type,
    pub(super) access: Access,
    /// What is found may be poison where memory is not. That suits the new side of a proof.
    pub(super) may_lose: bool,
}

/// Some bits of an integer, and where they go in a wider or a narrower one.
pub(super) struct Run {
    pub(super) value: Value,
    pub(super) width: u32,
    pub(super) low: u32,
    pub(super) bits: u32,
    pub(super) shift: u32,
}

#[derive(Clone)]
pub(super) struct Contents<'w> {
    spot: &'w Spot<'w>,
    wanted: Wanted<'w>,
    pub(super) bytes: SmallVec<[Byte; 8]>,
    /// What stores wrote that hit either all of the bytes or none.
    twin: Option<Value>,
    /// The first block with several ways in that was reached with nothing learnt.
    pub(super) join: Option<BlockId>,
    steps: u32,
}

impl<'w> Contents<'w> {
    pub(super) fn before(spot: &'w Spot<'w>, wanted: Wanted<'w>, point: InstId) -> Contents<'w> {
        let mut contents = Contents::unknown(spot, wanted);
        contents.walk(spot.function[point].block, spot.function.before(point));
        contents
    }

    pub(super) fn after(spot: &'w Spot<'w>, wanted: Wanted<'w>, block: BlockId) -> Contents<'w> {
        let mut contents = Contents::unknown(spot, wanted);
        contents.walk(block, spot.function.instructions(block).rev());
        contents
    }

    /// The one access of the wanted type that supplies every byte, with its value.
    pub(super) fn whole(&self) -> Option<(InstId, Value)> {
        let Byte::Of(id, 0) = self.bytes[0] else { return None };
        let (ty, access, value) = accessed(self.spot.function, id)?;
        let is_whole = self.bytes.iter().zip(0..).all(|(&it, at)| it == Byte::Of(id, at));
        let is_alike = ty == self.wanted.ty && access.shape() == self.wanted.access.shape();
        (is_whole && is_alike && self.twin.is_none_or(|it| it == value)).then_some((id, value))
    }

    pub(super) fn is_complete(&self) -> bool {
        self.twin.is_none() && !self.bytes.contains(&Byte::Missing)
    }

    /// The bytes, if none is a value's. One that was never written counts as zero.
    pub(super) fn numbers(&self) -> Option<Vec<u8>> {
        let number = |byte: &Byte| match *byte {
            Byte::Number(number) => Some(number),
            Byte::Fresh => Some(0),
            _ => None,
        };
        self.is_complete().then(|| self.bytes.iter().map(number).collect())?
    }

    /// The wanted integer as a number and parts of other integers. Each of those is read once.
    pub(super) fn runs(&self) -> Option<(u128, Vec<Run>)> {
        let (function, size) = (self.spot.function, self.spot.size);
        self.wanted.ty.width().filter(|_| self.is_complete() && self.wanted.access.is_dense)?;
        let is_big = function.pointers()?.is_big_endian;
        let lowest_bit =
            |at: u32, count: u32, size: u32| 8 * if is_big { size - at - count } else { at };
        let (mut number, mut runs, mut at) = (0, Vec::new(), 0);
        let follows =
            |a: &Byte, b: &Byte| matches!(*a, Byte::Of(id, at) if *b == Byte::Of(id, at + 1));
        for run in self.bytes.chunk_by(follows) {
            let count = run.len() as u32;
            let shift = lowest_bit(at, count, size);
            match run[0] {
                Byte::Number(byte) => number |= u128::from(byte) << shift,
                Byte::Of(id, first) => {
                    let (ty, access, value) = accessed(function, id)?;
                    let (width, low) = (ty.width()?, lowest_bit(first, count, access.size));
                    access.is_dense.then_some(())?;
                    runs.push(Run { value, width, low, bits: 8 * count, shift });
                }
                _ => {}
            }
            at += count;
        }
        runs.iter().map(|it| it.value).all_unique().then_some((number, runs))
    }

    fn unknown(spot: &'w Spot<'w>, wanted: Wanted<'w>) -> Contents<'w> {
        let bytes = smallvec![Byte::Missing; spot.size.clamp(1, MAX_BYTES) as usize];
        Contents { spot, wanted, bytes, twin: None, join: None, steps: 0 }
    }

    /// It gives up by leaving bytes missing.
    fn walk(&mut self, mut block: BlockId, mut first: impl Iterator<Item = InstId>) -> Option<()> {
        let (function, cfg) = (self.spot.function, &self.spot.function.cfg);
        (self.spot.size <= MAX_BYTES).then_some(())?;
        if !self.wanted.may_lose
            && let Some(bytes) = constant_bytes(self.spot.function, &self.spot.sum, self.spot.size)
        {
            self.spot.distance_to(Value::Inst(self.spot.sum.base));
            return self.supply(0, bytes.len() as u32, |at| bytes[at as usize].map(Byte::Number));
        }
        first.try_for_each(|id| self.pass(id))?;
        loop {
            let is_defined =
                |id: InstId| function[id].block == block && !function[id].is_constant();
            let above = cfg
                .immediate_dominator(block)
                .filter(|_| !self.spot.sum.parts().any(is_defined))?;
            if cfg.predecessors(block).any(|from| from != above) {
                let is_blank =
                    self.twin.is_none() && self.bytes.iter().all(|&it| it == Byte::Missing);
                self.join = self.join.or(is_blank.then_some(block));
                self.pass_between(above, block)?;
            }
            block = above;
            function.instructions(block).rev().try_for_each(|id| self.pass(id))?;
        }
    }

    /// Passes all that may run after `above` and before `block`, which it dominates.
    fn pass_between(&mut self, above: BlockId, block: BlockId) -> Option<()> {
        let (function, mut seen) = (self.spot.function, FxHashSet::from_iter([above]));
        let mut work = vec![block];
        while let Some(block) = work.pop() {
            for from in function.cfg.predecessors(block).filter(|&it| seen.insert(it)) {
                work.push(from);
                for id in function.instructions(from) {
                    self.step(id)?;
                    (!self.spot.touch(id).writes).then_some(())?;
                }
            }
        }
        Some(())
    }

    fn step(&mut self, id: InstId) -> Option<()> {
        self.steps += u32::from(self.spot.function[id].kind != Kind::Debug);
        (self.steps <= MAX_STEPS).then_some(())
    }

    /// `None` where the walk ends, with all bytes or in failure.
    fn pass(&mut self, id: InstId) -> Option<()> {
        let (spot, inst) = (self.spot, &self.spot.function[id]);
        self.step(id)?;
        match inst.kind {
            Kind::Load(access) => self.pass_load(id, access),
            Kind::Alloca(_) if spot.origin == Some(id) => {
                spot.distance_to(Value::Inst(id));
                self.supply(0, spot.size, |_| Some(Byte::Fresh))
            }
            Kind::Store(_) | Kind::Call { .. } | Kind::Opaque if spot.touch(id).writes => {
                self.pass_write(id)
            }
            _ => Some(()),
        }
    }

    fn pass_load(&mut self, id: InstId, access: Access) -> Option<()> {
        let (inst, Wanted { ty, access: wanted, may_lose }) =
            (&self.spot.function[id], self.wanted);
        let Some(start) = self.spot.distance_to(inst.operands[0].value) else { return Some(()) };
        let is_blank = self.bytes.iter().all(|&it| it == Byte::Missing);
        let is_same = start == 0 && is_blank && inst.ty == *ty && access.shape() == wanted.shape();
        // One poison byte poisons all that a load gives, so it must have read no others.
        let own = usize::try_from(start)
            .ok()
            .and_then(|it| self.bytes.get(it..)?.get(..access.size as usize));
        let is_inside = own.is_some_and(|it| it.iter().all(|&it| it == Byte::Missing));
        let is_exact = inst.attributes.noundef
            || (is_inside && !access.may_add_poison && ty.lanes().is_none());
        if is_same || (access.is_dense && wanted.is_dense && (may_lose || is_exact)) {
            return self.supply(start, access.size, |at| Some(Byte::Of(id, at)));
        }
        Some(())
    }

    fn pass_write(&mut self, id: InstId) -> Option<()> {
        let (function, wanted) = (self.spot.function, self.wanted.access);
        let (pointer, size) = written(function, id)?;
        let (start, size) = (self.spot.distance_to(pointer), size?);
        if let Some(Transfer { from, .. }) = Transfer::of(function, id) {
            let source = match from {
                Supply::Byte(Value::Int(byte)) => {
                    return self.supply(start?, size, |_| Some(Byte::Number(byte as u8)));
                }
                Supply::Pointer(from) => constant_bytes(function, &Sum::of(function, from)?, size)?,
                Supply::Byte(_) => return None,
            };
            return self.supply(start?, size, |at| source[at as usize].map(Byte::Number));
        }
        let (ty, access, value) = accessed(function, id)?;
        let is_alike = ty == self.wanted.ty && access.shape() == wanted.shape();
        let is_blank = self.bytes.iter().all(|&it| it == Byte::Missing);
        let Some(start) = start else {
            let is_aligned =
                size.is_power_of_two() && access.alignment.min(wanted.alignment) >= size;
            let is_twin = is_alike && is_blank && is_aligned && value != Value::Undef;
            return (is_twin && *self.twin.get_or_insert(value) == value).then_some(());
        };
        let is_whole = start == 0 && is_alike && is_blank;
        let numbers = bytes_of(function, &function[id].operands[0]).filter(|_| !is_whole);
        let can_be_cut = access.is_dense || is_whole;
        self.supply(start, size, |at| match &numbers {
            Some(numbers) => Some(Byte::Number(numbers[at as usize])),
            None => can_be_cut.then_some(Byte::Of(id, at)),
        })
    }

    /// Takes what is missing from `size` bytes that lie `start` bytes after the first.
    fn supply(&mut self, start: i64, size: u32, byte: impl Fn(u32) -> Option<Byte>) -> Option<()> {
        for (own, at) in self.bytes.iter_mut().zip(0i64..) {
            let position = at.checked_sub(start).and_then(|it| u32::try_from(it).ok());
            if let Some(position) = position.filter(|&it| it < size && *own == Byte::Missing) {
                *own = byte(position)?;
            }
        }
        self.bytes.contains(&Byte::Missing).then_some(())
    }
}

/// The type and the value of what a load gives or a store writes.
pub(super) fn accessed<'f>(
    function: &'f Function,
    id: InstId,
) -> Option<(&'f Type, Access, Value)> {
    let inst = &function[id];
    match inst.kind {
        Kind::Load(access) => Some((&inst.ty, access, Value::Inst(id))),
        Kind::Store(access) => Some((&inst.operands[0].ty, access, inst.operands[0].value)),
        _ => None,
    }
}

/// `size` bytes of a constant global at a fixed offset.
pub(super) fn constant_bytes(function: &Function, sum: &Sum, size: u32) -> Option<Vec<Option<u8>>> {
    let all = sum.indices.is_empty().then(|| function.initializer(sum.base))??;
    Some(all.get(usize::try_from(sum.offset).ok()?..)?.get(..size as usize)?.to_vec())
}

/// How a constant number, or a vector of them, lies in memory.
pub(super) fn bytes_of(function: &Function, constant: &Operand) -> Option<Vec<u8>> {
    let size = constant.ty.lane_width().filter(|it| it % 8 == 0)? as usize / 8;
    let (is_big, mut all) = (function.pointers()?.is_big_endian, Vec::new());
    for lane in 0..constant.ty.lanes().unwrap_or(1) {
        let Value::Int(number) = function.lane(constant.value, lane).unwrap_or(constant.value)
        else {
            return None;
        };
        all.extend(
            (0..size).map(|at| number.to_le_bytes()[if is_big { size - 1 - at } else { at }]),
        );
    }
    Some(all)
}

/// The number that `bytes` make.
pub(super) fn number_of(bytes: &[u8], is_big_endian: bool) -> u128 {
    let push = |number: u128, &byte: &u8| number << 8 | u128::from(byte);
    if is_big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rev().fold(0, push) }
}
