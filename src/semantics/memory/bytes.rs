//! Neighbouring bytes of memory, read as one scalar.
//!
//! A number reads the addresses in pointer bytes, and a pointer reads no provenance from the bytes
//! of a number or of several pointers. One poison byte poisons the whole.

use super::pointer::{PROVENANCE_BITS, address_of, provenance_of};
use crate::semantics::{Domain, Prim, Val};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Bytes<B> {
    /// As an integer load would give them.
    pub(crate) data: B,
    pub(crate) provenance: B,
    pub(crate) poison: B,
}

impl<B: Copy> Bytes<B> {
    /// `value` must fill whole bytes.
    pub(crate) fn of<D: Domain<Bits = B>>(d: &mut D, value: Val<B>, is_pointer: bool) -> Bytes<B> {
        let (data, provenance) = match is_pointer {
            true => (address_of(d, value.bits), provenance_of(d, value.bits)),
            false => (value.bits, d.constant(PROVENANCE_BITS, 0)),
        };
        Bytes { data, provenance, poison: value.poison }
    }

    pub(crate) fn value<D: Domain<Bits = B>>(self, d: &mut D, is_pointer: bool) -> Val<B> {
        let bits = if is_pointer { d.concat(self.provenance, self.data) } else { self.data };
        Val { bits, poison: self.poison }
    }

    /// `count` of the bytes, from the one at `offset`.
    pub(crate) fn part<D: Domain<Bits = B>>(
        self,
        d: &mut D,
        (offset, count): (u32, u32),
        big_endian: bool,
    ) -> Bytes<B> {
        let low = if big_endian { d.width(self.data) / 8 - offset - count } else { offset };
        Bytes { data: d.extract(self.data, 8 * low, 8 * count), ..self }
    }

    /// These bytes, and `next` at the addresses after them.
    pub(crate) fn then<D: Domain<Bits = B>>(self, d: &mut D, next: Self, big_endian: bool) -> Self {
        let [high, low] = if big_endian { [self, next] } else { [next, self] };
        let same = d.binary(Prim::Eq, self.provenance, next.provenance);
        let none = d.constant(PROVENANCE_BITS, 0);
        Bytes {
            data: d.concat(high.data, low.data),
            provenance: d.ite(same, self.provenance, none),
            poison: d.or(self.poison, next.poison),
        }
    }

    pub(crate) fn choose<D: Domain<Bits = B>>(d: &mut D, condition: B, a: Self, b: Self) -> Self {
        Bytes {
            data: d.ite(condition, a.data, b.data),
            provenance: d.ite(condition, a.provenance, b.provenance),
            poison: d.ite(condition, a.poison, b.poison),
        }
    }
}
