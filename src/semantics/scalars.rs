//! The scalar programs in which the meaning of lanes is written.

use super::flags::Flags;
use super::op::Op;

/// Scalar values, poison included, that can be computed with.
pub(crate) trait Scalars {
    type Lane: Copy + PartialEq;

    fn number(&mut self, width: u32, value: u128) -> Self::Lane;
    fn poison(&mut self, width: u32) -> Self::Lane;
    fn undef(&mut self, width: u32) -> Self::Lane;
    /// A lane-wise operator.
    fn operation(&mut self, op: Op, flags: Flags, width: u32, args: &[Self::Lane]) -> Self::Lane;
    fn as_literal(&self, lane: Self::Lane) -> Option<Literal>;

    /// `width` of the `from` bits of `whole`, of which the lowest is at `low`.
    fn slice(&mut self, whole: Self::Lane, from: u32, low: u32, width: u32) -> Self::Lane {
        let mut lane = whole;
        if low > 0 {
            let amount = self.number(from, low.into());
            lane = self.operation(Op::LShr, Flags::empty(), from, &[lane, amount]);
        }
        if width < from { self.operation(Op::Trunc, Flags::empty(), width, &[lane]) } else { lane }
    }

    /// The bits of `parts`, each with its width, the lowest first.
    fn join(&mut self, parts: &[(Self::Lane, u32)]) -> Self::Lane {
        let (plain, width) = (Flags::empty(), parts.iter().map(|part| part.1).sum());
        let (mut whole, mut start) = parts[0];
        if parts.len() > 1 {
            whole = self.operation(Op::ZExt, plain, width, &[whole]);
        }
        for &(part, size) in &parts[1..] {
            let wide = self.operation(Op::ZExt, plain, width, &[part]);
            let amount = self.number(width, start.into());
            let shifted = self.operation(Op::Shl, plain, width, &[wide, amount]);
            whole = self.operation(Op::Or, plain, width, &[whole, shifted]);
            start += size;
        }
        whole
    }
}

/// One lane of a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Literal {
    Number(u128),
    Poison,
    Undef,
}
