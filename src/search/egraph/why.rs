//! What a saturated graph can tell people: which rules led somewhere, and where one got stuck.

use egg::{Id, TreeTerm};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::book::{Book, Page};
use super::graph::{Graph, Limits};
use super::guard::{Binding, Objection};
use super::matcher::Match;
use super::node::Node;
use crate::semantics::term::{TermId, Terms};

/// How far a rule got, from least to most.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Progress {
    NoMatch,
    /// The reason, as a phrase.
    Blocked(String),
    /// With the instructions of the left side that have other users.
    Fired(Vec<TermId>),
}

impl Graph<'_> {
    /// The rules that lead from the root to `term`, if any do. The graph must explain, and grows
    /// only until it can.
    pub(crate) fn chain(
        &mut self,
        book: &Book,
        limits: Limits,
        terms: &Terms,
        term: TermId,
    ) -> Option<Vec<String>> {
        let mut term_to_id: FxHashMap<TermId, Id> = FxHashMap::default();
        for part in terms.cone(&[term]) {
            let node = self.node(part, &terms[part], |arg| term_to_id[&arg]);
            term_to_id.insert(part, self.egraph.add_uncanonical(node));
        }
        self.rebuild();
        let (from, to) = (self.term_to_id[self.region.subject().index()], term_to_id[&term]);
        // A graph that explains also holds the left side of every match.
        let limits = Limits { nodes: 3 * limits.nodes, ..limits };
        self.saturate_until(book, limits, |egraph| egraph.find(from) == egraph.find(to));
        if self.egraph.find(from) != self.egraph.find(to) {
            return None;
        }
        let explanation = self.egraph.explain_id_equivalence(from, to);
        // The steps form a DAG, which is far smaller than the flat list of them.
        let mut work: Vec<&TreeTerm<Node>> =
            explanation.explanation_trees.iter().rev().map(|step| &**step).collect();
        let (mut seen, mut names) = (FxHashSet::default(), Vec::new());
        while let Some(step) = work.pop() {
            if seen.insert(std::ptr::from_ref(step)) {
                names.extend(step.forward_rule.or(step.backward_rule).map(|name| name.to_string()));
                work.extend(step.child_proofs.iter().flatten().rev().map(|step| &**step));
            }
        }
        Some(names.into_iter().dedup().collect())
    }

    pub(crate) fn progress(&self, book: &Book, name: &str) -> Progress {
        let found = self.search(book).into_iter().filter(|(page, ..)| page.rule().name == name);
        found
            .map(|(page, root, found)| self.progress_of(page, root, &found))
            .max()
            .unwrap_or(Progress::NoMatch)
    }

    fn progress_of(&self, page: &Page, root: Id, found: &Match) -> Progress {
        let Some(instance) = page.instance(&found.widths) else {
            return Progress::Blocked("the rule does not exist at these widths".to_string());
        };
        let mut binding = Binding::new(&self.egraph, &instance, found);
        Progress::Blocked(match binding.objection(root, self.assumptions(true)) {
            Some(Objection::Guard(index)) => {
                format!("the guard {} failed", page.rule().guards[index].text)
            }
            Some(Objection::Flag(op, flags)) => format!(
                "the guard `{}{}` failed: the flag may not hold",
                op.name(),
                flags.spelled()
            ),
            Some(Objection::Partial) => "its left side may be poison or undefined here".to_string(),
            None => {
                let operations = instance
                    .terms
                    .cone(&[instance.lhs])
                    .into_iter()
                    .filter(|&id| instance.terms[id].op().is_some());
                let classes = operations.filter_map(|id| binding.lookup(id)).collect_vec();
                let stays =
                    |id: TermId| self.region.terms[id].op().is_some() && !self.region.dies(id);
                let is_matched =
                    |id: TermId| classes.contains(&self.egraph.find(self.term_to_id[id.index()]));
                return Progress::Fired(
                    self.region
                        .terms
                        .iter()
                        .map(|(id, _)| id)
                        .filter(|&id| stays(id) && is_matched(id))
                        .collect(),
                );
            }
        })
    }

    /// The graph in Graphviz's language.
    pub(crate) fn dot(&self) -> String {
        self.egraph.dot().to_string()
    }
}
