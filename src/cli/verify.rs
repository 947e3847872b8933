//! `peepsat verify`.

use std::path::PathBuf;
use std::time::Duration;

use itertools::Itertools;

use super::{Status, files, verify_rules};
use crate::error::Error;
use crate::ir::Module;
use crate::target::llvm::Tools;
use crate::verify::{Names, Options, Report, Verdict, Verifier};

#[derive(clap::Args)]
#[group(id = "verify")]
pub(super) struct Args {
    /// PAIR.ll with @src and @tgt; BEFORE.ll and AFTER.ll; or rule files and folders
    inputs: Vec<PathBuf>,
    /// Let inputs be undef as well as poison, which is the default
    #[arg(long)]
    undef: bool,
    /// Let inputs be poison but not undef
    #[arg(long, conflicts_with = "undef")]
    disable_undef_input: bool,
    /// The source function [default: src]
    #[arg(long, value_name = "NAME")]
    src_fn: Option<String>,
    /// The target function [default: tgt]
    #[arg(long, value_name = "NAME")]
    tgt_fn: Option<String>,
    /// Also check that the source refines the target
    #[arg(long)]
    bidirectional: bool,
    /// Give the solver this long for each pair [default: a fixed amount of work]
    #[arg(long, value_name = "MILLISECONDS")]
    smt_to: Option<u32>,
    /// Write the queries as SMT-LIB, for another solver to check
    #[arg(long, value_name = "FILE")]
    emit_smt: Option<PathBuf>,
    /// Print the answers as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    rules: verify_rules::Args,
}

pub(super) fn run(args: Args, tools: &Tools) -> Result<Status, Error> {
    if args.rules.applies_to(&args.inputs) {
        let named = args.src_fn.is_some() || args.tgt_fn.is_some();
        if named || args.bidirectional || args.smt_to.is_some() {
            let flags = "--src-fn, --tgt-fn, --bidirectional and --smt-to";
            return Err(Error::Usage(format!("{flags} apply to IR, not to rules")));
        }
        return verify_rules::run(&args.rules, &args.inputs, args.json, args.emit_smt.as_deref());
    }
    let report = verify_ir(&args, tools)?;
    if let Some(path) = &args.emit_smt {
        let mut scripts = report.results.iter().flat_map(|outcome| {
            outcome.scripts.iter().map(|script| format!("; {}\n{script}", outcome.title()))
        });
        files::write(path, scripts.join("(reset)\n").as_bytes())?;
    }
    let text = if args.json {
        serde_json::to_string_pretty(&report).expect("a report is plain data") + "\n"
    } else {
        report.to_string()
    };
    // With the queries on standard output, the answers would spoil them.
    if args.emit_smt.is_some_and(|path| path.as_os_str() == "-") {
        eprint!("{text}");
    } else {
        files::print(text)?;
    }
    let any = |is: fn(&Verdict) -> bool| report.verdicts().any(is);
    Ok(if any(|it| matches!(it, Verdict::Refuted { .. })) {
        Status::Refuted
    } else if any(|it| matches!(it, Verdict::Unknown { .. })) {
        Status::Unknown
    } else {
        Status::Success
    })
}

fn verify_ir(args: &Args, tools: &Tools) -> Result<Report, Error> {
    if !(1..=2).contains(&args.inputs.len()) {
        return Err(Error::Usage("give PAIR.ll, BEFORE.ll AFTER.ll, rules or --builtin".into()));
    }
    let options = Options {
        undef: !args.disable_undef_input,
        bidirectional: args.bidirectional,
        timeout: args.smt_to.map(|milliseconds| Duration::from_millis(milliseconds.into())),
        keep_scripts: args.emit_smt.is_some(),
        ..Options::default()
    };
    let names = Names { source: args.src_fn.as_deref(), target: args.tgt_fn.as_deref() };
    let read = |path: &PathBuf| Ok((files::name_of(path), files::read_module(path, tools)?));
    let texts: Vec<(String, Vec<u8>)> =
        args.inputs.iter().map(read).collect::<Result<_, Error>>()?;
    let modules: Vec<Module> =
        texts.iter().map(|(name, text)| Module::parse(name, text)).collect::<Result<_, _>>()?;
    let bar = super::progress_bar();
    let progress = |done: usize, total: usize| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    };
    let verifier = Verifier { options, names, progress: &progress };
    match &modules[..] {
        [before, after] => verifier.modules([before, after], tools),
        one => verifier.pairs(&one[0]),
    }
}
