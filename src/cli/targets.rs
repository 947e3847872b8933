//! `peepsat targets` and `peepsat calibrate`.

use std::path::PathBuf;

use comfy_table::Table;

use super::console::Status;
use super::files;
use crate::error::Error;
use crate::files::Guard;
use crate::search::alternatives::Rivals;
use crate::target::llvm::Tools;
use crate::target::{self, Calibration, Request, Variant, Work, calibrate};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// List the targets that have a cost table
    Targets,
    /// Make a cost table for a target by measuring `llc` and `llvm-mca`
    Calibrate(Calibrate),
}

#[derive(clap::Args)]
pub(super) struct Calibrate {
    /// The target, as `llc` spells it
    #[arg(long, value_name = "TRIPLE")]
    mtriple: String,
    /// The CPU, as `llc` spells it
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,
    /// Features, as `llc` spells them
    #[arg(long, value_name = "+A,-B", allow_hyphen_values = true)]
    mattr: Option<String>,
    /// The CPU whose scheduling model gives the cycles [default: --mcpu]
    #[arg(long, value_name = "CPU")]
    timing_cpu: Option<String>,
    /// Programs to compile; more give a truer table
    #[arg(long, value_name = "N", default_value_t = 60_000, value_parser = clap::value_parser!(u32).range(100..=1_000_000))]
    probes: u32,
    /// Start from this table, and measure only floats, vectors, addresses and bit fields
    #[arg(long, value_name = "FILE", conflicts_with = "probes")]
    extend: Option<PathBuf>,
    /// Where to write the table
    #[arg(long, short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
}

pub(super) fn run(command: Command, tools: &Tools) -> Result<Status, Error> {
    match command {
        Command::Targets => list()?,
        Command::Calibrate(args) => make_table(args, tools)?,
    }
    Ok(Status::Success)
}

fn list() -> Result<(), Error> {
    let mut table = Table::new();
    table.load_style(comfy_table::presets::NOTHING).set_header([
        "name",
        "--mtriple",
        "--mcpu",
        "--mattr",
    ]);
    for Variant { name, triple, cpu, features, .. } in Variant::all() {
        table.add_row([name, triple, cpu, features]);
    }
    files::print(table.trim_fmt() + "\n")
}

fn make_table(args: Calibrate, tools: &Tools) -> Result<(), Error> {
    // The only input is the table to extend, whose place the new one may take.
    let output = Guard::default().output("--output", &args.output)?;
    let request = Request {
        triple: Some(args.mtriple),
        cpu: args.mcpu,
        features: args.mattr,
        ..Request::default()
    };
    let old = args.extend.as_deref().map(target::Table::load).transpose()?;
    let work = old.map_or(Work::Probes(args.probes as usize), Work::Extend);
    let rivals = Rivals::new();
    let Calibration { table, untimed, agreement } =
        calibrate(tools, &request, args.timing_cpu.as_deref(), work, |probe, model| {
            rivals.of(probe, model)
        })?;
    output.write(table.to_string())?;
    if let Some(reason) = untimed {
        files::tell(format!(
            "note: each instruction counts as one cycle (see --timing-cpu): {reason}"
        ));
    }
    let (operators, tiles) = table.row_counts();
    let agreement = agreement.map(|it| format!("; {it}")).unwrap_or_default();
    files::tell(format!("{operators} operator rows and {tiles} tiles{agreement}"));
    Ok(())
}
