//! Covers whose last instruction is a shuffle.

use std::cmp::Reverse;

use itertools::Itertools;

use super::Coverer;
use crate::ir::Type;
use crate::search::lanes::algebra::{Home, Lane};
use crate::semantics::term::TermId;
use crate::semantics::{Literal, Op, Size};

/// How many layouts are tried as operands of one shuffle.
const MAX_LAYOUTS: usize = 6;

/// The lanes of a vector that may or may not exist yet.
type Layout = Vec<Lane>;

impl Coverer<'_, '_> {
    pub(super) fn by_shuffles(&mut self, want: &[Lane], ty: &Type, depth: u32) -> Vec<TermId> {
        let terms = want.iter().flatten().copied().unique().collect_vec();
        let mut layouts = self.layouts(&terms, ty.element());
        layouts.truncate(MAX_LAYOUTS);
        if let [only] = terms[..] {
            layouts.push((0..want.len()).map(|lane| (lane == 0).then_some(only)).collect());
        }
        let mut pairs: Vec<[Layout; 2]> = Vec::new();
        for (at, first) in layouts.iter().enumerate() {
            let rest = terms.iter().copied().filter(|&it| !first.contains(&Some(it))).collect_vec();
            let only_rest = |layout: &[Lane]| {
                layout.iter().map(|lane| lane.filter(|it| rest.contains(it))).collect_vec()
            };
            let has_rest = |layout: &Layout| {
                layout.len() == first.len() && rest.iter().all(|&it| layout.contains(&Some(it)))
            };
            // What is left may stay in its lanes, or be constants in any.
            let is_constant = rest.iter().all(|&it| self.number(it).is_some());
            let packed = (0..first.len()).map(|lane| rest.get(lane).copied()).collect_vec();
            let in_place = [only_rest(want)].into_iter().chain(is_constant.then_some(packed));
            let others = layouts[at + 1..].iter().map(|it| only_rest(it));
            pairs.extend(others.chain(in_place).filter(has_rest).map(|it| [first.clone(), it]));
        }
        let pairs = pairs.into_iter().unique().filter(|pair| pair.iter().all(|it| it != want));
        pairs.filter_map(|pair| self.shuffle(want, &pair, ty, depth)).collect()
    }

    /// Where `terms` lie in existing vectors, and where they would be computed without moving any
    /// leaf. Those with more of them come first, and then the cheaper.
    pub(super) fn layouts(&self, terms: &[TermId], element: &Type) -> Vec<Layout> {
        let (mut held, mut at_home): (Vec<(TermId, Layout)>, Vec<Layout>) =
            (Vec::new(), Vec::new());
        for &term in terms {
            for &(id, lane) in self.holders(term) {
                let ty = self.sketch.ty(id);
                let Some(lanes) = ty.lanes().filter(|_| ty.element() == element) else { continue };
                let known = held.iter().position(|it| it.0 == id).unwrap_or_else(|| {
                    held.push((id, vec![None; lanes as usize]));
                    held.len() - 1
                });
                if !held[known].1.contains(&Some(term)) {
                    held[known].1[lane] = Some(term);
                }
            }
            if let Home::At { lanes, lane } = self.sketch.algebra.home(term) {
                let has_room = |it: &Layout| it.len() == lanes && it[lane].is_none();
                let known = at_home.iter().position(has_room).unwrap_or_else(|| {
                    at_home.push(vec![None; lanes]);
                    at_home.len() - 1
                });
                at_home[known][lane] = Some(term);
            }
        }
        held.sort_by_key(|it| self.sketch.cost(it.0));
        let all = held.into_iter().map(|it| it.1).chain(at_home).unique();
        all.sorted_by_key(|it| Reverse(it.iter().flatten().count())).collect()
    }

    fn shuffle(
        &mut self,
        want: &[Lane],
        pair: &[Layout; 2],
        ty: &Type,
        depth: u32,
    ) -> Option<TermId> {
        let from = ty.with_lanes(Some(pair[0].len() as u32));
        let first = self.cover_with(&pair[0], &from, depth, false)?;
        let second = self.cover_with(&pair[1], &from, depth, false)?;
        let both = pair.concat();
        let place = |lane: &Lane| lane.and_then(|_| both.iter().position(|it| it == lane));
        let index =
            |lane: &Lane| place(lane).map_or(Literal::Poison, |it| Literal::Number(it as u128));
        let size = Size { width: 32, ..ty.size()?.1 };
        let mask = self.sketch.draft.literal(size, &want.iter().map(index).collect_vec());
        Some(self.sketch.cross(Op::Shuffle, ty, &[first, second, mask]))
    }
}
