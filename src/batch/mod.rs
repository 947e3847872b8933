//! Optimizes whole corpora into a folder, and reports on, compares and merges such runs.
//!
//! Invariant: the outputs and the reports, measured times apart, depend only on the inputs and the
//! flags: not on the number of jobs, the cache, shards, or how often the run was killed.

pub(crate) mod cache;
mod compare;
mod folder;
mod harvest;
mod inputs;
mod merge;
mod page;
mod pool;
mod shard;
mod summary;
mod worker;

use std::collections::HashSet;
use std::path::PathBuf;
use std::process::Command;

use indicatif::ProgressBar;
use itertools::Itertools;
use rayon::iter::{IntoParallelIterator, ParallelIterator};

pub(crate) use compare::Comparison;
pub(crate) use folder::PAGE;
pub(crate) use harvest::harvest;
pub(crate) use merge::{is_run, merge};
pub(crate) use shard::Shard;
pub(crate) use summary::Summary;
pub(crate) use worker::serve;

use crate::batch::cache::{Cache, Key, Settings};
use crate::error::Error;
use crate::target::llvm::Tools;
use folder::{Folder, Manifest, VERSION};
use inputs::Input;
use pool::Pool;

#[derive(clap::Args)]
pub(crate) struct Request {
    /// .ll and .bc files, folders of them, or quoted globs
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The folder for the optimized tree and the reports; an earlier run there is resumed
    #[arg(long, short, alias = "output", value_name = "DIR")]
    pub(crate) out: PathBuf,
    /// Write only the reports
    #[arg(long)]
    dry_run: bool,
    /// Do only part I of N, such as 2/8; `peepsat merge` joins the parts
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Give up a module whose worker holds more memory than this
    #[arg(long, value_name = "MIB", default_value_t = 8192)]
    memory_limit: u64,
    /// Leave measured times out of report.html, so that its bytes are the same on every run
    #[arg(long)]
    no_times: bool,
    #[command(flatten)]
    settings: Settings,
}

/// How a run meets the user.
pub(crate) struct Console<'a> {
    pub(crate) progress: &'a ProgressBar,
    pub(crate) tell: &'a dyn Fn(String),
}

/// Where the modules' results came from.
#[derive(Default)]
pub(crate) struct Sources {
    pub(crate) searched: usize,
    pub(crate) cached: usize,
    pub(crate) resumed: usize,
}

impl Request {
    fn settings_with_cache(&self) -> Settings {
        let mut settings = self.settings.clone();
        settings.cache.get_or_insert_with(|| Folder(self.out.clone()).cache());
        settings
    }
}

/// Does what is left of `request`. `worker` is a command that calls [`serve`] with the same one.
pub(crate) fn run(
    request: &Request,
    tools: &Tools,
    worker: &dyn Fn() -> Result<Command, Error>,
    console: &Console,
) -> Result<(Summary, Sources), Error> {
    let (folder, settings) = (Folder(request.out.clone()), request.settings_with_cache());
    let mut inputs = inputs::find(&request.paths)?;
    if !request.dry_run {
        check_that_nothing_is_lost(&folder, &inputs)?;
    }
    inputs.retain(|it| request.shard.is_none_or(|shard| shard.holds(it.name.as_encoded_bytes())));
    let (key, converters) = (settings.key(tools)?, converters(&inputs, tools));
    let was_run = folder.is_run();
    // Checking rules takes time that a finished run should not need.
    if !was_run {
        settings.check()?;
    }
    let _lock = folder.claim(console.tell)?;
    let is_finished = |input: &Input| {
        folder.record(input).is_some_and(|record| {
            key_before_text(input, key, converters).and_file(input.path()).ok() == Some(record.key)
                && (request.dry_run || folder.has_output(input, &record))
        })
    };
    let readable = inputs.iter().positions(|it| it.failure.is_none()).collect_vec();
    let (finished, pending): (Vec<_>, Vec<_>) =
        readable.into_par_iter().partition(|&index| is_finished(&inputs[index]));
    if !pending.is_empty() {
        if was_run {
            settings.check()?;
        }
        settings.cache.as_deref().map(Cache::open).transpose()?;
        folder.reopen()?;
    }
    let mut sources = Sources { resumed: finished.len(), ..Sources::default() };
    let mut failures = Vec::new();
    let (jobs, progress) = (rayon::current_num_threads(), console.progress);
    let pool = Pool { command: worker, jobs, settings: key, converters, progress };
    pool.run(&inputs, pending, |index, end| {
        match end {
            Ok(true) => sources.cached += 1,
            Ok(false) => sources.searched += 1,
            Err(cause) => failures.push((index, cause)),
        }
        let done = sources.resumed + sources.cached + sources.searched + failures.len();
        progress.set_message(format!("{done}/{} modules, {} failed", inputs.len(), failures.len()));
    })?;
    progress.finish_and_clear();
    failures.into_iter().for_each(|(index, cause)| inputs[index].failure = Some(cause));
    let manifest = Manifest {
        version: VERSION,
        peepsat: env!("CARGO_PKG_VERSION").to_string(),
        settings: key,
        shards: request.shard.into_iter().filter(|it| it.count > 1).collect(),
        is_dry: request.dry_run,
        has_times: !request.no_times,
        inputs,
    };
    Ok((summary::conclude(&folder, &manifest)?, sources))
}

/// A record's key is this and the bytes of the input.
fn key_before_text(input: &Input, settings: Key, converters: Key) -> Key {
    let key = settings.and(&input.project);
    if input.is_bitcode() { key.and(converters.bytes()) } else { key }
}

/// Names the programs that read and write bitcode. If they are missing, each module says so.
fn converters(inputs: &[Input], tools: &Tools) -> Key {
    let programs = ["llvm-dis", "llvm-as"].into_iter();
    let needed = programs.filter(|_| inputs.iter().any(Input::is_bitcode));
    needed.fold(Key::default(), |key, it| key.and(tools.identity(it).unwrap_or_default()))
}

/// Refuses outputs that would replace an input, or a file in a folder that no run has used.
fn check_that_nothing_is_lost(folder: &Folder, inputs: &[Input]) -> Result<(), Error> {
    let real: HashSet<_> = inputs.iter().filter_map(|it| it.path().canonicalize().ok()).collect();
    let is_run = folder.is_run();
    for output in inputs.iter().map(|it| folder.output(it)) {
        let what = match output.canonicalize() {
            Ok(path) if real.contains(&path) => "is an input",
            Ok(_) if !is_run => "is not from an earlier run",
            _ => continue,
        };
        let path = output.display();
        return Err(Error::Usage(format!("--out: {path} {what}, and would be replaced")));
    }
    Ok(())
}
