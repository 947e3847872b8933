//! The command line. It parses flags and prints; the work is done elsewhere.

mod batch;
mod cargo;
mod cc;
mod compare;
mod console;
mod discover;
mod emit;
mod explain;
mod files;
mod gains;
mod generalize;
mod globals;
mod harvest;
mod interrupt;
mod manual;
mod merge;
mod occurrences;
mod opt;
mod targets;
mod verify;
mod verify_rules;
mod wrapper;

use std::io::ErrorKind;
use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::sync::LazyLock;

use clap::{CommandFactory, Parser, Subcommand};

use crate::error::Error;
use crate::files::streams::tell;
use crate::solve::solver_version;
use console::Status;
use globals::Globals;

static VERSION: LazyLock<String> =
    LazyLock::new(|| format!("{} (Z3 {})", env!("CARGO_PKG_VERSION"), solver_version()));

/// A superoptimizer for peephole rewrites on LLVM IR that proves every change.
#[derive(Parser)]
#[command(version = VERSION.as_str(), after_help = EXIT_STATUS_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    globals: Globals,
}

const EXIT_STATUS_HELP: &str =
    "Exit status: 0 success, 1 refuted or partly failed, 2 bad input or usage, 3 unknown.";

#[derive(Subcommand)]
enum Command {
    /// Optimize a module, and prove every change
    Opt(opt::Args),
    /// Show each change with its rules, costs and proof, or why a rule did not fire
    Explain(explain::Args),
    /// Prove or refute a rewrite, the changes to a module, or rules
    Verify(verify::Args),
    /// Find folds in a corpus, and make proved rules of them
    Discover(discover::Args),
    /// Make a rule for all constants, widths and operators of one example
    Generalize(generalize::Args),
    /// List where patterns occur in a corpus
    Match(occurrences::Args),
    /// Write rules as C++ for InstCombine, or as a pass plugin with lit tests
    Emit(emit::Args),
    /// Optimize whole corpora into a folder, with reports; the same command resumes
    Batch(batch::Args),
    /// Show what one batch run won and lost against another
    Compare(compare::Args),
    /// Join batch runs, discover sessions or caches
    Merge(merge::Args),
    /// Make a corpus of a C or C++ build
    Harvest(harvest::Args),
    /// Be clang, with peepsat before code generation: CC="peepsat cc" make
    Cc(cc::Args),
    /// Be cargo, with peepsat before code generation: peepsat cargo build --release
    Cargo(cargo::Args),
    /// Sum up what `cc` or `cargo` gained in a build
    Gains(gains::Args),
    #[command(hide = true)]
    CcStep(cc::StepArgs),
    #[command(flatten)]
    Targets(targets::Command),
    #[command(flatten)]
    Manual(manual::Command),
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let words = verify::with_two_dashes(std::env::args_os(), &Cli::command());
    let status = match run(Cli::parse_from(words)) {
        Ok(status) => status,
        Err(Error::Io { source, .. }) if source.kind() == ErrorKind::BrokenPipe => Status::Success,
        Err(error) => {
            tell(format!("error: {error}"));
            Status::BadInput
        }
    };
    ExitCode::from(status as u8)
}

fn run(cli: Cli) -> Result<Status, Error> {
    let globals = match cli.command {
        Command::Cc(_) | Command::Cargo(_) => cli.globals.or(wrapper::Flags::read()?.globals),
        _ => cli.globals,
    };
    // A worker of `batch` has a pool of its own.
    let jobs = batch::worker_threads().and(Some(NonZeroUsize::MIN)).or(globals.jobs);
    let threads = rayon::ThreadPoolBuilder::new().num_threads(jobs.map_or(0, NonZeroUsize::get));
    threads.build_global().map_err(|error| Error::Usage(format!("--jobs: {error}")))?;
    let tools = globals.tools()?;
    match cli.command {
        Command::Opt(args) => opt::run(args, &tools),
        Command::Explain(args) => explain::run(args, &tools),
        Command::Verify(args) => verify::run(args, &tools),
        Command::Discover(args) => discover::run(args, &tools),
        Command::Generalize(args) => generalize::run(args, &tools),
        Command::Match(args) => occurrences::run(args, &tools),
        Command::Emit(args) => emit::run(args, &tools),
        Command::Batch(args) => batch::run(args, &tools),
        Command::Compare(args) => compare::run(args),
        Command::Merge(args) => merge::run(args),
        Command::Harvest(args) => harvest::run(args, &tools),
        Command::Cc(args) => cc::run(args, globals),
        Command::Cargo(args) => cargo::run(args, globals),
        Command::Gains(args) => gains::run(args),
        Command::CcStep(args) => cc::step(args, globals),
        Command::Targets(command) => targets::run(command, &tools),
        Command::Manual(command) => manual::run(command, Cli::command()),
    }
}
