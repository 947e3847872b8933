//! The axioms of the approximate functions, of the normalizing conversions and of apertures.
//!
//! Invariant: no result here was rounded, and none is a denormal.

use super::builder::Builder;
use crate::ir::{Argument, Call, Kind, Type, Value};
use crate::semantics::{Flags, Format, Int, Op, Rounded, evaluate, mask, sign_bit};

pub(super) const FUNCTIONS: [&str; 5] = ["rcp", "rsq", "sqrt", "log", "exp2"];

pub(super) fn null(builder: &mut Builder, call: &Call) -> Option<()> {
    let [pointer] = &builder.function[builder.root].operands[..] else { return None };
    let is_test = matches!(call.stem(), "is.shared" | "is.private") && call.ty == Type::Int(1);
    (is_test && builder.function.is_null(pointer))
        .then(|| builder.replace(builder.root, Value::Int(0)))
}

/// `cvt.pknorm` of zeros, and of numbers at or beyond the ends of its range.
pub(super) fn ends(builder: &mut Builder, call: &Call) -> Option<()> {
    let [lowest, highest] = match call.stem() {
        "cvt.pknorm.i16" => [0x8001, 0x7fff],
        "cvt.pknorm.u16" => [0, 0xffff],
        _ => return None,
    };
    let lane = |arg: &Argument| {
        let number = f32::from_bits(arg.constant().filter(|_| arg.ty == Type::Float(32))? as u32);
        match number {
            1.0.. => Some(Value::Int(highest)),
            0.0 => Some(Value::Int(0)),
            _ => (number <= if lowest == 0 { 0.0 } else { -1.0 }).then_some(Value::Int(lowest)),
        }
    };
    let lanes: Vec<Value> = call.args.iter().map(lane).collect::<Option<_>>()?;
    let fits = lanes.len() == 2 && call.ty == Type::Int(16).with_lanes(Some(2));
    let value = fits.then(|| builder.function.vector(&Type::Int(16), &lanes))?;
    builder.replace(builder.root, value);
    Some(())
}

pub(super) fn constant(builder: &mut Builder, call: &Call) -> Option<()> {
    let (arg, format) = operand(builder, call)?;
    let value = match arg.value {
        Value::Poison => Value::Poison,
        Value::Undef => Value::Int(format.nan()),
        _ => Value::Int(exact(call.stem(), format, arg.constant()?)?),
    };
    builder.replace(builder.root, value);
    Some(())
}

pub(super) fn half_root(builder: &mut Builder, call: &Call) -> Option<()> {
    let (_, format) = operand(builder, call)?;
    (call.stem() == "sqrt" && format.width == 16 && builder.subtarget.oldest >= 8).then(|| {
        let root = builder.insert(Kind::Mixed(Op::Sqrt, call.math), &call.ty, &call.args);
        builder.replace(builder.root, root.value);
    })
}

/// `llvm.sqrt` is exact unless it is a half's, which is the same instruction, or has `afn`.
pub(super) fn reciprocal_root(builder: &mut Builder, call: &Call) -> Option<()> {
    let (arg, format) = operand(builder, call).filter(|_| call.stem() == "rcp")?;
    let Value::Inst(id) = arg.value else { return None };
    let inner = &builder.function[id];
    let math = match (&inner.kind, format.width) {
        (&Kind::Mixed(Op::Sqrt, math), 16) => math,
        // Unlike `rsq`, it takes denormals.
        (&Kind::Mixed(Op::Sqrt, math), 32) if math.contains(Flags::AFN) => math,
        _ => {
            let root = Call::read(builder.function, id).filter(|it| it.stem() == "sqrt")?;
            operand(builder, &root).map(|_| root.math)?
        }
    };
    let mut rsq = call.clone().renamed("rsq", std::slice::from_ref(&call.ty))?;
    (rsq.math, rsq.args) = (math & call.math, vec![Argument::of(&inner.operands[0])]);
    (rsq.math.contains(Flags::CONTRACT) && inner.use_count() == 1).then(|| builder.replace_by(&rsq))
}

/// That of a call of one of `FUNCTIONS`, unless the function is strict.
fn operand<'c>(builder: &Builder, call: &'c Call) -> Option<(&'c Argument, Format)> {
    let ([arg], &Type::Float(width)) = (&call.args[..], &call.ty) else { return None };
    let is_loose = builder.function.attribute("strictfp").is_none();
    (FUNCTIONS.contains(&call.stem()) && arg.ty == call.ty && is_loose)
        .then(|| (arg, Format::of(width)))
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
