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
    /// Compile with llc, and keep a function's changes only if its machine code is no longer
    #[arg(long)]
    measure: bool,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: Args, tools: &Tools) -> Result<Status, Error> {
    let is_taken = |path: &&PathBuf| {
        files::is_same(path, &args.output)
            || (path.as_path() != "-" && files::is_same(path, &args.input))
    };
    if let Some(path) = args.report.as_ref().filter(is_taken) {
        let path = path.display();
        return Err(Error::Usage(format!("--report: `{path}` is also the input or the output")));
    }
    let file = files::name_of(&args.input);
    let (text, input_note) = files::read_in_its_dialect(&args.input, tools)?;
    let module = Module::parse(&file, &text)?;
    let (mut job, engine) = (Job::new(&module, &args.options)?, Engine::new(&args.options)?);
    let optimized = job.finish(job.run(&engine, &progress_bar())?);
    let Optimized { text, mut report } =
        if args.measure { job.measure(&engine, tools, optimized)? } else { optimized };
    let (output, output_note) = match args.output.extension() {
        Some(extension) if extension == "bc" => files::assemble(&text, tools, report.llvm_version)?,
        _ => (text, None),
    };
    report.notes.extend(input_note.or(output_note));
    // The output may replace the input, so it goes last, when nothing else can fail.
    if let Some(path) = &args.report {
        files::write(path, &files::json(&report))?;
    }
    files::write(&args.output, &output)?;
    report.notes.iter().for_each(|note| files::tell(format!("note: {note}")));
    files::tell(format!("{file}: {}", report.totals));
    Ok(Status::Success)
}
