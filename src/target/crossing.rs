//! The instructions that move bits between lanes, as far as their price tells them apart.

use super::pattern::{Pattern, Word, pattern};
use crate::ir::Type;
use crate::semantics::Op;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Crossing {
    Insert(u32),
    Extract(u32),
    Shuffle(ShuffleKind),
    Reduce(Op),
    /// A `bitcast` of the results of a compare to one integer.
    Mask,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ShuffleKind {
    Identity,
    Splat,
    Reverse,
    /// Each lane stays in its place, and comes from either operand.
    Blend,
    /// The lower halves of both operands, in turns.
    Interleave,
    LowHalf,
    HighHalf,
    Concatenate,
    /// Any other order of one operand's lanes.
    Permute,
    Mix,
}

impl ShuffleKind {
    /// From the most particular to the most general.
    pub(super) const ALL: [ShuffleKind; 10] = {
        use ShuffleKind::{Blend, Concatenate, HighHalf, Identity, Interleave, LowHalf};
        use ShuffleKind::{Mix, Permute, Reverse, Splat};
        [Identity, LowHalf, HighHalf, Concatenate, Splat, Reverse, Interleave, Blend, Permute, Mix]
    };

    /// The kind of a shuffle of two operands of `lanes` lanes each.
    pub(crate) fn of(mask: &[Option<u32>], lanes: u32) -> ShuffleKind {
        let chosen = || (0..).zip(mask).filter_map(|(at, &lane)| Some((at, lane?)));
        let is_single = chosen().all(|it| it.1 < lanes) || chosen().all(|it| it.1 >= lanes);
        let wrap = if is_single { lanes } else { 2 * lanes };
        let fits = |kind: &ShuffleKind| match kind {
            ShuffleKind::Splat => chosen().all(|it| Some(it.1) == chosen().next().map(|it| it.1)),
            ShuffleKind::Blend => {
                mask.len() == lanes as usize && chosen().all(|(at, lane)| lane % lanes == at)
            }
            ShuffleKind::Permute => is_single,
            _ => {
                let model = kind.mask(lanes);
                model.len() == mask.len()
                    && chosen().all(|(at, lane)| model[at as usize] == lane % wrap)
            }
        };
        ShuffleKind::ALL.into_iter().find(fits).unwrap_or(ShuffleKind::Mix)
    }

    /// The mask that stands for this kind.
    pub(super) fn mask(self, lanes: u32) -> Vec<u32> {
        let scattered = |at: u32| (at * at * 2 + at * 3 + 1) % lanes;
        let lane = |at: u32| match self {
            ShuffleKind::Identity | ShuffleKind::LowHalf | ShuffleKind::Concatenate => at,
            ShuffleKind::HighHalf => at + lanes / 2,
            ShuffleKind::Splat => 0,
            ShuffleKind::Reverse => lanes - 1 - at,
            ShuffleKind::Blend => at + at % 2 * lanes,
            ShuffleKind::Interleave => at / 2 + at % 2 * lanes,
            ShuffleKind::Permute => scattered(at),
            ShuffleKind::Mix => scattered(at) + u32::from(at % 3 == 1) * lanes,
        };
        let count = match self {
            ShuffleKind::LowHalf | ShuffleKind::HighHalf => lanes / 2,
            ShuffleKind::Concatenate => lanes * 2,
            _ => lanes,
        };
        (0..count).map(lane).collect()
    }

    fn word(self) -> Word {
        match self {
            ShuffleKind::Identity => Word::Same,
            ShuffleKind::Splat => Word::Splat,
            ShuffleKind::Reverse => Word::Reverse,
            ShuffleKind::Blend => Word::Blend,
            ShuffleKind::Interleave => Word::Interleave,
            ShuffleKind::LowHalf => Word::LowHalf,
            ShuffleKind::HighHalf => Word::HighHalf,
            ShuffleKind::Concatenate => Word::Concatenate,
            ShuffleKind::Permute => Word::Permute,
            ShuffleKind::Mix => Word::Any,
        }
    }
}

impl Crossing {
    /// Its row for an operand of type `vector`, if a table can have one.
    pub(super) fn row(self, vector: &Type) -> Option<Pattern> {
        let is_float = matches!(vector.element(), Type::Float(_));
        let ty = pattern![Word::ty(is_float, vector.lane_width()?), Word::lanes(vector.lanes()?)?];
        let first = |lane: u32| (lane == 0).then_some(Word::Zero);
        Some(match self {
            Crossing::Insert(lane) => pattern![Word::Insert, ty, first(lane)],
            Crossing::Extract(lane) => pattern![Word::Extract, ty, first(lane)],
            Crossing::Shuffle(kind) => pattern![Word::Shuffle, ty, kind.word()],
            Crossing::Reduce(op) => pattern![Word::Reduce, op, ty],
            Crossing::Mask => pattern![Word::Mask, ty],
        })
    }
}

#[cfg(test)]
mod tests {
    use super::ShuffleKind;

    #[test]
    fn each_kind_of_shuffle_knows_its_own_mask() {
        for kind in ShuffleKind::ALL {
            let mask: Vec<_> = kind.mask(8).into_iter().map(Some).collect();
            assert_eq!(ShuffleKind::of(&mask, 8), kind);
        }
        assert_eq!(ShuffleKind::of(&[Some(7), None, Some(5), Some(4)], 4), ShuffleKind::Reverse);
    }
}
