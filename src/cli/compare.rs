//! `peepsat compare`.

use std::path::PathBuf;

use super::console::Status;
use super::files;
use crate::batch::{Comparison, compared_files, comparison_page};
use crate::error::Error;
use crate::files::Guard;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder of the earlier run, or its results.jsonl
    run_a: PathBuf,
    /// The same for the run with the new rule or target
    run_b: PathBuf,
    /// Print Markdown, for a pull request
    #[arg(long)]
    markdown: bool,
    /// Also write a page with every function that got better or worse; - prints only the page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// The most rows in a table
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
}

pub(super) fn run(args: Args) -> Result<Status, Error> {
    let runs = [&args.run_a, &args.run_b];
    let comparison = match &args.html {
        None => Comparison::of(runs, |_, _| ())?,
        Some(path) => {
            let output = Guard::default().files(compared_files(runs)).output("--html", path)?;
            let (comparison, page) = comparison_page(runs)?;
            output.write(page)?;
            comparison
        }
    };
    if args.html.is_none_or(|path| path.as_os_str() != "-") {
        files::print(comparison.render(args.markdown, args.limit))?;
    }
    Ok(Status::Success)
}
