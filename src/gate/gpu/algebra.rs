//! How the values of many lanes combine for each atomic operation, and the proof of that.
//!
//! Invariant: the terms that `election` writes are the ones that are proved here. By induction over
//! the lanes, memory and each lane's result are those of running the lanes in order.

use std::sync::OnceLock;

use crate::gate::judge::Judge;
use crate::gate::region::{Note, Region, Use};
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Op, Range, mask, sign_bit};
use crate::solve::{Budget, Method, Prover};

pub(super) const WIDTHS: [u32; 2] = [32, 64];
const MAX_LANES: u128 = 64;
const BUDGET: Budget =
    Budget { prover: Prover::Z3, diagram_steps: 0, solver_resources: 4_000_000, deadline: None };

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
    let holds = |it: &Atomic| WIDTHS.iter().all(|&width| it.method(width).is_some());
    ATOMICS.iter().map(|it| (it.rule, holds(it))).collect()
}

impl Atomic {
    pub(super) fn named(word: &str) -> Option<Atomic> {
        ATOMICS.into_iter().find(|it| it.word == word || it.op.name() == word)
    }

    pub(super) fn is_idempotent(self) -> bool {
        !matches!(self.op, Op::Add | Op::Sub | Op::Xor)
    }

    pub(super) fn identity(self, width: u32) -> u128 {
        match self.op {
            Op::And | Op::UMin => mask(width),
            Op::SMin => mask(width - 1),
            Op::SMax => sign_bit(width),
            _ => 0,
        }
    }

    /// Memory after the operation.
    pub(super) fn apply(self, terms: &mut Terms, memory: TermId, value: TermId) -> TermId {
        terms.operation(self.op, terms[memory].width, &[memory, value])
    }

    /// The value that does what `earlier` and then `value` do.
    pub(super) fn combine(self, terms: &mut Terms, earlier: TermId, value: TermId) -> TermId {
        let op = if self.op == Op::Sub { Op::Add } else { self.op };
        terms.operation(op, terms[value].width, &[earlier, value])
    }

    /// The value that does what `count` lanes with the same `value` do.
    pub(super) fn repeat(self, terms: &mut Terms, value: TermId, count: TermId) -> TermId {
        let width = terms[value].width;
        let [zero, one, identity] =
            [0, 1, self.identity(width)].map(|it| terms.constant(width, it));
        let factor = match self.op {
            Op::Add | Op::Sub => count,
            Op::Xor => terms.operation(Op::And, width, &[count, one]),
            _ => {
                let is_none = terms.operation(Op::Eq, 1, &[count, zero]);
                return terms.operation(Op::Select, width, &[is_none, identity, value]);
            }
        };
        if value == one { factor } else { terms.operation(Op::Mul, width, &[value, factor]) }
    }

    /// What proved its algebra at `width`. Each proof is made once.
    pub(super) fn method(self, width: u32) -> Option<Method> {
        static METHODS: [[OnceLock<Option<Method>>; WIDTHS.len()]; ATOMICS.len()] =
            [const { [const { OnceLock::new() }; WIDTHS.len()] }; ATOMICS.len()];
        let row = ATOMICS.iter().position(|it| it.op == self.op)?;
        *METHODS[row][WIDTHS.iter().position(|&it| it == width)?].get_or_init(|| self.prove(width))
    }

    /// Proves the start and the step of both inductions with Z3.
    fn prove(self, width: u32) -> Option<Method> {
        let mut start = Terms::default();
        let [memory, value, earlier, count] =
            [0, 1, 2, 3].map(|index| start.push(Term::scalar(Head::Input(index), width, &[])));
        let [zero, one, identity] =
            [0, 1, self.identity(width)].map(|it| start.constant(width, it));
        let (next, repeated) =
            (start.operation(Op::Add, width, &[count, one]), self.repeat(&mut start, value, count));
        // Each list of values, applied in turn, and the one value that does the same.
        let mut claims = vec![
            (vec![], identity),
            (vec![earlier, value], self.combine(&mut start, earlier, value)),
            (vec![], self.repeat(&mut start, value, zero)),
            (vec![repeated, value], self.repeat(&mut start, value, next)),
        ];
        claims.extend(self.is_idempotent().then(|| (vec![repeated, value], value)));
        let prove = |(values, total): (Vec<TermId>, TermId)| {
            let mut terms = start.clone();
            let serial = values.into_iter().fold(memory, |old, it| self.apply(&mut terms, old, it));
            // A root must be computed, so it is wrapped in an operator that changes nothing.
            let root = terms.push(Term::scalar(Head::plain(Op::Or), width, &[serial, zero]));
            let mut notes = vec![Note::default(); terms.len()];
            notes[..=count.index()].iter_mut().for_each(|note| note.noundef = true);
            notes[count.index()].ranges.push(vec![Range { start: 0, end: MAX_LANES }]);
            let region = Region {
                terms: terms.clone(),
                notes,
                root,
                root_use: Use::Value,
                facts: Vec::new(),
            };
            let combined = self.apply(&mut terms, memory, total);
            Some(Judge::new(&region, BUDGET).examine(&terms, &combined.into()).ok()?.method)
        };
        claims.into_iter().map(prove).collect::<Option<Vec<_>>>()?.into_iter().max()
    }
}

#[cfg(test)]
mod tests {
    use super::{Atomic, Op};

    #[test]
    fn an_operation_without_this_algebra_is_not_proved() {
        // Zero leaves memory as it is under both, but their values do not combine so.
        for op in [Op::USubSat, Op::SSubSat] {
            assert_eq!(Atomic { op, word: "", rule: "" }.prove(32), None, "{op:?}");
        }
    }
}
