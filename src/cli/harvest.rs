//! `peepsat harvest`.

use std::path::PathBuf;

use super::console::{Status, progress_bar, report_skipped};
use crate::batch::harvest;
use crate::error::Error;
use crate::files::streams::tell;
use crate::target::llvm::Tools;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The build's compile_commands.json, or its folder
    database: PathBuf,
    /// The folder for the .ll files
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,
    /// More flags for clang, such as -O3 -g
    #[arg(last = true, value_name = "FLAGS")]
    flags: Vec<String>,
}

pub(super) fn run(args: Args, tools: &Tools) -> Result<Status, Error> {
    let it = harvest(&args.database, &args.out, &args.flags, tools, &progress_bar())?;
    let status = report_skipped(&it.errors);
    if !it.unknown_flags.is_empty() {
        tell(format!("note: left out what clang does not know: {}", it.unknown_flags.join(" ")));
    }
    if it.unoptimized > 0 {
        tell(format!("note: {} commands do not optimize; end with `-- -O3`", it.unoptimized));
    }
    let (folder, failed) = (args.out.display(), it.errors.len());
    tell(format!("{folder}: modules {}, failed {failed}, not C or C++ {}", it.modules, it.ignored));
    Ok(status)
}
