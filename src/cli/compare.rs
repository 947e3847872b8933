//! `peepsat compare`.

use std::path::PathBuf;

use super::console::Status;
use super::files;
use crate::batch::Comparison;
use crate::error::Error;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder of the earlier run, or its results.jsonl
    run_a: PathBuf,
    /// The same for the run with the new rule or target
    run_b: PathBuf,
    /// Print Markdown, for a pull request
    #[arg(long)]
    markdown: bool,
    /// The most rows in a table
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
}

pub(super) fn run(args: Args) -> Result<Status, Error> {
    files::print(Comparison::of([&args.run_a, &args.run_b])?.render(args.markdown, args.limit))?;
    Ok(Status::Success)
}
