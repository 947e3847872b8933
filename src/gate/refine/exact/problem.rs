//! The question "does the target do something that the source cannot?" as a formula.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::gate::refine::code::function::Code;
use crate::gate::refine::code::pairing::Cuts;
use crate::gate::refine::encode::encoder::{Encoder, Plan};
use crate::gate::refine::encode::record::{Record, Tweak};
use crate::gate::refine::encode::setting::{SOURCE, Setting};
use crate::gate::refine::headers::unmodelled_promise;
use crate::gate::refine::model::value::{all, any};
use crate::gate::refine::model::world::World;
use crate::gate::refine::pair::Options;
use crate::gate::refine::report::Difference;
use crate::semantics::{Domain, Op, Val, value};
use crate::solve::{Answer, Budget, Expr, Formula, Model, Query, decide};

/// How many parts of a problem may use up the whole budget.
pub(super) const MAX_OPEN: usize = 2;
/// A counterexample must keep each two blocks apart, so there may be only so many.
const MAX_BLOCKS: usize = 48;

pub(super) struct Problem<'c> {
    pub(super) world: World,
    pub(super) setting: Setting<'c>,
    pub(super) source: Record,
    pub(super) target: Record,
    /// The precondition holds, and the source is defined.
    defined: Expr,
    /// That, and the source's run ends within the bound.
    pub(super) care: Expr,
    /// The ways to differ, each within `care`.
    pub(super) differences: Vec<(Difference, Expr)>,
    /// The query that the last answer came from.
    pub(super) query: Query,
    /// A glance did not settle it.
    pub(super) was_hard: bool,
}

pub(super) enum Solution {
    Proved,
    Refuted(Model),
    Open,
}

pub(super) fn result(run: &Record) -> &[Val<Expr>] {
    run.exit.as_ref().and_then(|it| it.values.first()).map_or(&[], |it| &it.fields)
}

pub(super) fn comparison<T>(predicate: &str, left: T, right: T) -> (Op, [T; 2]) {
    let (op, swapped) = Op::from_predicate(predicate).expect("the predicates are spelled here");
    (op, if swapped { [right, left] } else { [left, right] })
}

impl<'c> Problem<'c> {
    pub(super) fn new(
        codes: [&'c Code<'c>; 2],
        options: Options,
        plan: &Plan,
    ) -> Result<Problem<'c>, String> {
        let formula = if codes.iter().all(|it| it.is_numeric()) {
            Formula::default()
        } else {
            Formula::tidy()
        };
        let mut world = World::new(formula, options, true);
        let setting = Setting::new(&mut world, codes, &Cuts::default(), &plan.tweaks)?;
        if world.mixes_spaces {
            return Err("accesses in several address spaces are not modelled in full".into());
        }
        let mut encoder = Encoder::new(&mut world, &setting, plan, None);
        encoder.run()?;
        let source = encoder.record;
        let mut encoder = Encoder::new(&mut world, &setting, plan, Some(&source));
        encoder.run()?;
        let (target, impossible) = (encoder.record, world.impossible());
        let f = &mut world.f;
        let excluded = any(f, source.ub.iter().copied().chain([impossible]));
        let mut defined = f.not(excluded);
        for tweak in &plan.tweaks {
            let &Tweak::Compare(id, predicate, constant) = tweak else { continue };
            let input = setting.arguments[id.index()][0];
            let (op, args) =
                comparison(predicate, input.bits, f.constant(f.width(input.bits), constant));
            // As with `llvm.assume`, poison and undef do not satisfy it.
            let (holds, ill_defined) = (value(f, op, 1, &args), f.or(input.poison, input.undef));
            let holds = f.and_not(holds, ill_defined);
            defined = f.and(defined, holds);
        }
        let (differences, query) = (Vec::new(), Query::default());
        let mut problem = Problem {
            world,
            setting,
            source,
            target,
            defined,
            care: defined,
            differences,
            query,
            was_hard: false,
        };
        problem.aim(false);
        Ok(problem)
    }

    /// Sets the query: for a proof, or if `is_lenient` for a counterexample beyond doubt.
    pub(super) fn aim(&mut self, is_lenient: bool) {
        let mut excluded = self.source.cut_off.clone();
        if is_lenient {
            excluded.extend(self.world.doubts.iter().map(|it| it.condition));
            excluded.push(self.blocks_overlap());
        }
        let f = &mut self.world.f;
        let excluded = any(f, excluded);
        let [old_ub, new_ub] = [&self.source, &self.target].map(|it| any(f, it.ub.iter().copied()));
        let mut ways = self.target.differences.clone();
        ways.extend((old_ub != new_ub).then_some((Difference::Ub, new_ub)));
        ways.retain(|it| f.as_constant(it.1) != Some(0));
        ways.sort_by_key(|it| {
            [Difference::Ub, Difference::Calls].iter().position(|&own| own == it.0).unwrap_or(2)
        });
        // Each query about memory has much in common with the next, so they are asked as one.
        if f.is_tidy() {
            let groups = ways.chunk_by(|a, b| a.0 == b.0);
            ways = groups.map(|group| (group[0].0, any(f, group.iter().map(|it| it.1)))).collect();
        }
        let fixed = FxHashMap::from_iter([(self.world.lenient, f.truth(is_lenient))]);
        let care = f.and_not(self.defined, excluded);
        self.care = f.substitute(care, &fixed);
        let within = |(difference, way): (Difference, Expr)| {
            let way = f.substitute(way, &fixed);
            (difference, f.and(self.care, way))
        };
        self.differences = ways.into_iter().map(within).collect();
        let goal = any(f, self.differences.iter().map(|it| it.1));
        let mut for_all: Vec<Expr> = self.source.choices.all.iter().map(|it| it.variable).collect();
        if !for_all.is_empty() {
            let present = f.variables(&[goal]);
            for_all.retain(|variable| present.contains(variable));
        }
        self.query = Query { goal, for_all, ..Query::default() };
    }

    /// When two blocks have an address in common, other than those that may.
    fn blocks_overlap(&mut self) -> Expr {
        let world = &mut self.world;
        let known = world
            .blocks
            .known
            .iter()
            .map(|it| (it.0, it.1.extent.start, it.1.may_overlap))
            .collect_vec();
        let mut blocks =
            known.into_iter().map(|it| (world.block_number(it.0), it.1, it.2)).collect_vec();
        blocks.extend(world.blocks.unknown.iter().map(|it| (it.0, it.1.start, false)));
        if blocks.len() > MAX_BLOCKS {
            return world.f.truth(true);
        }
        let mut overlap = world.f.truth(false);
        for [a, b] in blocks.into_iter().array_combinations() {
            let width = world.f.width(a.1);
            if width == world.f.width(b.1) {
                let here = world.overlap([a.0, b.0], width);
                overlap = world.f.or(overlap, here);
            }
        }
        overlap
    }

    /// Whether a model of the query for a proof may fail to be a counterexample.
    pub(super) fn has_doubts(&self) -> bool {
        let ways =
            self.target.differences.iter().map(|it| it.1).chain(self.target.ub.iter().copied());
        let roots = ways.chain([self.defined]).collect_vec();
        self.world.f.is_tidy()
            || !self.world.doubts.is_empty()
            || self.world.f.variables(&roots).contains(&self.world.lenient)
    }

    /// Why a model of the query for a proof may be no counterexample.
    pub(super) fn doubt(&self, model: &Model) -> String {
        let values = self.world.f.evaluate(model);
        let Some(doubt) = self.world.doubts.iter().find(|it| values[it.condition.index()] == 1)
        else {
            return "the runs differ only where the Language Reference leaves room".into();
        };
        match doubt.place {
            Some((side, id)) => {
                format!("{}{} is not modelled", doubt.reason, self.setting.codes[side].place(id))
            }
            None => doubt.reason.clone(),
        }
    }

    /// What may still keep a model of the lenient query from being a counterexample.
    pub(super) fn last_doubt(&mut self, model: &Model) -> Option<String> {
        let (source, f) = (self.setting.codes[SOURCE], &mut self.world.f);
        let values = f.evaluate(model);
        let difference = self.differences.iter().find(|it| values[it.1.index()] == 1)?;
        let reads_place = |ways: &[Expr]| {
            let cone = f.cone(&[&self.source.ub, ways].concat());
            let is_read =
                |it: &Expr| f.as_constant(*it).is_none() && cone.binary_search(it).is_ok();
            self.source.address_reads.iter().any(is_read)
        };
        let ways = self.target.differences.iter().map(|it| it.1).collect_vec();
        // One way to differ is enough, if it holds however the source chooses.
        let is_enough = |&way: &Expr| {
            values[way.index()] == 1
                && f.variables(&[way]).iter().all(|it| !self.query.for_all.contains(it))
                && !reads_place(&[way])
        };
        let ways = if difference.0 == Difference::Ub { &[] } else { &ways[..] };
        if reads_place(ways) && !ways.iter().any(is_enough) {
            return Some("where the source may put its blocks is not modelled".into());
        }
        let cone = f.cone(&[difference.1]);
        let guessed = self
            .world
            .guessed
            .iter()
            .any(|it| f.as_constant(*it).is_none() && cone.binary_search(it).is_ok());
        if guessed {
            return Some("the provenance that `inttoptr` guesses is not modelled in full".into());
        }
        if self.target.has_shared_undef && !self.source.events.is_empty() {
            return Some("undef that several calls find in memory is not modelled".into());
        }
        unmodelled_promise(source)
    }

    /// Whether an undef input may show what no other input does.
    pub(super) fn undef_matters(&self) -> bool {
        let source_freezes = self.source.choices.all.len()
            > self.source.choices.open.len() + self.source.choices.wishes.len();
        self.target.choices.undef_matters || source_freezes || self.world.f.is_tidy()
    }

    /// Whether the source's choices reach something that the query fixes before them.
    pub(super) fn is_tangled(&self) -> bool {
        let mut roots = [self.world.arguments(), self.source.causes.clone()].concat();
        roots.extend(&self.target.causes);
        self.world.f.variables(&roots).iter().any(|it| self.query.for_all.contains(it))
    }

    /// Whether it is shown that neither side goes round a loop too often while the source is defined.
    pub(super) fn never_loops(&mut self, budget: Budget) -> bool {
        let f = &mut self.world.f;
        let loops = any(f, self.source.cut_off.iter().chain(&self.target.cut_off).copied());
        let strict = f.not(self.world.lenient);
        let query = Query { goal: all(f, [self.defined, loops, strict]), ..Query::default() };
        f.as_constant(query.goal) == Some(0)
            || matches!(decide(f, &query, budget), Answer::Impossible(_))
    }
}
