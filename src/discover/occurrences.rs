//! Where the left sides of rules occur in a corpus. Nothing is rewritten.

use std::collections::BTreeMap;
use std::sync::Arc;

use indicatif::ProgressBar;
use serde::Serialize;

use crate::discover::corpus::{Also, Corpus, Place};
use crate::error::Error;
use crate::gate::region::Region;
use crate::rules::{Pattern, PatternKind, Rule};
use crate::search::egraph::{Book, Graph, Progress};
use crate::semantics::term::TermId;

#[derive(Debug, Default, Serialize)]
pub(crate) struct Occurrences {
    /// Every instruction of the left side would die.
    pub(crate) single_use: Vec<Place>,
    /// One of them has another user.
    pub(crate) multi_use: Vec<Place>,
    pub(crate) guard_failed: Vec<Blocked>,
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
    let book = Book::new(rules.iter().cloned());
    let visit = |region: Region| {
        let fits = |rule: &&Arc<Rule>| {
            rule.crosses_lanes() == region.is_wide()
                && has_shape(&region, region.root, &rule.pattern)
        };
        rules.iter().find(fits)?;
        Some(Graph::of(&region, false)?.progress_at_root(&book))
    };
    let mut name_to_places: BTreeMap<_, _> =
        rules.iter().map(|rule| (rule.name.clone(), Occurrences::default())).collect();
    let also =
        if rules.iter().any(|it| it.crosses_lanes()) { Also::Crossings } else { Also::Nothing };
    let errors = corpus.scan_with(progress, also, visit, |matches, place| {
        for (name, progress) in matches {
            let (places, place) = (name_to_places.entry(name).or_default(), place.clone());
            match progress {
                Progress::Fired(shared) if shared.is_empty() => places.single_use.push(place),
                Progress::Fired(_) => places.multi_use.push(place),
                Progress::Blocked(reason) => places.guard_failed.push(Blocked { place, reason }),
                Progress::NoMatch => {}
            }
        }
    });
    (name_to_places, errors)
}

/// Whether the operators are those of `pattern`. It spares most roots their samples.
fn has_shape(region: &Region, id: TermId, pattern: &Pattern) -> bool {
    let term = &region.terms[id];
    match &pattern.kind {
        PatternKind::Value(_) => true,
        PatternKind::Constant(_) | PatternKind::Literal(_) | PatternKind::Poison => {
            term.is_literal()
        }
        PatternKind::Op(op, args) => {
            let fits = |(&arg, pattern): (&TermId, &Pattern)| has_shape(region, arg, pattern);
            term.op() == Some(*op)
                && (term.args.iter().zip(args).all(fits)
                    || (op.commutes() && term.args.iter().rev().zip(args).all(fits)))
        }
    }
}
