//! The patterns that name the rows of a cost table: short sequences of words.
//!
//! Invariant: a pattern and its text map one to one, so a table file holds no private numbering.

use std::fmt;
use std::sync::LazyLock;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::semantics::Op;

macro_rules! words {
    ($($word:ident $text:literal)*) => {
        /// A word that is not an operator. docs/targets.md says what each means.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(super) enum Word { $($word),* }

        const WORDS: &[&str] = &[$($text),*];
    };
}

words! {
    // Widths, and groups of widths.
    I1 "i1" I2To7 "i2-7" I8 "i8" I9To15 "i9-15" I16 "i16" I17To31 "i17-31" I32 "i32"
    I33To63 "i33-63" I64 "i64" I65To127 "i65-127" I128 "i128"
    Small "small" Odd "odd" Word32 "word" Long "long" Wide "wide" Bool "bool"
    // Floats, their promises, and the lanes of vectors.
    F16 "f16" F32 "f32" F64 "f64" NoNan "nnan" NoSignedZero "nsz"
    Lanes2 "x2" Lanes4 "x4" Lanes8 "x8" Lanes16 "x16" Lanes32 "x32" Lanes64 "x64"
    Insert "insert" Extract "extract" Shuffle "shuffle" Reduce "reduce" Mask "mask"
    Splat "splat" Reverse "reverse" Blend "blend" Interleave "interleave" Permute "permute"
    LowHalf "low-half" HighHalf "high-half" Concatenate "concatenate"
    // Operands.
    X "x:" Y "y:" Z "z:" Input "input" Const "const" Shared "shared" Both "both" Beside "beside"
    X0 "x=0" X1 "x=1" XOnes "x=-1" XConst "x=c"
    Y0 "y=0" Y1 "y=1" YOnes "y=-1" YConst "y=c"
    Z0 "z=0" Z1 "z=1" ZOnes "z=-1" ZConst "z=c"
    Poison "poison" Zeros "zeros" Signs "signs" Again "again" Unsigned "unsigned" Signed "signed"
    Same "same" Near "near" Twice "twice" Any "any" Read "read" Only "only"
    // Readers outside the program.
    Value "value" Condition "condition" Index "index"
    // Constants.
    Zero "0" One "1" Ones "-1" Min "min" Max "max" Negative "negative"
    Power "2^n" PowerPlusOne "2^n+1" LowMask "2^n-1" HighMask "-2^n" OneHole "~2^n" Run "run"
    Byte "0xff" Half "0xffff" Low32 "0xffffffff" Scale "scale" TwoBits "two-bits"
    Over6 "over-6" OverU8 "over-u8" OverS12 "over-s12" OverU12 "over-u12" OverU16 "over-u16"
    OverS16 "over-s16" OverS32 "over-s32" OverU32 "over-u32" Ragged "ragged" NoSum "no-sum12"
    Chunks2 "chunks-2" Chunks3 "chunks-3" Chunks4 "chunks-4" Upper "upper+lower"
    NoByte "no-byte" NoInverse "no-inverse-byte" NoNegation "no-negated-byte" Halves "halves"
    LowZero "low-0" LowOnes "low-1s" HighZero "high-0" HighOnes "high-1s"
    Last "last" UpTo3 "upto-3" Bytes "bytes" From32 "from-32" Is32 "32" Middle "middle"
}

/// Up to 16 words, a byte each, with the last word lowest.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde::Serialize,
    serde::Deserialize,
)]
pub(super) struct Pattern(u128);

/// Joins words, operators, patterns and optional ones into a pattern.
macro_rules! pattern {
    ($($part:expr),*) => { $crate::target::pattern::Pattern::default()$(.then($part))* };
}
pub(super) use pattern;

impl Pattern {
    pub(super) const MAX_WORDS: usize = 16;

    #[inline]
    pub(super) fn then(self, next: impl Into<Pattern>) -> Pattern {
        let next = next.into();
        debug_assert!(self.words() + next.words() <= Self::MAX_WORDS);
        Pattern(self.0.unbounded_shl(8 * next.words() as u32) | next.0)
    }

    #[inline]
    pub(super) fn words(self) -> usize {
        (128 - self.0.leading_zeros()).div_ceil(8) as usize
    }

    pub(super) fn has(self, word: impl Into<Pattern>) -> bool {
        self.0.to_le_bytes().contains(&(word.into().0 as u8))
    }

    /// The pattern of one word.
    pub(super) fn from_word(word: &str) -> Option<Pattern> {
        static WORD_TO_CODE: LazyLock<FxHashMap<&str, u128>> =
            LazyLock::new(|| vocabulary().zip(1..).collect());
        WORD_TO_CODE.get(word).copied().map(Pattern)
    }
}

/// Every word, in the order of their codes, which start at 1.
fn vocabulary() -> impl Iterator<Item = &'static str> {
    const _: () = assert!(WORDS.len() + Op::LANEWISE.len() < 256);
    WORDS.iter().copied().chain(Op::LANEWISE.iter().map(|op| op.name()))
}

impl From<Word> for Pattern {
    fn from(word: Word) -> Pattern {
        Pattern(word as u128 + 1)
    }
}

impl From<Op> for Pattern {
    fn from(op: Op) -> Pattern {
        Pattern(WORDS.len() as u128 + op as u128 + 1)
    }
}

impl From<Option<Word>> for Pattern {
    fn from(word: Option<Word>) -> Pattern {
        word.map(Pattern::from).unwrap_or_default()
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let codes = self.0.to_be_bytes().into_iter().filter(|&code| code != 0);
        write!(f, "{}", codes.filter_map(|code| vocabulary().nth(code as usize - 1)).format(" "))
    }
}

impl Word {
    /// The class of widths that share an operator's row.
    pub(super) fn width(width: u32) -> Word {
        match width {
            1 => Word::I1,
            2..8 => Word::I2To7,
            8 => Word::I8,
            9..16 => Word::I9To15,
            16 => Word::I16,
            17..32 => Word::I17To31,
            32 => Word::I32,
            33..64 => Word::I33To63,
            64 => Word::I64,
            65..128 => Word::I65To127,
            _ => Word::I128,
        }
    }

    pub(super) fn ty(is_float: bool, width: u32) -> Word {
        match (is_float, width) {
            (true, 16) => Word::F16,
            (true, 32) => Word::F32,
            (true, 64) => Word::F64,
            _ => Word::width(width),
        }
    }

    pub(super) fn lanes(count: u32) -> Option<Word> {
        use Word::{Lanes2, Lanes4, Lanes8, Lanes16, Lanes32, Lanes64};
        let words = [Lanes2, Lanes4, Lanes8, Lanes16, Lanes32, Lanes64];
        (1..).zip(words).find(|(log, _)| count == 1 << log).map(|it| it.1)
    }

    /// The group of widths that back ends tend to treat alike.
    pub(super) fn group(width: u32) -> Word {
        match width {
            1 => Word::Bool,
            8 | 16 => Word::Small,
            2..32 => Word::Odd,
            32 => Word::Word32,
            33..=64 => Word::Long,
            _ => Word::Wide,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Itertools, Op, Pattern, Word, vocabulary};

    #[test]
    fn text_and_patterns_map_one_to_one() {
        assert!(vocabulary().all_unique());
        let tile = pattern![Op::Add, Word::Word32, Word::X, Op::Shl, Word::YConst];
        assert_eq!(tile.to_string(), "add word x: shl y=c");
        let words = "add word x: shl y=c".split(' ').filter_map(Pattern::from_word);
        assert_eq!(words.fold(Pattern::default(), Pattern::then), tile);
    }
}
