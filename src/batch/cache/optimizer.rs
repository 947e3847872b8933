//! Optimizes whole modules, and looks in the cache first.
//!
//! Invariant: a hit gives the bytes that a search would, and parses neither the module nor a rule.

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
use crate::ir::Module;
use crate::optimize::{Engine, Job, Optimized, Options};
use crate::target::llvm::Tools;

/// The flags that `opt`, `batch` and `cc` share.
#[derive(Clone, Debug, clap::Args)]
pub(crate) struct Settings {
    /// Compile with llc, and keep a function's changes only if its machine code is no longer
    #[arg(long)]
    measure: bool,
    /// Keep results in this SQLite file, and reuse them; it is made if absent
    #[arg(long, value_name = "FILE")]
    pub(crate) cache: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

impl Settings {
    /// A guard that knows the rules and the cost table as inputs. The cache is not among them.
    pub(crate) fn guard(&self) -> Guard {
        Guard::default().rules(&self.options.rules).files(&self.options.cost_table)
    }

    pub(crate) fn rules(&self) -> &[PathBuf] {
        &self.options.rules
    }

    /// Everything but the module that a result depends on.
    pub(crate) fn key(&self, tools: &Tools) -> Result<Key, Error> {
        let llc = if self.measure { tools.identity("llc")? } else { String::new() };
        Ok(Key::of_options(&self.options)?.and(llc))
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
    tools: &'a Tools,
    cache: Option<(Cache, Key)>,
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
    /// The report as JSON, with an empty `file` and no `notes`.
    #[serde(skip)]
    bare_report: String,
}

impl<'a> Optimizer<'a> {
    pub(crate) fn new(settings: &'a Settings, tools: &'a Tools) -> Result<Optimizer<'a>, Error> {
        let open = |path: &PathBuf| {
            let key = settings.key(tools)?;
            Ok::<_, Error>((Cache::open(path)?, key))
        };
        let cache = settings.cache.as_ref().map(open).transpose()?;
        Ok(Optimizer { settings, tools, cache, engine: OnceLock::new() })
    }

    /// `file` names `text` in messages.
    pub(crate) fn optimize(
        &self,
        file: &str,
        text: &[u8],
        progress: &ProgressBar,
    ) -> Result<Product, Failure> {
        let Some((cache, settings)) = &self.cache else { return self.search(file, text, progress) };
        let key = settings.and("module").and(text);
        if let Some(value) = cache.get(key).map_err(Failure::OfRun)? {
            return Ok(Product::decode(text, &value).expect("this code wrote what its key names"));
        }
        let product = self.search(file, text, progress)?;
        // A file that was saved meanwhile would put its results under the key of the old one.
        if self.settings.key(self.tools).map_err(Failure::OfRun)? != *settings {
            let cause = "the rules or the cost table changed during the run";
            return Err(Failure::OfRun(Error::Usage(cause.into())));
        }
        cache.put(vec![(key, product.encode(text))]).map_err(Failure::OfRun)?;
        Ok(product)
    }

    fn search(&self, file: &str, text: &[u8], progress: &ProgressBar) -> Result<Product, Failure> {
        let module = Module::parse(file, text).map_err(Failure::OfModule)?;
        let mut job = Job::new(&module, &self.settings.options).map_err(Failure::OfModule)?;
        let engine = self.engine().map_err(Failure::OfRun)?;
        engine.make_room();
        let mut optimized = job.finish(job.run(engine, progress).map_err(Failure::OfModule)?);
        if self.settings.measure {
            optimized = job.measure(engine, self.tools, optimized).map_err(Failure::OfModule)?;
        }
        let Optimized { text, mut report } = optimized;
        report.file.clear();
        Ok(Product {
            text,
            is_cached: false,
            llvm_version: report.llvm_version,
            notes: std::mem::take(&mut report.notes),
            summary: report.totals.to_string(),
            bare_report: pretty(&report),
        })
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
