//! What the bits of a value stand for, and which sorts each operator reads and gives.

use super::{Family, Format, Op, Shape};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Sort {
    #[default]
    Integer,
    Float,
    /// Only its order among pointers is known.
    Pointer,
    /// One `i1` that chooses for all lanes of a `select` of vectors.
    ScalarCondition,
}

impl Op {
    /// Whether it reads or gives a float by its nature, as `select` and `freeze` do not.
    #[inline(always)]
    pub(crate) fn is_float(self) -> bool {
        matches!(self.family(), Family::FloatMath | Family::ToFloat | Family::FromFloat)
    }

    /// Whether its first operand is always a float.
    pub(crate) fn reads_floats(self) -> bool {
        self.operand_sort(0, Sort::Integer) == Sort::Float
    }

    /// Whether a NaN that it gives may have any of several bit patterns.
    pub(crate) fn is_float_math(self) -> bool {
        self.family() == Family::FloatMath
    }

    /// Whether it has a meaning on the real numbers here.
    pub(crate) fn is_real_arithmetic(self) -> bool {
        use Op::{FAbs, FAdd, FDiv, FMul, FMulAdd, FNeg, FSub, Fma, Sqrt};
        matches!(self, FAdd | FSub | FMul | FDiv | Fma | FMulAdd | Sqrt | FNeg | FAbs)
    }

    /// `None` where it is that of the operands.
    pub(crate) fn result_sort(self) -> Option<Sort> {
        match self {
            Op::Select | Op::Freeze | Op::Extract | Op::Insert | Op::Shuffle => None,
            Op::Poison | Op::Undef | Op::Vector => None,
            Op::RegroupFloat | Op::PackHalves => Some(Sort::Float),
            _ if self.sees_wave()
                && matches!(self.shape(), Shape::Typed(it) if it.starts_with('T')) =>
            {
                None
            }
            _ if self.family() == Family::Crossing => {
                self.reduced().unwrap_or(Op::Or).result_sort()
            }
            _ if matches!(self.family(), Family::FloatMath | Family::ToFloat) => Some(Sort::Float),
            _ => Some(Sort::Integer),
        }
    }

    /// The sort of an operand, given that of the result. `icmp` also takes pointers, and a
    /// `bitcast` of lanes also floats.
    pub(crate) fn operand_sort(self, position: usize, result: Sort) -> Sort {
        match (self, position) {
            (Op::Select, 1..) | (Op::Freeze | Op::Vector, _) => result,
            (Op::Extract, 0) | (Op::Insert | Op::Shuffle, 0 | 1) => result,
            _ if self.family() == Family::Crossing && self.reduced().is_some() => result,
            (Op::SIToFP | Op::UIToFP | Op::FromBits, _) => Sort::Integer,
            (Op::IsFPClass | Op::Class | Op::Ldexp, 1) => Sort::Integer,
            (Op::PackHalves | Op::FCmp, 0 | 1) => Sort::Float,
            (Op::ReadFirstLane | Op::ReadLane | Op::Permute64, 0) => result,
            (Op::UpdateDpp | Op::Permute16 | Op::PermuteX16, 0 | 1) => result,
            _ if self.is_float() => Sort::Float,
            _ => Sort::Integer,
        }
    }

    /// Whether LLVM has this operator from an operand of width `from` to a result of width `to`.
    pub(crate) fn exists_at(self, from: u32, to: u32) -> bool {
        let fits = |sort: Sort, width: u32| sort != Sort::Float || Format::WIDTHS.contains(&width);
        let result = self.result_sort().unwrap_or_default();
        match self.shape() {
            _ if !fits(self.operand_sort(0, result), from) || !fits(result, to) => false,
            Shape::Widen => from < to,
            Shape::Narrow => from > to,
            Shape::ThreeWay => to >= 2,
            _ => match self {
                Op::BSwap => to.is_multiple_of(16),
                Op::Ubfe | Op::Sbfe | Op::Ballot | Op::ICmp | Op::FCmp => matches!(to, 32 | 64),
                Op::Exponent => to == 32 || (from, to) == (16, 16),
                _ => true,
            },
        }
    }

    /// For a predicate of `fcmp`, when it holds: a bit each for equal, greater, less and unordered.
    #[inline(always)]
    pub(crate) fn float_outcomes(self) -> Option<u8> {
        Some(match self {
            Op::FFalse => 0,
            Op::FOeq => 1,
            Op::FOlt => 4,
            Op::FOle => 5,
            Op::FOne => 6,
            Op::FOrd => 7,
            Op::FUno => 8,
            Op::FUeq => 9,
            Op::FUlt => 12,
            Op::FUle => 13,
            Op::FUne => 14,
            Op::FTrue => 15,
            _ => return None,
        })
    }

    /// The `fcmp` that holds on `outcomes`, and whether its operands are swapped.
    pub(crate) fn from_float_outcomes(outcomes: u8) -> (Op, bool) {
        let swapped = outcomes & 6 == 2;
        let own = if swapped { outcomes ^ 6 } else { outcomes };
        let op = Op::ALL.iter().find(|op| op.float_outcomes() == Some(own));
        (*op.expect("every predicate or its mirror is an operator"), swapped)
    }

    /// Reads an `fcmp` predicate as an operator, and whether its operands are swapped.
    pub(crate) fn from_float_predicate(name: &str) -> Option<(Op, bool)> {
        let outcomes = FLOAT_PREDICATES.iter().position(|&it| it == name)?;
        Some(Op::from_float_outcomes(outcomes as u8))
    }
}

/// In the order of `Op::float_outcomes`.
const FLOAT_PREDICATES: [&str; 16] = [
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult",
    "ule", "une", "true",
];
