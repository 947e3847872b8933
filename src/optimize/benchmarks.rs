//! The stages of the search, one by one, for `benches/`. It is no part of the library's interface.

use std::hint::black_box;

use itertools::Itertools;

use crate::error::Error;
use crate::gate::judge::Judge;
use crate::gate::region::{Context, Region, View, cut};
use crate::ir::{Dialect, Module};
use crate::optimize::{Engine, Options, reachable};
use crate::search::candidates::Draft;
use crate::search::egraph::Graph;
use crate::search::extract::{Classes, extract};
use crate::search::samples::Samples;
use crate::semantics::term::TermId;
use crate::target::{Goal, Model};

/// Reads a module and all its functions.
pub fn parse(text: &[u8]) -> Result<(), Error> {
    let module = Module::parse("bench.ll", text)?;
    module.definitions.iter().try_for_each(|it| module.function(it).map(|it| _ = black_box(it)))
}

/// The distinct regions of a module.
pub struct Stages {
    engine: Engine,
    model: Model,
    dialect: Dialect,
    regions: Vec<Region>,
}

/// A region's graph after saturation.
pub struct Saturated<'a>(Draft<'a>, Classes);

/// A region's candidates after extraction.
pub struct Candidates<'a>(Draft<'a>, Vec<TermId>);

impl Stages {
    /// Leaves out the regions that have no samples.
    pub fn of(text: &[u8]) -> Result<Stages, Error> {
        let (module, mut regions) = (Module::parse("bench.ll", text)?, Vec::new());
        for definition in &module.definitions {
            let function = module.function(definition)?;
            let (context, roots) = (Context::of(&function), reachable(&function));
            let carved = roots
                .into_iter()
                .filter_map(|it| cut(&function, &context, it, View::Integers, false));
            regions.extend(carved.map(|it| it.0));
        }
        let regions = regions.into_iter().unique().filter(|it| !Samples::new(it).is_empty());
        Ok(Stages {
            engine: Engine::new(&Options::default())?,
            model: Model::ir(),
            dialect: Dialect::of(&module),
            regions: regions.collect(),
        })
    }

    /// Samples each region too.
    pub fn saturate<'a>(&'a self) -> Vec<Saturated<'a>> {
        let saturate = |region: &'a Region| {
            let mut draft = Draft::new(region, &self.model, self.dialect);
            let mut graph = Graph::new(region, &mut Samples::new(region), false);
            graph.saturate(self.engine.book(Goal::Ir), self.engine.plan.graph);
            let classes = graph.classes(&mut draft);
            Saturated(draft, classes)
        };
        self.regions.iter().map(saturate).collect()
    }

    /// Finds the terms that are cheaper than each region.
    pub fn extract<'a>(&self, graphs: Vec<Saturated<'a>>) -> Vec<Candidates<'a>> {
        let steps = self.engine.plan.extraction_steps;
        let extract = |Saturated(mut draft, classes): Saturated<'a>| {
            let limit = draft.original_cost();
            let terms = extract(&mut draft, &classes, limit, steps).candidates;
            Candidates(draft, terms)
        };
        graphs.into_iter().map(extract).collect()
    }

    /// Judges the cheapest candidate of each region.
    pub fn prove(&self, candidates: Vec<Candidates>) {
        crate::solve::forget_answers();
        for Candidates(draft, terms) in candidates {
            let Some(&term) = terms.first() else { continue };
            let mut judge = Judge::new(draft.region, self.engine.plan.proof);
            black_box(judge.examine(&draft.terms, &term.into()).is_ok());
        }
    }
}
