//! The conversions that pack two 32-bit operands into a vector of two 16-bit lanes.

use crate::semantics::{Flags, Op, Scalars};

/// The lane that `operand` becomes.
pub(in crate::semantics) fn lane<S: Scalars>(s: &mut S, op: Op, operand: S::Lane) -> S::Lane {
    let plain = Flags::empty();
    let bounds: &[(Op, u128)] = match op {
        Op::PackSigned => &[(Op::SMin, 0x7fff), (Op::SMax, 0xffff_8000)],
        Op::PackUnsigned => &[(Op::UMin, 0xffff)],
        _ => return toward_zero(s, operand),
    };
    let inside = bounds.iter().fold(operand, |value, &(op, bound)| {
        let bound = s.number(32, bound);
        s.operation(op, plain, 32, &[value, bound])
    });
    s.operation(Op::Trunc, plain, 16, &[inside])
}

/// The nearest half, or the one before it if that lies further from zero than `float`.
fn toward_zero<S: Scalars>(s: &mut S, float: S::Lane) -> S::Lane {
    let mut step = |op, width, args: &[S::Lane]| s.operation(op, Flags::empty(), width, args);
    let nearest = step(Op::FPTrunc, 16, &[float]);
    let again = step(Op::FPExt, 32, &[nearest]);
    let sizes = [float, again].map(|it| step(Op::FAbs, 32, &[it]));
    let overshoots = step(Op::FOlt, 1, &sizes);
    let difference = [step(Op::ToBits, 16, &[nearest]), step(Op::ZExt, 16, &[overshoots])];
    let bits = step(Op::Sub, 16, &difference);
    step(Op::FromBits, 16, &[bits])
}
