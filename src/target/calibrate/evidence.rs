//! The probes compiled so far, and the table that explains them.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::fit::{Equations, Sample};
use super::operators::Overhead;
use super::probe::{Compiler, Probe};
use crate::error::Error;
use crate::target::catalog::Machine;
use crate::target::dag::Dag;
use crate::target::pattern::Pattern;
use crate::target::table::Table;
use crate::target::tiles::{each_tile, operator_row};
use crate::target::{Goal, Model};

pub(super) struct Evidence<'a> {
    pub(super) compiler: &'a Compiler<'a>,
    overhead: &'a Overhead,
    /// Its operators' rows are final from the start.
    pub(super) table: Table,
    /// Without a size where `llc` failed.
    pub(super) probe_to_size: FxHashMap<Probe, Option<i32>>,
    equations: Equations,
}

impl<'a> Evidence<'a> {
    pub(super) fn new(compiler: &'a Compiler, overhead: &'a Overhead, table: Table) -> Self {
        let (probe_to_size, equations) = Default::default();
        Evidence { compiler, overhead, table, probe_to_size, equations }
    }

    /// Compiles groups of equivalent programs, less those that the target cannot select.
    pub(super) fn add(&mut self, mut groups: Vec<Vec<Probe>>) -> Result<(), Error> {
        for group in &mut groups {
            let probes = group.iter().map(Probe::trimmed).unique();
            *group = probes.filter(|probe| self.is_selectable(probe)).collect();
        }
        self.compile(groups.iter().flatten())?;
        for group in &groups {
            let samples = group.iter().filter_map(|probe| self.sample(probe)).collect_vec();
            self.equations.add(&samples);
        }
        Ok(())
    }

    /// Compiles programs whose sizes count with the given weights.
    pub(super) fn stress(&mut self, mut probes: Vec<(Probe, f32)>) -> Result<(), Error> {
        probes.retain(|it| self.is_selectable(&it.0));
        self.compile(probes.iter().map(|it| &it.0))?;
        for (probe, weight) in &probes {
            if let Some(sample) = self.sample(probe) {
                self.equations.equate(&[(&sample, *weight)]);
            }
        }
        Ok(())
    }

    fn compile<'p>(&mut self, probes: impl Iterator<Item = &'p Probe>) -> Result<(), Error> {
        let new = probes.filter(|it| !self.probe_to_size.contains_key(it));
        let new = new.unique().cloned().collect_vec();
        for (code, probe) in self.compiler.compile(&new)?.into_iter().zip(new) {
            let size = code.map(|code| self.overhead.size(&probe, &code));
            self.probe_to_size.insert(probe, size);
        }
        Ok(())
    }

    fn sample(&self, probe: &Probe) -> Option<Sample> {
        let dag = probe.dag();
        let rest = self.probe_to_size[probe]? as f32 - self.own_size(&dag)?;
        Some((dag, rest))
    }

    pub(super) fn fit(&mut self) {
        self.table.tile_to_size = self.equations.fit(|_| true);
    }

    /// Corrects the tiles that are free, until the table is right about `probes`.
    pub(super) fn correct(
        &mut self,
        mut probes: Vec<Probe>,
        is_free: impl Fn(Pattern) -> bool,
    ) -> Result<(), Error> {
        const COPIES: usize = 8;
        const WEIGHT: f32 = 4.0;
        probes.retain(|it| self.is_selectable(it));
        self.compile(probes.iter())?;
        let mut equations = Equations::default();
        for (dag, mut rest) in probes.iter().filter_map(|probe| self.sample(probe)) {
            each_tile(&dag, |tile| rest -= self.table.tile_size(tile) as f32 / 1000.0);
            let sample = (dag, rest);
            (0..COPIES).for_each(|_| equations.equate(&[(&sample, WEIGHT)]));
        }
        for (tile, change) in equations.fit(is_free) {
            *self.table.tile_to_size.entry(tile).or_default() += change;
        }
        self.table.tile_to_size.retain(|_, size| *size != 0);
        Ok(())
    }

    /// The sizes alone: without its triple a table has no price for BPF's verifier.
    pub(super) fn model(&self) -> Model {
        let table = Table { triple: String::new(), ..self.table.clone() };
        Model::new(Goal::Size, Machine::new(String::new(), table))
    }

    pub(super) fn is_selectable(&self, probe: &Probe) -> bool {
        self.overhead.supports(probe) && self.own_size(&probe.dag()).is_some()
    }

    /// The instructions that the operators of `dag` take, each on its own.
    fn own_size(&self, dag: &Dag) -> Option<f32> {
        let row = |(op, node)| self.table.operator_to_row.get(&operator_row(dag, op, node));
        dag.operations().map(|operation| Some(row(operation)?.size as f32 / 1000.0)).sum()
    }
}
