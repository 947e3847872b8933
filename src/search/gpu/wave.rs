//! Simpler forms of the intrinsics that see across the wave. Whether one is right turns on the
//! size of the wave and on which operands are uniform, and a rule can say neither.

use crate::gate::region::{Region, wave_operator};
use crate::ir::{Call, Function, InstId, Kind, Type, Value};
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Form, Int, Op, Subtarget, evaluate};

/// Whether the call `id` is worth a search. A ballot is narrowed only for a user that then lets the
/// extension go.
pub(crate) fn is_promising(function: &Function, id: InstId) -> bool {
    let drops_high_bits = |user| match function[user].kind {
        Kind::Op(Op::Trunc, _) => function[user].ty == Type::Int(32),
        Kind::Op(Op::Eq | Op::Ne, _) => function[user].operands[1].value == Value::Int(0),
        _ => false,
    };
    let Some(call) = Call::read(function, id) else { return true };
    match wave_operator(&call) {
        Some(Op::Ballot) if !matches!(call.args[0].value, Value::Int(0) | Value::Poison) => {
            function[id].use_count() == 1 && function.users(id).all(drops_high_bits)
        }
        Some(op) if op.immediates() > 1 => !call.args[0].is_undefined(),
        op => op.is_some(),
    }
}

/// The forms of the root to try, each with its name. `terms` starts with those of `region`.
pub(super) fn forms(
    region: &Region,
    subtarget: Subtarget,
    terms: &mut Terms,
) -> Vec<(&'static str, TermId)> {
    let mut forms = Forms { region, subtarget, terms, all: Vec::new() };
    forms.propose();
    forms.all
}

struct Forms<'f> {
    region: &'f Region,
    subtarget: Subtarget,
    terms: &'f mut Terms,
    all: Vec<(&'static str, TermId)>,
}

impl Forms<'_> {
    fn propose(&mut self) -> Option<()> {
        let (region, wave) = (self.region, self.subtarget.wave);
        let root = &region.terms[region.root];
        let (op, args, width) = (root.op()?, &root.args[..], root.width);
        let constant = |position: usize| region.terms[args[position]].constant();
        let poison = self.terms.intern(Term::scalar(Head::plain(Op::Poison), width, &[]));
        let zero = self.terms.constant(width, 0);
        let form = match op {
            Op::WaveSize => ("wave-size", self.terms.constant(width, wave?.into())),
            Op::Kill => ("kill-of-true", (constant(0)? == 1).then_some(args[0])?),
            Op::Ballot if constant(0) == Some(0) || region.notes[args[0].index()].is_poison() => {
                ("ballot-of-false", zero)
            }
            Op::Ballot if wave == Some(32) && width == 64 => {
                let narrow = self.terms.operation(Op::Ballot, 32, args);
                ("ballot-in-32-bits", self.terms.operation(Op::ZExt, width, &[narrow]))
            }
            Op::ICmp | Op::FCmp => return self.compare(op, root),
            Op::CountHigh if wave == Some(32) => ("count-of-no-lanes", args[1]),
            Op::CountLow | Op::CountHigh => {
                ("count-of-no-lanes", (constant(0)? == 0).then_some(args[1])?)
            }
            Op::Permute64 if wave == Some(32) => ("swap-of-one-half", args[0]),
            Op::ReadFirstLane | Op::ReadLane | Op::QuadVote | Op::Permute64
                if constant(0).is_some() || region.notes[args[0].index()].is_uniform =>
            {
                ("uniform-operand", args[0])
            }
            Op::ReadLane => {
                let index = self.unmasked(args[1], u128::from(wave.unwrap_or(64) - 1))?;
                ("lane-number-bits", self.terms.operation(op, width, &[args[0], index]))
            }
            _ if op.immediates() > 1 => {
                let switches = if op == Op::UpdateDpp { 1 } else { 2 };
                (args.len() - switches..args.len()).find(|&at| constant(at) == Some(1))?;
                (
                    "unread-old-value",
                    self.terms.operation(op, width, &[&[poison], &args[1..]].concat()),
                )
            }
            _ => return None,
        };
        self.all.push(form);
        Some(())
    }

    /// `id` without the bits above `low`, or without the mask that cleared them.
    fn unmasked(&mut self, id: TermId, low: u128) -> Option<TermId> {
        match (self.terms[id].head, &self.terms[id].args[..]) {
            (Head::Const(bits), _) if bits > low => Some(self.terms.constant(32, bits & low)),
            (Head::Op(Op::And, _), &[inner, mask]) => {
                (self.terms[mask].constant()? & low == low).then_some(inner)
            }
            _ => None,
        }
    }

    fn compare(&mut self, op: Op, root: &Term) -> Option<()> {
        let constant = |position: usize| self.terms[root.args[position]].constant();
        let (predicate, _) = op.numbered_predicate(constant(2)?)?;
        if constant(0).and(constant(1)).is_some() || matches!(predicate, Op::FTrue | Op::FFalse) {
            let [zero, yes] = [(root.width, 0), (1, 1)].map(|it| self.terms.constant(it.0, it.1));
            let exec = self.terms.operation(Op::Ballot, root.width, &[yes]);
            self.all.extend([("compare-never-true", zero), ("compare-always-true", exec)]);
            return Some(());
        }
        let below = self.region.terms.cone(&root.args[..2]);
        let calls =
            below.into_iter().rev().find_map(|id| self.compare_in_all_lanes(id, root.width))?;
        self.all.extend(calls.map(|it| ("compare-of-compare", it)));
        Some(())
    }

    /// If `id` is a compare: the calls that make it, and its inverse, in all lanes.
    fn compare_in_all_lanes(&mut self, id: TermId, mask_width: u32) -> Option<[TermId; 2]> {
        let (compare, terms) = (&self.region.terms[id], &mut *self.terms);
        let op = compare.op()?;
        let (intrinsic, mut numbers) = match op.form() {
            Form::Predicate => (Op::ICmp, 32..42),
            Form::FloatPredicate => (Op::FCmp, 1..15),
            _ => return None,
        };
        let own = terms[compare.args[0]].width;
        let fits = |&it: &u32| it >= own && self.subtarget.has(intrinsic, it, mask_width);
        let width = [16, 32, 64].into_iter().find(fits)?;
        // Each extension takes the place of an instruction that dies.
        if own < width && (intrinsic == Op::FCmp || !self.region.dies(id)) {
            return None;
        }
        let extension = if matches!(op, Op::Slt | Op::Sle) { Op::SExt } else { Op::ZExt };
        let is_swapped = terms[compare.args[0]].constant().is_some();
        let [a, b] = [is_swapped, !is_swapped].map(|is_second| {
            let operand = compare.args[usize::from(is_second)];
            match terms[operand].constant() {
                _ if own == width => operand,
                Some(bits) => {
                    terms.constant(width, evaluate(extension, width, &[Int::new(own, bits)]))
                }
                None => terms.operation(extension, width, &[operand]),
            }
        });
        let number = numbers.find(|&it| {
            let named = intrinsic.numbered_predicate(it);
            named.is_some_and(|it| it.0 == op && (op.commutes() || it.1 == is_swapped))
        })?;
        let inverse = match number {
            ..16 => number ^ 15,
            32 | 33 => number ^ 1,
            34..38 => 71 - number,
            _ => 79 - number,
        };
        Some([number, inverse].map(|number| {
            let number = terms.constant(32, number);
            terms.operation(intrinsic, mask_width, &[a, b, number])
        }))
    }
}
