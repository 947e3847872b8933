//! Random values that are likely to tell two programs apart.

use fastrand::Rng;

use super::{Format, Int, Rounded, mask, sign_bit};

/// A random value that favours corners, small numbers and the neighbours of `constants`.
pub(crate) fn likely_value(rng: &mut Rng, width: u32, constants: &[u128]) -> u128 {
    let nearby =
        |rng: &mut Rng, value: u128| value.wrapping_add_signed([0, 0, 1, -1][rng.usize(..4)]);
    let value = match rng.u8(..16) {
        0..=2 if !constants.is_empty() => {
            let constant = constants[rng.usize(..constants.len())];
            let constant = if rng.u8(..4) == 0 { constant.wrapping_neg() } else { constant };
            nearby(rng, constant)
        }
        0..=4 => nearby(rng, 0),
        5 | 6 => nearby(rng, sign_bit(width)),
        7 => rng.u32(..=width).into(),
        8 => {
            let power = 1 << rng.u32(..width);
            nearby(rng, power)
        }
        9 | 10 => rng.u128(..) & mask(rng.u32(1..=width)),
        11 => !(rng.u128(..) & mask(rng.u32(1..=width))),
        _ => rng.u128(..),
    };
    value & mask(width)
}

/// A random float that favours the edges of classes, small numbers and `constants`.
pub(crate) fn likely_float(rng: &mut Rng, width: u32, constants: &[u128]) -> u128 {
    let format = Format::of(width);
    let (fraction, one) = (rng.u128(..) & mask(format.fraction), format.power_of_two(0));
    let nearby =
        |rng: &mut Rng, value: u128| value.wrapping_add_signed([0, 0, 1, -1][rng.usize(..4)]);
    let magnitude = match rng.u8(..16) {
        0..=2 if !constants.is_empty() => {
            let constant = constants[rng.usize(..constants.len())];
            nearby(rng, constant)
        }
        0..=4 => 0,
        5 => format.infinity(),
        6 => [format.nan(), format.infinity() + 1, format.infinity() | fraction][rng.usize(..3)],
        7 => [1, fraction, 1 << format.fraction, format.infinity() - 1][rng.usize(..4)],
        8 | 9 => {
            let halves = Rounded::FromUnsigned.evaluate(width, &[Int::new(8, rng.u128(1..12))]);
            halves - (1 << format.fraction)
        }
        10 => {
            let power = format.power_of_two(rng.u32(..=64));
            nearby(rng, power)
        }
        11..=14 => (one - (4 << format.fraction) + (rng.u128(..12) << format.fraction)) | fraction,
        _ => rng.u128(..),
    };
    (magnitude ^ if rng.bool() { format.sign() } else { 0 }) & mask(width)
}
