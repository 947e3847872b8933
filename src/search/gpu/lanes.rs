//! Proposes simpler forms of the intrinsics that see across lanes.
//!
//! Invariant: each is proved on a whole wave, under any exec mask. Another such call among the
//! operands is only an input, since it may have run under another mask.

use itertools::Itertools;

use super::call::Call;
use super::code::Code;
use super::intrinsic::Intrinsic;
use super::lifted::Lifted;
use super::rewrite::{Evidence, Rewrite};
use super::term::{Head, Term};
use super::wave::predicate;
use crate::gate::axioms;
use crate::ir::{Kind, Type, Value};
use crate::semantics::{Form, Int, Op, evaluate};

/// Enough for a compare, its inversion and its extension.
const COMPARE_DEPTH: u32 = 3;

type Candidates = Vec<(&'static str, Term)>;

pub(super) fn fold(code: &Code, call: &Call) -> Option<Rewrite> {
    let intrinsic = Intrinsic::of(call).filter(|it| it.sees_lanes())?;
    let depth = |position: usize| match (intrinsic, position) {
        (Intrinsic::ICmp, _) => COMPARE_DEPTH,
        (Intrinsic::ReadLane, 1) => 1,
        _ => 0,
    };
    let lifted = Lifted::call(code, call, intrinsic, depth);
    let (root, ty) = (&lifted.root, &call.ty);
    let is_uniform = |it: &Term| it.known.as_ref().is_none_or(|known| known.is_uniform);
    let mut candidates = Candidates::new();
    match intrinsic {
        Intrinsic::WaveSize => {
            candidates.extend(lifted.likely_constant().map(|it| ("wave-size", it)))
        }
        Intrinsic::Kill if root.args[0].constant() == Some(1) => {
            candidates.push(("kill-of-true", Term::number(ty, 1)))
        }
        Intrinsic::Kill => {}
        Intrinsic::Ballot => candidates = ballot(code, call, root),
        Intrinsic::ICmp | Intrinsic::FCmp => return compare(&lifted, intrinsic),
        Intrinsic::CountLow | Intrinsic::CountHigh => {
            let is_beyond = intrinsic == Intrinsic::CountHigh && code.subtarget.wave == Some(32);
            if is_beyond || root.args[0].constant() == Some(0) {
                candidates.push(("count-of-no-lanes", root.args[1].clone()));
            }
        }
        Intrinsic::ReadFirstLane
        | Intrinsic::ReadLane
        | Intrinsic::QuadVote
        | Intrinsic::Permute64 => {
            if is_uniform(&root.args[0]) {
                candidates.push(("uniform-operand", root.args[0].clone()));
            }
            match (intrinsic, code.subtarget.wave) {
                (Intrinsic::Permute64, Some(32)) => {
                    candidates.push(("swap-of-one-half", root.args[0].clone()))
                }
                (Intrinsic::ReadLane, wave) => {
                    candidates.extend(
                        root.unmasked(1, wave.unwrap_or(64)).map(|it| ("lane-number-bits", it)),
                    );
                }
                _ => {}
            }
        }
        _ => {
            let switches = if intrinsic == Intrinsic::UpdateDpp { 1 } else { 2 };
            let fills_in = root.args.iter().rev().take(switches).any(|it| it.constant() == Some(1));
            if fills_in && !call.args[0].is_undefined() {
                candidates
                    .push(("unread-old-value", root.with_arg(0, Term::new(Head::Poison, ty, &[]))));
            }
        }
    }
    lifted.first_proved(candidates)
}

fn ballot(code: &Code, call: &Call, root: &Term) -> Candidates {
    let (function, vote) = (code.function, &root.args[0]);
    // The search then takes the extension away.
    let drops_high_bits = |user| match function[user].kind {
        Kind::Op(Op::Trunc, _) => function[user].ty == Type::Int(32),
        Kind::Op(Op::Eq | Op::Ne, _) => function[user].operands[1].value == Value::Int(0),
        _ => false,
    };
    let is_too_wide = code.subtarget.wave == Some(32) && call.ty == Type::Int(64);
    match vote.head {
        Head::Constant(0) => vec![("ballot-of-false", Term::number(&call.ty, 0))],
        Head::Poison => vec![("poison-operand", Term::new(Head::Poison, &call.ty, &[]))],
        _ if is_too_wide
            && function[call.id].use_count() == 1
            && function.users(call.id).all(drops_high_bits) =>
        {
            let narrow = Term::call(Intrinsic::Ballot, &Type::Int(32), &[vote]);
            vec![("ballot-in-32-bits", Term::op(Op::ZExt, &call.ty, &[&narrow]))]
        }
        _ => Vec::new(),
    }
}

fn compare(lifted: &Lifted, intrinsic: Intrinsic) -> Option<Rewrite> {
    let Lifted { code, root, .. } = lifted;
    let (op, _) = predicate(intrinsic, root.args[2].constant()?)?;
    let [a, b] = [&root.args[0], &root.args[1]];
    let is_fixed = a.constant().and(b.constant()).is_some() || matches!(op, Op::FTrue | Op::FFalse);
    if !is_fixed {
        let inner = a
            .subterms()
            .into_iter()
            .chain(b.subterms())
            .find_map(|it| inner_compare(code, root, it));
        return lifted.first_proved(inner?.map(|it| ("compare-of-compare", it)));
    }
    let exec = Term::new(Head::Exec, &root.ty, &[]);
    let mut rewrite = lifted.first_proved([
        ("compare-never-true", Term::number(&root.ty, 0)),
        ("compare-always-true", exec),
    ])?;
    // The model has no lanes above the wave's, but the register does.
    if rewrite.size() > 0 && root.width() > code.subtarget.wave.unwrap_or(32) {
        rewrite.evidence = Evidence::Axiom(axioms::EXEC);
    }
    Some(rewrite)
}

/// If `term` is a compare: the calls that make it, and its inverse, in all lanes.
fn inner_compare(code: &Code, root: &Term, term: &Term) -> Option<[Term; 2]> {
    let Head::Op(op, _) = term.head else { return None };
    let (intrinsic, numbers) = match op.form() {
        Form::Predicate => (Intrinsic::ICmp, 32..42),
        Form::FloatPredicate => (Intrinsic::FCmp, 1..15),
        _ => return None,
    };
    let narrowest = if code.subtarget.oldest >= 8 { 16 } else { 32 };
    let (own, width) =
        (term.args[0].width(), term.args[0].width().next_power_of_two().max(narrowest));
    // Each extension takes the place of an instruction that dies.
    if width > 64 || (own < width && (intrinsic == Intrinsic::FCmp || !term.dies())) {
        return None;
    }
    let (extension, wide) =
        (if matches!(op, Op::Slt | Op::Sle) { Op::SExt } else { Op::ZExt }, Type::Int(width));
    let widened = |it: &Term| match it.constant() {
        _ if own == width => it.clone(),
        Some(bits) => Term::number(&wide, evaluate(extension, width, &[Int::new(own, bits)])),
        None => Term::op(extension, &wide, &[it]),
    };
    let is_swapped = term.args[0].constant().is_some();
    let mut operands = term.args.iter().map(widened).collect_vec();
    if is_swapped {
        operands.reverse();
    }
    let number = numbers.into_iter().find(|&it| {
        predicate(intrinsic, it)
            .is_some_and(|it| it.0 == op && (op.commutes() || it.1 == is_swapped))
    })?;
    let inverse = match number {
        ..16 => number ^ 15,
        32 | 33 => number ^ 1,
        34..38 => 71 - number,
        _ => 79 - number,
    };
    Some([number, inverse].map(|it| {
        Term::call(
            intrinsic,
            &root.ty,
            &[&operands[0], &operands[1], &Term::number(&Type::Int(32), it)],
        )
    }))
}
