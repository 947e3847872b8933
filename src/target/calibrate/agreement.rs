//! Judges a table on pairs of equivalent programs that the fit did not see.

use std::fmt;

use itertools::Itertools;

use super::evidence::Evidence;
use super::idioms;
use super::probe::Probe;
use crate::error::Error;

/// For this many probes in the fit, one pair is drawn to judge it.
const PROBES_FOR_A_PAIR: usize = 25;

/// How often the table orders two equivalent programs as `llc` does.
#[derive(Default)]
pub(crate) struct Agreement {
    /// The pairs whose machine code differs in length.
    differing: usize,
    /// Those of them in which the shorter has the lower price.
    agreeing: usize,
}

pub(super) fn measure(evidence: &Evidence) -> Result<Agreement, Error> {
    let known = &evidence.probe_to_size;
    let is_new =
        |probe: &Probe| evidence.is_selectable(probe) && !known.contains_key(&probe.trimmed());
    let pairs = idioms::pairs(3).filter(|pair| pair.iter().all(is_new));
    let probes = pairs.take(known.len() / PROBES_FOR_A_PAIR).flatten().collect_vec();
    let model = evidence.model();
    let judged = probes.iter().zip(evidence.compiler.compile(&probes)?).map(|(probe, code)| {
        Some((code?.instructions, model.program(&probe.terms, &probe.outputs())?))
    });
    let mut agreement = Agreement::default();
    for (left, right) in judged.tuples().filter_map(|(left, right)| left.zip(right)) {
        if left.0 != right.0 {
            agreement.differing += 1;
            agreement.agreeing += usize::from(left.0.cmp(&right.0) == left.1.cmp(&right.1));
        }
    }
    Ok(agreement)
}

impl fmt::Display for Agreement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Agreement { differing, agreeing } = self;
        write!(f, "ordered as by llc: {agreeing} of {differing} unseen pairs that differ in size")
    }
}
