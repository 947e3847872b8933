//! Proposes the forms that become one machine instruction: `bfe`, `fmed3`, and the compare and
//! select of the legacy minimum and maximum.
//!
//! Invariant: only forms that `llc` does not find by itself are proposed.

use itertools::Itertools;

use super::code::Code;
use super::intrinsic::Intrinsic;
use super::lifted::Lifted;
use super::rewrite::Rewrite;
use super::term::{Head, Term};
use crate::ir::{InstId, Kind, Type, Value};
use crate::semantics::{Format, Op, mask};

const DEPTH: u32 = 3;
const EXTREMES: [Op; 4] = [Op::MinNum, Op::MaxNum, Op::MinimumNum, Op::MaximumNum];
/// The ordered and the unordered "greater" and "less" predicates of `fcmp`, by number.
const INEQUALITIES: [u8; 8] = [4, 2, 5, 3, 12, 10, 13, 11];

pub(super) fn form(code: &Code, id: InstId) -> Option<Rewrite> {
    let inst = &code.function[id];
    let (Kind::Op(op, _) | Kind::Mixed(op, _)) = inst.kind else { return None };
    let lift = || Lifted::operator(code, id, DEPTH);
    match (op, &inst.ty) {
        (Op::And | Op::AShr | Op::SExt, Type::Int(32)) => {
            let lifted = lift()?;
            // The scalar unit takes the offset and the size of a field in one register.
            let candidate =
                field(&lifted.root).filter(|_| !code.is_uniform(Value::Inst(id), id))?;
            lifted.first_proved([("form-bfe", candidate)])
        }
        (Op::Select, Type::Int(32) | Type::Float(32)) if code.subtarget.newest < 8 => {
            legacy_extreme(&lift()?)
        }
        _ => None,
    }
}

fn chooses(op: Op) -> bool {
    op == Op::Select || EXTREMES.contains(&op)
}

/// A field at an offset, with a variable size or a sign.
fn field(root: &Term) -> Option<Term> {
    let shifted = |term: &Term| {
        let args = term.operands_of(Op::LShr).or(term.operands_of(Op::AShr))?;
        term.dies().then(|| [args[0].clone(), args[1].clone()])
    };
    let call = |intrinsic, [whole, offset]: [Term; 2], size: &Term| {
        Term::call(intrinsic, &root.ty, &[&whole, &offset, size])
    };
    if let Some([a, b]) = root.operands_of(Op::And) {
        let field = |whole: &Term, ones: &Term| {
            let power = ones.operands_of(Op::Add).or(ones.operands_of(Op::Xor))?.first()?;
            Some(call(Intrinsic::Ubfe, shifted(whole)?, &power.operands_of(Op::Shl)?[1]))
        };
        return field(a, b).or_else(|| field(b, a));
    }
    let inner = root.args.first().filter(|it| it.dies())?;
    let (moved, size) = match root.args.get(1) {
        Some(amount) => (&inner.operands_of(Op::Shl)?[0], 32u128.checked_sub(amount.constant()?)?),
        None => (&inner.operands_of(Op::Trunc)?[0], inner.width().into()),
    };
    let parts = shifted(moved).filter(|it| moved.ty == root.ty && it[1].constant().is_none())?;
    Some(call(Intrinsic::Sbfe, parts, &Term::number(&root.ty, size)))
}

/// Minimums, maximums and selects of three values.
pub(super) fn median(code: &Code, id: InstId) -> Option<Rewrite> {
    let (Kind::Mixed(op, _), Type::Float(width)) = (&code.function[id].kind, &code.function[id].ty)
    else {
        return None;
    };
    let exists = *width == 32 || (*width == 16 && code.subtarget.oldest >= 9);
    let is_wanted = code.settings.for_machines && exists && chooses(*op);
    let lifted = is_wanted.then(|| Lifted::operator(code, id, DEPTH))??;
    let root = &lifted.root;
    let is_inner = |it: &Term| matches!(it.head, Head::Op(op, _) if chooses(op));
    let (mut leaves, mut work, mut has_select) = (Vec::<&Term>::new(), vec![root], false);
    while let Some(term) = work.pop() {
        if is_inner(term) {
            has_select |= term.args.len() == 3;
            work.extend(&term.args[term.args.len() - 2..]);
        } else if !leaves.iter().any(|it| it.is(term)) {
            leaves.push(term);
        }
    }
    let format = Format::of(root.width());
    let by_size = |it: &&Term| {
        it.constant().map(|bits| {
            if bits & format.sign() == 0 {
                bits | format.sign()
            } else {
                !bits & mask(format.width)
            }
        })
    };
    leaves.sort_by_key(by_size);
    let [first, _, _] = leaves[..] else { return None };
    // The three-operand encoding has no room for a literal before gfx10, and for one since.
    let literals =
        leaves.iter().filter_map(|it| it.constant()).filter(|&it| !is_inline(format, it)).count();
    let moves = literals.saturating_sub(usize::from(code.subtarget.oldest >= 10));
    // Of two extremes `llc` makes a median itself, but it first quiets an input that may signal.
    let may_signal = code.subtarget.ieee == Some(true)
        && first.head == Head::Input
        && leaves[1].constant().is_some();
    if !(has_select || (may_signal && moves < 2)) {
        return None;
    }
    let rewrite =
        lifted.first_proved([("form-fmed3", Term::call(Intrinsic::Median, &root.ty, &leaves))])?;
    let needed = if has_select { 2 + moves } else { 2 };
    (rewrite.removed(code.function).len() >= needed).then_some(rewrite)
}

/// Zero, and a half to four of either sign, are part of an instruction's encoding.
fn is_inline(format: Format, bits: u128) -> bool {
    let half = format.power_of_two(0) - (1 << format.fraction);
    let size = bits & !format.sign();
    bits == 0
        || (bits & mask(format.fraction) == 0 && (half..=format.power_of_two(2)).contains(&size))
}

/// A select between the very floats that its condition compares.
fn legacy_extreme(lifted: &Lifted) -> Option<Rewrite> {
    let (root, float) = (&lifted.root, Type::Float(32));
    let (compare, arms) = root.args.split_first()?;
    let as_float = |arm: &Term| match arm.constant() {
        _ if arm.ty == float => Some(arm.clone()),
        Some(bits) => Some(Term::number(&float, bits)),
        None => Some(arm.operands_of(Op::ToBits)?[0].clone()),
    };
    let [a, b] = [as_float(&arms[0])?, as_float(&arms[1])?];
    let is_compared = |arm: &Term| compare.args.iter().any(|it| it.is(arm));
    let is_formed = root.ty == float && is_compared(&a) && is_compared(&b);
    let is_fcmp = matches!(compare.head, Head::Op(op, _) if op.float_outcomes().is_some());
    // With a constant arm, `llc` makes an IEEE minimum of it.
    if is_formed || !is_fcmp || !compare.dies() || a.constant().or(b.constant()).is_some() {
        return None;
    }
    let select = |outcomes: u8| {
        let select = Term::op(Op::Select, &float, &[&Term::fcmp(outcomes, &a, &b), &a, &b]);
        (
            "form-legacy-min-max",
            if root.ty == float { select } else { Term::op(Op::ToBits, &root.ty, &[&select]) },
        )
    };
    lifted.first_proved(INEQUALITIES.into_iter().map(select).collect_vec())
}
