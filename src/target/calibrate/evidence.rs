//! The probes compiled so far, and the table that explains them.

use itertools::Itertools;

use super::fit::{Sample, fit};
use super::operators::Overhead;
use super::probe::{Compiler, Probe};
use crate::error::Error;
use crate::target::dag::Dag;
use crate::target::model::Machine;
use crate::target::table::Table;
use crate::target::tiles::operator_row;
use crate::target::{Goal, Model};

pub(super) struct Evidence<'a> {
    pub(super) compiler: &'a Compiler<'a>,
    pub(super) overhead: &'a Overhead,
    /// Its operators' rows are final from the start.
    pub(super) table: Table,
    pub(super) seen: Vec<Probe>,
    /// Groups of equivalent programs.
    pub(super) groups: Vec<Vec<Sample>>,
}

impl Evidence<'_> {
    /// Compiles groups of equivalent programs, less those that the target cannot select.
    pub(super) fn add(&mut self, mut groups: Vec<Vec<Probe>>) -> Result<(), Error> {
        groups.iter_mut().for_each(|group| group.retain(|probe| self.is_selectable(probe)));
        let probes = groups.concat();
        let mut codes = self.compiler.compile(&probes)?.into_iter();
        for group in &groups {
            let sample = |(probe, code): (&Probe, Option<_>)| {
                let dag = probe.dag();
                let rest = self.overhead.size(probe, &code?) as f32 - self.own_size(&dag)?;
                Some((dag, rest))
            };
            let samples = group.iter().zip(&mut codes).filter_map(sample).collect_vec();
            self.groups.push(samples);
        }
        self.seen.extend(probes);
        Ok(())
    }

    pub(super) fn fit(&mut self) {
        self.table.tile_to_size = fit(&self.groups);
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
