//! Makes a cost table from what `llc` and `llvm-mca` do with small probes.
//!
//! Invariant: nothing here knows any target, and the same LLVM gives the same table.

mod fit;
mod operators;
mod probe;
mod random;
mod timing;

use itertools::Itertools;

use self::operators::Overhead;
use self::probe::{Compiler, Probe};
use self::random::Random;
use self::timing::Timer;
use super::Request;
use super::dag::Dag;
use super::table::Table;
use super::tiles::{each_tile, operator_row};
use crate::error::Error;
use crate::llvm::Tools;

/// One probe in this many is kept from the fit, to judge it.
const HELD_OUT: usize = 20;

/// A table, and how far to trust it.
pub(crate) struct Calibration {
    pub(crate) table: Table,
    /// Why the cycles only repeat the sizes, if they do.
    pub(crate) untimed: Option<Error>,
    /// Probes that the fit did not see.
    pub(crate) checked: usize,
    /// Those of them whose size the table gives exactly, after rounding.
    pub(crate) exact: usize,
}

/// Measures the target of `request` with `probes` programs, and its cycles on `timing_cpu`.
pub(crate) fn calibrate(
    tools: &Tools,
    request: &Request,
    timing_cpu: Option<&str>,
    probes: usize,
) -> Result<Calibration, Error> {
    let compiler = Compiler { tools, request };
    let overhead = Overhead::measure(&compiler)?;
    let cpu = timing_cpu.or(request.cpu.as_deref()).unwrap_or("generic");
    let timer = match Timer::new(&compiler, cpu, &overhead.empty) {
        Err(error) if timing_cpu.is_some() => return Err(error),
        timer => timer,
    };
    let mut table = Table {
        triple: request.triple.clone().unwrap_or_default(),
        cpu: request.cpu.clone().unwrap_or_default(),
        features: request.features.clone().unwrap_or_default(),
        timing: if timer.is_ok() { cpu.to_string() } else { String::new() },
        llvm: tools.version("llc")?,
        operator_to_row: operators::rows(&compiler, &overhead, timer.as_ref().ok())?,
        ..Table::default()
    };

    let selectable =
        |probe: &Probe| overhead.supports(probe) && own_size(&table, &probe.dag()).is_some();
    let probes = programs(probes).into_iter().filter(selectable).collect_vec();
    let sample = |(probe, code): (&Probe, Option<_>)| {
        let dag = probe.dag();
        let rest = overhead.size(probe, &code?) as f32 - own_size(&table, &dag)?;
        Some((dag, rest))
    };
    let mut samples =
        probes.iter().zip(compiler.compile(&probes)?).filter_map(sample).collect_vec();
    let held_out = samples.split_off(samples.len() - samples.len() / HELD_OUT);
    table.tile_to_size = fit::fit(&samples);

    let is_exact = |(dag, rest): &&(Dag, f32)| {
        let mut tiles = 0;
        each_tile(dag, |tile| tiles += table.tile_size(tile));
        (tiles as f32 / 1000.0 - rest).abs() < 0.5
    };
    let exact = held_out.iter().filter(is_exact).count();
    Ok(Calibration { table, untimed: timer.err(), checked: held_out.len(), exact })
}

/// The instructions that the operators of `dag` take, each on its own.
fn own_size(table: &Table, dag: &Dag) -> Option<f32> {
    let rows =
        dag.operations().map(|(op, node)| table.operator_to_row.get(&operator_row(dag, op, node)));
    rows.map(|row| Some(row?.size as f32 / 1000.0)).sum()
}

/// `count` programs, in no order.
fn programs(count: usize) -> Vec<Probe> {
    const OPERATIONS: [u32; 10] = [1, 1, 1, 2, 2, 2, 2, 3, 3, 4];
    let mut random = Random::new(1);
    let draw = |turn: usize| {
        if turn.is_multiple_of(100) {
            let width = random.width();
            let constant = random.constant(width);
            let leaf = if random.chance(80) {
                random.probe.terms.constant(width, constant)
            } else {
                random.probe.input(width)
            };
            return Some(random.finish(leaf));
        }
        let probe = random.program(OPERATIONS[turn % OPERATIONS.len()]);
        random.is_lively(&probe).then_some(probe)
    };
    // A small program may come twice: that is how the common ones get their weight.
    (0..).filter_map(draw).take(count).collect()
}
