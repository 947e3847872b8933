//! Measures each operator at each type, on its own.

use itertools::{Itertools, iproduct};
use rustc_hash::FxHashMap;

use super::probe::{Compiler, Probe};
use super::timing::Timer;
use crate::error::Error;
use crate::semantics::{Op, Shape};
use crate::target::pattern::{Pattern, Word};
use crate::target::table::Row;
use crate::target::tiles::timing_row;
use crate::target::{Assembly, Use};

/// One width of each class that has rows.
pub(super) const WIDTHS: [u32; 11] = [1, 5, 8, 12, 16, 24, 32, 48, 64, 96, 128];

/// A power of two, and a factor or divisor that is nothing special.
const FACTORS: [u128; 2] = [4, 107];

/// The instructions of a probe that are not its program's.
pub(super) struct Overhead {
    /// A function that does nothing.
    pub(super) empty: Assembly,
    branch: i32,
    load: i32,
    /// For the widths that the target can pass, return and store.
    width_to_store: FxHashMap<Word, i32>,
}

impl Overhead {
    pub(super) fn measure(compiler: &Compiler) -> Result<Overhead, Error> {
        let reading = |width: u32, usage: Use| {
            let mut probe = Probe::default();
            let value = match usage {
                Use::Value => probe.input(width),
                _ => probe.terms.constant(width, 1),
            };
            Probe { result: Some((value, usage)), ..probe }
        };
        let frames = [Probe::default(), reading(1, Use::Condition), reading(32, Use::Index)];
        let frames = compiler.run(&frames, &[0, 1, 2])?;
        let [empty, branch, load]: [Assembly; 3] = frames
            .try_into()
            .map_err(|_| Error::Llvm("`llc` printed no assembly to count".into()))?;
        let extra = |code: &Assembly| code.instructions as i32 - empty.instructions as i32;

        let returns = WIDTHS.map(|width| reading(width, Use::Value));
        let stores = returns.clone().map(|it| Probe {
            result: None,
            stored: it.result.map(|it| it.0),
            ..it
        });
        let codes = compiler.compile(&returns)?.into_iter().zip(compiler.compile(&stores)?);
        let store = |(width, (returned, stored)): (u32, (Option<_>, Option<_>))| {
            Some((Word::width(width), extra(&returned.and(stored)?)))
        };
        let width_to_store = WIDTHS.into_iter().zip(codes).filter_map(store).collect();
        Ok(Overhead { branch: extra(&branch), load: extra(&load), width_to_store, empty })
    }

    pub(super) fn supports(&self, probe: &Probe) -> bool {
        probe
            .terms
            .iter()
            .all(|(_, term)| self.width_to_store.contains_key(&Word::width(term.width)))
    }

    /// The instructions in `code` that are due to the program of `probe`.
    pub(super) fn size(&self, probe: &Probe, code: &Assembly) -> i32 {
        let reading = match probe.result {
            Some((_, Use::Condition)) => self.branch,
            Some((_, Use::Index)) => self.load,
            _ => 0,
        };
        let storing = probe.stored.map_or(0, |id| {
            // A compare leaves a whole byte, with no upper bits to clear.
            let is_test = probe.terms[id].op().is_some_and(|op| op.shape() == Shape::Test);
            let class = if is_test { Word::I8 } else { Word::width(probe.terms[id].width) };
            self.width_to_store.get(&class).copied().unwrap_or(0)
        });
        code.instructions as i32 - self.empty.instructions as i32 - reading - storing
    }
}

/// A row for each operator and type that the target can select.
///
/// Sizes come from probes that store their result: returning it adds copies to fixed registers.
pub(super) fn rows(
    compiler: &Compiler,
    overhead: &Overhead,
    timer: Option<&Timer>,
) -> Result<FxHashMap<Pattern, Row>, Error> {
    let stored = probes().into_iter().filter(|probe| overhead.supports(probe)).collect_vec();
    let codes = compiler.compile(&stored)?;
    let measured = stored.into_iter().zip(codes).filter_map(|(probe, code)| {
        let size = 1000 * overhead.size(&probe, &code?).max(0);
        let result = probe.stored.map(|id| (id, Use::Value));
        Some((Probe { result, stored: None, ..probe }, size))
    });
    let (returned, sizes): (Vec<Probe>, Vec<i32>) = measured.unzip();
    let cycles = match timer {
        Some(timer) => timer.cycles(&compiler.compile(&returned)?)?,
        None => vec![None; sizes.len()],
    };
    let row = |((probe, size), cycles): ((&Probe, i32), Option<(i32, i32)>)| {
        let (latency, throughput) = cycles.filter(|_| size > 0).unwrap_or((size, size));
        let dag = probe.dag();
        // `freeze` is no operation to a back end.
        let (op, node) = dag.operations().next()?;
        Some((timing_row(&dag, op, node), Row { size, latency, throughput }))
    };
    Ok(returned.iter().zip(sizes).zip(cycles).filter_map(row).collect())
}

/// Each operator alone at the widths that programs use most, with its result returned.
pub(super) fn lone_operations() -> impl Iterator<Item = Probe> {
    let is_common = |probe: &Probe| {
        probe.terms.iter().all(|(_, term)| [1, 8, 16, 32, 64].contains(&term.width))
    };
    probes().into_iter().filter(is_common).map(|probe| Probe {
        result: probe.stored.map(|id| (id, Use::Value)),
        stored: None,
        ..probe
    })
}

fn probes() -> Vec<Probe> {
    let mut probes = Vec::new();
    for (&op, from) in iproduct!(Op::ON_INTEGERS, WIDTHS) {
        let widths = match op.shape() {
            // A cast can stay within a class of widths.
            Shape::Widen | Shape::Narrow => {
                let near = [from - 1, from + 1].into_iter().filter(|it| (1..128).contains(it));
                near.filter(|&it| Word::width(it) == Word::width(from)).chain(WIDTHS).collect()
            }
            Shape::Test => vec![1],
            Shape::ThreeWay => vec![8],
            _ => vec![from],
        };
        let scales = (op == Op::Mul || op.divides()) && from >= 8;
        let factors = FACTORS.into_iter().filter(|_| scales).map(Some).chain([None]);
        for (width, factor) in iproduct!(widths, factors).filter(|it| op.exists_at(from, it.0)) {
            let mut probe = Probe::default();
            let operand = |at: usize| match factor {
                Some(factor) if at == 1 => probe.terms.constant(from, factor),
                _ => probe.input(if op == Op::Select && at == 0 { 1 } else { from }),
            };
            let args = (0..op.arity()).map(operand).collect_vec();
            probe.stored = Some(probe.terms.operation(op, width, &args));
            probes.push(probe);
        }
    }
    probes
}
