//! `peepsat explain`.

use std::path::PathBuf;

use itertools::Itertools;

use super::console::{Status, progress_bar};
use super::files;
use crate::error::Error;
use crate::ir::Module;
use crate::optimize::explain::Explainer;
use crate::optimize::report::{Counts, FunctionReport};
use crate::optimize::{Attempt, Engine, Job, Measure, Options, side_by_side};
use crate::target::llvm::Tools;
use crate::target::{Backend, Goal, Model};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A .ll or .bc file, or - for standard input
    input: PathBuf,
    /// Say why this rule did or did not fire
    #[arg(long, value_name = "NAME", conflicts_with = "dot")]
    rule: Option<String>,
    /// Draw the e-graphs, in Graphviz's language
    #[arg(long)]
    dot: bool,
    /// Show the best program for each of these targets side by side; `peepsat targets` names them
    #[arg(long, value_name = "TARGETS", value_delimiter = ',', conflicts_with_all = ["dot", "rule"])]
    targets: Vec<String>,
    #[command(flatten)]
    measure: Measure,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: Args, tools: &Tools) -> Result<Status, Error> {
    let (file, text) = (files::name_of(&args.input), files::read_module(&args.input, tools)?);
    let module = Module::parse(&file, &text)?;
    let (mut job, engine) = (Job::new(&module, &args.options)?, Engine::new(&args.options)?);
    if job.selected.is_empty() && !args.options.func.is_empty() {
        return Err(Error::Usage(format!(
            "{file}: no function matches --func {}",
            args.options.func.join(", ")
        )));
    }
    if let Some(name) = args.rule.as_ref().filter(|name| !engine.book(Goal::Size).has(name)) {
        return Err(Error::Usage(format!("--rule: no rule is called `{name}`")));
    }
    if !args.targets.is_empty() {
        let goal = args.options.cost.filter(|&goal| goal != Goal::Ir).unwrap_or(Goal::Size);
        let models: Vec<Model> =
            args.targets.iter().map(|name| Model::shipped(name, goal)).try_collect()?;
        for definition in &job.selected {
            files::print(side_by_side(
                &module.function(definition)?,
                &engine,
                &models,
                job.dialect,
            ))?;
        }
        return Ok(Status::Success);
    }
    let run = job.run_judged(&engine, (&Backend::llc(tools), args.measure), &progress_bar())?;
    job.notes().iter().for_each(|note| files::tell(format!("note: {note}")));
    let (mut totals, mut is_silent) = (Counts::default(), true);
    for (definition, Attempt { report, .. }) in job.selected.iter().zip(run) {
        totals = totals.add(&report.counts);
        let function = job.function(definition)?;
        let explainer = Explainer {
            function: &function,
            report: &report,
            engine: &engine,
            goal: job.target.model(&function).goal(),
        };
        let text = match &args.rule {
            Some(name) => explainer
                .rule(name)
                .iter()
                .map(|line| format!("@{}: {line}\n", report.name))
                .join(""),
            None if args.dot => explainer.dot(),
            None if report.changes.is_empty()
                && report.peeling.is_empty()
                && args.options.func.is_empty() =>
            {
                continue;
            }
            None => {
                let changes = report.changes.iter().map(|change| format!("\n{change}")).join("");
                let advice = report.peeling.iter().map(|it| format!("\nadvice: {it}\n")).join("");
                let FunctionReport { name, cost_model, counts, .. } = &report;
                format!("@{name} (cost: {cost_model}): {counts}\n{changes}{advice}\n")
            }
        };
        is_silent &= text.is_empty();
        files::print(text)?;
    }
    match args.rule {
        Some(name) if is_silent => {
            files::print(format!("{name} did not fire: no match for its left side\n"))?;
        }
        None if args.dot && is_silent => files::tell("note: there is no region to draw"),
        None if !args.dot && args.options.func.is_empty() => {
            files::print(format!("{file}: {totals}\n"))?;
        }
        _ => {}
    }
    Ok(Status::Success)
}
