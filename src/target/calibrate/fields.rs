//! Probes for addressing modes and bit fields, whose tiles turn on a constant or on the reader.
//!
//! The general fit sees too few of these to tell them from noise.

use itertools::iproduct;

use super::probe::Probe;
use crate::semantics::Op::{self, Add, And, LShr, Mul, Or, SExt, Shl, Sub, Xor, ZExt};
use crate::semantics::mask;
use crate::target::Use;
use crate::target::pattern::{Pattern, Word};

/// An operator, and its constant unless it has a variable or no second operand.
type Step = (Op, Option<i128>);

/// Whether `tile` is one of those that these probes decide.
pub(super) fn decides(tile: Pattern) -> bool {
    tile.has(Word::Index) || (tile.has(And) && tile.has(LShr) && tile.has(Word::LowMask))
}

pub(super) fn probes() -> Vec<Probe> {
    let with = |op: Op, constants: &[i128]| constants.iter().map(|&it| (op, Some(it))).collect();
    // A probe loads four bytes, so a shift by two stands for the scale that fits the access.
    let steps: [Vec<Step>; 6] = [
        with(Shl, &[2, 5, 9]),
        with(Add, &[1, 4, 7, 40, -1, -8, 100_000]),
        with(Xor, &[7]),
        with(And, &[14]),
        with(LShr, &[2]),
        [Add, Sub, Mul, Or, SExt, ZExt].map(|op| (op, None)).into(),
    ];
    let lone = steps.concat().into_iter().map(|step| vec![step]);
    let scaled = [SExt, ZExt].map(|op| vec![(op, None), (Shl, Some(2))]);
    let indices = iproduct!([32, 64], lone.chain(scaled).chain([Vec::new()]));
    let fields = iproduct!([32, 64], [3, 5, 11], [3, 6, 10, 13, 19]).map(|(width, from, size)| {
        chain(width, &[(LShr, Some(from)), (And, Some(mask(size) as i128))], Use::Value)
    });
    indices.map(|(width, steps)| chain(width, &steps, Use::Index)).chain(fields).collect()
}

fn chain(width: u32, steps: &[Step], usage: Use) -> Probe {
    let mut probe = Probe::default();
    let extends = steps.first().is_some_and(|step| step.0.is_cast());
    let mut value = probe.input(if extends { width / 2 } else { width });
    for &(op, constant) in steps {
        let mut args = vec![value];
        match constant {
            Some(it) => args.push(probe.terms.constant(width, it as u128 & mask(width))),
            None if !op.is_cast() => args.push(probe.input(width)),
            None => {}
        }
        value = probe.terms.operation(op, width, &args);
    }
    Probe { result: Some((value, usage)), ..probe }
}
