//! Which flags a rewrite needs, given that its sides are equal as real numbers.

use itertools::Itertools;

use super::expression::Expression;
use crate::semantics::term::{Term, TermId};
use crate::semantics::{Flags, Format, Op};

pub(super) fn allows(licence: Flags, old: &Expression, new: &Expression) -> bool {
    let is_old = |id: &TermId| old.leaves.contains(id) || old.operations.contains(id);
    let is_new_flag = |id: &TermId| !is_old(id) && !licence.contains(new.terms[*id].flags());
    let is_rewritten = old.terms[old.root].op().is_some_and(Op::is_float_math)
        && old.with(|op| op == Op::Freeze).next().is_none();
    // The old side is poison wherever one of its leaves is.
    is_rewritten
        && new.leaves.iter().all(is_old)
        && !new.operations.iter().any(is_new_flag)
        && licence.contains(for_zeros(old) | for_zeros(new))
        && match licence.contains(Flags::REASSOC) {
            true => licence.contains(for_algebra(old, new)),
            false => {
                (licence.contains(Flags::ARCP) && is_reciprocal(old, new))
                    || (licence.contains(Flags::CONTRACT) && is_contraction(old, new))
            }
        }
}

/// The real numbers have one zero, and its product with anything is zero.
fn for_zeros(side: &Expression) -> Flags {
    let is_zero = |id: &TermId| size(side, *id) == Some(0);
    let mut products = side.with(|op| !matches!(op, Op::FAdd | Op::FSub));
    needs(Flags::NSZ, side.constants.iter().any(is_zero))
        | needs(Flags::NNAN, products.any(|it| it.args.iter().any(is_zero)))
}

/// What it takes besides `reassoc`.
fn for_algebra(old: &Expression, new: &Expression) -> Flags {
    let has =
        |ops: &[Op]| [old, new].iter().any(|it| it.with(|op| ops.contains(&op)).next().is_some());
    let divisors = |side: &Expression| {
        side.with(|op| op == Op::FDiv).map(|it| it.args[1]).sorted().dedup().collect_vec()
    };
    // The sign of a product does not depend on the order of its factors. That of a sum does.
    needs(Flags::NSZ, has(&[Op::FAdd, Op::FSub, Op::Fma, Op::FMulAdd]))
        | needs(Flags::NSZ | Flags::NNAN, has(&[Op::Sqrt, Op::FAbs]))
        | needs(Flags::NNAN, new.leaves.is_empty())
        | needs(Flags::ARCP, divisors(old) != divisors(new))
        | needs(Flags::CONTRACT, new.with(is_fused).next().is_some())
}

/// Both sides are one value times a ratio, in one of the forms `a / b`, `a * b`, `a / (b / c)` and
/// `a * (c / b)`, and the old side divides.
fn is_reciprocal(old: &Expression, new: &Expression) -> bool {
    let factors = |side: &Expression| {
        let root = &side.terms[side.root];
        let places = match root.op() {
            Some(Op::FMul) => 0..2,
            Some(Op::FDiv) => 0..1,
            _ => 0..0,
        };
        let fits = |&at: &usize| match side.operations[..] {
            [_] => true,
            [inner, _] => side.terms[inner].op() == Some(Op::FDiv) && root.args[at] != inner,
            _ => false,
        };
        places.filter(fits).map(|at| root.args[at]).collect_vec()
    };
    old.with(|op| op == Op::FDiv).next().is_some()
        && factors(old).iter().any(|it| factors(new).contains(it))
}

/// One product and the sum that reads it become one operation, on the same operands up to sign.
fn is_contraction(old: &Expression, new: &Expression) -> bool {
    let operands = |side: &Expression| {
        let operand = |&arg: &TermId| {
            let mut arg = arg;
            while side.operations.contains(&arg) && side.terms[arg].op() == Some(Op::FNeg) {
                arg = side.terms[arg].args[0];
            }
            (!side.operations.contains(&arg)).then(|| size(side, arg).ok_or(arg))
        };
        side.rounding().flat_map(|it| &it.args).filter_map(operand).sorted().collect_vec()
    };
    let operators =
        |side: &Expression| side.with(|op| op != Op::FNeg).filter_map(Term::op).collect_vec();
    matches!(operators(old)[..], [Op::FMul, Op::FAdd | Op::FSub])
        && operators(new).len() == 1
        && new.terms[new.root].op().is_some_and(is_fused)
        && operands(old) == operands(new)
}

fn is_fused(op: Op) -> bool {
    matches!(op, Op::Fma | Op::FMulAdd)
}

fn needs(flags: Flags, is_needed: bool) -> Flags {
    if is_needed { flags } else { Flags::empty() }
}

/// A constant without its sign.
fn size(side: &Expression, id: TermId) -> Option<u128> {
    side.float(id).map(|it| it.value & !Format::of(it.width).sign())
}
