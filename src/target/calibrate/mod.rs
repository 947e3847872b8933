//! Makes a cost table from what `llc` and `llvm-mca` do with small probes.
//!
//! Invariant: nothing here knows any target, and the same LLVM gives the same table.

mod agreement;
mod crossings;
mod evidence;
mod fields;
mod fit;
mod idioms;
mod liveliness;
mod neighbours;
mod operators;
mod probe;
mod random;
mod sheet;
mod timing;
mod whole;

use rayon::prelude::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator};

use self::agreement::Agreement;
use self::evidence::Evidence;
use self::operators::Overhead;
use self::probe::Compiler;
pub(crate) use self::probe::Probe;
use self::random::Random;
use self::timing::Timer;
use super::table::Table;
use super::{Model, Request};
use crate::error::Error;
use crate::target::llvm::Tools;

/// How often the optimizer's own choices are compiled and the table is fitted again.
const ROUNDS: u64 = 5;

/// Of the forms of one program, how many of the cheapest are compiled, and how many others.
const WINNERS: usize = 2;
const OUTSIDERS: usize = 2;

/// A table, and how far to trust it.
pub(crate) struct Calibration {
    pub(crate) table: Table,
    /// Why the cycles only repeat the sizes, if they do.
    pub(crate) untimed: Option<Error>,
    /// Absent where the tiles were not fitted.
    pub(crate) agreement: Option<Agreement>,
}

/// What to measure.
pub(crate) enum Work {
    /// Everything, with about this many programs for the tiles.
    Probes(usize),
    /// Only floats, vectors, addresses and bit fields, for this table.
    Extend(Table),
}

/// Measures the target of `request` and its cycles on `timing_cpu`.
/// `rivals` gives the forms of a program that a search would choose among, the cheapest first.
pub(crate) fn calibrate(
    tools: &Tools,
    request: &Request,
    timing_cpu: Option<&str>,
    work: Work,
    rivals: impl Fn(&Probe, &Model) -> Vec<Probe> + Sync,
) -> Result<Calibration, Error> {
    let compiler = Compiler { tools, request };
    let overhead = Overhead::measure(&compiler)?;
    let cpu = timing_cpu.or(request.cpu.as_deref()).unwrap_or("generic");
    let timer = match Timer::new(&compiler, cpu, &overhead.empty) {
        Err(error) if timing_cpu.is_some() => return Err(error),
        timer => timer,
    };
    let whole = whole::rows(&compiler, timer.as_ref().ok())?;
    let count = match work {
        Work::Probes(count) => count,
        Work::Extend(mut table) => {
            table.operator_to_row.extend(whole);
            let mut evidence = Evidence::new(&compiler, &overhead, table);
            evidence.correct(fields::probes(), fields::decides)?;
            return Ok(Calibration {
                table: evidence.table,
                untimed: timer.err(),
                agreement: None,
            });
        }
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

    table.operator_to_row.extend(whole);
    let mut evidence = Evidence::new(&compiler, &overhead, table);
    fit_tiles(&mut evidence, count, rivals)?;
    evidence.correct(fields::probes(), fields::decides)?;
    let agreement = Some(agreement::measure(&evidence)?);
    Ok(Calibration { table: evidence.table, untimed: timer.err(), agreement })
}

fn fit_tiles(
    evidence: &mut Evidence,
    count: usize,
    rivals: impl Fn(&Probe, &Model) -> Vec<Probe> + Sync,
) -> Result<(), Error> {
    // A small program may come twice, which is how the common ones get their weight.
    let mut random = Random::new(1);
    let programs = (0..).filter_map(|turn| random.lively_program(turn));
    evidence.add(programs.take(count / 8).map(|probe| vec![probe]).collect())?;
    evidence.stress(neighbours::probes())?;
    evidence.add(idioms::pairs(2).take(count / 5).map(Vec::from).collect())?;
    evidence.fit();
    for round in 0..ROUNDS {
        let model = evidence.model();
        let contest = |(turn, mut group): (usize, Vec<Probe>)| {
            let others = rivals(&group[0].trimmed(), &model);
            group.extend(entrants(others, round << 32 | turn as u64));
            group
        };
        let seeds = seeds(round, count / 2 / ROUNDS as usize / (WINNERS + OUTSIDERS + 1));
        evidence.add(seeds.into_par_iter().enumerate().map(contest).collect())?;
        evidence.fit();
    }
    Ok(())
}

/// About `count` groups of equivalent programs. The first of each is one that an optimizer meets.
fn seeds(round: u64, count: usize) -> Vec<Vec<Probe>> {
    let mut random = Random::new(10 + round);
    let programs = (0..).filter_map(|turn| random.lively_program(turn)).take(count / 4);
    let lone = operators::lone_operations().take(count / 4);
    let alone = programs.chain(lone).map(|probe| vec![probe]);
    alone.chain(idioms::pairs(20 + round).map(Vec::from)).take(count).collect()
}

/// The winners among `ranked`, and a few that the table may be too hard on.
fn entrants(mut ranked: Vec<Probe>, seed: u64) -> Vec<Probe> {
    let mut rng = fastrand::Rng::with_seed(seed);
    for place in WINNERS..ranked.len().min(WINNERS + OUTSIDERS) {
        let reach = rng.usize(place..ranked.len());
        ranked.swap(place, rng.usize(place..=reach));
    }
    ranked.truncate(WINNERS + OUTSIDERS);
    ranked
}
