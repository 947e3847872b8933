//! Covers of a scalar by one lane of a vector, or by a reduction of all.

use itertools::Itertools;

use super::Coverer;
use crate::ir::Type;
use crate::search::lanes::algebra::{Home, Lane};
use crate::semantics::MAX_LANES;
use crate::semantics::term::TermId;
use crate::semantics::{Flags, Op, mask};
use crate::target::Goal;

/// How many vectors that hold a term are tried for it.
const MAX_PLACES: usize = 3;

impl Coverer<'_, '_> {
    pub(super) fn by_scalar_means(&mut self, term: TermId, ty: &Type, depth: u32) -> Vec<TermId> {
        let mut options = Vec::new();
        let layouts = self.layouts(&[term], ty).into_iter().take(MAX_PLACES);
        for layout in layouts.chain(self.as_part(term)).unique() {
            let lanes = ty.with_lanes(Some(layout.len() as u32));
            if let Some(vector) = self.cover_with(&layout, &lanes, depth, false) {
                let index = self.index(layout.iter().take_while(|it| it.is_none()).count());
                options.push(self.sketch.cross(Op::Extract, ty, &[vector, index]));
            }
        }
        options.extend(self.by_reduction(term, ty, depth));
        options.extend(self.by_ordered_reduction(term, ty, depth));
        let unpacked = self.unpacked(term);
        options.extend(unpacked.and_then(|it| self.cover(&[Some(it)], ty, depth + 1)));
        options
    }

    /// Where a slice lies once the vector that holds its whole is cast to narrower lanes.
    fn as_part(&self, term: TermId) -> Option<Vec<Lane>> {
        let algebra = &self.sketch.algebra;
        let (whole, low) = algebra.as_slice(term)?;
        let Home::At { lanes, lane } = algebra.home(whole) else { return None };
        let (size, width) = (algebra.terms[whole].width, algebra.terms[term].width);
        let parts = (size / width) as usize;
        let fits = size.is_multiple_of(width) && low.is_multiple_of(width);
        let at = lane * parts + (low / width) as usize;
        (fits && lanes * parts <= MAX_LANES as usize)
            .then(|| (0..lanes * parts).map(|it| (it == at).then_some(term)).collect())
    }

    /// Reduces those operands of an associative tree that one vector can hold.
    fn by_reduction(&mut self, term: TermId, ty: &Type, depth: u32) -> Option<TermId> {
        let algebra = &self.sketch.algebra;
        let op = algebra.terms[term].op().filter(|&op| op.reduction().is_some())?;
        (!matches!(op, Op::FAdd | Op::FMul)).then_some(())?;
        let mut rest =
            algebra.flattened(term, op, |it| matches!(algebra.home(it), Home::At { .. }))?;
        if !matches!(op, Op::Add | Op::Mul | Op::Xor) {
            rest = rest.into_iter().unique().collect();
        }
        let distinct = rest.iter().copied().unique().collect_vec();
        let lanes = self.layouts(&distinct, ty).into_iter().next()?;
        let lanes = lanes.into_iter().filter(Option::is_some).collect_vec();
        (lanes.len() > 1).then_some(())?;
        for lane in lanes.iter().flatten() {
            rest.remove(rest.iter().position(|it| it == lane)?);
        }
        // Without NaNs and free signs the order of floats does not matter. Else few can be proved.
        let flags = if op.is_float() { algebra.flags(term) - Flags::NSZ } else { Flags::empty() };
        (!op.is_float() || flags.contains(Flags::NNAN) || lanes.len() == 2).then_some(())?;
        // A machine gains nothing by two reductions in the place of one.
        (rest.len() <= 1 || self.sketch.draft.model.goal() == Goal::Ir).then_some(())?;
        let vector = self.cover(&lanes, &ty.with_lanes(Some(lanes.len() as u32)), depth)?;
        let reduced = self.sketch.add(op.reduction()?, flags, ty, &[vector]);
        let Some(rest) = self.chain(op, ty.lane_width()?, &rest) else { return Some(reduced) };
        let rest = self.cover(&[Some(rest)], ty, depth)?;
        Some(self.sketch.add(op, flags, ty, &[reduced, rest]))
    }

    /// A sum or a product of floats that takes in the lanes of a vector one after another.
    fn by_ordered_reduction(&mut self, term: TermId, ty: &Type, depth: u32) -> Option<TermId> {
        let algebra = &self.sketch.algebra;
        let op = algebra.terms[term].op().filter(|op| matches!(op, Op::FAdd | Op::FMul))?;
        let homes = algebra.terms[term].args.iter().map(|&it| algebra.home(it));
        let count = { homes }.find_map(|home| match home {
            Home::At { lanes, lane } if lane + 1 == lanes => Some(lanes),
            _ => None,
        })?;
        let (mut start, mut lanes, mut flags) = (term, vec![None; count], !Flags::REASSOC);
        for lane in (0..count).rev() {
            let args = Some(&algebra.terms[start]).filter(|it| it.op() == Some(op))?.args.clone();
            let at =
                args.iter().position(|&it| algebra.home(it) == Home::At { lanes: count, lane })?;
            flags &= algebra.flags(start);
            (lanes[lane], start) = (Some(args[at]), args[1 - at]);
        }
        let start = self.cover(&[Some(start)], ty, depth)?;
        let vector = self.cover(&lanes, &ty.with_lanes(Some(count as u32)), depth)?;
        Some(self.sketch.add(op.reduction()?, flags, ty, &[start, vector]))
    }

    /// A test whether no or every bit of a mask is set, as logic on those bits.
    fn unpacked(&mut self, id: TermId) -> Option<TermId> {
        let algebra = &mut self.sketch.algebra;
        let term = algebra.terms[id].clone();
        let op = term.op().filter(|op| matches!(op, Op::Eq | Op::Ne))?;
        let (bits, number) = (
            algebra.term_to_pieces.get(&term.args[0])?.clone(),
            algebra.terms[term.args[1]].constant()?,
        );
        let width = algebra.terms[term.args[0]].width;
        (bits.len() == width as usize && (number == 0 || number == mask(width))).then_some(())?;
        let inverts = (op == Op::Eq) == (number == 0);
        let yes = Some(algebra.constant(1, 1));
        let literal = |bit: TermId| {
            let test = algebra.terms[bit].clone();
            let (opposite, swaps) = match test.op() {
                _ if !inverts => return Some(bit),
                Some(Op::Eq) => (Op::Ne, false),
                Some(Op::Ne) => (Op::Eq, false),
                Some(Op::Ult) => (Op::Ule, true),
                Some(Op::Ule) => (Op::Ult, true),
                Some(Op::Slt) => (Op::Sle, true),
                Some(Op::Sle) => (Op::Slt, true),
                _ => return algebra.op(Op::Xor, 1, &[Some(bit), yes]),
            };
            algebra.op(
                opposite,
                1,
                &[usize::from(swaps), usize::from(!swaps)].map(|at| Some(test.args[at])),
            )
        };
        let literals = bits.into_iter().map(literal).collect::<Option<Vec<_>>>()?;
        self.chain(if op == Op::Eq { Op::And } else { Op::Or }, 1, &literals)
    }

    fn chain(&mut self, op: Op, width: u32, operands: &[TermId]) -> Lane {
        let lanes = operands.iter().copied().map(Some);
        lanes.reduce(|a, b| self.sketch.algebra.op(op, width, &[a, b])).flatten()
    }
}
