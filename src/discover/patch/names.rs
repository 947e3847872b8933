//! What LLVM's C++ calls operators and flags.

use crate::semantics::{Flags, Form, Op};

/// Each flag with its getter, and its setter unless the builder takes it.
pub(super) const FLAGS: [(Flags, &str, &str); 12] = [
    (Flags::NUW, "hasNoUnsignedWrap", ""),
    (Flags::NSW, "hasNoSignedWrap", ""),
    (Flags::EXACT, "isExact", ""),
    (Flags::DISJOINT, "isDisjoint", ""),
    (Flags::NNEG, "hasNonNeg", ""),
    (Flags::SAMESIGN, "hasSameSign", ""),
    (Flags::NNAN, "hasNoNaNs", "setHasNoNaNs"),
    (Flags::NINF, "hasNoInfs", "setHasNoInfs"),
    (Flags::NSZ, "hasNoSignedZeros", "setHasNoSignedZeros"),
    (Flags::REASSOC, "hasAllowReassoc", "setHasAllowReassoc"),
    (Flags::ARCP, "hasAllowReciprocal", "setHasAllowReciprocal"),
    (Flags::CONTRACT, "hasAllowContract", "setHasAllowContract"),
];

/// The class through which `flag` of an `op` is read.
pub(super) fn holder(op: Op, flag: Flags) -> &'static str {
    match flag {
        _ if Flags::MATH.contains(flag) => "FPMathOperator",
        Flags::EXACT => "PossiblyExactOperator",
        Flags::DISJOINT => "PossiblyDisjointInst",
        Flags::NNEG => "PossiblyNonNegInst",
        Flags::SAMESIGN => "ICmpInst",
        _ if op == Op::Gep => "GEPOperator",
        _ if op == Op::Trunc => "TruncInst",
        _ => "OverflowingBinaryOperator",
    }
}

/// As in `m_Add` and `CreateAdd`. The table of operators names them as LLVM does.
pub(super) fn opcode(op: Op) -> String {
    match op {
        Op::ToBits | Op::FromBits => "BitCast".to_string(),
        _ => format!("{op:?}"),
    }
}

pub(super) fn intrinsic(op: Op) -> String {
    format!("Intrinsic::{}", op.spelling().replace('.', "_"))
}

pub(super) fn predicate(op: Op, is_swapped: bool) -> String {
    let kind = if op.form() == Form::Predicate { 'I' } else { 'F' };
    let name = if is_swapped { op.swapped_name() } else { op.spelling() };
    format!("{kind}CmpInst::{kind}CMP_{}", name.to_ascii_uppercase())
}
