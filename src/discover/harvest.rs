//! Collects the distinct patterns of a corpus, the most widespread first.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;

use indicatif::ProgressBar;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::discover::corpus::{Corpus, Place};
use crate::error::Error;
use crate::gate::region::{Context, Lane, Region, View, cut};
use crate::ir::{Function, InstId};
use crate::semantics::term::Head;

/// How many places are kept for each pattern and project.
const PLACES_PER_PROJECT: usize = 4;

pub(crate) struct Pattern {
    pub(super) region: Region,
    /// The region as text, under which a session knows it.
    pub(super) key: String,
    /// Its root is a `select` that stands for a branch.
    pub(super) is_conditional: bool,
    pub(super) project_to_hits: BTreeMap<String, usize>,
    pub(super) places: Vec<Place>,
}

impl Pattern {
    pub(super) fn new(region: Region) -> Pattern {
        let mut key = String::new();
        for ((_, term), note) in region.terms.iter().zip(&region.notes) {
            let head = match term.head {
                Head::Input(_) => "?".to_string(),
                Head::Const(value) => value.to_string(),
                Head::Op(op, flags) => {
                    format!("{}{}{}", if note.dies { "" } else { "&" }, op.name(), flags.spelled())
                }
            };
            let _ = write!(
                key,
                "{head}:{}{};",
                term.width,
                term.args.iter().map(|arg| format!(" {}", arg.0)).format("")
            );
        }
        Pattern {
            region,
            key,
            is_conditional: false,
            project_to_hits: BTreeMap::new(),
            places: Vec::new(),
        }
    }
}

/// The patterns all of whose operators are in the set `operators`, and the errors of the files
/// that were skipped.
pub(crate) fn harvest(
    corpus: &Corpus,
    operators: u128,
    progress: &ProgressBar,
) -> (Vec<Pattern>, Vec<Error>) {
    let mut key_to_pattern: FxHashMap<String, Pattern> = FxHashMap::default();
    let is_wanted = |region: &Region| {
        let dying = region
            .terms
            .iter()
            .filter(|&(id, _)| region.dies(id))
            .filter_map(|(_, term)| term.op());
        { dying }.all(|op| operators & op.bit() != 0)
    };
    let errors = corpus.scan(
        progress,
        false,
        |function, context, root| {
            patterns_at(function, context, root).filter(|it| is_wanted(&it.region)).collect()
        },
        |seen, place| {
            let pattern = key_to_pattern.entry(seen.key.clone()).or_insert(seen);
            let hits = pattern.project_to_hits.entry(place.project.clone()).or_default();
            *hits += 1;
            pattern.places.extend((*hits <= PLACES_PER_PROJECT).then_some(place));
        },
    );
    let rank = |it: &Pattern| {
        (
            Reverse((it.project_to_hits.len(), it.project_to_hits.values().sum::<usize>())),
            it.region.terms.len(),
        )
    };
    let ranked = key_to_pattern
        .into_values()
        .sorted_by(|a, b| rank(a).cmp(&rank(b)).then_with(|| a.key.cmp(&b.key)));
    (ranked.collect(), errors)
}

/// That of `root`, and the same under the nearest compare that is known there.
fn patterns_at(
    function: &Function,
    context: &Context,
    root: InstId,
) -> impl Iterator<Item = Pattern> {
    let seen = |view| cut(function, context, root, view, false).map(|it| it.0);
    let region = seen(View::Mixed).filter(Region::has_floats);
    let region =
        region.or_else(|| [View::Integers, View::Lane(Lane::Filled(0))].into_iter().find_map(seen));
    let guarded = region.as_ref().and_then(Region::under_condition).map(Pattern::new);
    let guarded =
        guarded.map(|it| Pattern { key: format!("if;{}", it.key), is_conditional: true, ..it });
    region.map(|it| Pattern::new(it.into_pattern())).into_iter().chain(guarded)
}
