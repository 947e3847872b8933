//! What the bits of a value stand for, and which sorts each operator reads and gives.

use super::Op;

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
        self >= Op::FAdd
    }

    /// Whether a NaN that it gives may have any of several bit patterns.
    pub(crate) fn is_float_math(self) -> bool {
        (Op::FAdd..=Op::FPTrunc).contains(&self)
    }

    /// `None` where it is that of the operands.
    pub(crate) fn result_sort(self) -> Option<Sort> {
        match self {
            Op::Select | Op::Freeze => None,
            _ if (Op::FAdd..=Op::FromBits).contains(&self) => Some(Sort::Float),
            _ => Some(Sort::Integer),
        }
    }

    /// The sort of an operand, given that of the result. `icmp` also takes pointers.
    pub(crate) fn operand_sort(self, position: usize, result: Sort) -> Sort {
        match (self, position) {
            (Op::Select, 1..) | (Op::Freeze, _) => result,
            (Op::SIToFP | Op::UIToFP | Op::FromBits, _) | (Op::IsFPClass, 1) => Sort::Integer,
            _ if self.is_float() => Sort::Float,
            _ => Sort::Integer,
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
