//! Demanded bits: which bits of each inner value the root can see, lane by lane.
//!
//! The answer is a guess that errs on both sides. Every term built from it is tested whole.

use rustc_hash::FxHashMap;

use super::goal::{Values, binary, ones_in, smear_down};
use crate::search::candidates::Draft;
use crate::search::samples::Samples;
use crate::semantics::term::TermId;
use crate::semantics::{LANES, Op};

/// The dying instructions of which the root sees only a part, with that part. All terms are at
/// most 64 bits wide, and `samples` knows the root's column.
pub(super) fn partly_demanded(draft: &Draft, samples: &Samples) -> Vec<(TermId, Values)> {
    let root = draft.region.root;
    let mut term_to_bits =
        FxHashMap::from_iter([(root, [ones_in(draft.terms[root].width); LANES])]);
    let mut partial = Vec::new();
    for &id in draft.paid(root).iter().rev() {
        let (term, demanded) = (&draft.terms[id], term_to_bits[&id]);
        if demanded.iter().any(|&bits| bits != ones_in(term.width)) {
            partial.push((id, demanded));
        }
        for (side, &arg) in term.args.iter().enumerate().filter(|(_, arg)| draft.region.dies(**arg))
        {
            let (op, width) = (term.op().expect("only operations die"), draft.terms[arg].width);
            let (own, other) = (
                samples.known(arg),
                samples.known(term.args[usize::from(side == 0) % term.args.len()]),
            );
            let slot = term_to_bits.entry(arg).or_insert([0; LANES]);
            for lane in (0..LANES).filter(|&lane| demanded[lane] != 0) {
                slot[lane] |=
                    through(op, side, width, demanded[lane], own[lane] as u64, other[lane] as u64)
                        & ones_in(width);
            }
        }
    }
    partial
}

/// The bits of operand `side` that give `demanded`. For a select's arm, `other` is the condition.
fn through(op: Op, side: usize, width: u32, demanded: u64, own: u64, other: u64) -> u64 {
    let sign_if = |is_read: bool| u64::from(is_read) << (width - 1);
    match (op, side) {
        (Op::And, _) => demanded & other,
        (Op::Or, _) => demanded & !other,
        (Op::Xor | Op::Trunc | Op::ZExt, _) => demanded,
        (Op::SExt, _) => demanded | sign_if(demanded > ones_in(width)),
        (Op::Add | Op::Sub, _) => smear_down(demanded),
        (Op::Mul, _) => smear_down(demanded).checked_shr(other.trailing_zeros()).unwrap_or(0),
        (Op::Shl, 0) => binary(Op::LShr, width, demanded, other),
        (Op::LShr, 0) => binary(Op::Shl, width, demanded, other),
        (Op::AShr, 0) => {
            binary(Op::Shl, width, demanded, other)
                | sign_if(demanded > binary(Op::LShr, width, u64::MAX, other))
        }
        (Op::FShl | Op::FShr, 2) if width.is_power_of_two() => u64::from(width - 1),
        (Op::BSwap | Op::BitReverse, _) => binary(op, width, demanded, 0),
        (Op::Select, 1 | 2) => demanded * u64::from((other == 1) == (side == 1)),
        (Op::SMin | Op::SMax | Op::UMin | Op::UMax, _)
            if binary(op, width, own, other) == other =>
        {
            0
        }
        (Op::Slt, 0) if other == 0 => sign_if(true),
        (Op::Slt, 1) if other == ones_in(width) => sign_if(true),
        _ => u64::MAX,
    }
}
