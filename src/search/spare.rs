//! Tells the regions in which a search would hardly find more than a constant or a value that is
//! there. A few samples rule those out.

use super::candidates::Draft;
use crate::gate::region::Region;
use crate::semantics::term::{Term, TermId};
use crate::semantics::{Flags, Format, Op, mask};
use crate::target::{Goal, INSTRUCTION};

/// Which regions with floats get no more than that.
#[derive(Clone, Copy, Debug)]
pub(super) enum Spared {
    Nothing,
    PlainArithmetic,
    Floats,
}

impl Spared {
    pub(super) fn covers(self, draft: &Draft) -> bool {
        let region = draft.region;
        // Most regions are one cheap instruction.
        let is_lone = draft.model.goal() == Goal::Ir
            && draft.original_cost() <= INSTRUCTION
            && draft.paid(region.root).len() == 1;
        let mut dying = region.terms.iter().filter(|it| region.dies(it.0) && it.1.op().is_some());
        is_lone
            || match self {
                Spared::Nothing => false,
                Spared::PlainArithmetic => dying.all(|it| rounds_plainly(region, it.1)),
                Spared::Floats => region.has_floats(),
            }
    }
}

/// Whether `term` is arithmetic that is exact for no operand that it shows, and may not be
/// regrouped. Each such step loses bits of its own, so no fewer steps give the same.
fn rounds_plainly(region: &Region, term: &Term) -> bool {
    let Some(op @ (Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::Fma | Op::FMulAdd)) = term.op()
    else {
        return false;
    };
    let is_plain = |(at, &arg): (usize, &TermId)| {
        let Some(bits) = region.terms[arg].constant() else { return true };
        let format = Format::of(term.width);
        let size = bits & !format.sign();
        let is_exact = match op {
            Op::FMul | Op::FDiv => size & mask(format.fraction) == 0,
            Op::Fma | Op::FMulAdd => at < 2 && size == format.power_of_two(0),
            _ => false,
        };
        size != 0 && size < format.infinity() && !is_exact
    };
    (term.flags() - Flags::CONTRACT).is_empty()
        && (!matches!(op, Op::FAdd | Op::FSub | Op::FDiv) || term.args[0] != term.args[1])
        && term.args.iter().enumerate().all(is_plain)
}
