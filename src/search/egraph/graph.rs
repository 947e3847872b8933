//! The graph of a region, and its saturation.
//!
//! Invariant: a graph lives no longer than its region's assumptions, and only proposes. Its
//! classes agree on all samples, which does not make them equal. A graph of vectors has no samples,
//! nor has one over the reals.

use egg::{Id, Language};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::book::{Book, Page};
use super::guard::Binding;
use super::known::Known;
use super::matcher::{Match, contents, matches};
use super::node::{Class, Egraph, Inputs, Node, unite};
use crate::gate::region::Region;
use crate::rules::{Instance, Shelf};
use crate::search::candidates::Draft;
use crate::search::extract::{Choice, Classes};
use crate::search::samples::Samples;
use crate::semantics::term::{Head, Term, TermId};
use crate::semantics::{Flags, Op, Size};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    /// Beyond those of the region.
    pub(crate) nodes: usize,
    pub(crate) iterations: usize,
    /// Whether a guard that merely holds on all samples lets a rule fire.
    pub(crate) conjectures: bool,
}

pub(crate) struct Graph<'a> {
    pub(super) region: &'a Region,
    pub(super) egraph: Egraph,
    pub(super) term_to_id: Vec<Id>,
    /// The flags whose poison must reach the root.
    assumed: Vec<(Node, Flags)>,
    /// In a graph over the reals, the operations that it sees. All else is an unknown number.
    loose: Option<&'a [TermId]>,
    /// Matches that were looked at.
    pub(crate) work: u64,
}

impl<'a> Graph<'a> {
    /// The region alone. Only a graph that `explains` can name the rules behind an equality.
    pub(crate) fn new(region: &'a Region, samples: &mut Samples, explains: bool) -> Graph<'a> {
        Graph::sampled_by(region, Some(samples), None, explains)
    }

    /// The `loose` operations alone, for the rules that the flags of the root license.
    pub(crate) fn over_reals(region: &'a Region, loose: &'a [TermId], explains: bool) -> Graph<'a> {
        Graph::sampled_by(region, None, Some(loose), explains)
    }

    /// `new` for any region. `None` if it needs samples, and none are found.
    pub(crate) fn of(region: &'a Region, explains: bool) -> Option<Graph<'a>> {
        let mut samples = (!region.is_wide()).then(|| Samples::new(region));
        let is_empty = samples.as_ref().is_some_and(Samples::is_empty);
        (!is_empty).then(|| Graph::sampled_by(region, samples.as_mut(), None, explains))
    }

    fn sampled_by(
        region: &'a Region,
        mut samples: Option<&mut Samples>,
        loose: Option<&'a [TermId]>,
        explains: bool,
    ) -> Graph<'a> {
        let mut inputs = vec![None; region.terms.len()];
        for id in region.terms.iter().map(|it| it.0).filter(|&id| is_unknown(region, loose, id)) {
            let width = region.terms[id].width;
            let ranges =
                region.notes[id.index()].ranges.iter().map(|ranges| Known::within(width, ranges));
            let column = samples.as_mut().map(|it| Box::new(*it.column(&region.terms, id)));
            inputs[id.index()] = Some(Class {
                known: ranges.fold(Known::any(width), Known::meet),
                column,
                operators: 0,
                lanes: region.terms[id].lanes,
                literal: None,
            });
        }
        let egraph = Egraph::new(Inputs { classes: inputs, is_wide: samples.is_none() });
        let egraph = if explains { egraph.with_explanations_enabled() } else { egraph };
        let mut graph =
            Graph { region, egraph, term_to_id: Vec::new(), assumed: Vec::new(), loose, work: 0 };
        let is_strict = poison_reaches_root(region);
        for (id, term) in region.terms.iter() {
            let node = graph.node(id, term, |arg| graph.term_to_id[arg.index()]);
            graph.assumed.extend(
                (is_strict[id.index()] && !term.flags().is_empty())
                    .then(|| (node.clone(), term.flags())),
            );
            graph.term_to_id.push(graph.egraph.add_uncanonical(node));
        }
        for &(id, value) in region.facts.iter().filter(|_| loose.is_none()) {
            let constant = graph.egraph.add_uncanonical(Node::new(
                Head::Const(value),
                region.terms[id].size(),
                &[],
            ));
            unite(
                &mut graph.egraph,
                graph.term_to_id[id.index()],
                constant,
                "dominating-condition",
            );
        }
        graph.rebuild();
        graph
    }

    /// egg times this, and its real clock takes longer to calibrate than a small module to optimize.
    pub(super) fn rebuild(&mut self) {
        thread_local!(static STOPPED: quanta::Clock = quanta::Clock::mock().0);
        STOPPED.with(|clock| quanta::with_clock(clock, || self.egraph.rebuild()));
    }

    /// The node of `term`, which need not be one of the region.
    pub(super) fn node(&self, id: TermId, term: &Term, class_of: impl Fn(TermId) -> Id) -> Node {
        if is_unknown(self.region, self.loose, id) {
            return Node::new(Head::Input(id.0), term.size(), &[]);
        }
        let args: SmallVec<[Id; 3]> = term.args.iter().map(|&arg| class_of(arg)).collect();
        Node::new(term.head, term.size(), &args)
    }

    pub(crate) fn saturate(&mut self, book: &Book, limits: Limits) {
        self.saturate_until(book, limits, |_| false);
    }

    pub(super) fn saturate_until(
        &mut self,
        book: &Book,
        limits: Limits,
        is_done: impl Fn(&Egraph) -> bool,
    ) {
        let most_nodes = self.egraph.total_size() + limits.nodes;
        let mut seen: FxHashSet<(&str, Id, Match)> = FxHashSet::default();
        for _ in 0..limits.iterations {
            if is_done(&self.egraph) {
                break;
            }
            let mut changed = false;
            for (page, root, found) in self.search(book) {
                if self.egraph.total_size() < most_nodes
                    && seen.insert((&page.rule().name, root, found.clone()))
                {
                    self.work += 1;
                    changed |= self.apply(page, root, &found, limits.conjectures);
                }
            }
            self.rebuild();
            if !changed || self.egraph.total_size() >= most_nodes {
                break;
            }
        }
    }

    /// The classes that the root can be built from, for extraction.
    pub(crate) fn classes(&self, draft: &mut Draft) -> Classes {
        let order = self.reachable();
        let id_to_index: FxHashMap<Id, usize> = order.iter().copied().zip(0..).collect();
        let index_of = |id: Id| id_to_index.get(&self.egraph.find(id)).copied();
        let mut classes = Classes { choices: Vec::new(), ready: vec![None; order.len()] };
        for (index, &id) in order.iter().enumerate() {
            let (class, known) = (&self.egraph[id], self.egraph[id].data.known);
            let size = Size { width: known.width, lanes: class.data.lanes };
            classes.ready[index] = class.data.literals().map(|lanes| draft.literal(size, &lanes));
            let choice = |node: &Node| {
                let args =
                    node.children().iter().map(|&arg| index_of(arg)).collect::<Option<_>>()?;
                Some(Choice {
                    op: node.op()?,
                    width: node.size.width,
                    lanes: node.size.lanes,
                    args,
                })
            };
            classes.choices.push(class.nodes.iter().filter_map(choice).collect());
        }
        let is_ready = |id| !self.region.dies(id) || is_unknown(self.region, self.loose, id);
        for (term, _) in self.region.terms.iter().filter(|it| is_ready(it.0)) {
            if let Some(index) = index_of(self.term_to_id[term.index()]) {
                classes.ready[index].get_or_insert(term);
            }
        }
        classes
    }

    /// The classes below the root, the root first and the nearest next.
    fn reachable(&self) -> Vec<Id> {
        let mut order = vec![self.egraph.find(self.term_to_id[self.region.subject().index()])];
        let mut seen: FxHashSet<Id> = order.iter().copied().collect();
        let mut next = 0;
        while let Some(&id) = order.get(next) {
            next += 1;
            if !self.egraph[id].data.is_constant() {
                let args = self.egraph[id]
                    .nodes
                    .iter()
                    .flat_map(Node::children)
                    .map(|&arg| self.egraph.find(arg));
                order.extend(args.filter(|&arg| seen.insert(arg)));
            }
        }
        order
    }

    pub(super) fn search<'b>(&self, book: &'b Book) -> Vec<(&'b Page, Id, Match)> {
        let (mut found, flags) = (Vec::new(), self.region.terms[self.region.root].flags());
        let shelf = match self.loose {
            Some(_) => Shelf::Reals,
            None if self.egraph.analysis.is_wide => Shelf::Vectors,
            None => Shelf::Scalars,
        };
        let is_licensed = |it: &&Page| self.loose.is_none() || flags.contains(it.rule().flags());
        for id in self.reachable().into_iter().filter(|&id| !self.egraph[id].data.is_constant()) {
            for (node, op) in
                self.egraph[id].nodes.iter().filter_map(|node| Some((node, node.op()?)))
            {
                let held = std::array::from_fn(|at| {
                    node.children().get(at).map_or(0, |&arg| contents(&self.egraph, arg))
                });
                for page in book.with_root(op, shelf, held).filter(is_licensed) {
                    found.extend(
                        matches(&self.egraph, page, node).into_iter().map(|it| (page, id, it)),
                    );
                }
            }
        }
        found
    }

    /// What a guard may rest on, unless it need only hold on the samples.
    pub(super) fn assumptions(&self, conjectures: bool) -> Option<&[(Node, Flags)]> {
        (!conjectures || self.egraph.analysis.is_wide).then_some(&self.assumed)
    }

    fn apply(&mut self, page: &Page, root: Id, found: &Match, conjectures: bool) -> bool {
        let Some(instance) = page.instance(&found.widths) else { return false };
        let mut binding = Binding::new(&self.egraph, &instance, found);
        if binding.objection(root, self.assumptions(conjectures)).is_some() {
            return false;
        }
        let constants = binding.constants;
        let right = self.instantiate(&instance, instance.rhs, found, &constants);
        // An explanation must also tell how the root came to have the form of the left side.
        let explains = self.egraph.are_explanations_enabled();
        let left = if explains {
            self.instantiate(&instance, instance.lhs, found, &constants)
        } else {
            root
        };
        unite(&mut self.egraph, left, right, &page.rule().name)
    }

    fn instantiate(
        &mut self,
        instance: &Instance,
        id: TermId,
        found: &Match,
        constants: &[Option<u128>],
    ) -> Id {
        let term = &instance.terms[id];
        let node = match (term.head, constants[id.index()]) {
            (_, Some(value)) => Node::new(Head::Const(value), term.size(), &[]),
            (Head::Input(variable), _) => {
                return found.classes[variable as usize].expect("a match binds every variable");
            }
            (head, _) => {
                let args: SmallVec<[Id; 3]> = term
                    .args
                    .iter()
                    .map(|&arg| self.instantiate(instance, arg, found, constants))
                    .collect();
                Node::new(head, term.size(), &args)
            }
        };
        self.egraph.add_uncanonical(node)
    }
}

fn is_unknown(region: &Region, loose: Option<&[TermId]>, id: TermId) -> bool {
    let is_hidden = |term: &Term| term.op().is_some() && loose.is_some_and(|it| !it.contains(&id));
    region.contains(id)
        && (matches!(region.terms[id].head, Head::Input(_)) || is_hidden(&region.terms[id]))
}

/// For each term, whether the root is poison whenever it is.
fn poison_reaches_root(region: &Region) -> Vec<bool> {
    let mut reaches = vec![false; region.terms.len()];
    reaches[region.subject().index()] = true;
    for (id, term) in region.terms.iter().rev() {
        let strict = if term.op() == Some(Op::Select) { &term.args[..1] } else { &term.args };
        for arg in strict {
            reaches[arg.index()] |= reaches[id.index()];
        }
    }
    reaches
}
