//! Numbers that are likely to be corners, or close to those already in use.

use fastrand::Rng;

use crate::interpret::floats::{decode, encode, fraction, infinity};
use crate::interpret::{Type, mask};

/// The bits of one lane of `ty`.
pub fn number(rng: &mut Rng, ty: Type, known: &[(Type, u128)]) -> u128 {
    let (width, other) = (ty.width, rng.choice(known).copied());
    let nudge = rng.choice([0, 0, 0, 1, u128::MAX]).unwrap();
    let number = match other {
        Some((from, bits)) if from.width != width && ty.is_float() && rng.bool() => {
            let number = if from.is_float() { decode(from.width, bits) } else { bits as f64 };
            encode(width, number).wrapping_add(nudge)
        }
        Some((from, bits)) if from.width == width && ty.is_float() && rng.u8(..3) == 0 => {
            bits.wrapping_add(nudge) ^ u128::from(rng.u8(..3) == 0) << (width - 1)
        }
        _ if ty.is_float() => float(rng, width),
        Some((from, _)) if from.is_float() && from.width == width && rng.bool() => {
            float(rng, width).wrapping_add(nudge)
        }
        _ => integer(rng, width, other.map(|it| it.1), nudge),
    };
    number & mask(width)
}

fn integer(rng: &mut Rng, width: u32, other: Option<u128>, nudge: u128) -> u128 {
    let power = 1u128 << rng.u32(..width);
    match (rng.u8(..10), other) {
        (0..=2, Some(other)) => other.wrapping_add(nudge),
        (3, Some(other)) => other.wrapping_neg().wrapping_add(nudge),
        (0 | 4, _) => nudge,
        (1 | 5, _) => power.wrapping_add(nudge),
        (6, _) => (1u128 << (width - 1)).wrapping_add(nudge),
        (7, _) => rng.u128(..=u128::from(width)),
        (8, _) => power.wrapping_neg(),
        _ => rng.u128(..),
    }
}

fn float(rng: &mut Rng, width: u32) -> u128 {
    let (normal, infinity) = (1 << fraction(width), infinity(width));
    let size = match rng.u8(..20) {
        0..=4 => 0,
        5..=7 => encode(width, 1.0),
        8 | 9 => infinity,
        10 => infinity | normal >> 1,
        11 => infinity | rng.choice([1, normal >> 2, normal - 1, (normal >> 1) + 5]).unwrap(),
        12 => rng.choice([1, 3, normal - 1, normal, infinity - 1]).unwrap(),
        13 | 14 => encode(width, rng.choice([0.5, 2.0, 2.0, 4.0, 0.25]).unwrap()),
        15 => encode(width, f64::from(rng.u8(..16)) / 2.0),
        16 => encode(width, 2f64.powi(rng.choice([7, 8, 11, 15, 16, 24, 31, 32, 53, 63]).unwrap())),
        17 | 18 => encode(width, rng.f64() * 8.0),
        _ => rng.u128(..infinity),
    };
    size | u128::from(rng.u8(..5) < 2) << (width - 1)
}
