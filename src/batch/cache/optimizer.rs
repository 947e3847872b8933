//! Optimizes whole modules, and looks in the cache first: for the module, and then for its functions.
//!
//! Invariant: a hit gives the bytes that a search would. That of a module parses nothing.

use std::path::PathBuf;
use std::sync::OnceLock;

use bstr::ByteSlice;
use indicatif::ProgressBar;
use serde::{Deserialize, Serialize};

use super::delta;
use super::entries::Cache;
use super::key::Key;
use crate::error::Error;
use crate::files::Guard;
use crate::ir::{Fingerprints, Module};
use crate::optimize::report::{Machine, Report};
use crate::optimize::{Attempt, Engine, Job, Measure, Optimized, Options};
use crate::target::Backend;
use crate::target::llvm::Tools;

/// In megabytes.
const CACHE_SIZE: u32 = 4096;

type Entries = Vec<(Key, Vec<u8>)>;

/// The flags that `opt`, `batch` and `cc` share.
#[derive(Clone, Debug, clap::Args)]
pub(crate) struct Settings {
    #[command(flatten)]
    measure: Measure,
    /// Keep results in this SQLite file, and reuse them; it is made if absent
    #[arg(long, value_name = "FILE")]
    pub(crate) cache: Option<PathBuf>,
    /// Drop the oldest results when the cache outgrows this many megabytes [default: 4096]
    #[arg(long, value_name = "MB")]
    pub(crate) cache_size: Option<u32>,
    #[command(flatten)]
    pub(crate) options: Options,
}

impl Settings {
    /// A guard that knows the rules and the cost table as inputs. The cache is not among them.
    pub(crate) fn guard(&self) -> Guard {
        Guard::default().rules(&self.options.rules).files(&self.options.cost_table)
    }

    /// Everything but the module that a result depends on.
    pub(crate) fn key(&self, tools: &Tools) -> Result<Key, Error> {
        self.key_with(&Backend::llc(tools))
    }

    fn key_with(&self, backend: &Backend) -> Result<Key, Error> {
        let judge = self.measure.uses(backend, &self.options).then(|| backend.identity());
        let judge = judge.transpose()?.map(|it| (it, self.measure.measure));
        Ok(Key::of_options(&self.options)?.and(format!("{judge:?}")))
    }

    /// Finds the mistakes that would make every module fail.
    pub(crate) fn check(&self) -> Result<(), Error> {
        Job::new(&Module::parse("", b"")?, &self.options)?;
        if !self.options.rules.is_empty() {
            Engine::new(&self.options)?;
        }
        Ok(())
    }
}

pub(crate) struct Optimizer<'a> {
    settings: &'a Settings,
    backend: Backend,
    /// With the key of all settings, and that of the options alone.
    cache: Option<(Cache, Key, Key)>,
    engine: OnceLock<Engine>,
}

/// An error, by whether other modules can still be optimized.
pub(crate) enum Failure {
    OfModule(Error),
    OfRun(Error),
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Error {
        let (Failure::OfModule(error) | Failure::OfRun(error)) = failure;
        error
    }
}

/// What the changes to a module saved.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Gain {
    pub(crate) changes: i64,
    pub(crate) instructions: i64,
    pub(crate) removed: i64,
    /// In the functions that the back end judged.
    pub(crate) machine_removed: i64,
}

impl Gain {
    fn of(Report { totals, functions, .. }: &Report) -> Gain {
        let machines = functions.iter().filter_map(|it| it.machine.as_ref());
        let saved = |it: &Machine| it.instructions_before as i64 - it.instructions_after as i64;
        Gain {
            changes: (totals.changes + totals.axioms) as i64,
            instructions: totals.instructions_before as i64,
            removed: totals.instructions_before as i64 - totals.instructions_after as i64,
            machine_removed: machines.map(saved).sum(),
        }
    }
}

/// An optimized module.
#[derive(Serialize, Deserialize)]
pub(crate) struct Product {
    #[serde(skip)]
    pub(crate) text: Vec<u8>,
    #[serde(skip)]
    pub(crate) is_cached: bool,
    pub(crate) llvm_version: u32,
    pub(crate) notes: Vec<String>,
    /// The totals, for people.
    pub(crate) summary: String,
    pub(crate) gain: Gain,
    /// The report as JSON, with an empty `file` and no `notes`.
    #[serde(skip)]
    bare_report: String,
}

impl<'a> Optimizer<'a> {
    pub(crate) fn new(settings: &'a Settings, tools: &Tools) -> Result<Optimizer<'a>, Error> {
        Optimizer::judged_by(settings, Backend::llc(tools))
    }

    pub(crate) fn judged_by(
        settings: &'a Settings,
        backend: Backend,
    ) -> Result<Optimizer<'a>, Error> {
        let open = |path: &PathBuf| {
            let (options, key) =
                (Key::of_options(&settings.options)?, settings.key_with(&backend)?);
            Ok::<_, Error>((Cache::open(path)?, key, options))
        };
        let cache = settings.cache.as_ref().map(open).transpose()?;
        Ok(Optimizer { settings, backend, cache, engine: OnceLock::new() })
    }

    /// `file` names `text` in messages.
    pub(crate) fn optimize(
        &self,
        file: &str,
        text: &[u8],
        progress: &ProgressBar,
    ) -> Result<Product, Failure> {
        let Some((cache, settings, options)) = &self.cache else {
            return Ok(self.search(file, text, progress)?.0);
        };
        let key = settings.and("module").and(text);
        if let Some(value) = cache.get(key).map_err(Failure::OfRun)? {
            return Ok(Product::decode(text, &value).expect("this code wrote what its key names"));
        }
        let (product, mut entries) = self.search(file, text, progress)?;
        // A file that was saved meanwhile would put its results under the key of the old one.
        if Key::of_options(&self.settings.options).map_err(Failure::OfRun)? != *options {
            let cause = "the rules or the cost table changed during the run";
            return Err(Failure::OfRun(Error::Usage(cause.into())));
        }
        entries.push((key, product.encode(text)));
        cache.put(entries).map_err(Failure::OfRun)?;
        let megabytes = self.settings.cache_size.unwrap_or(CACHE_SIZE);
        cache.shrink_to(i64::from(megabytes) << 20).map_err(Failure::OfRun)?;
        Ok(product)
    }

    /// Also returns what the cache should keep of the functions.
    fn search(
        &self,
        file: &str,
        text: &[u8],
        progress: &ProgressBar,
    ) -> Result<(Product, Entries), Failure> {
        let module = Module::parse(file, text).map_err(Failure::OfModule)?;
        let mut job = Job::new(&module, &self.settings.options).map_err(Failure::OfModule)?;
        let engine = self.engine().map_err(Failure::OfRun)?;
        engine.make_room();
        let keys = self.recall(&mut job).map_err(Failure::OfRun)?;
        let run = job.run_judged(engine, (&self.backend, self.settings.measure), progress);
        let run = run.map_err(Failure::OfModule)?;
        let entry = |(key, attempt): (Key, &Attempt)| {
            Some((key, serde_json::to_vec(&attempt.recipe()?).ok()?))
        };
        let entries =
            keys.into_iter().zip(&run).filter(|_| !job.is_makeshift()).filter_map(entry).collect();
        let Optimized { text, mut report } = job.finish(run);
        report.file.clear();
        let product = Product {
            text,
            is_cached: false,
            llvm_version: report.llvm_version,
            notes: std::mem::take(&mut report.notes),
            summary: report.totals.to_string(),
            gain: Gain::of(&report),
            bare_report: pretty(&report),
        };
        Ok((product, entries))
    }

    /// Gives `job` the recipes that the cache has, and returns the key of each function.
    fn recall(&self, job: &mut Job) -> Result<Vec<Key>, Error> {
        let Some((cache, settings, _)) = &self.cache else { return Ok(Vec::new()) };
        let common = settings.and("function").and(format!("{:?}", job.dialect));
        let mut prints = Fingerprints::new(job.module);
        let keys: Vec<Key> = job.selected.iter().map(|it| common.and(prints.of(it))).collect();
        let recipe =
            |&key: &Key| Ok(cache.get(key)?.and_then(|it| serde_json::from_slice(&it).ok()));
        job.recipes = keys.iter().map(recipe).collect::<Result<_, Error>>()?;
        Ok(keys)
    }

    fn engine(&self) -> Result<&Engine, Error> {
        if let Some(engine) = self.engine.get() {
            return Ok(engine);
        }
        let engine = Engine::new(&self.settings.options)?;
        Ok(self.engine.get_or_init(|| engine))
    }
}

impl Product {
    /// The file that `--report` writes.
    ///
    /// The two fields are set in the text, which keeps the order of all others without naming them.
    /// No string holds a raw line end, so each pattern matches only at the top level.
    pub(crate) fn report(&self, file: &str) -> String {
        let notes = pretty(&self.notes).replace('\n', "\n  ");
        let named = format!("\n  \"file\": {}", pretty(&file));
        let report = self.bare_report.replacen("\n  \"file\": \"\"", &named, 1);
        report.replacen("\n  \"notes\": []", &format!("\n  \"notes\": {notes}"), 1) + "\n"
    }

    /// Two JSON texts, each ended by a zero byte, and the delta.
    fn encode(&self, input: &[u8]) -> Vec<u8> {
        let delta = delta::encode(input, &self.text);
        [pretty(self).as_bytes(), self.bare_report.as_bytes(), &delta].join(&0)
    }

    fn decode(input: &[u8], value: &[u8]) -> Option<Product> {
        let (head, rest) = value.split_once_str("\0")?;
        let (report, delta) = rest.split_once_str("\0")?;
        Some(Product {
            text: delta::decode(input, delta)?,
            is_cached: true,
            bare_report: report.to_str().ok()?.to_string(),
            ..serde_json::from_slice(head).ok()?
        })
    }
}

fn pretty(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("reports have only text as keys")
}
