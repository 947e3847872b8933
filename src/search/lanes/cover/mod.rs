//! Finds the cheapest instructions whose lanes are given terms.
//!
//! Nothing here is trusted: a cover is a candidate, and is well typed.

mod operators;
mod scalars;
mod shuffles;

use rustc_hash::FxHashMap;

use super::algebra::{Home, Lane};
use super::sketch::Sketch;
use crate::ir::Type;
use crate::semantics::term::TermId;
use crate::semantics::{Literal, Op};
use crate::target::{Goal, INSTRUCTION};

/// The longest chain of new instructions. This bounds the recursion.
const MAX_DEPTH: u32 = 24;

/// Lanes, their type, and whether a shuffle may give them.
type Want = (Vec<Lane>, Type, bool);

pub(super) struct Coverer<'s, 'a> {
    sketch: &'s mut Sketch<'a>,
    /// The values of the region, the root apart, that have each term, and in which lane.
    term_to_holders: FxHashMap<TermId, Vec<(TermId, usize)>>,
    /// With the depth to which it was searched.
    want_to_cover: FxHashMap<Want, (u32, Option<TermId>)>,
    /// How many more lanes may be looked at.
    pub(super) fuel: usize,
}

impl<'s, 'a> Coverer<'s, 'a> {
    pub(super) fn new(sketch: &'s mut Sketch<'a>, fuel: usize) -> Coverer<'s, 'a> {
        let region = sketch.draft.region;
        let mut term_to_holders: FxHashMap<TermId, Vec<_>> = FxHashMap::default();
        for (id, _) in
            region.terms.iter().filter(|(id, term)| *id != region.root && !term.is_literal())
        {
            for (lane, term) in sketch.known(id).iter().enumerate() {
                if let Some(term) = *term {
                    term_to_holders.entry(term).or_default().push((id, lane));
                }
            }
        }
        Coverer { sketch, term_to_holders, want_to_cover: FxHashMap::default(), fuel }
    }

    /// A stand-in for the region's root that has these lanes.
    pub(super) fn root(&mut self, want: &[Lane]) -> Option<TermId> {
        let region = self.sketch.draft.region;
        let dying = region.notes.iter().filter(|note| note.dies).count() as u32;
        let depth =
            if self.sketch.draft.model.goal() == Goal::Ir { dying - 1 } else { 2 * dying + 4 };
        self.cover(want, &self.sketch.ty(region.root), depth.min(MAX_DEPTH))
    }

    fn cover(&mut self, want: &[Lane], ty: &Type, depth: u32) -> Option<TermId> {
        self.cover_with(want, ty, depth, true)
    }

    /// A shuffle of a new shuffle is never needed.
    fn cover_with(
        &mut self,
        want: &[Lane],
        ty: &Type,
        depth: u32,
        shuffles: bool,
    ) -> Option<TermId> {
        if let Some(constant) = self.constant(want, ty, Literal::Poison) {
            return Some(constant);
        }
        let key = (want.to_vec(), ty.clone(), shuffles);
        if let Some(&(_, known)) = self.want_to_cover.get(&key).filter(|it| it.0 >= depth) {
            return known;
        }
        let mut best = self.existing(want, ty);
        let is_cheap = best.is_some_and(|it| self.sketch.cost(it) == 0)
            || (self.sketch.draft.model.goal() == Goal::Ir
                && best.is_some_and(|it| self.sketch.cost(it) < 2 * INSTRUCTION));
        if is_cheap || depth == 0 || self.fuel < want.len() {
            return best;
        }
        self.fuel -= want.len();
        self.want_to_cover.insert(key.clone(), (depth, best));
        let depth = depth - 1;
        let mut options = self.by_operators(want, ty, depth);
        options.extend(self.by_bitcasts(want, ty, depth));
        if let (None, &[Some(term)]) = (ty.lanes(), want) {
            options.extend(self.by_scalar_means(term, ty, depth));
        } else {
            options.extend(self.by_insert(want, ty, depth));
            options.extend(if shuffles { self.by_shuffles(want, ty, depth) } else { Vec::new() });
        }
        best = best.into_iter().chain(options).min_by_key(|&id| self.sketch.cost(id));
        self.want_to_cover.insert(key, (depth + 1, best));
        best
    }

    /// `want` as a constant, with `filler` in the lanes that do not matter.
    fn constant(&mut self, want: &[Lane], ty: &Type, filler: Literal) -> Option<TermId> {
        let lane =
            |lane: &Lane| lane.map_or(Some(filler), |it| self.number(it).map(Literal::Number));
        let lanes: Vec<_> = want.iter().map(lane).collect::<Option<_>>()?;
        Some(self.sketch.draft.literal(ty.size()?.1, &lanes))
    }

    fn existing(&self, want: &[Lane], ty: &Type) -> Option<TermId> {
        let holders = self.holders(*want.iter().flatten().next()?).iter().map(|it| it.0);
        let fits = |&id: &TermId| {
            self.sketch.ty(id) == *ty
                && want
                    .iter()
                    .zip(self.sketch.known(id))
                    .all(|(want, has)| want.is_none() || want == has)
        };
        holders.filter(fits).min_by_key(|&id| self.sketch.cost(id))
    }

    /// Sets the last lane that comes from a scalar, or else the only constant one.
    fn by_insert(&mut self, want: &[Lane], ty: &Type, depth: u32) -> Option<TermId> {
        let is_scalar = |term: TermId| {
            self.sketch.algebra.home(term) == Home::Anywhere
                || self.holders(term).iter().any(|it| self.sketch.draft.terms[it.0].lanes.is_none())
        };
        let is_variable = |term: TermId| self.number(term).is_none();
        let lane =
            (want.iter().rposition(|it| it.is_some_and(|it| is_variable(it) && is_scalar(it))))
                .or_else(|| want.iter().position(|it| it.is_some_and(|it| !is_variable(it))))?;
        let mut rest = want.to_vec();
        let scalar = self.cover(&[rest[lane].take()], ty.element(), depth)?;
        let (vector, index) = (self.cover(&rest, ty, depth)?, self.index(lane));
        Some(self.sketch.cross(Op::Insert, ty, &[vector, scalar, index]))
    }

    /// From wider lanes of which these are the parts, or from narrower ones that these join.
    fn by_bitcasts(&mut self, want: &[Lane], ty: &Type, depth: u32) -> Vec<TermId> {
        let bits: Vec<Lane> = match *ty.element() {
            _ if !self.sketch.is_little_endian => return Vec::new(),
            Type::Float(width) => {
                want.iter().map(|&it| self.sketch.algebra.op(Op::ToBits, width, &[it])).collect()
            }
            _ => want.to_vec(),
        };
        let width = ty.lane_width().expect("lanes are numbers");
        let op =
            if matches!(ty.element(), Type::Float(_)) { Op::RegroupFloat } else { Op::Regroup };
        let mut options = Vec::new();
        for mut other in [self.wider(&bits, width), self.narrower(&bits)].into_iter().flatten() {
            let terms = &self.sketch.algebra.terms;
            let mut element = Type::Int(width * want.len() as u32 / other.len() as u32);
            if other.iter().flatten().all(|&it| terms[it].op() == Some(Op::ToBits)) {
                other.iter_mut().flatten().for_each(|it| *it = terms[*it].args[0]);
                element = Type::Float(width * want.len() as u32 / other.len() as u32);
            }
            let from = element.with_lanes((other.len() > 1).then_some(other.len() as u32));
            let operand = self.cover(&other, &from, depth);
            options.extend(operand.map(|it| self.sketch.cross(op, ty, &[it])));
        }
        options
    }

    fn wider(&self, want: &[Lane], width: u32) -> Option<Vec<Lane>> {
        let algebra = &self.sketch.algebra;
        let size = algebra.terms[algebra.as_slice(*want.iter().flatten().next()?)?.0].width;
        let parts = (size / width) as usize;
        (size.is_multiple_of(width) && want.len().is_multiple_of(parts)).then_some(())?;
        let whole = |chunk: &[Lane]| {
            let mut wanted = chunk.iter().zip(0..).filter_map(|(lane, at)| Some(((*lane)?, at)));
            wanted.try_fold(None, |known: Lane, (lane, at)| {
                let (whole, low) = algebra.as_slice(lane)?;
                let fits = low == at * width && algebra.terms[whole].width == size;
                (fits && known.is_none_or(|it| it == whole)).then_some(Some(whole))
            })
        };
        want.chunks(parts).map(whole).collect()
    }

    fn narrower(&self, want: &[Lane]) -> Option<Vec<Lane>> {
        let algebra = &self.sketch.algebra;
        let first = algebra.term_to_pieces.get(want.iter().flatten().next()?)?;
        let is_alike = |it: &TermId| algebra.terms[*it].width == algebra.terms[first[0]].width;
        let mut lanes = Vec::new();
        for lane in want {
            match lane {
                None => lanes.resize(lanes.len() + first.len(), None),
                Some(term) => {
                    let pieces =
                        algebra.term_to_pieces.get(term).filter(|it| it.iter().all(is_alike))?;
                    lanes.extend(pieces.iter().copied().map(Some));
                }
            }
        }
        (lanes.len() <= crate::semantics::MAX_LANES as usize).then_some(lanes)
    }

    fn holders(&self, term: TermId) -> &[(TermId, usize)] {
        self.term_to_holders.get(&term).map_or(&[], Vec::as_slice)
    }

    fn number(&self, term: TermId) -> Option<u128> {
        self.sketch.algebra.terms[term].constant()
    }

    fn index(&mut self, lane: usize) -> TermId {
        self.sketch.draft.constant(64, lane as u128)
    }
}
