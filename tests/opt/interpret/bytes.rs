//! The bytes of memory, and how values become bytes and come back.
//!
//! A number that is read from a pointer's bytes is its address. A pointer has provenance only if
//! its bytes are those of one pointer, in order.

use std::fmt::{self, Debug};

use super::shapes::Layout;
use super::types::{Held, Lane, Pointer, Type, mask};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Byte {
    Poison,
    /// The bits that are set in `undef` are clear in `bits`.
    Number {
        bits: u8,
        undef: u8,
    },
    /// Counts `at` from the least significant byte.
    Pointer {
        bits: u8,
        block: u8,
        origin: u8,
        at: u8,
    },
}

impl Byte {
    pub const UNDEF: Byte = Byte::Number { bits: 0, undef: u8::MAX };

    pub const fn of(bits: u8) -> Byte {
        Byte::Number { bits, undef: 0 }
    }

    /// The bits, and which of them are undef.
    fn parts(self) -> Option<(u8, u8)> {
        match self {
            Byte::Poison => None,
            Byte::Number { bits, undef } => Some((bits, undef)),
            Byte::Pointer { bits, .. } => Some((bits, 0)),
        }
    }

    /// The bits, if none is undef or poison.
    pub fn defined(self) -> Option<u8> {
        self.parts().filter(|it| it.1 == 0).map(|it| it.0)
    }

    /// Whether `new` may stand in for this one.
    pub fn allows(self, new: Byte) -> bool {
        match (self, new) {
            (Byte::Poison, _) => true,
            (Byte::Number { bits, undef }, _) => {
                new.parts().is_some_and(|new| (bits ^ new.0 | new.1) & !undef == 0)
            }
            (Byte::Pointer { bits, block, at, .. }, Byte::Pointer { block: other, at: to, .. }) => {
                new.defined() == Some(bits) && at == to && [block, Pointer::ANY].contains(&other)
            }
            (Byte::Pointer { .. }, _) => false,
        }
    }
}

impl Debug for Byte {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Byte::Poison => write!(out, "poison"),
            Byte::UNDEF => write!(out, "undef"),
            Byte::Number { bits, undef: 0 } => write!(out, "{bits:02x}"),
            Byte::Number { bits, undef } => write!(out, "{bits:02x}?{undef:02x}"),
            Byte::Pointer { bits, block, .. } => write!(out, "{bits:02x}@{block}"),
        }
    }
}

/// The bytes that a store writes. The spare bits of a number that fills no whole bytes are undef.
pub fn split(layout: Layout, ty: Type, value: &Held) -> Vec<Byte> {
    let (width, count) = (layout.width(ty), layout.bytes(ty.element()) as u32);
    assert!(ty.lanes.is_none() || width.is_multiple_of(8), "cannot store {ty}");
    let mut bytes = Vec::new();
    for (index, &lane) in value.lanes.iter().enumerate() {
        let undef = value.undef(index) | !mask(width);
        let pointer = lane.map(Pointer::of).filter(|it| {
            ty.is_pointer() && value.is_plain() && it.block != Pointer::NONE && it.address != 0
        });
        for place in 0..count {
            let at = if layout.is_big_endian { count - 1 - place } else { place };
            bytes.push(match (lane.map(|it| (it >> (8 * at)) as u8), pointer) {
                (None, _) => Byte::Poison,
                (Some(bits), None) => Byte::Number { bits, undef: (undef >> (8 * at)) as u8 },
                (Some(bits), Some(Pointer { block, origin, .. })) => {
                    Byte::Pointer { bits, block, origin, at: at as u8 }
                }
            });
        }
    }
    bytes
}

/// The value that a load gives.
pub fn join(layout: Layout, ty: Type, bytes: &[Byte]) -> Held {
    let lanes = bytes.chunks(layout.bytes(ty.element()) as usize);
    lanes.map(|bytes| lane(layout, ty, bytes).map_or((None, 0), |it| (Some(it.0), it.1))).collect()
}

/// Whether the spare bits look as a store of `ty` leaves them.
pub fn is_padded(layout: Layout, ty: Type, bytes: &[Byte]) -> bool {
    let (top, used) = (if layout.is_big_endian { 0 } else { bytes.len() - 1 }, ty.width % 8);
    used == 0 || bytes[top].parts().is_some_and(|it| it.1 >> used == u8::MAX >> used)
}

fn lane(layout: Layout, ty: Type, bytes: &[Byte]) -> Option<(u128, u128)> {
    let (mut number, mut undef) = (0, 0);
    let mut provenance: Option<Lane> = None;
    for (place, byte) in bytes.iter().enumerate() {
        let index = if layout.is_big_endian { bytes.len() - 1 - place } else { place };
        let parts = byte.parts()?;
        number |= u128::from(parts.0) << (8 * index);
        undef |= u128::from(parts.1) << (8 * index);
        let own = match *byte {
            Byte::Pointer { block, origin, at, .. } if usize::from(at) == index => {
                Some(Pointer { address: 0, block, origin }.bits())
            }
            _ => None,
        };
        provenance = Some(own.filter(|_| provenance.is_none_or(|others| others == own)));
    }
    Some(match ty.is_pointer() {
        true => (number | provenance.flatten().unwrap_or(0), undef),
        false => (number & mask(ty.width), undef & mask(ty.width)),
    })
}
