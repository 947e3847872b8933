//! One version of a function, with its report.

use std::hash::{DefaultHasher, Hash, Hasher};

use itertools::Itertools;

use super::function::{Done, optimize_function};
use super::recipe::Recipe;
use super::report::{Counts, FunctionReport, OVER_REALS};
use super::trail::{Finds, Trail};
use super::{Engine, Job, flow, gpu};
use crate::gate::Gate;
use crate::ir::{Definition, Edits, Function, InstId};
use crate::target::Model;

#[derive(Clone)]
pub(crate) struct Attempt {
    pub(crate) report: FunctionReport,
    pub(super) edits: Edits,
    pub(super) model: Model,
    /// For each change: the instruction of the text at which it was made.
    pub(super) sites: Vec<InstId>,
    finds: Finds,
    /// Whether it follows a recipe, and so has been judged.
    pub(super) is_recalled: bool,
}

impl Attempt {
    /// `None` if it came from one, or has advice that only a whole search gives.
    pub(crate) fn recipe(&self) -> Option<Recipe> {
        let sites = self.sites.iter().map(|it| it.0).sorted().dedup();
        (!self.is_recalled && self.report.peeling.is_empty()).then(|| Recipe {
            sites: self.is_changed().then(|| sites.collect()),
            finds: self.finds.clone(),
            digest: self.digest(),
            counts: self.report.counts.clone(),
            machine: self.report.machine.clone(),
        })
    }

    /// It leaves out the numbers of attributes and metadata.
    fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.report.counts.instructions_after.hash(&mut hasher);
        for change in &self.report.changes {
            (&change.root, &change.result, &change.rules).hash(&mut hasher);
            change.after.iter().for_each(|line| line.split(['!', '#']).next().hash(&mut hasher));
        }
        hasher.finish()
    }

    pub(super) fn is_changed(&self) -> bool {
        !self.report.changes.is_empty() || self.report.counts.unused > 0
    }

    /// Leaves the function as it came.
    pub(super) fn take_back(&mut self) {
        let FunctionReport { counts, changes, .. } = &mut self.report;
        let none = Counts { instructions_after: counts.instructions_before, ..Counts::default() };
        *counts = counts.with_outcome_of(&none, std::mem::take(changes).len());
        (self.edits, self.sites, self.finds) = Default::default();
    }
}

impl Job<'_> {
    pub(super) fn attempt(
        &self,
        engine: &Engine,
        definition: &Definition,
        function: Function,
        trail: Trail,
    ) -> Attempt {
        if function.attribute("optnone").is_some() {
            let mut attempt = self.left_alone(definition, &function);
            attempt.report.peeling = flow::peeling(&function);
            return attempt;
        }
        let (gpu, model) = (self.options.gpu(&function, self.dialect), self.model(&function));
        let processor = (gpu, self.target.extensions(&function));
        let Done { mut function, mut counts, mut changes, sites, finds } =
            optimize_function(function, engine, model.clone(), self.dialect, processor, trail);
        let peeling = flow::peeling(&function);
        if self.options.amdgpu_atomics {
            let gate = Gate::new(function, self.dialect, self.options.prover).on(gpu);
            let combined;
            (function, combined) = gpu::combine_atomics(gate);
            changes.extend(combined);
        }
        counts.axioms = changes.iter().filter(|it| !it.is_proved()).count();
        counts.over_reals = changes.iter().filter(|it| it.verdict == OVER_REALS).count();
        counts.changes = changes.len() - counts.axioms;
        counts.instructions_after = function.instruction_count();
        let (name, line) = (definition.name.clone(), definition.line);
        let cost_model = model.name();
        let report =
            FunctionReport { name, line, cost_model, counts, changes, peeling, machine: None };
        Attempt {
            report,
            edits: Edits::of(&function, self.dialect),
            model,
            sites,
            finds,
            is_recalled: false,
        }
    }

    /// `None` if `recipe` leads to another result than it did.
    pub(super) fn follow(
        &self,
        engine: &Engine,
        (definition, function): (&Definition, Function),
        recipe: &Recipe,
    ) -> Option<Attempt> {
        let mut attempt = match &recipe.sites {
            Some(sites) => {
                let trail =
                    Trail::along(sites.iter().copied().map(InstId), Some(recipe.finds.clone()));
                self.attempt(engine, definition, function, trail)
            }
            None => self.left_alone(definition, &function),
        };
        (attempt.digest() == recipe.digest).then_some(())?;
        attempt.report.counts = recipe.counts.clone();
        attempt.report.machine = recipe.machine.clone();
        Some(Attempt { is_recalled: true, ..attempt })
    }

    fn left_alone(&self, definition: &Definition, function: &Function) -> Attempt {
        let (model, size) = (self.model(function), function.instruction_count());
        let report = FunctionReport {
            name: definition.name.clone(),
            line: definition.line,
            cost_model: model.name(),
            counts: Counts {
                instructions_before: size,
                instructions_after: size,
                ..Counts::default()
            },
            changes: Vec::new(),
            peeling: Vec::new(),
            machine: None,
        };
        let edits = Edits::of(function, self.dialect);
        Attempt { report, edits, model, sites: Vec::new(), finds: Finds::new(), is_recalled: false }
    }

    fn model(&self, function: &Function) -> Model {
        let gpu = self.options.gpu(function, self.dialect);
        let model = self.target.model(function).on(gpu.map(|it| it.subtarget));
        if self.is_judged { model.judged() } else { model }
    }
}
