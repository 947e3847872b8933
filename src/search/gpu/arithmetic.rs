//! Proposes simpler forms of the lane-wise intrinsics.
//!
//! Invariant: the conditions here only save work or keep the cost down. The proof decides.

use itertools::Itertools;

use super::call::{Argument, Call};
use super::code::Code;
use super::intrinsic::Intrinsic;
use super::lifted::Lifted;
use super::rewrite::{Evidence, Rewrite};
use super::term::{Head, Term};
use crate::gate::axioms;
use crate::ir::{Type, Value};
use crate::semantics::{Flags, Format, Int, Op, Rounded, evaluate, mask};

/// The levels of instructions that are read for each operand.
const DEPTH: u32 = 2;
/// The first LLVM whose AMDGPU back end is relied on to select `llvm.is.fpclass`.
const FPCLASS_SINCE: u32 = 17;

type Candidates = Vec<(&'static str, Term)>;

pub(super) fn fold(code: &Code, call: &Call) -> Option<Rewrite> {
    let intrinsic = Intrinsic::of(call).filter(|it| !it.sees_lanes())?;
    let lifted = Lifted::call(code, &without_undef(call, intrinsic), intrinsic, |_| DEPTH);
    let (root, mut candidates) = (&lifted.root, Candidates::new());
    if root.args.iter().any(|it| it.head == Head::Poison) {
        candidates.push(("poison-operand", Term::new(Head::Poison, &root.ty, &[])));
    }
    candidates.extend(lifted.likely_constant().map(|it| ("constant-result", it)));
    let operands = root.args.iter().filter(|it| it.ty == root.ty && it.known.is_some());
    candidates.extend(operands.map(|it| ("result-is-operand", it.clone())));
    candidates.extend(match intrinsic {
        Intrinsic::Ubfe | Intrinsic::Sbfe => field(root, intrinsic),
        Intrinsic::Median => median(code, root, call.math),
        Intrinsic::Class => class(code, root).unwrap_or_default(),
        Intrinsic::PackHalves => pack(root).map(|it| ("pack-of-halves", it)).into_iter().collect(),
        Intrinsic::LegacyMul | Intrinsic::LegacyFma => legacy(code, root, call.math),
        _ => Vec::new(),
    });
    lifted.first_proved(candidates).or_else(|| legacy_but_for_zeros(&lifted, call.math))
}

/// Picks the value of undef that lets the call go.
fn without_undef(call: &Call, intrinsic: Intrinsic) -> Call {
    let mut call = call.clone();
    for arg in call.args.iter_mut().filter(|it| it.value == Value::Undef) {
        match (intrinsic, &arg.ty) {
            (Intrinsic::Median, &Type::Float(width)) => {
                *arg = Argument::number(&arg.ty, Format::of(width).nan())
            }
            (Intrinsic::Class, Type::Int(_)) => *arg = Argument::number(&arg.ty, 0),
            _ => {}
        }
    }
    call
}

fn field(root: &Term, intrinsic: Intrinsic) -> Candidates {
    let (ty, width, whole) = (&root.ty, root.width(), &root.args[0]);
    let shift = if intrinsic == Intrinsic::Ubfe { Op::LShr } else { Op::AShr };
    let [offset, size] = [1, 2].map(|at| root.args[at].constant().map(|it| it % u128::from(width)));
    let mut candidates = Candidates::new();
    if let Some(offset) = offset {
        candidates.push(("field-at-top", Term::op(shift, ty, &[whole, &Term::number(ty, offset)])));
        if let Some([inner, amount]) = whole.operands_of(Op::LShr).or(whole.operands_of(Op::AShr))
            && let Some(amount) = amount.constant().filter(|&it| it < u128::from(width) - offset)
        {
            let moved = root.with_arg(1, Term::number(&Type::Int(32), offset + amount));
            candidates.push(("field-of-shift", moved.with_arg(0, inner.clone())));
        }
    }
    if let (Some(0), Some(size @ 1..)) = (offset, size) {
        let low = Term::number(ty, mask(size as u32));
        candidates.push(("field-at-bottom", Term::op(Op::And, ty, &[whole, &low])));
    }
    candidates.extend(
        [1, 2].iter().filter_map(|&at| Some(("field-operand-bits", root.unmasked(at, width)?))),
    );
    candidates
}

fn median(code: &Code, root: &Term, math: Flags) -> Candidates {
    let (ty, mut candidates) = (&root.ty, Candidates::new());
    let variables = root.args.iter().filter(|it| it.constant().is_none()).collect_vec();
    // In IEEE mode the back end quiets both operands of a minimum first, which costs more.
    let is_cheap = !code.settings.for_machines
        || code.subtarget.ieee == Some(false)
        || math.contains(Flags::NNAN);
    let format = Format::of(root.width());
    let is_finite =
        |it: &&Term| it.constant().is_none_or(|bits| bits & !format.sign() < format.infinity());
    if let [a, b] = root.args.iter().filter(is_finite).collect_vec()[..]
        && is_cheap
    {
        let ops = [Op::MinNum, Op::MinimumNum, Op::MaxNum]
            .into_iter()
            .filter(|&op| code.settings.dialect.has(op));
        candidates
            .extend(ops.map(|op| ("median-of-two", Term::new(Head::Op(op, math), ty, &[a, b]))));
    }
    let halves: Option<Vec<Term>> = root.args.iter().map(as_half).collect();
    if let Some(halves) =
        halves.filter(|_| code.subtarget.oldest >= 9 && variables.iter().all(|it| it.dies()))
    {
        let narrow = Term::call(Intrinsic::Median, &Type::Float(16), &halves.iter().collect_vec());
        candidates.push(("median-of-halves", Term::op(Op::FPExt, ty, &[&narrow])));
    }
    candidates
}

/// The half that a wider float was made from, or that a constant rounds to.
fn as_half(float: &Term) -> Option<Term> {
    let half = Type::Float(16);
    match float.constant() {
        Some(bits) if float.ty != half => Some(Term::number(
            &half,
            Rounded::Convert.evaluate(16, &[Int::new(float.width(), bits)]),
        )),
        _ => float.operands_of(Op::FPExt)?.first().filter(|it| it.ty == half).cloned(),
    }
}

/// One compare with zero or an infinity where that tests the classes, or else `llvm.is.fpclass`.
fn class(code: &Code, root: &Term) -> Option<Candidates> {
    let (float, classes) = (&root.args[0], root.args[1].constant()? & 0x3ff);
    let (width, format) = (float.width(), Format::of(float.width()));
    let sizes =
        [0, 1, 1 << format.fraction, format.infinity(), format.infinity() + 1, format.nan()];
    let samples = sizes.iter().flat_map(|&size| [size, size | format.sign()]).collect_vec();
    let agrees = |&(limit, outcomes): &(u128, u8)| {
        let (op, is_swapped) = Op::from_float_outcomes(outcomes);
        samples.iter().all(|&sample| {
            let args = if is_swapped { [limit, sample] } else { [sample, limit] };
            evaluate(op, 1, &args.map(|it| Int::new(width, it)))
                == classes >> format.class(sample) & 1
        })
    };
    let limits = [0, format.infinity(), format.infinity() | format.sign()];
    let compare =
        limits.into_iter().cartesian_product(1..15).find(agrees).map(|(limit, outcomes)| {
            ("class-to-fcmp", Term::fcmp(outcomes, float, &Term::number(&float.ty, limit)))
        });
    let test =
        Term::op(Op::IsFPClass, &root.ty, &[float, &Term::number(&Type::Int(width), classes)]);
    let test =
        (code.settings.dialect.version >= FPCLASS_SINCE).then_some(("class-to-fpclass", test));
    Some(compare.into_iter().chain(test).collect())
}

fn pack(root: &Term) -> Option<Term> {
    let [low, high] = [as_half(&root.args[0])?, as_half(&root.args[1])?];
    let is_free = root.args.iter().all(|it| it.dies() || it.constant().is_some());
    is_free.then(|| Term::new(Head::Pair, &root.ty, &[&low, &high]))
}

/// `x * 3` is -0 for an `x` of -0, where the legacy product is +0. Adding +0 mends that.
fn legacy(code: &Code, root: &Term, math: Flags) -> Candidates {
    let (zero, args) = (Term::number(&root.ty, 0), root.args.iter().collect_vec());
    let op = |op: Op, args: &[&Term]| Term::new(Head::Op(op, math), &root.ty, args);
    match args[..] {
        [_, _, addend] => vec![
            ("legacy-fma-of-zero", op(Op::FAdd, &[addend, &zero])),
            ("legacy-fma", op(Op::Fma, &args)),
        ],
        // A fused multiply-add is the longer instruction.
        _ if code.settings.for_machines => vec![("legacy-mul", op(Op::FMul, &args))],
        _ => vec![
            ("legacy-mul", op(Op::FMul, &args)),
            ("legacy-mul-to-fma", op(Op::Fma, &[args[0], args[1], &zero])),
        ],
    }
}

/// `llvm.fma`, where it differs from `fma.legacy` at most in the sign of a zero. They agree on
/// factors other than zero, so that is the case which the axiom leaves open.
fn legacy_but_for_zeros(lifted: &Lifted, math: Flags) -> Option<Rewrite> {
    let Lifted { code, root, .. } = lifted;
    if root.head != Head::Call(Intrinsic::LegacyFma, math) {
        return None;
    }
    let loose = Term { head: Head::Call(Intrinsic::LegacyFma, math | Flags::NSZ), ..root.clone() };
    let fused = Term { head: Head::Op(Op::Fma, math), ..root.clone() };
    lifted
        .fits_floats(&fused)
        .then(|| code.settings.proofs.refines(&loose, &fused, code.subtarget))??;
    Some(lifted.rewrite(&fused, Evidence::Axiom(axioms::LEGACY_ZERO)))
}
