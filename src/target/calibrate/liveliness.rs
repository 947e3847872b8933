//! Rejects probes with parts that a back end would simply delete.

use itertools::Itertools;

use super::probe::Probe;
use super::random::{MAX_INPUTS, Random};
use crate::semantics::term::{Head, TermId};
use crate::semantics::{Int, evaluate};

impl Random {
    /// Whether each operation of `probe` does something: a back end deletes those that do not,
    /// which says nothing about their cost.
    pub(super) fn is_lively(&mut self, probe: &Probe) -> bool {
        const TRIALS: usize = 48;
        let constants = probe.terms.iter().filter_map(|(_, term)| term.constant()).collect_vec();
        let mut columns: Vec<Vec<Int>> = Vec::new();
        for (_, term) in probe.terms.iter() {
            let mut value = |trial: usize| match term.head {
                Head::Const(value) => value,
                Head::Input(_) => {
                    match self.rng.choice(&constants).filter(|_| trial.is_multiple_of(3)) {
                        Some(near) => near.wrapping_add(self.rng.u128(..3)).wrapping_sub(1),
                        None if trial % 3 == 1 => self.rng.u128(..4),
                        None => self.constant(term.width),
                    }
                }
                Head::Op(op, _) => {
                    let args =
                        term.args.iter().map(|arg| columns[arg.index()][trial]).collect_vec();
                    evaluate(op, term.width, &args)
                }
            };
            let column = (0..TRIALS).map(|trial| Int::new(term.width, value(trial))).collect_vec();
            columns.push(column);
        }
        let cone = probe.cone();
        let inputs = cone.iter().filter(|&&id| matches!(probe.terms[id].head, Head::Input(_)));
        let is_idle = |id: &TermId| {
            let (term, column) = (&probe.terms[*id], &columns[id.index()]);
            let repeats = term.args.iter().any(|arg| columns[arg.index()] == *column);
            term.op().is_some() && (repeats || column.iter().all_equal())
        };
        inputs.count() <= MAX_INPUTS && !cone.iter().any(is_idle)
    }
}
