//! `peepsat verify`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use itertools::Itertools;

use super::console::{Status, progress_bar};
use super::{files, verify_rules};
use crate::error::Error;
use crate::files::Guard;
use crate::ir::Module;
use crate::rules::Policy;
use crate::target::llvm::Tools;
use crate::verify::{Names, Options, Report, Verdict, Verifier};

#[derive(clap::Args)]
#[group(id = "verify")]
pub(super) struct Args {
    /// PAIR.ll with @src and @tgt; BEFORE.ll and AFTER.ll; IN.ll for --passes; or rule files and folders
    inputs: Vec<PathBuf>,
    /// Let inputs be undef as well as poison, which is the default
    #[arg(long)]
    undef: bool,
    /// Let no input be undef
    #[arg(long, conflicts_with = "undef")]
    disable_undef_input: bool,
    /// Let no input be poison
    #[arg(long)]
    disable_poison_input: bool,
    /// Follow each loop of the source this often in the search for a counterexample
    #[arg(long, value_name = "TRIPS")]
    src_unroll: Option<u32>,
    /// The same for the target
    #[arg(long, value_name = "TRIPS")]
    tgt_unroll: Option<u32>,
    /// The source function [default: src]
    #[arg(long, value_name = "NAME")]
    src_fn: Option<String>,
    /// The target function [default: tgt]
    #[arg(long, value_name = "NAME")]
    tgt_fn: Option<String>,
    /// Of two modules or a pipeline, check only this function; may be repeated
    #[arg(long, value_name = "NAME", conflicts_with_all = ["src_fn", "tgt_fn"])]
    func: Vec<String>,
    /// Run this pipeline of `opt` on one module, check each pass, and reduce the first wrong one
    #[arg(long, value_name = "PIPELINE", conflicts_with_all = ["src_fn", "tgt_fn", "bidirectional"])]
    passes: Option<String>,
    /// Write the reduced pair of the first wrong pass
    #[arg(long, value_name = "FILE", requires = "passes")]
    emit_pair: Option<PathBuf>,
    /// Also check that the source refines the target
    #[arg(long)]
    bidirectional: bool,
    /// Give the solver this long for each pair or rule [default: a fixed amount of work]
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

impl Args {
    fn options(&self) -> Options {
        Options {
            undef: !self.disable_undef_input,
            poison: !self.disable_poison_input,
            source_unroll: self.src_unroll,
            target_unroll: self.tgt_unroll,
            bidirectional: self.bidirectional,
            timeout: self.smt_to.map(|milliseconds| Duration::from_millis(milliseconds.into())),
            keep_scripts: self.emit_smt.is_some(),
            ..Options::default()
        }
    }
}

/// The arguments of the process, with a second dash on each long flag of `verify` that has one, as
/// those of `alive-tv` may.
pub(super) fn with_two_dashes(
    arguments: impl IntoIterator<Item = OsString>,
    cli: &clap::Command,
) -> Vec<OsString> {
    let mut arguments: Vec<OsString> = arguments.into_iter().collect();
    let command = arguments.iter().skip(1).find_map(|it| cli.find_subcommand(it));
    let Some(verify) = command.filter(|it| it.get_name() == "verify") else { return arguments };
    let flag_named = |name: &str| {
        verify.get_arguments().chain(cli.get_arguments()).find(|it| it.get_long() == Some(name))
    };
    let mut is_value = false;
    for argument in arguments.iter_mut().take_while(|it| *it != "--") {
        let text = argument.to_string_lossy().into_owned();
        if std::mem::take(&mut is_value) || !text.starts_with('-') {
            continue;
        }
        let name = text.trim_start_matches('-').split('=').next().unwrap_or_default();
        let Some(flag) = flag_named(name) else { continue };
        is_value = flag.get_action().takes_values() && !text.contains('=');
        if !text.starts_with("--") {
            *argument = OsString::from_iter(["-".as_ref(), argument.as_os_str()]);
        }
    }
    arguments
}

pub(super) fn run(args: Args, tools: &Tools) -> Result<Status, Error> {
    if args.rules.applies_to(&args.inputs) {
        return check_rules(&args);
    }
    let mut guard = Guard::default().files(&args.inputs);
    let queries = args.emit_smt.as_ref().map(|it| guard.output("--emit-smt", it)).transpose()?;
    let pair = args.emit_pair.as_ref().map(|it| guard.output("--emit-pair", it)).transpose()?;
    let report = verify_ir(&args, tools)?;
    if let Some((pair, text)) = pair.zip(report.reduced()) {
        pair.write(text)?;
    }
    if let Some(queries) = queries {
        let mut scripts = report.results.iter().flat_map(|outcome| {
            outcome.scripts.iter().map(|script| format!("; {}\n{script}", outcome.title()))
        });
        queries.write(scripts.join("(reset)\n"))?;
    }
    let text = if args.json { files::json(&report) } else { report.to_string().into() };
    // With a file on standard output, the answers would spoil it.
    if args.emit_smt.iter().chain(&args.emit_pair).any(|path| path == "-") {
        files::tell(String::from_utf8_lossy(&text).trim_end());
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

fn check_rules(args: &Args) -> Result<Status, Error> {
    let for_ir = [
        ("--src-fn", args.src_fn.is_some()),
        ("--tgt-fn", args.tgt_fn.is_some()),
        ("--src-unroll", args.src_unroll.is_some()),
        ("--tgt-unroll", args.tgt_unroll.is_some()),
        ("--func", !args.func.is_empty()),
        ("--passes", args.passes.is_some()),
        ("--bidirectional", args.bidirectional),
    ];
    if let Some((flag, _)) = for_ir.iter().find(|it| it.1) {
        return Err(Error::Usage(format!("{flag} applies to IR, not to rules")));
    }
    let Options { undef, poison, timeout, .. } = args.options();
    let policy = Policy { undef, poison, timeout, ..Policy::STANDARD };
    verify_rules::run(&args.rules, &args.inputs, policy, args.json, args.emit_smt.as_deref())
}

fn verify_ir(args: &Args, tools: &Tools) -> Result<Report, Error> {
    if !(1..=2).contains(&args.inputs.len()) {
        return Err(Error::Usage("give PAIR.ll, BEFORE.ll AFTER.ll, rules or --builtin".into()));
    }
    if args.passes.is_some() && args.inputs.len() > 1 {
        return Err(Error::Usage("--passes takes one module".into()));
    }
    if !args.func.is_empty() && args.passes.is_none() && args.inputs.len() == 1 {
        return Err(Error::Usage("--func needs two modules or --passes".into()));
    }
    let names = Names { source: args.src_fn.as_deref(), target: args.tgt_fn.as_deref() };
    let read = |path: &PathBuf| Ok((files::name_of(path), files::read_module(path, tools)?));
    let texts: Vec<(String, Vec<u8>)> =
        args.inputs.iter().map(read).collect::<Result<_, Error>>()?;
    let modules: Vec<Module> =
        texts.iter().map(|(name, text)| Module::parse(name, text)).collect::<Result<_, _>>()?;
    modules.iter().try_for_each(Module::validate)?;
    let bar = progress_bar();
    let progress = |done: usize, total: usize| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    };
    let functions = args.func.iter().map(|it| it.trim_start_matches('@').into()).collect_vec();
    let verifier =
        Verifier { options: args.options(), names, functions: &functions, progress: &progress };
    modules.iter().try_for_each(|it| verifier.require_functions(it))?;
    match (&modules[..], &args.passes) {
        ([before, after], _) => verifier.modules([before, after], tools),
        (one, Some(pipeline)) => verifier.passes(&one[0], pipeline, tools),
        (one, None) => verifier.pairs(&one[0]),
    }
}
