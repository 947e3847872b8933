//! `peepsat opt`.

use std::path::PathBuf;

use super::{Status, files, progress_bar};
use crate::error::Error;
use crate::ir::Module;
use crate::llvm::Tools;
use crate::optimize::{Engine, Job, Optimized, Options};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A .ll or .bc file, or - for standard input
    input: PathBuf,
    /// Where to write the module; a name that ends in .bc gets bitcode
    #[arg(long, short, default_value = "-", value_name = "OUT")]
    output: PathBuf,
    /// Write every change and its evidence as JSON
    #[arg(long, value_name = "FILE.json")]
    report: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: Args, tools: &Tools) -> Result<Status, Error> {
    let (file, text) = (files::name_of(&args.input), files::read_module(&args.input, tools)?);
    let module = Module::parse(&file, &text)?;
    let job = Job::new(&module, &args.options)?;
    let results = job.run(&Engine::new(&args.options)?, &progress_bar())?;
    let Optimized { mut text, report } = job.finish(results);
    if args.output.extension().is_some_and(|extension| extension == "bc") {
        text = tools.run("llvm-as", &["-o", "-"], &text)?;
    }
    // The output may replace the input, so it goes last, when nothing else can fail.
    if let Some(path) = &args.report {
        files::write(path, &files::json(&report))?;
    }
    files::write(&args.output, &text)?;
    report.notes.iter().for_each(|note| eprintln!("note: {note}"));
    eprintln!("{file}: {}", report.totals);
    Ok(Status::Success)
}
