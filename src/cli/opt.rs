//! `peepsat opt`.

use std::path::PathBuf;

use super::console::{Status, progress_bar};
use super::files;
use crate::batch::cache::{Optimizer, Settings};
use crate::error::Error;
use crate::target::llvm::Tools;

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
    settings: Settings,
}

pub(super) fn run(args: Args, tools: &Tools) -> Result<Status, Error> {
    let mut guard = args.settings.guard();
    let output = guard.output_in_place("--output", &args.output, &args.input)?;
    args.settings.cache.iter().try_for_each(|cache| guard.store("--cache", cache))?;
    let report = args.report.as_ref().map(|it| guard.output("--report", it)).transpose()?;
    let file = files::name_of(&args.input);
    let (text, input_note) = tools.text_of(&file, files::read(&args.input)?)?;
    let mut product =
        Optimizer::new(&args.settings, tools)?.optimize(&file, &text, &progress_bar())?;
    let mut output_note = None;
    if args.output.extension().is_some_and(|extension| extension == "bc") {
        (product.text, output_note) = tools.bitcode_of(&product.text, product.llvm_version)?;
    }
    product.notes.extend(input_note.or(output_note));
    // The output may replace the input, so it goes last, when nothing else can fail.
    report.map(|it| it.write(product.report(&file))).transpose()?;
    output.write(&product.text)?;
    product.notes.iter().for_each(|note| files::tell(format!("note: {note}")));
    files::tell(format!("{file}: {}", product.summary));
    Ok(Status::Success)
}
