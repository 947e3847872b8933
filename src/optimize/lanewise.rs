//! Improves a lane-wise instruction by searching its lanes as scalar regions.
//!
//! Lanes with equal regions share one search. Where they differ, what they have in common is
//! proved on whole vectors.

use std::hash::BuildHasher;

use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::apply::apply;
use super::pass::Pass;
use crate::gate::judge::Judge;
use crate::gate::region::{Lane, Region, Site, View};
use crate::ir::{InstId, Value};
use crate::search::Improvement;
use crate::search::lanes::{Fit, Fitter, Template};
use crate::semantics::Op;
use crate::target::Model;

/// The replacements of single lanes that are tried on the others.
const MAX_TEMPLATES: usize = 8;

/// The distinct regions of a root, and which of them each lane has.
struct Columns {
    distinct: Vec<(Region, Site)>,
    lane_to_region: Vec<usize>,
}

impl Pass<'_, '_> {
    pub(super) fn improve_lanes(&mut self, root: InstId) {
        let Some((region, site)) = self.cut(root, View::Lane(Lane::Filled(0))) else { return };
        let spread = site.spread.clone().expect("the root is a vector");
        if spread.is_uniform {
            self.improve(region, &site);
        } else {
            self.improve_unlike_lanes(root, spread.lanes);
        }
    }

    fn improve_unlike_lanes(&mut self, root: InstId, lanes: u32) -> Option<()> {
        let exact =
            Columns::of((0..lanes).filter_map(|at| self.cut(root, View::Lane(Lane::Exact(at)))));
        let hash = FxBuildHasher.hash_one(exact.distinct.iter().map(|it| &it.0).collect_vec());
        self.settled.insert((root, hash)).then_some(())?;
        // A lane with poison or undef in a constant takes its hints from one without.
        let is_clean = |(_, site): &&(Region, Site)| {
            !site.values.iter().any(|it| matches!(it, Value::Poison | Value::Undef))
        };
        let clean = exact.distinct.iter().find(is_clean);
        let filled = Columns::of(exact.lane_to_region.iter().zip(0..).filter_map(|(&at, lane)| {
            let own = Some(&exact.distinct[at]).filter(is_clean);
            own.or(clean).cloned().or_else(|| self.cut(root, View::Lane(Lane::Filled(lane))))
        }));
        let model = self.model.with_lanes(lanes);
        // What is cheaper in all lanes is cheaper in each.
        let found = filled.distinct.iter().map(|it| self.search(it.0.clone(), &model));
        let found = found.collect::<Option<Vec<_>>>()?;
        let (template, fits, from) = self.fit(&model, &filled, &exact, &found)?;
        if self.defers(root, hash, template.operators().any(|op| op == Op::Freeze)) {
            return None;
        }
        let constants =
            exact.lane_to_region.iter().map(|&at| &fits[at].constants[..]).collect_vec();
        let whole = self.cut(root, View::Lanes)?;
        let (terms, candidate) = template.for_all_lanes(&whole, &constants)?;
        let proof = Judge::new(&whole.0, self.plan().proof).examine(&terms, &candidate).ok()?;
        let costs = fits.iter().filter_map(|fit| fit.costs).max_by_key(|it| it[1]);
        let [cost_before, cost_after] =
            costs.unwrap_or([found[0].cost_before, found[0].cost_after]);
        let rules = from.and_then(|at| found[at].rules.clone());
        let improvement = Improvement { proof, cost_before, cost_after, rules };
        self.changes.push(apply(&mut self.gate, &self.model, &whole.1, &improvement)?);
        Some(())
    }

    /// The first template that fits each of `exact`, and which of `found` it came from.
    fn fit(
        &mut self,
        model: &Model,
        filled: &Columns,
        exact: &Columns,
        found: &[Improvement],
    ) -> Option<(Template, Vec<Fit>, Option<usize>)> {
        let own = |plain: bool| {
            let template = |(at, it): (usize, &Improvement)| {
                Template::of(&filled.distinct[at], &it.proof.replacement, plain)
            };
            found.iter().enumerate().map(template).collect_vec()
        };
        let forms = [own(false), own(true)];
        let by_cost = (0..found.len()).sorted_by_key(|&at| found[at].cost_after);
        let seen = by_cost.cartesian_product(0..2).unique_by(|&(at, form)| &forms[form][at].0);
        let seen =
            seen.take(MAX_TEMPLATES).map(|(at, form)| (forms[form][at].0.clone(), form, Some(at)));
        let is_short = forms[1].iter().all(|it| it.0.operators().count() <= 1);
        let general = if is_short { Template::general(&filled.distinct[0]) } else { Vec::new() };
        let budget = self.plan().proof;
        let mut fitters = exact
            .distinct
            .iter()
            .map(|it| Fitter::new(it, model, self.dialect, budget))
            .collect_vec();
        let mut templates = seen.chain(general.into_iter().map(|it| (it, 1, None)));
        let left = self.engine.plan.function_work.saturating_sub(self.work);
        let fitted = templates.find_map(|(template, form, from)| {
            (fitters.iter().map(|it| it.work).sum::<u64>() < left).then_some(())?;
            let fit = |(at, fitter): (usize, &mut Fitter)| {
                let lane = exact.lane_to_region.iter().position(|&it| it == at)?;
                let hints = [filled.lane_to_region[lane]].into_iter().chain(from);
                fitter.fit(&template, &hints.map(|at| &forms[form][at].1[..]).collect_vec())
            };
            let fits = fitters.iter_mut().enumerate().map(fit).collect::<Option<Vec<_>>>()?;
            let constants = fits.iter().map(|fit| &fit.constants[..]).collect_vec();
            template.suits(&exact.distinct[0], model, &constants).then_some((template, fits, from))
        });
        self.work += fitters.iter().map(|it| it.work).sum::<u64>();
        fitted
    }
}

impl Columns {
    fn of(lanes: impl Iterator<Item = (Region, Site)>) -> Columns {
        let mut columns = Columns { distinct: Vec::new(), lane_to_region: Vec::new() };
        for lane in lanes {
            let known = columns
                .distinct
                .iter()
                .position(|it| it.0 == lane.0 && it.1.values == lane.1.values);
            columns.lane_to_region.push(known.unwrap_or(columns.distinct.len()));
            columns.distinct.extend(known.is_none().then_some(lane));
        }
        columns
    }
}
