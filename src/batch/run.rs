//! Finds what is left of a run, has workers do it, and writes the reports.

use std::process::Command;

use indicatif::ProgressBar;
use itertools::Itertools;
use rayon::iter::{IntoParallelIterator, ParallelIterator};

use super::cache::{Cache, Key};
use super::find::find;
use super::folder::{Manifest, VERSION};
use super::input::Input;
use super::pool::Pool;
use super::request::{Request, key_before_text};
use super::rule_texts;
use super::summary::{Summary, conclude};
use super::writer::Writer;
use crate::error::Error;
use crate::target::llvm::Tools;

/// Where the modules' results came from.
#[derive(Default)]
pub(crate) struct Sources {
    pub(crate) searched: usize,
    pub(crate) cached: usize,
    pub(crate) resumed: usize,
}

/// Does what is left of `request`. `worker` is a command that calls `serve` with the same one.
pub(crate) fn run(
    request: &Request,
    tools: &Tools,
    worker: &dyn Fn() -> Result<Command, Error>,
    progress: &ProgressBar,
) -> Result<(Summary, Sources), Error> {
    let (settings, mut inputs) = (request.settings_with_cache(), find(&request.paths)?);
    let mut guard = settings.guard().files(inputs.iter().map(Input::path));
    settings.cache.iter().try_for_each(|cache| guard.store("--cache", cache))?;
    let report = request.report.as_ref().map(|it| guard.output("--report", it)).transpose()?;
    let writer = Writer::new(guard, &request.out)?;
    let folder = &writer.folder;
    writer.check(&inputs, request.dry_run)?;
    inputs.retain(|it| request.shard.is_none_or(|shard| shard.holds(it.name.as_encoded_bytes())));
    let (key, converters) = (settings.key(tools)?, converters(&inputs, tools));
    let was_run = folder.is_run();
    // Checking rules takes time that a finished run should not need.
    if !was_run {
        settings.check()?;
    }
    let _lock = writer.claim(&inputs)?;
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
        if !request.dry_run {
            writer.make_way(&pending.iter().map(|&index| &inputs[index]).collect_vec())?;
        }
        if was_run {
            settings.check()?;
        }
        settings.cache.as_deref().map(Cache::open).transpose()?;
        writer.reopen()?;
    }
    let mut sources = Sources { resumed: finished.len(), ..Sources::default() };
    let mut failures = Vec::new();
    let jobs = rayon::current_num_threads();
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
        own_rules: rule_texts::of_files(&settings.options.rules)?,
    };
    let summary = conclude(&writer, &manifest)?;
    report.map(|it| it.write(summary.text())).transpose()?;
    Ok((summary, sources))
}

/// Names the programs that read and write bitcode. If they are missing, each module says so.
fn converters(inputs: &[Input], tools: &Tools) -> Key {
    let programs = ["llvm-dis", "llvm-as"].into_iter();
    let needed = programs.filter(|_| inputs.iter().any(Input::is_bitcode));
    needed.fold(Key::default(), |key, it| key.and(tools.identity(it).unwrap_or_default()))
}
