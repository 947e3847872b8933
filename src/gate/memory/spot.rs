//! Some bytes of memory, and what an instruction may do to them.
//!
//! Invariant: two sums are compared only where their parts have one value in both accesses. The
//! caller sees to that: it passes no definition of a part.
//!
//! `!tbaa` and scopes are not used, since `verify` could not prove what rests on them.

use std::cell::{OnceCell, RefCell};

use super::objects::{Uses, are_apart, is_local, is_own, origin};
use super::sum::Sum;
use super::transfer::{Supply, Transfer, marked};
use crate::gate::refine::{Effects, READ, WRITE};
use crate::ir::{Function, InstId, Kind, Operand, Type, Value};

/// The second pointer lies so many bytes after the first, as sums have shown.
pub(super) type Distance = (Option<Value>, Value, i64);

pub(super) struct Spot<'f> {
    pub(super) function: &'f Function<'f>,
    /// `None` if the function does not compute just this address.
    pointer: Option<Value>,
    pub(super) sum: Sum,
    pub(super) size: u32,
    pub(super) origin: Option<InstId>,
    is_private: OnceCell<bool>,
    /// What the answers so far rest on.
    pub(super) distances: RefCell<Vec<Distance>>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Touch {
    pub(super) reads: bool,
    /// It may also free them.
    pub(super) writes: bool,
    /// The next instruction may never run.
    pub(super) may_leave: bool,
}

impl<'f> Spot<'f> {
    pub(super) fn at(function: &'f Function<'f>, pointer: Value, size: u32) -> Option<Spot<'f>> {
        Some(Spot::of(function, Some(pointer), Sum::of(function, pointer)?, size))
    }

    pub(super) fn of(
        function: &'f Function<'f>,
        pointer: Option<Value>,
        sum: Sum,
        size: u32,
    ) -> Spot<'f> {
        let (origin, is_private) = (origin(function, sum.base), OnceCell::new());
        Spot { function, pointer, sum, size, origin, is_private, distances: RefCell::default() }
    }

    /// Whether it ends with the function.
    pub(super) fn is_local(&self) -> bool {
        self.origin.is_some_and(|it| is_local(self.function, it))
    }

    pub(super) fn is_constant(&self) -> bool {
        self.origin.and_then(|it| self.function[it].object()).is_some_and(|it| it.is_constant)
    }

    /// How many bytes after its start `pointer` lies, if that is a constant.
    pub(super) fn distance_to(&self, pointer: Value) -> Option<i64> {
        let distance = self.sum.distance_to(&Sum::of(self.function, pointer)?)?;
        self.distances.borrow_mut().push((self.pointer, pointer, distance));
        Some(distance)
    }

    pub(super) fn touch(&self, id: InstId) -> Touch {
        let (function, none) = (self.function, Touch::default());
        let inst = &function[id];
        let touch = match &inst.kind {
            Kind::Load(it) => {
                Touch { reads: self.meets(inst.operands[0].value, Some(it.size)), ..none }
            }
            Kind::Store(it) => {
                Touch { writes: self.meets(inst.operands[1].value, Some(it.size)), ..none }
            }
            Kind::Call { callee, .. } => {
                if let Some(Transfer { to, from, length }) = Transfer::of(function, id) {
                    let reads = matches!(from, Supply::Pointer(from) if self.meets(from, length));
                    Touch { reads, writes: self.meets(to, length), ..none }
                } else if let Some(pointer) = marked(function, id) {
                    Touch { writes: self.meets(pointer, None), ..none }
                } else if callee == "llvm.assume" {
                    none
                } else {
                    self.touch_of_call(id)
                }
            }
            Kind::Opaque if inst.is_opaque_operator() => none,
            Kind::Opaque => self.touch_of_call(id),
            _ => none,
        };
        Touch { writes: touch.writes && !self.is_constant(), ..touch }
    }

    /// What is not understood counts as a call of which nothing is known.
    fn touch_of_call(&self, id: InstId) -> Touch {
        if self.is_private() {
            return Touch { may_leave: true, ..Touch::default() };
        }
        let effects = Effects::of(&self.function.all_call_attributes(id).unwrap_or_default());
        let gets_it = |it: &Operand| match it.ty {
            Type::Pointer => self.meets(it.value, None),
            _ => it.ty.lane_width().is_none(),
        };
        // A `byval` argument is read whatever the callee says.
        let is_passed =
            effects.beyond() != READ | WRITE && self.function[id].operands.iter().any(gets_it);
        let access = effects.beyond() | if is_passed { effects.arguments | READ } else { 0 };
        let may_leave = effects.may_hang || effects.may_unwind;
        Touch { reads: access & READ != 0, writes: access & WRITE != 0, may_leave }
    }

    /// Whether `size` bytes at `pointer` may be among its own. Without a size, any may be.
    fn meets(&self, pointer: Value, size: Option<u32>) -> bool {
        if let Some((size, distance)) = size.and_then(|it| Some((it, self.distance_to(pointer)?))) {
            return size > 0 && distance < self.size.into() && distance > -i64::from(size);
        }
        let Value::Inst(other) = pointer else { return !self.is_private() };
        self.origin.zip(origin(self.function, other)).is_none_or(|(own, other)| {
            own == other
                || !(are_apart(self.function, own, other)
                    || self.is_private()
                    || is_private(self.function, other))
        })
    }

    fn is_private(&self) -> bool {
        *self.is_private.get_or_init(|| self.origin.is_some_and(|it| is_private(self.function, it)))
    }
}

/// Whether only the pointers that are plainly derived from `origin` reach what it points to.
fn is_private(function: &Function, origin: InstId) -> bool {
    is_own(function, origin) && Uses::of(function, origin).is_some()
}
