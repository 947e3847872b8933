//! The properties of a constant on which some instruction set's encodings depend.
//!
//! Invariant: no cost stands here. Calibration finds which properties matter to a target.

use smallvec::SmallVec;

use super::pattern::Word;
use crate::semantics::{mask, sign_bit, to_signed};

/// A property that holds of several parts of a constant is listed once for each.
pub(super) type Traits = SmallVec<[Word; 24]>;

/// What may make `value` cheap or dear as an operand.
pub(super) fn traits(width: u32, value: u128) -> Traits {
    let mut traits = Traits::new();
    let mut note = |holds: bool, word: Word| traits.extend(holds.then_some(word));
    let (ones, signed) = (mask(width), to_signed(width, value));
    note(value == 0, Word::Zero);
    note(value == 1, Word::One);
    note(value == ones && width > 1, Word::Ones);
    if value <= 1 || value == ones {
        return traits;
    }
    let inverse = !value & ones;
    note(true, Word::Any);
    note(value == sign_bit(width), Word::Min);
    note(inverse == sign_bit(width), Word::Max);
    note(signed < 0, Word::Negative);
    note(value.is_power_of_two(), Word::Power);
    note((value - 1).is_power_of_two() && value > 2, Word::PowerPlusOne);
    note((value + 1).is_power_of_two(), Word::LowMask);
    note((inverse + 1).is_power_of_two(), Word::HighMask);
    note(inverse.is_power_of_two(), Word::OneHole);
    note(is_run(value), Word::Run);
    note(value.count_ones() == 2, Word::TwoBits);
    note(value == 0xff, Word::Byte);
    note(value == 0xffff, Word::Half);
    note(value == 0xffff_ffff, Word::Low32);
    note(matches!(value, 2 | 3 | 4 | 5 | 8 | 9), Word::Scale);
    note(!(-16..=64).contains(&signed), Word::Over6);
    note(value > 0xff, Word::OverU8);
    note(value > 0xfff, Word::OverU12);
    note(value > 0xffff, Word::OverU16);
    note(value > 0xffff_ffff, Word::OverU32);
    for part in parts(width, signed, 64) {
        long_traits(width, part, &mut note);
    }
    for part in parts(width, signed, 32) {
        word_traits(width, part as u32, &mut note);
    }
    if width > 32 {
        let half = if width > 64 { 64 } else { 32 };
        note(value & mask(half) == 0, Word::LowZero);
        note(inverse & mask(half) == 0, Word::LowOnes);
        note(value >> half == 0, Word::HighZero);
        note(inverse >> half == 0, Word::HighOnes);
    }
    traits
}

/// What may make `amount` cheap or dear as the amount of a shift of `width` bits.
pub(super) fn amount_traits(width: u32, amount: u128) -> Traits {
    let width = u128::from(width);
    let tests = [
        (true, Word::Any),
        (amount == 1, Word::One),
        (amount <= 3, Word::UpTo3),
        (amount == width - 1, Word::Last),
        (amount == width / 2, Word::Middle),
        (amount.is_multiple_of(8), Word::Bytes),
        (amount == 32, Word::Is32),
        (amount >= 32, Word::From32),
    ];
    tests.into_iter().filter_map(|(holds, word)| holds.then_some(word)).collect()
}

/// The registers of `size` bits that hold the constant.
fn parts(width: u32, signed: i128, size: u32) -> impl Iterator<Item = i64> {
    (0..width.div_ceil(size)).map(move |part| (signed >> (part * size)) as i64)
}

/// Encodings of machines with 64-bit registers.
fn long_traits(width: u32, part: i64, note: &mut impl FnMut(bool, Word)) {
    let over_s12 = !(-2048..2048).contains(&part);
    note(over_s12, Word::OverS12);
    note(over_s12 && part & 0xfff != 0, Word::Upper);
    note(i16::try_from(part).is_err(), Word::OverS16);
    note(i32::try_from(part).is_err(), Word::OverS32);
    let size = part.unsigned_abs();
    note(size > 0xfff && size & !0xff_f000 != 0, Word::NoSum);

    let register = if width <= 32 { 32 } else { 64 };
    let bits = part as u128 & mask(register);
    if !is_repeated_run(register, bits) {
        let chunks =
            |bits: u128| (0..register / 16).filter(move |at| (bits >> (16 * at)) as u16 != 0);
        let needed = chunks(bits).count().min(chunks(!bits).count());
        note(needed >= 1, Word::Ragged);
        note(needed >= 2, Word::Chunks2);
        note(needed >= 3, Word::Chunks3);
        note(needed >= 4, Word::Chunks4);
    }
}

/// Encodings of machines whose immediates are a rotated byte.
fn word_traits(width: u32, part: u32, note: &mut impl FnMut(bool, Word)) {
    let is_byte = |bits: u32| (0..16).any(|turn| bits.rotate_left(2 * turn) <= 0xff);
    let unsigned = part & mask(width.min(32)) as u32;
    if !is_byte(unsigned) {
        note(true, Word::NoByte);
        note(!is_byte(!part), Word::NoInverse);
        note(!is_byte(part.wrapping_neg()), Word::NoNegation);
        note(!is_byte(!part) && unsigned > 0xffff, Word::Halves);
    }
}

/// Whether the set bits are all next to each other.
fn is_run(bits: u128) -> bool {
    bits != 0 && bits.count_ones() + bits.leading_zeros() + bits.trailing_zeros() == 128
}

/// Whether `bits` repeats one rotated run of ones.
fn is_repeated_run(mut size: u32, mut bits: u128) -> bool {
    while size > 2 && bits >> (size / 2) == bits & mask(size / 2) {
        size /= 2;
        bits &= mask(size);
    }
    is_run(bits) || is_run(!bits & mask(size))
}

#[cfg(test)]
mod tests {
    use super::{Word, traits};

    #[test]
    fn encodable_constants_lack_the_dear_traits() {
        let has = |value: u128, word: Word| traits(32, value).contains(&word);
        assert!(!has(0xf000_000f, Word::NoByte) && has(0x1fe, Word::NoByte));
        assert!(!has(0x0f0f_0f0f, Word::Ragged) && has(0x0f0f_0f1f, Word::Chunks2));
        assert!(!has(0xffff_f800, Word::OverS12) && has(0x800, Word::OverS12));
        assert!(!has(0x12_3000, Word::NoSum) && has(0x1001, Word::NoSum));
    }
}
