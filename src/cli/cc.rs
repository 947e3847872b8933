//! `peepsat cc`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Parser;
use indicatif::ProgressBar;

use super::console::Status;
use crate::batch::cache::{Optimizer, Settings};
use crate::error::Error;
use crate::files::streams::tell;
use crate::target::llvm::{Tools, compile_through};

/// The command line is clang's, so peepsat's own flags come from here.
const FLAGS_VARIABLE: &str = "PEEPSAT_FLAGS";

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub(super) struct Args {
    /// The arguments for clang. Flags of `peepsat opt` go in the variable PEEPSAT_FLAGS
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

#[derive(Parser)]
#[command(name = FLAGS_VARIABLE, no_binary_name = true)]
struct Flags {
    #[command(flatten)]
    settings: Settings,
    /// Print what was changed in each unit
    #[arg(long)]
    verbose: bool,
    /// The clang to run [default: the newest on PATH]
    #[arg(long, value_name = "PROGRAM")]
    clang: Option<PathBuf>,
}

pub(super) fn run(args: Args, tools: &Tools) -> Result<Status, Error> {
    let text = std::env::var_os(FLAGS_VARIABLE).unwrap_or_default();
    let usage = |cause: &str| Error::Usage(format!("{FLAGS_VARIABLE}: {cause}"));
    let words = text.to_str().and_then(shlex::split).ok_or_else(|| usage("unbalanced quotes"))?;
    let flags = Flags::try_parse_from(words)
        .map_err(|error| usage(error.to_string().trim_start_matches("error: ").trim_end()))?;
    let mut guard = flags.settings.guard();
    flags.settings.cache.iter().try_for_each(|cache| guard.store("--cache", cache))?;
    let optimizer = Optimizer::new(&flags.settings, tools)?;
    let rewrite = |source: &Path, name: &str, text: &[u8]| {
        let product = optimizer.optimize(name, text, &ProgressBar::hidden())?;
        if flags.verbose {
            product.notes.iter().for_each(|note| tell(format!("note: {note}")));
            tell(format!("{}: {}", source.display(), product.summary));
        }
        Ok(product.text)
    };
    let clang = flags.clang.clone().map_or_else(|| tools.find("clang"), Ok)?;
    let status = compile_through(&clang, &args.args, &guard, &rewrite)?;
    if status.code().is_none() {
        tell(format!("error: {} died ({status})", clang.display()));
    }
    Ok(if status.success() { Status::Success } else { Status::Refuted })
}
