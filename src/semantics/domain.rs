//! The bit-vector primitives that the semantics is written in.

use super::{Format, Rounded, mask, sign_bit};

/// A total binary operation, as SMT-LIB defines it. Truth values are one bit wide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Prim {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
    Eq,
    Ult,
    Slt,
    UMulO,
    SMulO,
}

impl Prim {
    #[inline(always)]
    pub(crate) fn is_test(self) -> bool {
        matches!(self, Prim::Eq | Prim::Ult | Prim::Slt | Prim::UMulO | Prim::SMulO)
    }
}

/// Bit-vectors that can be computed with: numbers, or formulas.
pub(crate) trait Domain {
    type Bits: Copy;

    fn width(&self, a: Self::Bits) -> u32;
    /// Keeps the low `width` bits of `value`.
    fn constant(&mut self, width: u32, value: u128) -> Self::Bits;
    fn binary(&mut self, prim: Prim, a: Self::Bits, b: Self::Bits) -> Self::Bits;
    fn ite(&mut self, condition: Self::Bits, a: Self::Bits, b: Self::Bits) -> Self::Bits;
    fn extract(&mut self, a: Self::Bits, low: u32, width: u32) -> Self::Bits;
    fn zext(&mut self, a: Self::Bits, width: u32) -> Self::Bits;
    fn sext(&mut self, a: Self::Bits, width: u32) -> Self::Bits;
    fn count_ones(&mut self, a: Self::Bits) -> Self::Bits;
    fn leading_zeros(&mut self, a: Self::Bits) -> Self::Bits;
    fn trailing_zeros(&mut self, a: Self::Bits) -> Self::Bits;
    fn reverse_bits(&mut self, a: Self::Bits) -> Self::Bits;
    fn swap_bytes(&mut self, a: Self::Bits) -> Self::Bits;
    fn rounded(&mut self, prim: Rounded, width: u32, args: &[Self::Bits]) -> Self::Bits;

    fn concat(&mut self, high: Self::Bits, low: Self::Bits) -> Self::Bits {
        let (shift, width) = (self.width(low), self.width(high) + self.width(low));
        let (high, low) = (self.zext(high, width), self.zext(low, width));
        let high = self.with(Prim::Shl, high, shift.into());
        self.or(high, low)
    }

    /// The number that `a` is, where saying so leads to a simpler formula.
    fn literal(&self, _a: Self::Bits) -> Option<u128> {
        None
    }

    /// A float that is `a` unless both are NaNs.
    fn number(&mut self, a: Self::Bits) -> Self::Bits {
        a
    }

    /// Records that `number` will do as the `number` of `float`.
    fn note_number(&mut self, _float: Self::Bits, _number: Self::Bits) {}

    /// The float `number`, or `nan` where both are NaNs. `nan` must be one.
    fn or_nan(&mut self, number: Self::Bits, nan: Self::Bits) -> Self::Bits {
        let width = self.width(number);
        let magnitude = self.extract(number, 0, width - 1);
        let is_number = self.with(Prim::Ult, magnitude, Format::of(width).infinity() + 1);
        let float = self.ite(is_number, number, nan);
        self.note_number(float, number);
        float
    }

    #[inline(always)]
    fn truth(&mut self, value: bool) -> Self::Bits {
        self.constant(1, value.into())
    }

    /// Applies `prim` to `a` and a constant of the same width.
    #[inline(always)]
    fn with(&mut self, prim: Prim, a: Self::Bits, value: u128) -> Self::Bits {
        let b = self.constant(self.width(a), value);
        self.binary(prim, a, b)
    }

    #[inline(always)]
    fn not(&mut self, a: Self::Bits) -> Self::Bits {
        self.with(Prim::Xor, a, mask(self.width(a)))
    }

    #[inline(always)]
    fn and(&mut self, a: Self::Bits, b: Self::Bits) -> Self::Bits {
        self.binary(Prim::And, a, b)
    }

    #[inline(always)]
    fn or(&mut self, a: Self::Bits, b: Self::Bits) -> Self::Bits {
        self.binary(Prim::Or, a, b)
    }

    #[inline(always)]
    fn and_not(&mut self, a: Self::Bits, b: Self::Bits) -> Self::Bits {
        let inverse = self.not(b);
        self.and(a, inverse)
    }

    #[inline(always)]
    fn differ(&mut self, a: Self::Bits, b: Self::Bits) -> Self::Bits {
        let equal = self.binary(Prim::Eq, a, b);
        self.not(equal)
    }

    #[inline(always)]
    fn is_negative(&mut self, a: Self::Bits) -> Self::Bits {
        self.extract(a, self.width(a) - 1, 1)
    }

    #[inline(always)]
    fn is_signed_min(&mut self, a: Self::Bits) -> Self::Bits {
        self.with(Prim::Eq, a, sign_bit(self.width(a)))
    }
}
