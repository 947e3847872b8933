//! The formats of floats, and their special bit patterns.

use crate::semantics::{mask, sign_bit};

/// An IEEE 754 binary format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Format {
    pub(crate) width: u32,
    /// The stored bits of the significand.
    pub(crate) fraction: u32,
}

impl Format {
    pub(crate) const WIDTHS: [u32; 3] = [16, 32, 64];

    /// `width` must be one of `WIDTHS`.
    pub(crate) fn of(width: u32) -> Format {
        let fraction = match width {
            16 => 10,
            32 => 23,
            64 => 52,
            _ => unreachable!("no float has {width} bits"),
        };
        Format { width, fraction }
    }

    pub(crate) fn sign(self) -> u128 {
        sign_bit(self.width)
    }

    pub(crate) fn infinity(self) -> u128 {
        mask(self.width - 1) & !mask(self.fraction)
    }

    /// The positive quiet NaN without a payload.
    pub(crate) fn nan(self) -> u128 {
        self.infinity() | sign_bit(self.fraction)
    }

    /// Two to the `exponent`, or infinity where that is too large.
    pub(crate) fn power_of_two(self, exponent: u32) -> u128 {
        let bias = mask(self.width - self.fraction - 2);
        ((bias + u128::from(exponent)) << self.fraction).min(self.infinity())
    }

    pub(crate) fn is_nan(self, bits: u128) -> bool {
        bits & !self.sign() > self.infinity()
    }

    /// The index in `CLASSES`.
    pub(crate) fn class(self, bits: u128) -> usize {
        let (magnitude, negative) = (bits & !self.sign(), bits & self.sign() != 0);
        let rank =
            [1, 1 << self.fraction, self.infinity()].iter().filter(|&&it| magnitude >= it).count();

        match negative {
            _ if self.is_nan(bits) => usize::from(magnitude >= self.nan()),
            true => 5 - rank,
            false => 6 + rank,
        }
    }
}
