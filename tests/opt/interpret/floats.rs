//! One lane of each float operator, in the host's arithmetic, which peepsat never uses.
//!
//! A double has over twice the precision of a float, so rounding to it first changes no result.

use super::choices::Choices;
use super::read::Instruction;
use super::types::{Lane, mask, signed};

pub const CLASSES: [(&str, u128); 15] = [
    ("snan", 0x001),
    ("qnan", 0x002),
    ("ninf", 0x004),
    ("nnorm", 0x008),
    ("nsub", 0x010),
    ("nzero", 0x020),
    ("pzero", 0x040),
    ("psub", 0x080),
    ("pnorm", 0x100),
    ("pinf", 0x200),
    ("nan", NAN),
    ("inf", INFINITE),
    ("norm", NORMAL),
    ("sub", 0x090),
    ("zero", ZERO),
];
pub const SIGNALLING: u128 = 0x001;
pub const NAN: u128 = 0x003;
const INFINITE: u128 = 0x204;
const NORMAL: u128 = 0x108;
const ZERO: u128 = 0x060;

pub fn fraction(width: u32) -> u32 {
    [10, 23, 52][width.ilog2() as usize - 4]
}

pub fn infinity(width: u32) -> u128 {
    mask(width - 1) - mask(fraction(width))
}

pub fn class(width: u32, bits: u128) -> u128 {
    let size = bits & mask(width - 1);
    let rank = match size {
        _ if size > infinity(width) => return 1 << (bits >> (fraction(width) - 1) & 1),
        _ if size == infinity(width) => 3,
        _ if size >> fraction(width) > 0 => 2,
        _ => u32::from(size > 0),
    };
    if size == bits { 0x040 << rank } else { 0x020 >> rank }
}

pub fn decode(width: u32, bits: u128) -> f64 {
    let size = match (width, bits >> 10 & 31, bits & 1023) {
        (64, ..) => return f64::from_bits(bits as u64),
        (32, ..) => return f32::from_bits(bits as u32).into(),
        (_, 31, 0) => f64::INFINITY,
        (_, 31, _) => f64::NAN,
        (_, 0, low) => low as f64 / f64::from(1 << 24),
        (_, high, low) => ((low + 1024) << high) as f64 / f64::from(1 << 25),
    };
    if bits >> 15 == 1 { -size } else { size }
}

pub fn encode(width: u32, number: f64) -> u128 {
    let size = match (width, number.abs()) {
        (64, _) => return number.to_bits().into(),
        (32, _) => return (number as f32).to_bits().into(),
        (_, size) if size.is_nan() => 0x7e00,
        (_, 65520.0..) => 0x7c00,
        (_, size) => {
            let exponent = ((size.to_bits() >> 52) as i32 - 1023).max(-14);
            let steps = (size * 2f64.powi(10 - exponent)).round_ties_even();
            (((exponent + 14) as u128) << 10) + steps as u128
        }
    };
    size | u128::from(number.is_sign_negative()) << 15
}

/// The NaN of another width with the same sign and the top of the same payload.
fn resized(from: u32, to: u32, nan: u128) -> u128 {
    let payload = (nan & mask(fraction(from))) << 52 >> fraction(from) >> (52 - fraction(to));
    (nan >> (from - 1)) << (to - 1) | infinity(to) | payload
}

pub fn spell(width: u32, bits: u128) -> String {
    match width {
        16 => format!("0xH{bits:04X}"),
        _ if class(width, bits) & NAN != 0 => format!("0x{:016X}", resized(width, 64, bits)),
        _ => format!("0x{:016X}", decode(width, bits).to_bits()),
    }
}

pub fn parse(width: u32, word: &str) -> u128 {
    let Some(digits) = word.strip_prefix("0x") else { return encode(width, word.parse().unwrap()) };
    match u128::from_str_radix(digits.trim_start_matches('H'), 16).unwrap() {
        bits if digits.starts_with('H') => bits,
        bits if class(64, bits) & NAN != 0 => resized(64, width, bits),
        bits => encode(width, decode(64, bits)),
    }
}

/// Applies the fast-math flags of `it` to a result.
pub fn flagged(it: &Instruction, width: u32, bits: u128, choices: &mut Choices) -> Lane {
    let is_free = class(width, bits) & ZERO != 0 && (it.has("nsz") || it.has("fast"));
    let bits = if is_free { choices.pick(&[bits, bits ^ 1 << (width - 1)]) } else { bits };
    (!is_ruled_out(it, width, bits)).then_some(bits)
}

fn is_ruled_out(it: &Instruction, width: u32, bits: u128) -> bool {
    let breaks = |flag, bad| class(width, bits) & bad != 0 && (it.has(flag) || it.has("fast"));
    breaks("nnan", NAN) || breaks("ninf", INFINITE)
}

pub fn from_integer(it: &Instruction, from: u32, a: u128) -> Lane {
    let is_negative = signed(from, a) < 0;
    let negates = is_negative && it.op == "sitofp";
    let size = if negates { signed(from, a).unsigned_abs() } else { a };
    let size = if it.ty.width == 32 { f64::from(size as f32) } else { size as f64 };
    let bits = encode(it.ty.width, if negates { -size } else { size });
    (!(is_negative && it.has("nneg"))).then_some(bits)
}

/// `op` on floats of the width `from`. The flags and the type of the result are those of `it`.
pub fn operate(
    it: &Instruction,
    op: &str,
    from: u32,
    args: &[u128],
    choices: &mut Choices,
) -> Lane {
    if op == "is.fpclass" {
        return Some((class(from, args[0]) & args[1] != 0).into());
    } else if args.iter().any(|&bits| is_ruled_out(it, from, bits)) {
        return None;
    }
    let (to, sign) = (it.ty.width, 1 << (from - 1));
    let [a, mut b, c] = [0, 1, 2].map(|at| args.get(at).copied().unwrap_or(0));
    if matches!(op, "fdiv" | "copysign") {
        b = flagged(it, from, b, choices)?;
    }
    let [x, y, z] = [a, b, c].map(|bits| decode(from, bits));
    let is_loose = it.has("arcp") || it.has("fast");
    let number = match op {
        "fneg" => return flagged(it, to, a ^ sign, choices),
        "fabs" => return flagged(it, to, a & !sign, choices),
        "copysign" => return flagged(it, to, a & !sign | b & sign, choices),
        "fcmp" => return Some(compare(it.words[it.words.len() - 1], x, y).into()),
        "fptoui" => {
            return (x > -1.0 && x < 2f64.powi(to as i32)).then_some(x as u128);
        }
        "fptosi" => {
            let limit = 2f64.powi(to as i32 - 1);
            return (x.trunc() >= -limit && x < limit).then_some(x as i128 as u128 & mask(to));
        }
        "fadd" => x + y,
        "fsub" => x - y,
        "fmul" => x * y,
        "fdiv" if is_loose && class(to, encode(to, x / y)) & NORMAL != 0 => {
            // Stands for whatever a later pass makes of it.
            decode(to, encode(to, x / y) ^ choices.pick(&[0, 1]))
        }
        "fdiv" => x / y,
        "frem" => x % y,
        "fma" | "fmuladd" => {
            let narrow = || (x as f32).mul_add(y as f32, z as f32).into();
            let fused = if from == 32 { narrow() } else { x.mul_add(y, z) };
            let apart = decode(from, encode(from, x * y)) + z;
            let differ = encode(from, apart) != encode(from, fused);
            choices.is_unportable |= differ;
            if op == "fmuladd" && differ { choices.pick(&[fused, apart]) } else { fused }
        }
        "sqrt" => x.sqrt(),
        "floor" => x.floor(),
        "ceil" => x.ceil(),
        "trunc" => x.trunc(),
        "round" => x.round(),
        "roundeven" | "rint" | "nearbyint" => x.round_ties_even(),
        "canonicalize" | "fpext" | "fptrunc" => x,
        _ => extremum(op, [x, y], class(from, a) | class(from, b), choices),
    };
    if number.is_nan() && !it.has("nnan") {
        return flagged(it, to, some_nan(op, from, to, args, choices), choices);
    }
    flagged(it, to, encode(to, number), choices)
}

fn compare(predicate: &str, x: f64, y: f64) -> bool {
    match (predicate, x.partial_cmp(&y)) {
        ("true" | "false", _) => predicate == "true",
        (_, None) => predicate.starts_with('u'),
        (_, Some(order)) => super::integers::holds(predicate, order),
    }
}

/// `classes` are those of both operands.
fn extremum(op: &str, [x, y]: [f64; 2], classes: u128, choices: &mut Choices) -> f64 {
    assert!(op.starts_with("min") || op.starts_with("max"), "cannot run {op}");
    let is_old = matches!(op, "minnum" | "maxnum");
    choices.is_unportable |=
        is_old && classes == ZERO || op.ends_with("mumnum") && classes & NAN != 0;
    match classes {
        _ if classes & NAN == 0 && x.total_cmp(&y).is_lt() == op.starts_with("min") => x,
        _ if classes & NAN == 0 => y,
        _ if matches!(op, "minimum" | "maximum") => f64::NAN,
        _ if is_old && classes & SIGNALLING != 0 && choices.pick(&[false, true]) => f64::NAN,
        _ if x.is_nan() => y,
        _ => x,
    }
}

/// The preferred NaN or that of an operand, quieted or not, with either sign.
pub fn some_nan(op: &str, from: u32, to: u32, args: &[u128], choices: &mut Choices) -> u128 {
    let quiet = 1 << (fraction(to) - 1);
    let mut options = vec![infinity(to) | quiet];
    for &arg in args.iter().filter(|&&arg| class(from, arg) & NAN != 0) {
        let kept = resized(from, to, arg) & mask(to - 1);
        for option in [kept | quiet, if op == "canonicalize" { kept | quiet } else { kept }] {
            if option != infinity(to) && !options.contains(&option) {
                options.push(option);
            }
        }
    }
    choices.pick(&options) | choices.pick(&[0, 1 << (to - 1)])
}
