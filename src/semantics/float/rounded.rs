//! The correctly rounded operations of IEEE 754, in software. The host's floats play no part.

use rustc_apfloat::ieee::{Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use super::Format;
use crate::semantics::{Int, mask};

/// Where rounding to an integer goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Direction {
    Down,
    Up,
    TowardZero,
    TiesAway,
    TiesToEven,
}

/// A total operation that rounds to nearest, and gives `Format::nan` for every NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Rounded {
    Add,
    Mul,
    Div,
    /// As C's `fmod`.
    Rem,
    Fma,
    Sqrt,
    Integral(Direction),
    /// Times two to a signed power of 16 bits, which is within `Rounded::MAX_SCALE` of zero.
    Scale,
    /// To another format.
    Convert,
    FromUnsigned,
    /// Toward zero. It gives zero for all but the positive floats whose result fits.
    ToUnsigned,
}

macro_rules! in_format {
    ($width:expr, $float:ident => $body:expr) => {
        match $width {
            16 => {
                type $float = Half;
                $body
            }
            32 => {
                type $float = Single;
                $body
            }
            _ => {
                type $float = Double;
                $body
            }
        }
    };
}

impl Rounded {
    /// Any larger power takes every float but zero out of range.
    pub(crate) const MAX_SCALE: i32 = 4096;

    pub(crate) fn arity(self) -> usize {
        match self {
            Rounded::Add | Rounded::Mul | Rounded::Div | Rounded::Rem | Rounded::Scale => 2,
            Rounded::Fma => 3,
            _ => 1,
        }
    }

    /// The result, which is `width` bits wide.
    pub(crate) fn evaluate(self, width: u32, args: &[Int]) -> u128 {
        let a = args[0];
        let bits = match self {
            Rounded::ToUnsigned if a.value >= Format::of(a.width).power_of_two(width) => return 0,
            Rounded::ToUnsigned => {
                return in_format!(a.width, F => F::from_bits(a.value).to_u128(128).value);
            }
            Rounded::FromUnsigned => in_format!(width, F => F::from_u128(a.value).value.to_bits()),
            Rounded::Convert => narrowed(widened(a), width),
            Rounded::Sqrt => square_root(a),
            Rounded::Scale => narrowed(widened(a).scalbn((args[1].value as i16).into()), width),
            _ => in_format!(width, F => self.in_one_format::<F>(args).to_bits()),
        };
        let format = Format::of(width);
        if format.is_nan(bits) { format.nan() } else { bits }
    }

    /// Whether it has one operand, gives a float, and keeps the order of numbers without a sign.
    pub(crate) fn rises(self) -> bool {
        matches!(
            self,
            Rounded::Convert | Rounded::FromUnsigned | Rounded::Sqrt | Rounded::Integral(_)
        )
    }

    /// For one that rises, the least operand of `from` bits whose result is at least `bound`.
    pub(crate) fn first_reaching(self, from: u32, width: u32, bound: u128) -> Option<u128> {
        let reaches = |operand: u128| self.evaluate(width, &[Int::new(from, operand)]) >= bound;
        let last =
            if self == Rounded::FromUnsigned { mask(from) } else { Format::of(from).infinity() };
        let (mut low, mut high) = (0, Some(last).filter(|&it| reaches(it))?);
        while low < high {
            let middle = low + (high - low) / 2;
            (low, high) = if reaches(middle) { (low, middle) } else { (middle + 1, high) };
        }
        Some(low)
    }

    fn in_one_format<F: Float>(self, args: &[Int]) -> F {
        let [a, b, c] = [0, 1, 2].map(|at| F::from_bits(args[at.min(args.len() - 1)].value));
        let result = match self {
            Rounded::Add => a + b,
            Rounded::Mul => a * b,
            Rounded::Div => a / b,
            Rounded::Rem => a.c_fmod(b),
            Rounded::Fma => a.mul_add(b, c),
            Rounded::Integral(direction) => a.round_to_integral(match direction {
                Direction::Down => Round::TowardNegative,
                Direction::Up => Round::TowardPositive,
                Direction::TowardZero => Round::TowardZero,
                Direction::TiesAway => Round::NearestTiesToAway,
                Direction::TiesToEven => Round::NearestTiesToEven,
            }),
            _ => unreachable!("{self:?} has code of its own"),
        };
        result.value
    }
}

fn widened(a: Int) -> Quad {
    in_format!(a.width, F => F::from_bits(a.value).convert(&mut false).value)
}

fn narrowed(a: Quad, width: u32) -> u128 {
    in_format!(width, F => FloatConvert::<F>::convert(a, &mut false).value.to_bits())
}

/// An integer root of at least 63 bits, with a last bit that says whether it is inexact, rounds
/// as the real root does.
fn square_root(a: Int) -> u128 {
    let (format, wide) = (Format::of(a.width), widened(a));
    if wide.is_zero() || a.value == format.infinity() {
        return a.value;
    }
    if wide.is_nan() || wide.is_negative() {
        return format.nan();
    }
    let stored = Quad::PRECISION as u32 - 1;
    let shift = 14 + ((wide.ilogb() & 1) as u32);
    let square = (wide.to_bits() & mask(stored) | 1 << stored) << shift;
    let root = square.isqrt();
    let exponent = (wide.ilogb() - (stored + shift) as i32) / 2 - 1;
    let sticky = u128::from(root * root != square);
    narrowed(Quad::from_u128(root << 1 | sticky).value.scalbn(exponent), a.width)
}
