//! One extraction for several roots, which finds what they can share and what none then needs.
//!
//! Invariant: each root has a graph of its own, under its own assumptions, and a plan only
//! proposes. Each of its steps is proved later, against the function as it then stands.

use itertools::Itertools;
use smallvec::SmallVec;

use crate::gate::region::{Note, Region, Site};
use crate::ir::{Dialect, Value};
use crate::search::Plan;
use crate::search::candidates::Draft;
use crate::search::egraph::{Book, Graph};
use crate::search::extract::{Classes, Roots, extract_jointly};
use crate::search::samples::Samples;
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::target::{Model, Use};

/// A new form for each of several roots.
pub(crate) struct Joint {
    terms: Terms,
    /// What the first terms are in the function.
    values: Vec<Value>,
    roots: Roots,
    /// How many more operations the function will have.
    pub(crate) growth: isize,
}

/// The cheapest forms of `parts` together, if that is a gain. Each root must dominate the next.
pub(crate) fn plan(
    parts: &[(Region, Site)],
    model: &Model,
    dialect: Dialect,
    book: &Book,
    plan: &Plan,
    work: &mut u64,
) -> Option<Joint> {
    let (region, values, images) = merge(parts)?;
    let outputs: Vec<(TermId, Use)> = (parts.iter().zip(&images))
        .map(|((part, _), images)| (images[part.root.index()], part.root_use))
        .collect();
    let mut draft = Draft::joint(&region, &outputs, model, dialect);
    draft.may_grow = true;
    let (mut classes, mut roots) = (Classes { choices: Vec::new(), ready: Vec::new() }, Vec::new());
    for ((part, _), images) in parts.iter().zip(&images) {
        let mut samples = Some(Samples::new(part)).filter(|it| !it.is_empty())?;
        let mut graph = Graph::new(part, &mut samples, false);
        graph.saturate(book, plan.graph);
        *work += graph.work;
        let mut own = Draft::new(part, model, dialect);
        let Classes { mut choices, ready } = graph.classes(&mut own);
        let mut image = |id: TermId| match own.terms[id].constant() {
            Some(value) => draft.constant(own.terms[id].width, value),
            None => images[id.index()],
        };
        let (first, ready) =
            (classes.choices.len(), ready.into_iter().map(|id| id.map(&mut image)));
        classes.ready.extend(ready);
        for arg in choices.iter_mut().flatten().flat_map(|it| &mut it.args) {
            // To read an earlier root is to read whatever it becomes.
            let mut earlier = outputs.iter().zip(&roots);
            let root = earlier.find(|(output, _)| classes.ready[first + *arg] == Some(output.0));
            *arg = root.map_or(first + *arg, |it| *it.1);
        }
        classes.choices.extend(choices);
        roots.push(first);
    }
    let best = extract_jointly(&mut draft, &classes, &roots, plan.extraction_steps)?;
    let count = |roots: &mut dyn Iterator<Item = TermId>| {
        roots.flat_map(|root| draft.paid(root)).unique().count() as isize
    };
    let growth = count(&mut best.iter().copied()) - count(&mut outputs.iter().map(|it| it.0));
    Some(Joint { terms: draft.terms, values, roots: best, growth })
}

impl Joint {
    /// The new form of the root at `index`, over the values of the region of `draft` at `site`.
    pub(crate) fn transplant(
        &self,
        index: usize,
        draft: &mut Draft,
        site: &Site,
    ) -> Option<TermId> {
        let cone = self.terms.cone(&[self.roots[index]]);
        let mut images: Vec<Option<TermId>> = Vec::new();
        for &id in &cone {
            let term = &self.terms[id];
            let image = |arg: &TermId| images[cone.partition_point(|it| it < arg)];
            let is_same = |it: &Value| {
                matches!(it, Value::Inst(_)) && self.values.get(id.index()) == Some(it)
            };
            let known = site.values.iter().position(is_same).map(|at| TermId(at as u32));
            // An earlier step may have made what the root computes.
            let found = known.filter(|&it| it != draft.region.root).or_else(|| match term.head {
                Head::Const(value) => Some(draft.constant(term.width, value)),
                Head::Op(op, _) => {
                    let args: Vec<TermId> = term.args.iter().map(image).collect::<Option<_>>()?;
                    Some(draft.operation(op, term.width, &args))
                }
                Head::Input(_) => None,
            });
            images.push(found);
        }
        images.pop()?
    }
}

/// The regions as one, the value of each of its terms, and where the terms of each part went.
/// `None` if a value that one part takes apart is an input to an earlier one.
fn merge(parts: &[(Region, Site)]) -> Option<(Region, Vec<Value>, Vec<Vec<TermId>>)> {
    let (mut terms, mut notes, mut values) = (Terms::default(), Vec::<Note>::new(), Vec::new());
    let mut all_images: Vec<Vec<TermId>> = Vec::new();
    for (part, site) in parts {
        let mut images: Vec<TermId> = Vec::new();
        for ((id, term), &value) in part.terms.iter().zip(&site.values) {
            let is_same = |&(other, it): &(TermId, &Term)| {
                values[other.index()] == value && it.width == term.width
            };
            let known = terms.iter().find(is_same).map(|it| it.0);
            if known.is_some_and(|known| part.dies(id) && terms[known].op().is_none()) {
                return None;
            }
            let mut args: SmallVec<_> = term.args.iter().map(|arg| images[arg.index()]).collect();
            images.push(known.unwrap_or_else(|| {
                // What stays must not keep alive the old form of a root that it reads.
                let reads_dying = args.iter().any(|arg: &TermId| notes[arg.index()].dies);
                let mut head = term.head;
                if matches!(head, Head::Input(_)) || (reads_dying && !part.dies(id)) {
                    (head, args) = (Head::Input(values.len() as u32), SmallVec::new());
                }
                notes.push(part.notes[id.index()].clone());
                values.push(value);
                terms.push(Term { head, args, width: term.width, lanes: None })
            }));
        }
        all_images.push(images);
    }
    let ((last, _), images) = parts.last().zip(all_images.last())?;
    let (root, root_use) = (images[last.root.index()], last.root_use);
    Some((Region { terms, notes, root, root_use, facts: Vec::new() }, values, all_images))
}
