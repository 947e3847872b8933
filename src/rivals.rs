//! The programs that the optimizer would weigh against a given one.
//!
//! Calibration compiles them, because a search goes straight to where its cost table is wrong.
//! Nothing here is proved, and nothing here reaches a user's module.

use itertools::Itertools;

use crate::draft::Draft;
use crate::extract::programs;
use crate::ir::Dialect;
use crate::prove::Prover;
use crate::region::{Note, Region};
use crate::rules::RuleSet;
use crate::samples::Samples;
use crate::saturate::{Book, Graph};
use crate::search::{Effort, Plan};
use crate::target::{Model, Probe};
use crate::term::Term;

/// How many forms of one program are worth a look.
const RIVALS: usize = 6;

pub(crate) struct Rivals {
    book: Book,
    plan: Plan,
}

impl Rivals {
    pub(crate) fn new() -> Rivals {
        let book = Book::new(RuleSet::builtin().rules().iter().cloned());
        Rivals { book, plan: Plan::new(Effort::Fast, Prover::default()) }
    }

    /// Other forms of `probe`, which has no unused terms. The cheapest under `model` is first.
    pub(crate) fn of(&self, probe: &Probe, model: &Model) -> Vec<Probe> {
        let Some((root, root_use)) = probe.result else { return Vec::new() };
        let staying = probe.terms.cone(probe.stored.as_slice());
        let note = |(id, term): (_, &Term)| Note {
            dies: term.op().is_some() && !staying.contains(&id),
            ..Note::default()
        };
        let notes = probe.terms.iter().map(note).collect();
        let region =
            Region { terms: probe.terms.clone(), notes, root, root_use, facts: Vec::new() };
        let mut samples = Samples::new(&region);
        if samples.is_empty() {
            return Vec::new();
        }
        let mut graph = Graph::new(&region, &mut samples, false);
        graph.saturate(&self.book, self.plan.graph);
        let mut draft = Draft::new(&region, model, Dialect::default());
        let classes = graph.classes(&mut draft);
        let terms = programs(&mut draft, &classes, self.plan.extraction_steps);
        let is_original = |id| {
            let (term, original) = (&draft.terms[id], &region.terms[root]);
            term.op() == original.op() && term.args.iter().all(|arg| original.args.contains(arg))
        };
        let others = terms.into_iter().filter(|&id| !is_original(id));
        let ranked = others.filter_map(|id| Some((draft.program(id)?, id))).sorted().dedup();
        let rival = |(_, id)| Probe::of(&draft.terms, Some((id, root_use)), probe.stored);
        ranked.take(RIVALS).map(rival).collect()
    }
}
