//! The sizes of values, and which sizes each operator takes.

use super::op::{Family, Op, Shape};

/// The type of a value, but for its sort.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Size {
    /// Of each lane.
    pub(crate) width: u32,
    /// `None` for a scalar.
    pub(crate) lanes: Option<u8>,
}

impl Size {
    pub(crate) fn scalar(width: u32) -> Size {
        Size { width, lanes: None }
    }

    /// How many lanes it has, where a scalar has one.
    pub(crate) fn count(self) -> usize {
        self.lanes.unwrap_or(1).into()
    }

    fn bits(self) -> usize {
        self.width as usize * self.count()
    }
}

impl Op {
    /// The widths of the result and of each operand, in the letters of `Shape::Typed`.
    pub(crate) fn width_letters(self) -> &'static str {
        match self.shape() {
            Shape::Unary => "TT",
            Shape::Binary => "TTT",
            Shape::Ternary => "TTTT",
            Shape::Test => "bTT",
            Shape::Select => "TbTT",
            Shape::Widen | Shape::Narrow | Shape::Convert => "TU",
            Shape::ThreeWay => "TUU",
            Shape::Typed(letters) => letters,
        }
    }

    /// For a crossing, the lanes of the result and of each operand. Equal capitals are vectors of
    /// one length, `s` is a scalar, and `a` and `b` are anything.
    pub(crate) fn lane_letters(self) -> Option<&'static str> {
        Some(match self {
            _ if self.family() != Family::Crossing => return None,
            Op::Extract => "sVs",
            Op::Insert => "VVss",
            Op::Shuffle => "MVVM",
            Op::Regroup | Op::RegroupFloat => "ab",
            Op::ReduceFAdd | Op::ReduceFMul => "ssV",
            _ if self.packs() => "Vss",
            _ => "sV",
        })
    }

    pub(crate) fn regroups(self) -> bool {
        matches!(self, Op::Regroup | Op::RegroupFloat)
    }

    /// Whether LLVM has this operator from operands of the sizes `args` to `result`.
    pub(crate) fn accepts(self, result: Size, args: &[Size]) -> bool {
        if self == Op::Vector {
            let is_lane = |arg: &Size| *arg == Size::scalar(result.width);
            return result.lanes.map(usize::from) == Some(args.len()) && args.iter().all(is_lane);
        }
        let at = |position: usize| position.checked_sub(1).map_or(result, |it| args[it]);
        let has_widths = || {
            let letters = self.width_letters();
            letters.char_indices().all(|(position, letter)| {
                let first = || at(letters.find(letter).unwrap_or(position)).width;
                at(position).width == fixed_width(letter).unwrap_or_else(first)
            })
        };
        let has_lanes = || match self.lane_letters() {
            Some(letters) => letters.char_indices().all(|(position, letter)| match letter {
                's' => at(position).lanes.is_none(),
                'a' | 'b' => true,
                _ => {
                    let first = at(letters.find(letter).unwrap_or(position));
                    first.lanes.is_some() && at(position).lanes == first.lanes
                }
            }),
            None => args.iter().enumerate().all(|(position, arg)| match (self, position) {
                (Op::Select, 0) if arg.lanes.is_none() => true,
                (Op::IsFPClass, 1) => arg.lanes.is_none(),
                _ => arg.lanes == result.lanes,
            }),
        };
        args.len() == self.arity()
            && has_widths()
            && has_lanes()
            && (!self.packs() || result.lanes == Some(2))
            && args.first().is_none_or(|first| self.exists_at(first.width, result.width))
            && (!self.regroups()
                || (args[0].bits() == result.bits() && args[0].lanes != result.lanes))
    }
}

/// The width that a letter of `Shape::Typed` stands for, unless it is a capital.
pub(crate) fn fixed_width(letter: char) -> Option<u32> {
    match letter {
        'b' => Some(1),
        'h' => Some(16),
        'i' => Some(32),
        _ => None,
    }
}
