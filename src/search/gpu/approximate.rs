//! Folds of the approximate functions, and of the tests of an address's aperture. All are axioms.
//!
//! Invariant: no result here was rounded, and none is a denormal.

use super::call::{Argument, Call};
use super::code::Code;
use super::rewrite::{Evidence, Lines, Rewrite};
use crate::gate::axioms::{self, Axiom};
use crate::ir::{Kind, Type, Value};
use crate::semantics::{Flags, Format, Int, Op, Rounded, evaluate, mask, sign_bit};

pub(super) const FUNCTIONS: [&str; 5] = ["rcp", "rsq", "sqrt", "log", "exp2"];

pub(super) fn fold(code: &Code, call: &Call) -> Option<Rewrite> {
    let [arg] = &call.args[..] else { return None };
    let giving = |value: Argument, axiom: &'static Axiom| {
        Some(Lines::at(code, call.id).giving(value).because(Evidence::Axiom(axiom)))
    };
    let width = match (call.stem(), &call.ty) {
        ("is.shared" | "is.private", Type::Int(1)) if arg.text == "null" => {
            return giving(Argument::number(&call.ty, 0), axioms::NULL);
        }
        (name, &Type::Float(width))
            if FUNCTIONS.contains(&name) && arg.ty == call.ty && !code.is_strict() =>
        {
            width
        }
        _ => return None,
    };
    let result = match arg.value {
        Value::Poison => return giving(arg.clone(), axioms::APPROXIMATE),
        Value::Undef => Format::of(width).nan(),
        Value::Int(bits) => exact(call.stem(), Format::of(width), bits)?,
        _ if call.stem() == "rcp" => return reciprocal_root(code, call),
        _ if call.stem() == "sqrt" && width == 16 && code.subtarget.oldest >= 8 => {
            let mut lines = Lines::at(code, call.id);
            let root = lines.operation(Op::Sqrt, call.math, &call.ty, &call.args);
            return Some(lines.giving(root).because(Evidence::Axiom(axioms::HALF_SQRT)));
        }
        _ => return None,
    };
    giving(Argument::number(&call.ty, result), axioms::APPROXIMATE)
}

/// The result of `function`, if no rounding or flushing could have a say in it.
fn exact(function: &str, format: Format, bits: u128) -> Option<u128> {
    let Format { width, fraction } = format;
    let op = |op: Op, args: &[u128]| {
        evaluate(op, width, &args.iter().map(|&it| Int::new(width, it)).collect::<Vec<_>>())
    };
    let (one, infinity) = (format.power_of_two(0), format.infinity());
    let is_denormal = |bits: u128| bits & infinity == 0 && bits & mask(fraction) != 0;
    if format.is_nan(bits) {
        return Some(bits | sign_bit(fraction));
    }
    let bits = match is_denormal(bits) {
        true if width == 32 && matches!(function, "log" | "exp2") => bits & format.sign(),
        true => return None,
        false => bits,
    };
    // Zeros and infinities count as powers of two.
    let reciprocal = |bits: u128| {
        let result = op(Op::FDiv, &[one, bits]);
        (format.is_nan(bits) || (bits & mask(fraction) == 0 && !is_denormal(result)))
            .then_some(result)
    };
    let root = || {
        let root = op(Op::Sqrt, &[bits]);
        // A root with more than half the digits has a square that no float holds.
        let is_short = root & mask(fraction / 2 + fraction % 2) == 0;
        (format.is_nan(root)
            || (is_short
                && op(Op::Fma, &[root, root ^ format.sign(), bits]) << 1 & mask(width) == 0)
            || bits == infinity)
            .then_some(root)
    };
    let (size, is_negative) = (bits & !format.sign(), bits & format.sign() != 0);
    let bias = (one >> fraction) as i128;
    match function {
        "rcp" => reciprocal(bits),
        "sqrt" => root(),
        "rsq" => reciprocal(root()?),
        "log" if size == 0 => Some(infinity | format.sign()),
        "log" if is_negative => Some(format.nan()),
        _ if size == infinity => Some(if is_negative { 0 } else { infinity }),
        "log" => (bits & mask(fraction) == 0).then(|| {
            evaluate(
                Op::SIToFP,
                width,
                &[Int::new(32, ((bits >> fraction) as i128 - bias) as u128)],
            )
        }),
        _ => {
            let whole = Rounded::ToUnsigned.evaluate(16, &[Int::new(width, size)]);
            let biased = if is_negative { bias - whole as i128 } else { bias + whole as i128 };
            let is_whole = Rounded::FromUnsigned.evaluate(width, &[Int::new(16, whole)]) == size;
            (is_whole && (1..=2 * bias).contains(&biased)).then_some((biased as u128) << fraction)
        }
    }
}

/// `llvm.sqrt` is exact unless it is a half's, which is the same instruction, or has `afn`.
fn reciprocal_root(code: &Code, call: &Call) -> Option<Rewrite> {
    let id = code.definition(call.args[0].value)?;
    let inner = &code.function[id];
    let math = match inner.kind {
        Kind::Mixed(Op::Sqrt, math) if call.ty == Type::Float(16) => math,
        // Unlike `rsq`, it takes denormals.
        Kind::Mixed(Op::Sqrt, math) if call.ty == Type::Float(32) && math.contains(Flags::AFN) => {
            math
        }
        _ => {
            Call::read(code.function, id)
                .filter(|it| it.stem() == "sqrt" && it.args.len() == 1)?
                .math
        }
    };
    let args = vec![Argument::of(code.function, &inner.operands[0])];
    let rsq = Call { math: math & call.math, args, ..call.clone() }
        .renamed("rsq", std::slice::from_ref(&call.ty))?;
    (rsq.math.contains(Flags::CONTRACT) && inner.use_count() == 1)
        .then(|| Rewrite::of_call(code, &rsq, axioms::RSQ))
}
