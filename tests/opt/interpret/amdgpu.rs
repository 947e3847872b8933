//! The AMDGPU intrinsics that peepsat makes of ordinary code.

use super::choices::Choices;
use super::floats::{self, NAN, SIGNALLING, class, decode};
use super::types::{mask, signed};

/// `op` is what follows `llvm.amdgcn.`.
pub fn operate(op: &str, width: u32, args: &[u128], choices: &mut Choices) -> u128 {
    let &[a, b, c] = args else { panic!("cannot run {op}") };
    let (offset, size) = ((b % 32) as u32, (c % 32) as u32);
    match op {
        "ubfe" | "sbfe" if size == 0 => 0,
        "ubfe" => (a >> offset) & mask(size),
        "sbfe" => signed(size, (signed(32, a) >> offset) as u128) as u128 & mask(32),
        "fmed3" => median(width, [a, b, c], choices),
        _ => panic!("cannot run {op}"),
    }
}

/// With a NaN it is the least of the three, and a signalling one spoils the step that reads it.
fn median(width: u32, mut all: [u128; 3], choices: &mut Choices) -> u128 {
    let order = |a: &u128, b: &u128| decode(width, *a).total_cmp(&decode(width, *b));
    if all.iter().all(|&it| class(width, it) & NAN == 0) {
        all.sort_by(order);
        return all[1];
    }
    let mut least = |a: u128, b: u128| match (class(width, a), class(width, b)) {
        (x, y) if (x | y) & SIGNALLING != 0 || (x | y) & !NAN == 0 => {
            floats::some_nan("canonicalize", width, width, &[a, b], choices)
        }
        (x, _) if x & NAN != 0 => b,
        (_, y) if y & NAN != 0 => a,
        _ => std::cmp::min_by(a, b, order),
    };
    let first = least(all[0], all[1]);
    least(first, all[2])
}
