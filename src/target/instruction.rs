//! The `ir` cost: one for each instruction, and a little more for a dear or unusual one.

use super::{Arg, Cost};
use crate::semantics::{Form, Op};

/// What every instruction costs. The tie-breakers of a whole region add up to less.
pub(crate) const INSTRUCTION: Cost = 1000;

pub(crate) fn cost(op: Op, width: u32, args: &[Arg]) -> Cost {
    let by_constant = args.iter().any(|arg| arg.constant.is_some());
    let tie_breaker = match op {
        // LLVM's passes see less through an intrinsic of one target, or one with needless bits.
        Op::Ubfe | Op::Sbfe => {
            32 + args[1..].iter().filter(|it| it.constant >= Some(width.into())).count() as Cost
        }
        _ if op.is_amdgpu() => 32,
        Op::SDiv | Op::SRem => 28,
        Op::UDiv | Op::URem => 24,
        Op::UMulO | Op::SMulO => 12,
        Op::Mul => 8,
        Op::SCmp | Op::UCmp | Op::UAddSat | Op::SAddSat | Op::USubSat | Op::SSubSat => 4,
        Op::UShlSat | Op::SShlSat | Op::FShl | Op::FShr => 4,
        Op::And | Op::Or | Op::Xor | Op::Select | Op::Freeze => 0,
        _ if width == 1 && args[0].width == 1 => 2,
        Op::Ule | Op::Sle | Op::IsFPClass if by_constant => 1,
        Op::Sub if args[1].constant.is_some() => 1,
        _ => 0,
    };
    // The overflow bit takes a call and an `extractvalue`.
    INSTRUCTION * if op.form() == Form::Overflow { 2 } else { 1 } + tie_breaker
}
