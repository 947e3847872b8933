//! One concrete rewrite, free of the function in which it was found.
//!
//! Invariant: inputs are numbered in the order in which `before` first reads them, and `after`
//! reads no others. So equal rewrites are equal values.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::listing::{Listing, input_name};
use super::sorts::infer_sorts;
use crate::gate::judge::{Judge, Objection, Proof};
use crate::gate::region::{Note, Region, Replacement};
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Flags, Form, Op, Sort};
use crate::solve::{Budget, Prover};
use crate::target::{Cost, INSTRUCTION, Model, Use};

pub(crate) const BUDGET: Budget = Budget {
    prover: Prover::Auto,
    diagram_steps: 400_000,
    solver_resources: 400_000,
    deadline: None,
};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fold {
    /// Those of `before` come first, and then those of `facts`.
    pub(crate) terms: Terms,
    pub(crate) before: TermId,
    pub(crate) after: TermId,
    /// What is true wherever the rewrite is made.
    pub(crate) facts: Vec<TermId>,
    /// The inputs that stand for constants.
    pub(crate) symbols: Vec<TermId>,
}

impl Fold {
    /// The rewrite of `before` to `after`, with `edit` applied to each term on the way. `None` if
    /// `after` reads an input that `before` does not, or is the same.
    pub(crate) fn new(
        terms: &Terms,
        before: TermId,
        after: TermId,
        edit: impl Fn(TermId, Term) -> Term,
    ) -> Option<Fold> {
        Fold { terms: terms.clone(), before, after, facts: Vec::new(), symbols: Vec::new() }
            .edited(edit)
    }

    /// `root` and what it reads, as `region` would give them.
    pub(crate) fn region_of(terms: &Terms, root: TermId) -> Region {
        let mut copier = Copier::new(terms, &|_, term| term);
        let before = copier.copy(root);
        Fold { terms: copier.new, before, after: before, facts: Vec::new(), symbols: Vec::new() }
            .region()
    }

    /// `new`, which also puts in order one that was made field by field. A fact that reads another
    /// input than those of `before` is lost.
    pub(crate) fn edited(&self, edit: impl Fn(TermId, Term) -> Term) -> Option<Fold> {
        let mut copier = Copier::new(&self.terms, &edit);
        let before = copier.copy(self.before);
        let (known, mut facts) = (copier.inputs, Vec::new());
        for &fact in &self.facts {
            let mut trial = copier.clone();
            let copy = trial.copy(fact);
            if trial.inputs == known && !facts.contains(&copy) {
                facts.push(copy);
                copier = trial;
            }
        }
        let after = copier.copy(self.after);
        let symbols =
            self.symbols.iter().filter_map(|it| copier.old_to_new.get(it).copied()).collect();
        let is_sound =
            copier.inputs == known && before != after && copier.new[before].op().is_some();
        is_sound.then_some(Fold { terms: copier.new, before, after, facts, symbols })
    }

    pub(crate) fn found_in(region: &Region, replacement: &Replacement) -> Option<Fold> {
        (region.subject() == region.root).then_some(())?;
        let terms = replacement.after(region);
        let keeps_flags = |id: TermId| region.contains(id) && !replacement.stripped.contains(&id);
        let fold = Fold::new(&terms, region.root, replacement.root, |id, term| {
            if keeps_flags(id) { term } else { without_flags(term) }
        });
        fold.filter(Fold::keeps_provenance)
    }

    /// `before` as a region in which every instruction dies, and every input is well defined.
    pub(crate) fn region(&self) -> Region {
        let mut region = Region {
            terms: Terms::default(),
            notes: Vec::new(),
            root: self.before,
            root_use: Use::Value,
            facts: self.facts.iter().map(|&fact| (fact, 1)).collect(),
        };
        let last = self.facts.iter().fold(self.before, |last, &fact| last.max(fact));
        let sorts = infer_sorts(&self.terms, &[self.before, self.after]);
        for (id, term) in self.terms.iter().take(last.index() + 1) {
            let is_input = matches!(term.head, Head::Input(_));
            region.terms.push(Term {
                head: if is_input { Head::Input(id.0) } else { term.head },
                ..term.clone()
            });
            region.notes.push(Note {
                // The rule sees to it that a pointer keeps its provenance.
                sort: if sorts[id.index()] == Sort::Float { Sort::Float } else { Sort::Integer },
                dies: term.op().is_some() && id <= self.before,
                noundef: is_input,
                ..Note::default()
            });
        }
        region
    }

    /// Whether `after` refines `before` for inputs that are well defined.
    /// `None` is "unknown".
    pub(crate) fn holds(&self) -> Option<bool> {
        if !self.keeps_provenance() {
            return Some(false);
        }
        match self.examine() {
            Err(Objection::Unknown) => None,
            finding => Some(finding.is_ok()),
        }
    }

    /// Whether each pointer is only stepped from, compared or turned into its address, and both
    /// sides step from the same. The judge sees only addresses.
    pub(crate) fn keeps_provenance(&self) -> bool {
        let (terms, sorts) = (&self.terms, infer_sorts(&self.terms, &[self.before, self.after]));
        let is_pointer = |id: &TermId| sorts[id.index()] == Sort::Pointer;
        let is_fit = |(id, term): (TermId, &Term)| match term.op() {
            Some(op) if op.is_on_addresses() => {
                !terms[term.args[0]].is_literal()
                    && !term.args[1..].iter().any(is_pointer)
                    && is_pointer(&id) == (op == Op::Gep)
                    && (op != Op::Gep || terms[term.args[2]].is_literal())
            }
            Some(op) if op.form() == Form::Predicate => {
                let is_number = |id: &TermId| terms[*id].constant().is_some_and(|it| it != 0);
                !term.args.iter().any(is_pointer) || !term.args.iter().any(is_number)
            }
            Some(_) => !is_pointer(&id) && !term.args.iter().any(is_pointer),
            None => true,
        };
        let base = |id: TermId| {
            let steps = std::iter::successors(Some(id), |&it| {
                (terms[it].op() == Some(Op::Gep)).then(|| terms[it].args[0])
            });
            steps.last()
        };
        terms.iter().all(is_fit)
            && (!is_pointer(&self.before) || base(self.before) == base(self.after))
    }

    fn examine(&self) -> Result<Proof, Objection> {
        let region = self.region();
        let mut terms = region.terms.clone();
        self.terms.iter().skip(terms.len()).for_each(|(_, term)| _ = terms.push(term.clone()));
        Judge::new(&region, BUDGET).examine(&terms, &self.after.into())
    }

    /// The costs of both sides when `shared` has other users.
    pub(crate) fn costs(&self, model: &Model, shared: Option<TermId>) -> [Option<Cost>; 2] {
        let outputs = |root: TermId| {
            [root].into_iter().chain(shared).map(|id| (id, Use::Value)).collect_vec()
        };
        [self.before, self.after].map(|root| model.program(&self.terms, &outputs(root)))
    }

    pub(crate) fn pays(&self, model: &Model, shared: Option<TermId>) -> bool {
        let [before, after] = self.costs(model, shared);
        after.is_some_and(|after| model.pays(before, after, Use::Result, true))
    }

    /// Whether it holds whole vectors.
    pub(crate) fn is_wide(&self) -> bool {
        !self.terms.iter().all(|(_, term)| term.is_plain())
    }

    pub(crate) fn instructions_saved(&self) -> i64 {
        let [before, after] =
            self.costs(&Model::ir(), None).map(|cost| i64::from(cost.unwrap_or(0) / INSTRUCTION));
        before - after
    }

    /// The operations of `before` other than its root, operands first.
    pub(crate) fn inner(&self) -> impl DoubleEndedIterator<Item = TermId> {
        (0..self.before.0).map(TermId).filter(|&id| self.terms[id].op().is_some())
    }

    pub(crate) fn inputs(&self) -> impl Iterator<Item = TermId> {
        self.terms.iter().filter(|(_, term)| matches!(term.head, Head::Input(_))).map(|(id, _)| id)
    }

    /// A function that returns `root` and passes `shared` to an unknown function.
    pub(crate) fn function(&self, name: &str, root: TermId, shared: Option<TermId>) -> Listing<'_> {
        let mut listing = Listing::new(
            &self.terms,
            name,
            self.inputs().map(|id| (id, input_name(id, self.inputs()), "")).collect(),
        );
        listing.alike(self.before, self.after);
        self.facts.iter().for_each(|&fact| listing.assume(fact));
        shared.into_iter().for_each(|id| listing.escape(id));
        listing.ret_as(root, self.before);
        listing
    }

    /// `@src` and `@tgt`.
    pub(crate) fn pair(&self) -> String {
        Listing::module(&[
            self.function("src", self.before, None),
            self.function("tgt", self.after, None),
        ])
    }
}

pub(crate) fn without_flags(term: Term) -> Term {
    Term { head: term.op().map_or(term.head, |op| Head::Op(op, Flags::empty())), ..term }
}

#[derive(Clone)]
struct Copier<'a> {
    old: &'a Terms,
    edit: &'a dyn Fn(TermId, Term) -> Term,
    new: Terms,
    old_to_new: FxHashMap<TermId, TermId>,
    inputs: u32,
}

impl<'a> Copier<'a> {
    fn new(old: &'a Terms, edit: &'a dyn Fn(TermId, Term) -> Term) -> Copier<'a> {
        Copier { old, edit, new: Terms::default(), old_to_new: FxHashMap::default(), inputs: 0 }
    }

    /// The recursion is no deeper than a fold is large.
    fn copy(&mut self, id: TermId) -> TermId {
        if let Some(&known) = self.old_to_new.get(&id) {
            return known;
        }
        let mut term = (self.edit)(id, self.old[id].clone());
        if let Head::Op(_, flags) = &mut term.head {
            *flags -= Flags::REWRITE;
        }
        if let Head::Input(_) = term.head {
            term = Term::new(Head::Input(self.inputs), term.size(), &[]);
            self.inputs += 1;
        }
        if term.op().is_some_and(Op::commutes) && self.old[term.args[0]].constant().is_some() {
            term.args.swap(0, 1);
        }
        term.args = term.args.iter().map(|&arg| self.copy(arg)).collect();
        let new = self.new.intern(term);
        self.old_to_new.insert(id, new);
        new
    }
}
