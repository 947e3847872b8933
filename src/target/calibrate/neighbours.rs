//! Every pair of common operations, one reading the other.
//!
//! Most fused instructions are such a pair, and random programs hold each pair too seldom.

use itertools::iproduct;

use super::probe::Probe;
use super::random::Random;
use crate::semantics::Op::{self, Add, And, Mul, Or, SMax, SMin, Sub, UMax, UMin, Xor};
use crate::semantics::Op::{AShr, LShr, SExt, Shl, ZExt};
use crate::semantics::mask;
use crate::semantics::term::TermId;
use crate::target::Use;

const BINARY: [Op; 13] = [Add, Sub, Mul, And, Or, Xor, Shl, LShr, AShr, SMin, SMax, UMin, UMax];
/// How often a pair is drawn, for each way in which it can have constants.
const DRAWS: usize = 6;

/// Each probe with its weight, which is higher where no constant was left to chance.
pub(super) fn probes() -> Vec<(Probe, f32)> {
    let (mut random, mut probes) = (Random::new(4), Vec::new());
    let inners = BINARY.into_iter().chain([ZExt, SExt]);
    for (width, outer, inner, slot) in iproduct!([32, 64], BINARY, inners, 0..2) {
        for (first, second, draw) in iproduct!([false, true], [false, true], 0..DRAWS) {
            if (slot == 1 && outer.commutes())
                || (first && inner.is_cast())
                || (second && slot == 1)
            {
                continue;
            }
            let from = if inner.is_cast() { width / 2 } else { width };
            let mut args = vec![random.probe.input(from)];
            args.extend((!inner.is_cast()).then(|| last(&mut random, inner, width, first, draw)));
            let value = random.probe.terms.operation(inner, width, &args);
            let mut args = [value, last(&mut random, outer, width, second, draw)];
            args.rotate_left(slot);
            let root = random.probe.terms.operation(outer, width, &args);
            random.probe.result = Some((root, Use::Value));
            let probe = std::mem::take(&mut random.probe);
            let weight = if first || second { 1.5 } else { 4.0 };
            probes.extend(random.is_lively(&probe).then(|| (probe.trimmed(), weight)));
        }
    }
    probes
}

/// The last operand of `op`. Every other mask is that of a bit field.
fn last(random: &mut Random, op: Op, width: u32, is_constant: bool, draw: usize) -> TermId {
    let value = match op {
        _ if !is_constant => return random.probe.input(width),
        _ if op.shifts() => random.amount(width),
        And if draw.is_multiple_of(2) => mask(random.rng.u32(2..width / 2)),
        _ => random.constant(width),
    };
    random.probe.terms.constant(width, value)
}
