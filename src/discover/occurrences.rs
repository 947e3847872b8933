//! Where rules apply in a corpus. Nothing is rewritten.
//!
//! Invariant: the judge has proved the rewrite at each place that is counted as a use.

use std::collections::BTreeMap;
use std::sync::Arc;

use indicatif::ProgressBar;
use itertools::Itertools;
use serde::Serialize;

use super::matcher::{Occurrence, occurrence};
use crate::discover::corpus::{Corpus, Place};
use crate::discover::fold::address_region;
use crate::error::Error;
use crate::gate::region::{Context, Region, View, cut, lane_operation, mixed_operation, operation};
use crate::ir::{Function, InstId, Kind};
use crate::rules::{PatternKind, Rule};
use crate::semantics::Op;

#[derive(Debug, Default, Serialize)]
pub(crate) struct Occurrences {
    /// Every instruction of the left side would die.
    pub(crate) single_use: Vec<Place>,
    /// One of them has another user.
    pub(crate) multi_use: Vec<Place>,
    pub(crate) guard_failed: Vec<Blocked>,
    /// For each of `multi_use`, how many instructions under the root would die.
    #[serde(skip)]
    pub(super) dying: Vec<usize>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Blocked {
    #[serde(flatten)]
    pub(crate) place: Place,
    pub(crate) reason: String,
}

/// The occurrences of each rule by its name, and the errors of the files that were skipped.
pub(crate) fn find(
    rules: &[Arc<Rule>],
    corpus: &Corpus,
    progress: &ProgressBar,
) -> (BTreeMap<String, Occurrences>, Vec<Error>) {
    let root_to_rules = rules.iter().into_group_map_by(|rule| match rule.pattern.kind {
        PatternKind::Op(op, _) => Some(op),
        _ => None,
    });
    let visit = |function: &Function, context: &Context, root: InstId| {
        let Some(rules) = operator(function, root).and_then(|op| root_to_rules.get(&Some(op)))
        else {
            return Vec::new();
        };
        let has_addresses = rules.iter().any(|it| it.has(Op::is_on_addresses));
        let addresses = has_addresses.then(|| address_region(function, root)).flatten();
        let regions = regions(function, context, root);
        let best = |rule: &&Arc<Rule>| {
            let regions =
                if rule.has(Op::is_on_addresses) { addresses.as_slice() } else { &regions };
            let found = regions
                .iter()
                .filter_map(|it| occurrence(rule, it))
                .find_or_first(Result::is_ok)?;
            Some((rule.name.clone(), found.map(|Occurrence { dying, shared, .. }| (dying, shared))))
        };
        rules.iter().filter_map(best).collect()
    };
    let mut name_to_places: BTreeMap<_, _> =
        rules.iter().map(|rule| (rule.name.clone(), Occurrences::default())).collect();
    let reads_memory = rules.iter().any(|it| it.has(Op::is_on_addresses));
    let errors = corpus.scan(progress, reads_memory, visit, |(name, found), place| {
        let places = name_to_places.entry(name).or_default();
        match found {
            Ok((_, 0)) => places.single_use.push(place),
            Ok((dying, _)) => {
                places.multi_use.push(place);
                places.dying.push(dying);
            }
            Err(reason) => places.guard_failed.push(Blocked { place, reason }),
        }
    });
    (name_to_places, errors)
}

/// Those of `root` on which a proof is one for the whole instruction.
fn regions(function: &Function, context: &Context, root: InstId) -> Vec<Region> {
    let all = View::ALL.into_iter().filter_map(|view| cut(function, context, root, view, false));
    all.filter(|it| it.1.spread.as_ref().is_none_or(|it| it.is_uniform)).map(|it| it.0).collect()
}

fn operator(function: &Function, id: InstId) -> Option<Op> {
    match &function[id].kind {
        Kind::Cross(cross) => Some(cross.operator(&function[id].ty).0),
        Kind::Pointer(_) => {
            Some(if function[id].opcode == "ptrtoint" { Op::PtrToInt } else { Op::Gep })
        }
        _ => [operation, mixed_operation, lane_operation]
            .iter()
            .find_map(|it| it(function, id))
            .map(|it| it.0),
    }
}
