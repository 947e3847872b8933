//! Finds the constants with which a template replaces one lane.
//!
//! Samples pick the constants, and the judge's counterexamples correct them.

use itertools::Itertools;

use super::template::{Part, Template};
use crate::gate::judge::{Judge, Objection};
use crate::gate::region::{Region, Site};
use crate::ir::Dialect;
use crate::search::candidates::Draft;
use crate::search::samples::Samples;
use crate::semantics::{
    Column, Concrete, Int, LANES, creates_poison, evaluate, mask, sign_bit, undefined,
};
use crate::solve::Budget;
use crate::target::{Cost, Model};

/// The combinations of constants that are tried on the samples.
const MAX_GUESSES: usize = 4_000;
/// Those of them that may go to the judge.
const MAX_JUDGED: usize = 5;
/// What a guess and a judgement count for, in the unit of a search's work.
const GUESS_WORK: u64 = 20;
const JUDGE_WORK: u64 = 50_000;
const UNDECIDED_WORK: u64 = 20_000_000;

/// The region of some lanes of a root.
pub(crate) struct Fitter<'a> {
    draft: Draft<'a>,
    site: &'a Site,
    samples: Samples,
    judge: Judge<'a>,
    pub(crate) work: u64,
}

pub(crate) struct Fit {
    pub(crate) constants: Vec<u128>,
    /// Before and after. `None` in a lane that is never anything but poison.
    pub(crate) costs: Option<[Cost; 2]>,
}

impl<'a> Fitter<'a> {
    pub(crate) fn new(
        (region, site): &'a (Region, Site),
        model: &'a Model,
        dialect: Dialect,
        budget: Budget,
    ) -> Fitter<'a> {
        let draft = Draft::new(region, model, dialect);
        let judge = Judge::new(region, budget);
        Fitter { draft, site, samples: Samples::new(region), judge, work: 0 }
    }

    /// `hints` are likely constants for the holes, the likeliest first.
    pub(crate) fn fit(&mut self, template: &Template, hints: &[&[u128]]) -> Option<Fit> {
        let holes = template.holes();
        let pool_size = (1..)
            .take_while(|size: &usize| {
                *size <= 300 && size.saturating_pow(holes.len() as u32) <= MAX_GUESSES
            })
            .last()?;
        let pools = (0..holes.len()).map(|at| self.pool(holes[at], at, hints)).collect_vec();
        let combinations =
            pools.iter().map(|pool| pool.iter().copied().take(pool_size)).multi_cartesian_product();
        let whole = hints.iter().filter(|it| it.len() == holes.len());
        let whole =
            whole.map(|it| it.iter().zip(&holes).map(|(&it, &width)| it & mask(width)).collect());
        let (mut columns, mut judged) = (self.columns(template)?, Vec::new());
        for constants in whole.chain(combinations) {
            self.work += GUESS_WORK;
            if !self.agrees(template, &columns, &constants) || judged.contains(&constants) {
                continue;
            }
            let candidate = template.candidate(&mut self.draft, self.site, &constants)?;
            let costs = self.draft.cost(candidate.term).map(|it| [self.draft.original_cost(), it]);
            self.work += JUDGE_WORK;
            match self.judge.examine(&self.draft.terms, &candidate) {
                Ok(_) if costs.is_some() || self.samples.is_empty() => {
                    return Some(Fit { constants, costs });
                }
                Err(Objection::Differs(point)) => {
                    self.samples.learn(self.draft.region, point);
                    columns = self.columns(template)?;
                }
                Err(Objection::Unknown) => {
                    self.work += UNDECIDED_WORK;
                    return None;
                }
                _ => {}
            }
            judged.push(constants);
            (judged.len() < MAX_JUDGED).then_some(())?;
        }
        None
    }

    /// The values for the hole at position `at`.
    fn pool(&mut self, width: u32, at: usize, hints: &[&[u128]]) -> Vec<u128> {
        let region = self.draft.region;
        let hinted = hints.iter().filter_map(|it| it.get(at).copied());
        let corners = [0, 1, u128::MAX, sign_bit(width), sign_bit(width) - 1];
        let known =
            hints.iter().copied().flatten().copied().chain(region.constants().map(|it| it.1));
        let known = known.unique().collect_vec();
        let near = known.iter().flat_map(|&it| {
            let power = 1u128.checked_shl(it.min(128) as u32).unwrap_or(0);
            [it.wrapping_add(1), it.wrapping_sub(1), !it, it.wrapping_neg(), power]
        });
        // On an input of 0 or 1, many an operator gives its constant.
        let results = (!self.samples.is_empty())
            .then(|| *self.samples.column(&region.terms, region.subject()));
        let all = hinted.chain(corners).chain(known.iter().copied()).chain(near);
        let all = all.chain(results.into_iter().flatten()).chain(0..u128::from(width));
        all.map(|it| it & mask(width)).unique().collect()
    }

    /// The samples of the root, and then of each existing value in the template.
    fn columns(&mut self, template: &Template) -> Option<Vec<(u32, Column)>> {
        let region = self.draft.region;
        let mut ids = vec![region.subject()];
        for part in &template.parts {
            if let &Part::Existing(value) = part {
                ids.push(self.site.term_of(value)?);
            }
        }
        ids.retain(|_| !self.samples.is_empty());
        let column = |id| (region.terms[id].width, *self.samples.column(&region.terms, id));
        Some(ids.into_iter().map(column).collect())
    }

    fn agrees(&self, template: &Template, columns: &[(u32, Column)], constants: &[u128]) -> bool {
        let Some(((_, expected), existing)) = columns.split_first() else { return true };
        let (d, mut values) = (&mut Concrete::new(), Vec::with_capacity(template.parts.len()));
        (0..LANES).all(|sample| {
            let (mut existing, mut constants) = (existing.iter(), constants.iter());
            values.clear();
            for part in &template.parts {
                let value = match *part {
                    Part::Existing(_) => existing.next().map(|it| Int::new(it.0, it.1[sample])),
                    Part::Hole(width) => constants.next().map(|&it| Int::new(width, it)),
                    Part::Op(op, _, width, ref args) => {
                        let args: [Int; 3] =
                            std::array::from_fn(|at| values[args[at.min(args.len() - 1)]]);
                        let args = &args[..op.arity()];
                        // A shift too far is zero to `evaluate`, and would pass for a way to clear.
                        let is_last = values.len() + 1 == template.parts.len();
                        let fails = undefined(d, op, args).is_true()
                            || (is_last
                                && creates_poison(d, op, Default::default(), width, args)
                                    .is_true());
                        (!fails).then(|| Int::new(width, evaluate(op, width, args)))
                    }
                };
                let Some(value) = value else { return false };
                values.push(value);
            }
            values.last().is_some_and(|it| self.samples.likeness.holds(it.value, expected[sample]))
        })
    }
}
