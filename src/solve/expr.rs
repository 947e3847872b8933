//! The nodes of a formula.

use smallvec::{SmallVec, smallvec};

use crate::semantics::{Prim, Rounded};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Expr(pub(super) u32);

impl Expr {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Const(u128),
    Var(u32),
    Binary(Prim, Expr, Expr),
    Ite(Expr, Expr, Expr),
    /// The bits from the given one upward.
    Extract(Expr, u32),
    /// High part, then low part.
    Concat(Expr, Expr),
    SExt(Expr),
    /// The last operand is repeated up to three.
    Rounded(Rounded, [Expr; 3]),
}

impl Kind {
    pub(super) fn operands(self) -> SmallVec<[Expr; 3]> {
        match self {
            Kind::Const(_) | Kind::Var(_) => smallvec![],
            Kind::Extract(a, _) | Kind::SExt(a) => smallvec![a],
            Kind::Binary(_, a, b) | Kind::Concat(a, b) => smallvec![a, b],
            Kind::Ite(c, a, b) => smallvec![c, a, b],
            Kind::Rounded(prim, args) => args[..prim.arity()].into(),
        }
    }
}
