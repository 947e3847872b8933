//! Integers of a given width.
//!
//! Invariant: the bits of an `Int` above its width are zero.

use std::ops::{BitAnd, BitOr, BitXor, Div, Not, Rem, Shl, Shr};

/// All ones in `width` bits, for a width from 1 to 128.
#[inline(always)]
pub(crate) fn mask(width: u32) -> u128 {
    u128::MAX >> (128 - width)
}

#[inline(always)]
pub(crate) fn sign_bit(width: u32) -> u128 {
    1 << (width - 1)
}

pub(crate) fn to_signed(width: u32, value: u128) -> i128 {
    (value as i128) << (128 - width) >> (128 - width)
}

/// A machine word that holds an integer: `u64` where speed matters, `u128` for every width.
pub(crate) trait Word:
    Copy
    + Ord
    + Default
    + From<bool>
    + Into<u128>
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    const BITS: u32;
    fn truncate(value: u128) -> Self;
    fn wrapping_add(self, other: Self) -> Self;
    fn wrapping_sub(self, other: Self) -> Self;
    fn overflowing_mul(self, other: Self) -> (Self, bool);
    fn wrapping_mul(self, other: Self) -> Self;
    fn count_ones(self) -> u32;
    fn leading_zeros(self) -> u32;
    fn trailing_zeros(self) -> u32;
    fn reverse_bits(self) -> Self;
    fn swap_bytes(self) -> Self;
}

macro_rules! word {
    ($word:ty: $($method:ident($($other:ident)?) -> $result:ty),*) => {
        impl Word for $word {
            const BITS: u32 = <$word>::BITS;
            #[inline(always)]
            fn truncate(value: u128) -> Self { value as $word }
            $(#[inline(always)]
            fn $method(self $(, $other: Self)?) -> $result { <$word>::$method(self $(, $other)?) })*
        }
    };
    ($($word:ty),*) => {$(
        word!($word: wrapping_add(other) -> Self, wrapping_sub(other) -> Self,
            wrapping_mul(other) -> Self, overflowing_mul(other) -> (Self, bool),
            count_ones() -> u32, leading_zeros() -> u32, trailing_zeros() -> u32,
            reverse_bits() -> Self, swap_bytes() -> Self);
    )*};
}

word!(u64, u128);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Int<W = u128> {
    pub(crate) value: W,
    pub(crate) width: u32,
}

impl<W: Word> Int<W> {
    #[inline(always)]
    pub(crate) fn new(width: u32, value: W) -> Self {
        Int { value: value & (!W::default() >> (W::BITS - width)), width }
    }

    #[inline(always)]
    pub(crate) fn is_true(self) -> bool {
        self.value != W::default()
    }

    #[inline(always)]
    pub(super) fn sign_bit(self) -> W {
        W::from(true) << (self.width - 1)
    }

    /// All ones for a negative number, or else zero.
    #[inline(always)]
    pub(super) fn sign_fill(self) -> W {
        W::default().wrapping_sub(self.value >> (self.width - 1))
    }

    #[inline(always)]
    pub(super) fn sign_extended(self) -> W {
        (self.value ^ self.sign_bit()).wrapping_sub(self.sign_bit())
    }

    #[inline(always)]
    pub(super) fn magnitude(self) -> W {
        negate_if(self.sign_fill(), self.sign_extended())
    }
}

#[inline(always)]
pub(super) fn negate_if<W: Word>(fill: W, value: W) -> W {
    (value ^ fill).wrapping_sub(fill)
}
