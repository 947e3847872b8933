//! How the values of many lanes combine for each atomic operation, and the proof of that.
//!
//! Invariant: the terms that `atomics` emits are the ones that are proved here. By induction over
//! the lanes, memory and each lane's result are those of running the lanes in order.

use super::proof::Proofs;
use super::subtarget::Subtarget;
use super::term::{Head, Known, Term};
use crate::ir::Type;
use crate::semantics::{Op, Range, mask, sign_bit};
use crate::solve::{Method, Prover};

pub(super) const WIDTHS: [u32; 2] = [32, 64];
const MAX_LANES: u128 = 64;

#[derive(Clone, Copy)]
pub(super) struct Atomic {
    /// What it does to memory.
    op: Op,
    /// In `atomicrmw`. The buffer intrinsics have the name of `op`.
    word: &'static str,
    pub(super) rule: &'static str,
}

#[rustfmt::skip]
const ATOMICS: [Atomic; 9] = [
    Atomic { op: Op::Add,  word: "add",  rule: "wave-atomic-add" },
    Atomic { op: Op::Sub,  word: "sub",  rule: "wave-atomic-sub" },
    Atomic { op: Op::And,  word: "and",  rule: "wave-atomic-and" },
    Atomic { op: Op::Or,   word: "or",   rule: "wave-atomic-or" },
    Atomic { op: Op::Xor,  word: "xor",  rule: "wave-atomic-xor" },
    Atomic { op: Op::SMin, word: "min",  rule: "wave-atomic-min" },
    Atomic { op: Op::SMax, word: "max",  rule: "wave-atomic-max" },
    Atomic { op: Op::UMin, word: "umin", rule: "wave-atomic-umin" },
    Atomic { op: Op::UMax, word: "umax", rule: "wave-atomic-umax" },
];

/// For each operation, its rule and whether its algebra is proved at every width.
pub(crate) fn prove_atomics() -> Vec<(&'static str, bool)> {
    let proofs = Proofs::new(Prover::Z3);
    let holds = |it: &Atomic| WIDTHS.iter().all(|&width| it.prove(&proofs, width).is_some());
    ATOMICS.iter().map(|it| (it.rule, holds(it))).collect()
}

/// The value at `index` among the arguments of a term, which is not poison.
pub(super) fn input(ty: &Type, index: usize) -> Term {
    Term {
        known: Some(Known { index, is_defined: true, ..Known::default() }),
        ..Term::new(Head::Input, ty, &[])
    }
}

impl Atomic {
    pub(super) fn named(word: &str) -> Option<Atomic> {
        ATOMICS.into_iter().find(|it| it.word == word || it.op.name() == word)
    }

    pub(super) fn is_idempotent(self) -> bool {
        !matches!(self.op, Op::Add | Op::Sub | Op::Xor)
    }

    pub(super) fn identity(self, ty: &Type) -> Term {
        let width = ty.width().expect("an atomic is on integers");
        let bits = match self.op {
            Op::And | Op::UMin => mask(width),
            Op::SMin => mask(width - 1),
            Op::SMax => sign_bit(width),
            _ => 0,
        };
        Term::number(ty, bits)
    }

    /// Memory after the operation.
    pub(super) fn apply(self, memory: &Term, value: &Term) -> Term {
        Term::op(self.op, &memory.ty, &[memory, value])
    }

    /// The value that does what `earlier` and then `value` do.
    pub(super) fn combine(self, earlier: &Term, value: &Term) -> Term {
        Term::op(if self.op == Op::Sub { Op::Add } else { self.op }, &value.ty, &[earlier, value])
    }

    /// The value that does what `count` lanes with the same `value` do.
    pub(super) fn repeat(self, value: &Term, count: &Term) -> Term {
        let ty = &value.ty;
        let scaled = |factor: &Term| match value.constant() {
            Some(1) => factor.clone(),
            _ => Term::op(Op::Mul, ty, &[value, factor]),
        };
        match self.op {
            Op::Add | Op::Sub => scaled(count),
            Op::Xor => scaled(&Term::op(Op::And, ty, &[count, &Term::number(ty, 1)])),
            _ => {
                let is_none = Term::op(Op::Eq, &Type::Int(1), &[count, &Term::number(ty, 0)]);
                Term::op(Op::Select, ty, &[&is_none, &self.identity(ty), value])
            }
        }
    }

    /// Proves the start and the step of both inductions with Z3.
    pub(super) fn prove(self, proofs: &Proofs, width: u32) -> Option<Method> {
        let ty = &Type::Int(width);
        let [memory, value, earlier, mut count] = [0, 1, 2, 3].map(|index| input(ty, index));
        count.known.as_mut()?.ranges = vec![vec![Range { start: 0, end: MAX_LANES }]];
        let next = Term::op(Op::Add, ty, &[&count, &Term::number(ty, 1)]);
        let after = |value: &Term| self.apply(&memory, value);
        let one_more = self.apply(&after(&self.repeat(&value, &count)), &value);
        let mut claims = vec![
            (memory.clone(), after(&self.identity(ty))),
            (self.apply(&after(&earlier), &value), after(&self.combine(&earlier, &value))),
            (memory.clone(), after(&self.repeat(&value, &Term::number(ty, 0)))),
            (one_more.clone(), after(&self.repeat(&value, &next))),
        ];
        claims.extend(self.is_idempotent().then(|| (one_more, after(&value))));
        // A source must be computed, so each is wrapped in an operator that changes nothing.
        let prove = |(serial, combined): &(Term, Term)| {
            let source = Term::op(Op::Or, ty, &[serial, &Term::number(ty, 0)]);
            proofs.refines_by(Prover::Z3, &source, combined, Subtarget::ANY)
        };
        claims.iter().map(prove).collect::<Option<Vec<_>>>()?.into_iter().max()
    }
}

#[cfg(test)]
mod tests {
    use super::{Atomic, Op, Proofs, Prover};

    #[test]
    fn an_operation_without_this_algebra_is_not_proved() {
        let proofs = Proofs::new(Prover::Z3);
        // Zero leaves memory as it is under both, but their values do not combine so.
        for op in [Op::USubSat, Op::UAddSat] {
            assert_eq!(Atomic { op, word: "", rule: "" }.prove(&proofs, 32), None, "{op:?}");
        }
    }
}
