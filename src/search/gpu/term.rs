//! Small expressions over LLVM's operators and the modelled intrinsics.
//!
//! Invariant: a term names no instruction, so equal terms of different functions share a proof.

use itertools::Itertools;

use super::call::Argument;
use super::intrinsic::Intrinsic;
use super::rewrite::Lines;
use crate::ir::Type;
use crate::semantics::{Flags, Op, Range};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Head {
    Input,
    /// Of a pair of 16-bit elements, the first is in the low bits.
    Constant(u128),
    Poison,
    Op(Op, Flags),
    Call(Intrinsic, Flags),
    /// The vector of two 16-bit elements.
    Pair,
    /// The mask of the active lanes.
    Exec,
}

/// What is known of a value that the function already has.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Known {
    /// Among the arguments that come with the term.
    pub(super) index: usize,
    pub(super) is_uniform: bool,
    pub(super) is_defined: bool,
    /// Only the root needs it.
    pub(super) dies: bool,
    /// It is poison unless it lies in one interval of each set.
    pub(super) ranges: Vec<Vec<Range>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Term {
    pub(super) head: Head,
    pub(super) ty: Type,
    pub(super) args: Vec<Term>,
    pub(super) known: Option<Known>,
}

impl Term {
    pub(super) fn new(head: Head, ty: &Type, args: &[&Term]) -> Term {
        Term { head, ty: ty.clone(), args: args.iter().copied().cloned().collect(), known: None }
    }

    pub(super) fn number(ty: &Type, bits: u128) -> Term {
        Term::new(Head::Constant(bits), ty, &[])
    }

    pub(super) fn op(op: Op, ty: &Type, args: &[&Term]) -> Term {
        Term::new(Head::Op(op, Flags::empty()), ty, args)
    }

    pub(super) fn call(intrinsic: Intrinsic, ty: &Type, args: &[&Term]) -> Term {
        Term::new(Head::Call(intrinsic, Flags::empty()), ty, args)
    }

    /// The `fcmp` that holds on `outcomes`, in LLVM's numbering of predicates.
    pub(super) fn fcmp(outcomes: u8, a: &Term, b: &Term) -> Term {
        let (op, is_swapped) = Op::from_float_outcomes(outcomes);
        Term::op(op, &Type::Int(1), &if is_swapped { [b, a] } else { [a, b] })
    }

    pub(super) fn with_arg(&self, position: usize, arg: Term) -> Term {
        let mut changed = Term { known: None, ..self.clone() };
        changed.args[position] = arg;
        changed
    }

    pub(super) fn constant(&self) -> Option<u128> {
        if let Head::Constant(bits) = self.head { Some(bits) } else { None }
    }

    /// The operands, if it is `op`.
    pub(super) fn operands_of(&self, op: Op) -> Option<&[Term]> {
        matches!(self.head, Head::Op(own, _) if own == op).then_some(&self.args)
    }

    pub(super) fn dies(&self) -> bool {
        self.known.as_ref().is_some_and(|known| known.dies)
    }

    /// The same value, whatever is known of it.
    pub(super) fn is(&self, other: &Term) -> bool {
        match (&self.known, &other.known) {
            (Some(own), Some(other)) => own.index == other.index,
            _ => self == other,
        }
    }

    /// A value of any other type is moved whole, so 32 bits can stand for it.
    pub(super) fn width(&self) -> u32 {
        match self.ty {
            Type::Int(width) | Type::Float(width) => width,
            Type::Void => 1,
            _ => 32,
        }
    }

    /// Itself and all below it.
    pub(super) fn subterms(&self) -> Vec<&Term> {
        [self].into_iter().chain(self.args.iter().flat_map(Term::subterms)).collect()
    }

    /// Forms of the same call in which an operand has lost the bits at or above `count`, a power
    /// of two, or the mask that cleared them.
    pub(super) fn unmasked(&self, position: usize, count: u32) -> Option<Term> {
        let (arg, low) = (&self.args[position], u128::from(count - 1));
        let plain = match (arg.constant(), arg.operands_of(Op::And)) {
            (Some(bits), _) if bits > low => Term::number(&arg.ty, bits & low),
            (_, Some([inner, mask])) if mask.constant()? & low == low => inner.clone(),
            _ => return None,
        };
        Some(self.with_arg(position, plain))
    }

    /// Adds the instructions that compute it. Known values are among `arguments`.
    pub(super) fn emit(&self, lines: &mut Lines, arguments: &[Argument]) -> Argument {
        if let Some(known) = &self.known {
            return arguments[known.index].clone();
        }
        let (ty, args) =
            (&self.ty, self.args.iter().map(|it| it.emit(lines, arguments)).collect_vec());
        match self.head {
            Head::Input => unreachable!("an input is known"),
            Head::Constant(bits) if ty.lanes().is_some() => lines
                .pack(&[bits & 0xffff, bits >> 16].map(|it| Argument::number(ty.element(), it))),
            Head::Constant(bits) => Argument::number(ty, bits),
            Head::Poison => Argument::poison(ty),
            Head::Op(op, flags) => lines.operation(op, flags, ty, &args),
            Head::Call(intrinsic, _) => {
                let types = intrinsic.overloads(ty, args.iter().map(|it| &it.ty));
                lines.intrinsic(
                    intrinsic.name(),
                    &types.expect("a new call is well typed"),
                    ty,
                    &args,
                )
            }
            Head::Pair => lines.pack(&args),
            Head::Exec => {
                let (callee, register) = (
                    format!("llvm.read_register.{ty}"),
                    if self.width() == 32 { "exec_lo" } else { "exec" },
                );
                lines.declare((callee.clone(), format!("declare {ty} @{callee}(metadata)")));
                lines.value(
                    ty,
                    &format!("call {ty} @{callee}(metadata !{{!\"{register}\"}}) convergent"),
                )
            }
        }
    }
}
