//! The programs that the optimizer would weigh against a given one.
//!
//! Calibration compiles them, because a search goes straight to where its cost table is wrong.
//! Nothing here is proved, and nothing here reaches a user's module.

use itertools::Itertools;

use crate::gate::region::{Note, Region};
use crate::ir::Dialect;
use crate::rules::Entry;
use crate::search::candidates::Draft;
use crate::search::egraph::{Book, Graph};
use crate::search::extract::programs;
use crate::search::samples::Samples;
use crate::search::{Effort, Plan};
use crate::semantics::Op;
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::solve::Prover;
use crate::target::{Model, Probe};

/// How many forms of one program are worth a look.
const RIVALS: usize = 32;

/// A program this long gets no more freezes.
const MAX_TERMS: usize = 32;

pub(crate) struct Rivals {
    book: Book,
    plan: Plan,
}

impl Rivals {
    pub(crate) fn new() -> Rivals {
        let book = Book::new(Entry::builtin());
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
        let is_tree = repeated(&region.terms, root).is_none();
        let rival = |(_, id)| {
            let id = if is_tree { with_freezes(&mut draft, id) } else { id };
            Probe::of(&draft.terms, Some((id, root_use)), probe.stored)
        };
        ranked.take(RIVALS).map(rival).collect()
    }
}

/// `root` with the freezes that a proof would ask for, since they can change the machine code.
fn with_freezes(draft: &mut Draft, mut root: TermId) -> TermId {
    while let Some(id) = repeated(&draft.terms, root) {
        let frozen = draft.operation(Op::Freeze, draft.terms[id].width, &[id]);
        let changed = draft.substitute(root, id, frozen);
        if std::mem::replace(&mut root, changed) == changed || draft.paid(root).len() > MAX_TERMS {
            break;
        }
    }
    root
}

/// The first value under `root` that has two readers and may be undef.
fn repeated(terms: &Terms, root: TermId) -> Option<TermId> {
    let (cone, mut loose) = (terms.cone(&[root]), Vec::new());
    cone.iter().copied().find(|&id| {
        let term = &terms[id];
        let is_loose = matches!(term.head, Head::Input(_))
            || (term.op() != Some(Op::Freeze) && term.args.iter().any(|arg| loose.contains(arg)));
        loose.extend(is_loose.then_some(id));
        is_loose && cone.iter().flat_map(|&it| &terms[it].args).filter(|&&it| it == id).count() > 1
    })
}
