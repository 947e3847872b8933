//! The domain of numbers.

use std::marker::PhantomData;

use super::bits::{Int, Word, negate_if};
use super::{Domain, Op, Prim, Rounded, value};

/// The total value of `op` on numbers.
pub(crate) fn evaluate(op: Op, width: u32, args: &[Int]) -> u128 {
    value(&mut Concrete::new(), op, width, args).value
}

pub(crate) struct Concrete<W = u128>(PhantomData<W>);

impl<W> Concrete<W> {
    pub(crate) fn new() -> Self {
        Concrete(PhantomData)
    }
}

impl<W: Word> Domain for Concrete<W> {
    type Bits = Int<W>;

    #[inline(always)]
    fn width(&self, a: Int<W>) -> u32 {
        a.width
    }

    #[inline(always)]
    fn constant(&mut self, width: u32, value: u128) -> Int<W> {
        Int::new(width, W::truncate(value))
    }

    #[inline(always)]
    fn binary(&mut self, prim: Prim, a: Int<W>, b: Int<W>) -> Int<W> {
        let (x, y, zero) = (a.value, b.value, W::default());
        let divide = |x: W, y: W| if y == zero { !zero } else { x / y };
        let remainder = |x: W, y: W| if y == zero { x } else { x % y };
        let in_range = y < W::truncate(a.width.into());
        let amount = (y.into() as u32) % W::BITS;
        let shifted = |result: W| if in_range { result } else { zero };
        let signs_differ = a.sign_fill() ^ b.sign_fill();
        let result = match prim {
            Prim::Add => x.wrapping_add(y),
            Prim::Sub => x.wrapping_sub(y),
            Prim::Mul => x.wrapping_mul(y),
            Prim::UDiv => divide(x, y),
            Prim::SDiv => negate_if(signs_differ, divide(a.magnitude(), b.magnitude())),
            Prim::URem => remainder(x, y),
            Prim::SRem => negate_if(a.sign_fill(), remainder(a.magnitude(), b.magnitude())),
            Prim::Shl => shifted(x << amount),
            Prim::LShr => shifted(x >> amount),
            Prim::AShr => shifted((a.sign_extended() ^ a.sign_fill()) >> amount) ^ a.sign_fill(),
            Prim::And => x & y,
            Prim::Or => x | y,
            Prim::Xor => x ^ y,
            Prim::Eq => (x == y).into(),
            Prim::Ult => (x < y).into(),
            Prim::Slt => (x ^ a.sign_bit() < y ^ a.sign_bit()).into(),
            Prim::UMulO => {
                let (product, wrapped) = x.overflowing_mul(y);
                (wrapped || Int::new(a.width, product).value != product).into()
            }
            Prim::SMulO => {
                let (product, wrapped) = a.magnitude().overflowing_mul(b.magnitude());
                (wrapped || product >= a.sign_bit().wrapping_sub(signs_differ)).into()
            }
        };
        Int::new(if prim.is_test() { 1 } else { a.width }, result)
    }

    #[inline(always)]
    fn ite(&mut self, condition: Int<W>, a: Int<W>, b: Int<W>) -> Int<W> {
        Int { value: if condition.is_true() { a.value } else { b.value }, width: a.width }
    }

    #[inline(always)]
    fn extract(&mut self, a: Int<W>, low: u32, width: u32) -> Int<W> {
        Int::new(width, a.value >> low)
    }

    #[inline(always)]
    fn zext(&mut self, a: Int<W>, width: u32) -> Int<W> {
        Int { value: a.value, width }
    }

    #[inline(always)]
    fn sext(&mut self, a: Int<W>, width: u32) -> Int<W> {
        Int::new(width, a.sign_extended())
    }

    #[inline(always)]
    fn count_ones(&mut self, a: Int<W>) -> Int<W> {
        self.constant(a.width, a.value.count_ones().into())
    }

    #[inline(always)]
    fn leading_zeros(&mut self, a: Int<W>) -> Int<W> {
        self.constant(a.width, (a.value.leading_zeros() - (W::BITS - a.width)).into())
    }

    #[inline(always)]
    fn trailing_zeros(&mut self, a: Int<W>) -> Int<W> {
        self.constant(a.width, a.value.trailing_zeros().min(a.width).into())
    }

    #[inline(always)]
    fn reverse_bits(&mut self, a: Int<W>) -> Int<W> {
        Int::new(a.width, a.value.reverse_bits() >> (W::BITS - a.width))
    }

    #[inline(always)]
    fn swap_bytes(&mut self, a: Int<W>) -> Int<W> {
        Int::new(a.width, a.value.swap_bytes() >> (W::BITS - a.width))
    }

    fn rounded(&mut self, prim: Rounded, width: u32, args: &[Int<W>]) -> Int<W> {
        let wide = |at: usize| {
            args.get(at).map_or(Int::default(), |it| Int::new(it.width, it.value.into()))
        };
        self.constant(width, prim.evaluate(width, &[0, 1, 2].map(wide)[..args.len()]))
    }
}
