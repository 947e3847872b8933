//! Optimizes a module, its functions in parallel.
//!
//! Invariant: the output is the same for any number of threads.

mod apply;
mod attempt;
#[cfg(feature = "bench")]
pub mod benchmarks;
mod checked;
mod compare;
mod credit;
mod engine;
pub(crate) mod explain;
mod flow;
mod function;
mod gpu;
mod group;
mod heat;
mod lanewise;
mod measure;
mod memory;
mod native;
mod options;
mod pair;
mod pass;
mod prints;
mod recipe;
pub(crate) mod report;
mod reshape;
mod shapes;
mod trail;
mod vector;

use std::cmp::Reverse;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use globset::{Glob, GlobSetBuilder};
use indicatif::ProgressBar;
use itertools::Itertools;
use rayon::iter::{ParallelBridge, ParallelIterator};

pub(crate) use attempt::Attempt;
pub(crate) use compare::side_by_side;
pub(crate) use engine::Engine;
pub(crate) use measure::Measure;
pub use options::Options;
pub(crate) use pass::reachable;

use self::recipe::Recipe;
use self::trail::Trail;
use crate::error::Error;
use crate::ir::{Definition, Dialect, Function, Module, write_module};
use crate::optimize::report::{Change, Counts, REPORT_VERSION, Report};
use crate::search::Effort;
use crate::target::{Backend, Target};

/// An optimized module.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Optimized {
    /// Textual IR. It is bytes because a comment or a string need not be UTF-8.
    pub text: Vec<u8>,
    /// What was changed, and why.
    pub report: Report,
}

/// Optimizes the textual IR `text`, on rayon's current thread pool. `file` names it in messages.
///
/// ```
/// let ir = "define i8 @f(i8 %x, i8 %y) {
///   %min = call i8 @llvm.umin.i8(i8 %x, i8 %y)
///   %r = sub i8 %x, %min
///   ret i8 %r
/// }";
/// let optimized = peepsat::optimize("f.ll", ir.as_bytes(), &peepsat::Options::default())?;
/// assert!(String::from_utf8_lossy(&optimized.text).contains("%r = call i8 @llvm.usub.sat.i8"));
/// assert_eq!(optimized.report.totals.instructions_after, 2);
/// # Ok::<(), peepsat::Error>(())
/// ```
///
/// # Errors
///
/// If the module, a rule file or a cost table is malformed, or a rule is wrong.
pub fn optimize(file: &str, text: &[u8], options: &Options) -> Result<Optimized, Error> {
    let module = Module::parse(file, text)?;
    let job = Job::new(&module, options)?;
    Ok(job.finish(job.run(&Engine::new(options)?, &ProgressBar::hidden())?))
}

/// What became of the selected functions.
pub(crate) type Run = Vec<Attempt>;

/// One module with the options applied to it.
pub(crate) struct Job<'a> {
    pub(crate) module: &'a Module<'a>,
    pub(crate) target: Target,
    pub(crate) dialect: Dialect,
    pub(crate) selected: Vec<&'a Definition>,
    /// From earlier runs, by the position in `selected`.
    pub(crate) recipes: Vec<Option<Recipe>>,
    options: &'a Options,
    /// Whether the back end will judge the changes.
    is_judged: bool,
    notes: Vec<String>,
}

impl<'a> Job<'a> {
    pub(crate) fn new(module: &'a Module<'a>, options: &'a Options) -> Result<Job<'a>, Error> {
        let usage = |error: globset::Error| Error::Usage(format!("--func: {error}"));
        let names =
            options.func.iter().map(|name| name.strip_prefix('@').unwrap_or(name)).collect_vec();
        let is_defined = |name: &str| module.definitions.iter().any(|it| it.name == name);
        let mut globs = GlobSetBuilder::new();
        // Mangled names hold brackets and the like, so the name of a function means just that one.
        for name in names.iter().filter(|name| !is_defined(name)) {
            globs.add(Glob::new(name).map_err(usage)?);
        }
        let globs = globs.build().map_err(usage)?;
        let is_selected = |it: &&Definition| {
            names.is_empty() || names.contains(&it.name.as_str()) || globs.is_match(&it.name)
        };
        Ok(Job {
            module,
            target: Target::new(&options.request(), module.triple.as_deref())?,
            dialect: options
                .llvm_version
                .map_or_else(|| Dialect::of(module), |version| Dialect { version, certain: true }),
            selected: module.definitions.iter().filter(is_selected).collect(),
            recipes: Vec::new(),
            options,
            is_judged: false,
            notes: Vec::new(),
        })
    }

    /// Optimizes the selected functions. The result is in the order of the text.
    pub(crate) fn run(&self, engine: &Engine, progress: &ProgressBar) -> Result<Run, Error> {
        let all = self.module.definitions.iter().collect_vec();
        let check = || in_parallel(&all, |_, it| self.function(it).map(drop));
        // A fault in the last function should not have to wait for a long search in all others.
        if engine.effort == Effort::Max || self.selected.len() < all.len() {
            check()?;
        }
        // Which fault a search meets first is a matter of chance.
        self.search(engine, progress).or_else(|error| check().and(Err(error)))
    }

    pub(crate) fn function(&self, definition: &'a Definition) -> Result<Function<'a>, Error> {
        self.module.function_on(definition, self.options.processor())
    }

    /// `run`, where `backend` judges the changes as far as `measure` asks for that.
    pub(crate) fn run_judged(
        &mut self,
        engine: &Engine,
        (backend, measure): (&Backend, Measure),
        progress: &ProgressBar,
    ) -> Result<Run, Error> {
        let backend =
            Backend { tools: backend.tools.preferring(self.dialect.version), ..backend.clone() };
        self.is_judged = measure.uses(&backend, self.options);
        let run = self.run(engine, progress)?;
        if !self.is_judged {
            return Ok(run);
        }
        match self.measure(engine, &backend, measure.measure, run) {
            Err(Error::Llvm(cause)) if !measure.measure => {
                let cause = cause.lines().next().unwrap_or_default();
                self.notes.push(format!("only the cost tables judged the changes: {cause}"));
                (self.is_judged, self.recipes) = (false, Vec::new());
                self.run(engine, &ProgressBar::hidden())
            }
            run => run,
        }
    }

    fn search(&self, engine: &Engine, progress: &ProgressBar) -> Result<Run, Error> {
        progress.set_length(self.selected.iter().map(|it| it.size() as u64).sum());
        let has_failed = AtomicBool::new(false);
        let attempt = |at: usize, definition: &'a Definition| {
            let recipe = self.recipes.get(at).and_then(Option::as_ref);
            if let Some(recipe) = recipe
                && let Some(attempt) =
                    self.follow(engine, (definition, self.function(definition)?), recipe)
            {
                return Ok(attempt);
            }
            Ok(self.attempt(engine, definition, self.function(definition)?, Trail::default()))
        };
        in_parallel(&self.selected, |at, definition| {
            if has_failed.load(Relaxed) {
                return Err(Error::Usage("another function is malformed".into()));
            }
            let attempt = attempt(at, definition).inspect_err(|_| has_failed.store(true, Relaxed));
            progress.inc(definition.size() as u64);
            attempt
        })
    }

    /// Whether the back end failed, so that the run is not what was asked for.
    pub(crate) fn is_makeshift(&self) -> bool {
        !self.notes.is_empty()
    }

    /// What the user should hear of the target.
    pub(crate) fn notes(&self) -> Vec<String> {
        [self.target.notes(), self.notes.clone()].concat()
    }

    pub(crate) fn finish(&self, run: Run) -> Optimized {
        let (functions, edits): (Vec<_>, _) =
            run.into_iter().map(|it| (it.report, it.edits)).unzip();
        let mut notes = self.notes();
        if self.selected.is_empty() && !self.options.func.is_empty() {
            notes.push(format!("no function matches --func {}", self.options.func.join(", ")));
        }
        if self.options.amdgpu_atomics && self.options.gpu_triple(self.module).is_none() {
            notes.push("--amdgpu-atomics does nothing: the target is not amdgcn".to_string());
        }
        let axioms = functions.iter().flat_map(|it| &it.changes).filter_map(Change::axiom);
        let report = Report {
            axioms: axioms.unique_by(|it| it.name).copied().collect(),
            version: REPORT_VERSION,
            peepsat: env!("CARGO_PKG_VERSION"),
            file: self.module.file.to_string(),
            llvm_version: self.dialect.version,
            effort: self.options.effort,
            notes,
            totals: functions.iter().fold(Counts::default(), |sum, it| sum.add(&it.counts)),
            functions,
        };
        Optimized { text: write_module(self.module, edits), report }
    }
}

/// The largest functions go first, so that no thread is left with one at the end.
fn in_parallel<'a, T: Send>(
    definitions: &[&'a Definition],
    work: impl Fn(usize, &'a Definition) -> Result<T, Error> + Sync,
) -> Result<Vec<T>, Error> {
    let queue = definitions.iter().enumerate().sorted_by_key(|(_, it)| Reverse(it.size()));
    let results: Vec<_> = queue.par_bridge().map(|(at, it)| (at, work(at, it))).collect();
    results.into_iter().sorted_by_key(|result| result.0).map(|result| result.1).collect()
}
