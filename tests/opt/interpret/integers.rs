//! One lane of each integer operator.

use std::cmp::Ordering;

use super::read::Instruction;
use super::types::{Lane, mask, signed};

/// `op` on integers of that width. The flags and the type of the result are those of `it`.
pub fn operate(it: &Instruction, op: &str, width: u32, args: &[u128]) -> Lane {
    match (op, args) {
        ("trunc" | "zext" | "sext", &[a]) => cast(it, width, a),
        (_, &[a, b]) => binary(it, op, width, a, b),
        _ => call(op, width, args)[0].map(|number| number & mask(width)),
    }
}

pub fn traps(op: &str, width: u32, a: Lane, b: Lane) -> bool {
    let overflows = || b == Some(mask(width)) && a.is_none_or(|a| a == 1 << (width - 1));
    matches!(op, "udiv" | "sdiv" | "urem" | "srem")
        && (b.is_none_or(|b| b == 0) || (op.starts_with('s') && overflows()))
}

/// A predicate of `icmp` or `fcmp` on ordered operands.
pub fn holds(predicate: &str, order: Ordering) -> bool {
    match &predicate[predicate.len() - 2..] {
        "eq" => order.is_eq(),
        "ne" => order.is_ne(),
        "lt" => order.is_lt(),
        "le" => order.is_le(),
        "gt" => order.is_gt(),
        "ge" => order.is_ge(),
        _ => predicate == "ord",
    }
}

fn cast(it: &Instruction, from: u32, a: u128) -> Lane {
    let to = it.ty.width;
    let result = if it.op == "sext" { signed(from, a) as u128 } else { a } & mask(to);
    let is_poison = (it.has("nuw") && result != a)
        || (it.has("nsw") && signed(to, result) != signed(from, a))
        || (it.has("nneg") && signed(from, a) < 0);
    (!is_poison).then_some(result)
}

/// The wrapped result, and whether it overflowed as unsigned and as signed.
fn wrapping(op: &str, width: u32, a: u128, b: u128) -> (u128, bool, bool) {
    let (x, y) = (signed(width, a), signed(width, b));
    let ((full, carried), exact) = match op {
        "add" => (a.overflowing_add(b), x.checked_add(y)),
        "sub" => (a.overflowing_sub(b), x.checked_sub(y)),
        "mul" => (a.overflowing_mul(b), x.checked_mul(y)),
        _ => ((a << b, a << b >> b != a), Some(x << b).filter(|it| it >> b == x)),
    };
    let result = full & mask(width);
    (result, carried || result != full, exact != Some(signed(width, result)))
}

fn binary(it: &Instruction, op: &str, width: u32, a: u128, b: u128) -> Lane {
    let (x, y, has) = (signed(width, a), signed(width, b), |flag| it.has(flag));
    let (result, is_poison) = match op {
        "shl" | "lshr" | "ashr" if b >= width.into() => return None,
        "add" | "sub" | "mul" | "shl" => {
            let (result, unsigned, signed) = wrapping(op, width, a, b);
            (result, (unsigned && has("nuw")) || (signed && has("nsw")))
        }
        "lshr" => (a >> b, has("exact") && a >> b << b != a),
        "ashr" => ((x >> b) as u128, has("exact") && a >> b << b != a),
        "udiv" => (a / b, has("exact") && !a.is_multiple_of(b)),
        "sdiv" => ((x / y) as u128, has("exact") && x % y != 0),
        "urem" => (a % b, false),
        "srem" => ((x % y) as u128, false),
        "and" => (a & b, false),
        "or" => (a | b, has("disjoint") && a & b != 0),
        "xor" => (a ^ b, false),
        "icmp" => {
            let predicate = it.words[it.words.len() - 1];
            let order = if predicate.starts_with('s') { x.cmp(&y) } else { a.cmp(&b) };
            (holds(predicate, order).into(), has("samesign") && (x < 0) != (y < 0))
        }
        _ => return call(op, width, &[a, b])[0].map(|number| number & mask(it.ty.width)),
    };
    (!is_poison).then_some(result & mask(width))
}

/// The second result is the overflow bit.
pub fn call(name: &str, width: u32, args: &[u128]) -> [Lane; 2] {
    let (a, b) = (args[0], args.get(1).copied().unwrap_or(0));
    let (x, y, spare) = (signed(width, a), signed(width, b), 128 - width);
    let (lowest, is_signed) = (1 << (width - 1), name.starts_with('s'));
    let number = match name {
        "abs" if b == 1 && a == lowest => return [None; 2],
        "ctlz" | "cttz" if b == 1 && a == 0 => return [None; 2],
        "sshl.sat" | "ushl.sat" if b >= width.into() => return [None; 2],
        "smin" => x.min(y) as u128,
        "smax" => x.max(y) as u128,
        "umin" => a.min(b),
        "umax" => a.max(b),
        "abs" => x.unsigned_abs(),
        "scmp" => x.cmp(&y) as i128 as u128,
        "ucmp" => a.cmp(&b) as i128 as u128,
        "ctpop" => a.count_ones().into(),
        "ctlz" => (a.leading_zeros() - spare).into(),
        "cttz" => a.trailing_zeros().min(width).into(),
        "bswap" => a.swap_bytes() >> spare,
        "bitreverse" => a.reverse_bits() >> spare,
        "fshl" | "fshr" => match ((args[2] % u128::from(width)) as u32, name == "fshl") {
            (0, true) => a,
            (0, false) => b,
            (amount, true) => (a << amount) | (b >> (width - amount)),
            (amount, false) => (a << (width - amount)) | (b >> amount),
        },
        _ => {
            assert!(name.ends_with("sat") || name.ends_with("overflow"), "cannot run {name}");
            let (result, unsigned, signed) = wrapping(&name[1..4], width, a, b);
            let overflows = if is_signed { signed } else { unsigned };
            match name {
                _ if name.ends_with("overflow") => return [Some(result), Some(overflows.into())],
                _ if !overflows => result,
                _ if is_signed => lowest - u128::from(x >= 0),
                "usub.sat" => 0,
                _ => u128::MAX,
            }
        }
    };
    [Some(number), None]
}
