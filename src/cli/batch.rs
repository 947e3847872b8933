//! `peepsat batch`.

use std::num::NonZeroUsize;
use std::path::Path;
use std::process::Command;

use super::console::{Status, progress_bar};
use crate::batch::{self, PAGE, Request, Sources, Summary};
use crate::error::Error;
use crate::files::streams::tell;
use crate::target::llvm::Tools;

/// Set for a worker process, to the most threads that it may be asked for.
const WORKER_VARIABLE: &str = "PEEPSAT_INTERNAL_WORKER";

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    request: Request,
}

pub(super) fn worker_threads() -> Option<NonZeroUsize> {
    std::env::var(WORKER_VARIABLE).ok()?.parse().ok()
}

pub(super) fn run(args: Args, tools: &Tools) -> Result<Status, Error> {
    if let Some(threads) = worker_threads() {
        return batch::serve(&args.request, tools, threads.get()).map(|()| Status::Success);
    }
    // A worker parses the same command line, so it has every flag.
    let worker = || {
        let program = std::env::current_exe().map_err(Error::io(Path::new("peepsat")))?;
        let mut command = Command::new(program);
        command.args(std::env::args_os().skip(1));
        command.env(WORKER_VARIABLE, rayon::current_num_threads().to_string());
        Ok(command)
    };
    let (summary, Sources { searched, cached, resumed }) =
        batch::run(&args.request, tools, &worker, &progress_bar())?;
    let status = conclude(&summary, &args.request.out);
    tell(format!("  searched {searched}, from the cache {cached}, finished before {resumed}"));
    Ok(status)
}

pub(super) fn conclude(summary: &Summary, folder: &Path) -> Status {
    summary.notes.iter().for_each(|(note, count)| tell(format!("note: {note} (modules: {count})")));
    summary.failures.iter().for_each(|failure| tell(format!("failed: {}", failure.cause)));
    tell(format!("{}: {summary}", folder.join(PAGE).display()));
    if summary.failures.is_empty() { Status::Success } else { Status::Refuted }
}
