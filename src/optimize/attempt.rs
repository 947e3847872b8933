//! One version of a function, with its report.

use rustc_hash::FxHashSet;

use super::function::{Done, optimize_function};
use super::report::{Counts, FunctionReport, OVER_REALS};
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
}

impl Attempt {
    pub(super) fn is_changed(&self) -> bool {
        !self.report.changes.is_empty() || self.report.counts.unused > 0
    }

    /// Leaves the function as it came.
    pub(super) fn take_back(&mut self) {
        let FunctionReport { counts, changes, .. } = &mut self.report;
        let none = Counts { instructions_after: counts.instructions_before, ..Counts::default() };
        *counts = counts.with_outcome_of(&none, std::mem::take(changes).len());
        (self.edits, self.sites) = Default::default();
    }
}

impl Job<'_> {
    /// With `allowed`, changes are made only at those sites.
    pub(super) fn attempt(
        &self,
        engine: &Engine,
        definition: &Definition,
        function: Function,
        allowed: Option<&FxHashSet<InstId>>,
    ) -> Attempt {
        let gpu = self.options.gpu(&function, self.dialect);
        let model = self.target.model(&function).on(gpu.map(|it| it.subtarget));
        let model = if self.is_judged { model.judged() } else { model };
        let is_left_alone = function.attribute("optnone").is_some();
        let Done { mut function, mut counts, mut changes, sites } = if is_left_alone {
            let counts =
                Counts { instructions_before: function.instruction_count(), ..<_>::default() };
            Done { function, counts, changes: Vec::new(), sites: Vec::new() }
        } else {
            let processor = (gpu, self.target.extensions(&function));
            optimize_function(function, engine, model.clone(), self.dialect, processor, allowed)
        };
        let peeling = flow::peeling(&function);
        if self.options.amdgpu_atomics && !is_left_alone {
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
        Attempt { report, edits: Edits::of(&function, self.dialect), model, sites }
    }
}
