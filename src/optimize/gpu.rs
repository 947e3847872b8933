//! Optimizes a module for AMDGPU: the search takes turns with the folds of intrinsics.
//!
//! Invariant: each step reads the text that the last one wrote, and definitions keep their order.

use std::collections::BTreeMap;

use indicatif::ProgressBar;
use itertools::Itertools;

use super::{Engine, Job, Run};
use crate::error::Error;
use crate::ir::{Edits, Function, Module, write_module};
use crate::optimize::report::{Counts, FunctionReport};
use crate::search::gpu::{self, Proofs, Settings, Stage};
use crate::target::Goal;

/// How often the folds may open the way for another search.
const MAX_TURNS: usize = 3;
/// A chain of calls that each fold once the last has takes a round for each.
const MAX_ROUNDS: usize = 64;

impl Job<'_> {
    /// The triple, if it is one of AMDGPU's.
    pub(super) fn gpu_triple(&self) -> Option<&str> {
        let triple = self.options.mtriple.as_deref().or(self.module.triple.as_deref());
        triple.filter(|it| it.split('-').next() == Some("amdgcn"))
    }

    pub(super) fn run_for_gpu(
        &self,
        triple: &str,
        engine: &Engine,
        progress: &ProgressBar,
    ) -> Result<Run, Error> {
        let options = self.options;
        let settings = Settings {
            triple,
            cpu: options.mcpu.as_deref(),
            features: options.mattr.as_deref(),
            dialect: self.dialect,
            for_machines: options.cost != Some(Goal::Ir),
            proved_only: options.proved_only,
            proofs: Proofs::new(options.prover),
        };
        let start = self.in_parallel(self.selected.iter().copied(), |definition, function| {
            let counts =
                Counts { instructions_before: function.instruction_count(), ..Counts::default() };
            let index = self.module.definitions.partition_point(|it| it.is_before(definition));
            (
                index,
                FunctionReport {
                    name: definition.name.clone(),
                    line: definition.line,
                    cost_model: self.target.model(&function).name(),
                    counts,
                    changes: Vec::new(),
                    peeling: Vec::new(),
                },
            )
        })?;
        let selected = start.iter().map(|it| it.0).collect_vec();
        let all = start
            .iter()
            .filter(|it| !self.spared.contains(&it.1.name))
            .map(|it| it.0)
            .collect_vec();
        let mut work = Work {
            job: self,
            settings,
            text: self.module.text.to_vec(),
            index_to_report: start.into_iter().collect(),
        };
        work.rewrite(Stage::Fold, &all)?;
        // The search has no price for the forms, and could take apart what would become one.
        work.rewrite(Stage::Form, if work.settings.for_machines { &all } else { &[] })?;
        let mut changed = work.search(engine, progress, &all, true)?;
        for _ in 1..MAX_TURNS {
            let folded = work.rewrite(Stage::Fold, &changed)?;
            changed = work.search(engine, &ProgressBar::hidden(), &folded, false)?;
        }
        for (stage, is_wanted) in
            [(Stage::Form, work.settings.for_machines), (Stage::Atomics, options.amdgpu_atomics)]
        {
            work.rewrite(stage, if is_wanted { &all } else { &[] })?;
        }
        for (index, count) in
            work.each(&selected, |_, function| (function.instruction_count(), Edits::default()))?
        {
            work.report(index).counts.instructions_after = count;
        }
        let functions =
            work.index_to_report.into_values().map(|it| (it, Edits::default())).collect();
        Ok(Run { functions, text: Some(work.text) })
    }
}

/// A module on its way. Functions are known by their index among the definitions.
struct Work<'a> {
    job: &'a Job<'a>,
    settings: Settings<'a>,
    text: Vec<u8>,
    index_to_report: BTreeMap<usize, FunctionReport>,
}

impl Work<'_> {
    fn report(&mut self, index: usize) -> &mut FunctionReport {
        self.index_to_report.get_mut(&index).expect("only selected functions are worked on")
    }

    /// Runs `step` on the functions at `indices`, and makes its edits.
    fn each<T: Send>(
        &mut self,
        indices: &[usize],
        step: impl Fn(&Settings, Function) -> (T, Edits) + Sync,
    ) -> Result<Vec<(usize, T)>, Error> {
        if indices.is_empty() {
            return Ok(Vec::new());
        }
        let module = Module::parse(self.job.module.file, &self.text)?;
        let job = self.job.on(&module, indices)?;
        let results = job.in_parallel(job.selected.iter().copied(), |_, function| {
            step(&self.settings, function)
        })?;
        let (results, edits): (Vec<T>, Vec<Edits>) = results.into_iter().unzip();
        self.text = write_module(&module, edits);
        Ok(indices.iter().copied().zip(results).collect())
    }

    /// Runs `stage` until it finds nothing more. Returns the functions that it changed.
    fn rewrite(&mut self, stage: Stage, indices: &[usize]) -> Result<Vec<usize>, Error> {
        let (mut pending, mut changed) = (indices.to_vec(), Vec::new());
        for round in 0.. {
            // Copies must not outlast the rounds.
            let (stage, is_changed) = ((round < MAX_ROUNDS).then_some(stage), round > 0);
            let results = self.each(&pending, |settings, function| {
                match gpu::round(&function, stage, settings, is_changed) {
                    Some((edits, changes)) => (Some(changes), edits),
                    None => (None, Edits::default()),
                }
            })?;
            pending.clear();
            for (index, changes) in results.into_iter().filter_map(|(index, it)| Some((index, it?)))
            {
                let (report, proved) =
                    (self.report(index), changes.iter().filter(|it| it.is_proved()).count());
                report.counts.changes += proved;
                report.counts.axioms += changes.len() - proved;
                report.changes.extend(changes);
                pending.push(index);
            }
            if round == 0 {
                changed.clone_from(&pending);
            }
            if pending.is_empty() {
                break;
            }
        }
        self.each(&changed, |settings, function| ((), function.renumbering(settings.dialect)))?;
        Ok(changed)
    }

    /// Returns the functions that the search changed.
    fn search(
        &mut self,
        engine: &Engine,
        progress: &ProgressBar,
        indices: &[usize],
        is_first: bool,
    ) -> Result<Vec<usize>, Error> {
        if indices.is_empty() {
            return Ok(Vec::new());
        }
        let module = Module::parse(self.job.module.file, &self.text)?;
        let results = self.job.on(&module, indices)?.search(engine, progress)?;
        let (reports, edits): (Vec<FunctionReport>, Vec<Edits>) = results.into_iter().unzip();
        self.text = write_module(&module, edits);
        let mut changed = Vec::new();
        for (&index, FunctionReport { mut counts, changes, peeling, .. }) in
            indices.iter().zip(reports)
        {
            changed.extend(
                (!changes.is_empty() || counts.instructions_after < counts.instructions_before)
                    .then_some(index),
            );
            counts.instructions_before = 0;
            let report = self.report(index);
            if is_first {
                report.peeling = peeling;
            } else {
                counts.unmodelled.clear();
            }
            report.counts = counts.add(&report.counts);
            report.changes.extend(changes);
        }
        Ok(changed)
    }
}

impl Job<'_> {
    /// The same job on the definitions at `indices` of a later form of its module.
    fn on<'b>(&'b self, module: &'b Module<'b>, indices: &[usize]) -> Result<Job<'b>, Error> {
        let selected = indices.iter().map(|&index| &module.definitions[index]).collect();
        Ok(Job { dialect: self.dialect, selected, ..Job::new(module, self.options)? })
    }
}
