//! Prices for code that holds scalars and whole vectors together.

use itertools::Itertools;

use super::crossing::{Crossing, ShuffleKind};
use super::instruction::INSTRUCTION;
use super::model::Model;
use super::{Arg, Cost, Goal};
use crate::ir::Type;
use crate::semantics::term::{TermId, Terms};
use crate::semantics::{Literal, Op, Size, Sort};

impl Model {
    /// The price of the instruction `id` on its own. `is_given` says that the function has it.
    pub(crate) fn among_vectors(
        &self,
        (terms, id): (&Terms, TermId),
        is_given: bool,
        sort_of: &dyn Fn(TermId) -> Sort,
    ) -> Option<Cost> {
        let (term, op) = (&terms[id], terms[id].op()?);
        let splat = |id: TermId| {
            let lanes = terms.literals(id)?.into_iter().filter(|&it| it != Literal::Poison);
            if let Ok(Literal::Number(it)) = { lanes }.all_equal_value() { Some(it) } else { None }
        };
        // A machine holds the results of a compare in lanes as wide as its operands.
        let price = |crossing: Crossing, vector: TermId| {
            let is_test = |id: &TermId| {
                terms[*id].width == 1
                    && terms[*id].op().is_some_and(|op| op.is_lanewise() && op != Op::Select)
            };
            let mut below =
                std::iter::successors(Some(vector), |id| terms[*id].args.first().copied());
            let held = below.find(|id| !is_test(id))?;
            let size = Size { width: terms[held].width, ..terms[vector].size() };
            self.crossing(crossing, &Type::sized(sort_of(held), size))
        };
        let (first, last) = (term.args[0], term.args[term.args.len() - 1]);
        let index = || splat(last)?.try_into().ok();
        match op {
            _ if op.lane_letters().is_none() => {
                let args =
                    term.args.iter().map(|&it| Arg { width: terms[it].width, constant: splat(it) });
                self.with_lanes(term.size().count() as u32).operation(
                    op,
                    term.width,
                    &args.collect_vec(),
                )
            }
            // LLVM turns these into a cast and a compare again.
            _ if self.goal() == Goal::Ir && op.reduced().is_some() && term.width == 1 => {
                Some(2 * INSTRUCTION)
            }
            _ if self.goal() == Goal::Ir => Some(INSTRUCTION),
            _ if let Some(join) = op.reduced() => price(Crossing::Reduce(join), last),
            Op::Extract => price(Crossing::Extract(index()?), first),
            Op::Insert => price(Crossing::Insert(index()?), id),
            Op::Shuffle => {
                let kind =
                    ShuffleKind::of(&terms.shuffle_mask(id)?, terms[first].size().count() as u32);
                let vector = if terms[first].is_literal() { term.args[1] } else { first };
                // A row stands for the worst mask of its kind. One that is there may well be cheap.
                let cheap = is_given.then(|| price(Crossing::Shuffle(ShuffleKind::Interleave), id));
                price(Crossing::Shuffle(kind), vector).into_iter().chain(cheap.flatten()).min()
            }
            _ if terms[first].width == 1 && term.lanes.is_none() => price(Crossing::Mask, first),
            _ if term.lanes.is_none() => price(Crossing::Extract(0), first),
            _ if terms[first].lanes.is_none() => price(Crossing::Insert(0), id),
            // The register stays as it is.
            _ => (terms[first].width.min(term.width) >= 8).then_some(1),
        }
    }
}
