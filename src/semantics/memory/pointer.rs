//! The parts of a pointer, `getelementptr`, and when an access is in bounds.

use crate::semantics::{Domain, Flags, Op, Prim, Val, creates_poison};

/// Block zero is that of `null`, and of every pointer without provenance.
pub(crate) const BLOCK_BITS: u32 = 16;
/// Origin zero is no parameter.
pub(crate) const ORIGIN_BITS: u32 = 8;
pub(crate) const PROVENANCE_BITS: u32 = ORIGIN_BITS + BLOCK_BITS;

/// The addresses of a block. Invariant: `end` is `start + size` without wrapping, and `size` is
/// not negative.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds<B> {
    pub(crate) start: B,
    pub(crate) end: B,
    /// Where `start` is a term of the address at hand, so that their difference is simple.
    pub(crate) size: Option<B>,
}

/// The flags of a `getelementptr`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Wrapping {
    pub(crate) in_bounds: bool,
    /// `nusw`, which `inbounds` implies.
    pub(crate) signed: bool,
    /// `nuw`
    pub(crate) unsigned: bool,
}

/// One index of a `getelementptr`.
#[derive(Clone, Copy)]
pub(crate) enum Step<B> {
    /// The offset of a member of a structure, and whether its index is zero.
    Member(u64, bool),
    /// An index of any width, and the size that it steps by.
    Scaled(Val<B>, u64),
}

pub(crate) fn address_of<D: Domain>(d: &mut D, pointer: D::Bits) -> D::Bits {
    d.extract(pointer, 0, d.width(pointer) - PROVENANCE_BITS)
}

pub(crate) fn provenance_of<D: Domain>(d: &mut D, pointer: D::Bits) -> D::Bits {
    d.extract(pointer, d.width(pointer) - PROVENANCE_BITS, PROVENANCE_BITS)
}

pub(crate) fn block_of<D: Domain>(d: &mut D, pointer: D::Bits) -> D::Bits {
    d.extract(pointer, d.width(pointer) - PROVENANCE_BITS, BLOCK_BITS)
}

pub(crate) fn origin_of<D: Domain>(d: &mut D, pointer: D::Bits) -> D::Bits {
    d.extract(pointer, d.width(pointer) - ORIGIN_BITS, ORIGIN_BITS)
}

/// Whether `address` is a multiple of `alignment`, a power of two.
pub(crate) fn is_aligned<D: Domain>(d: &mut D, address: D::Bits, alignment: u64) -> D::Bits {
    if alignment <= 1 {
        return d.truth(true);
    }
    let low = d.extract(address, 0, alignment.ilog2().min(d.width(address)));
    d.with(Prim::Eq, low, 0)
}

/// Whether `length` bytes from `address` lie within the block. With no bytes, the end does too.
pub(crate) fn fits<D: Domain>(
    d: &mut D,
    bounds: Bounds<D::Bits>,
    address: D::Bits,
    length: D::Bits,
) -> D::Bits {
    let (before, room) = match bounds.size {
        Some(size) => {
            let offset = d.binary(Prim::Sub, address, bounds.start);
            (d.binary(Prim::Ult, size, offset), d.binary(Prim::Sub, size, offset))
        }
        None => {
            let below = d.binary(Prim::Ult, address, bounds.start);
            let above = d.binary(Prim::Ult, bounds.end, address);
            (d.or(below, above), d.binary(Prim::Sub, bounds.end, address))
        }
    };
    let too_long = d.binary(Prim::Ult, room, length);
    let outside = d.or(before, too_long);
    d.not(outside)
}

/// The result of a `getelementptr`. `bounds` are those of the base's block.
pub(crate) fn advance<D: Domain>(
    d: &mut D,
    base: Val<D::Bits>,
    bounds: Option<Bounds<D::Bits>>,
    wrapping: Wrapping,
    steps: &[Step<D::Bits>],
) -> Val<D::Bits> {
    let start = address_of(d, base.bits);
    let width = d.width(start);
    let mut flags = Flags::empty();
    flags.set(Flags::NSW, wrapping.signed);
    flags.set(Flags::NUW, wrapping.unsigned);
    let zero = d.constant(width, 0);
    let (mut poison, mut moves, mut inside) = (base.poison, d.truth(false), d.truth(true));
    let (mut address, mut total) = (start, zero);
    for (at, &step) in steps.iter().enumerate() {
        let (offset, is_zero, broken) = match step {
            Step::Member(offset, is_zero) => {
                (d.constant(width, offset.into()), d.truth(is_zero), d.truth(false))
            }
            Step::Scaled(index, size) => scaled(d, index, size, width, flags),
        };
        let is_moving = d.not(is_zero);
        (poison, moves) = (d.or(poison, broken), d.or(moves, is_moving));
        let (next, is_negative) = (d.binary(Prim::Add, address, offset), d.is_negative(offset));
        let broken = if let Some(bounds) = bounds {
            // Between two addresses of one block, only a step down wraps, and only as unsigned.
            let is_small = |it: D::Bits| d.literal(it).is_some_and(|it| it >> (width - 2) == 0);
            let rises_on = is_small(offset)
                && matches!(steps.get(at + 1), Some(&Step::Member(more, _)) if more >> (width - 2) == 0)
                && d.literal(total) == Some(0);
            if !rises_on {
                let fits = fits(d, bounds, next, zero);
                inside = d.and(inside, fits);
            }
            if wrapping.unsigned { is_negative } else { d.truth(false) }
        } else {
            let sum = creates_poison(d, Op::Add, flags, width, &[total, offset]);
            let wrapped = d.binary(Prim::Ult, next, address);
            let (wrong_way, no) = (d.differ(wrapped, is_negative), d.truth(false));
            let signed = if wrapping.signed { wrong_way } else { no };
            let either = d.or(signed, if wrapping.unsigned { wrapped } else { no });
            d.or(sum, either)
        };
        poison = d.or(poison, broken);
        (address, total) = (next, d.binary(Prim::Add, total, offset));
    }
    if let Some(bounds) = bounds {
        let starts_inside = fits(d, bounds, start, zero);
        let inside = d.and(inside, starts_inside);
        let leaves = d.and_not(moves, inside);
        poison = d.or(poison, leaves);
    }
    let provenance = provenance_of(d, base.bits);
    Val { bits: d.concat(provenance, address), poison }
}

/// The offset for an index, whether the index is zero, and whether it makes poison.
fn scaled<D: Domain>(
    d: &mut D,
    index: Val<D::Bits>,
    size: u64,
    width: u32,
    flags: Flags,
) -> (D::Bits, D::Bits, D::Bits) {
    let (mut poison, mut bits) = (index.poison, index.bits);
    if d.width(bits) > width {
        let cut = creates_poison(d, Op::Trunc, flags, width, &[bits]);
        (poison, bits) = (d.or(poison, cut), d.extract(bits, 0, width));
    }
    let (bits, size) = (d.sext(bits, width), d.constant(width, size.into()));
    let wraps = creates_poison(d, Op::Mul, flags, width, &[bits, size]);
    (d.binary(Prim::Mul, bits, size), d.with(Prim::Eq, bits, 0), d.or(poison, wraps))
}
