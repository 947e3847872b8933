//! Decides whether a match may fire.
//!
//! A guard on constants is computed. A guard on values, and a flag on the left side, must hold on
//! all samples; that makes it a conjecture. Where conjectures are not wanted, it must also follow
//! from known bits and ranges, or from a flag whose poison would reach the root.

use egg::{Id, Language};
use smallvec::SmallVec;

use super::known::{Abstract, Known};
use super::matcher::Match;
use super::node::{Egraph, Node};
use crate::rules::Instance;
use crate::semantics::term::{Head, TermId};
use crate::semantics::{
    Column, Flags, Int, LANES, Literal, Numbers, Op, creates_poison, evaluate, lanes_where,
    poison_lanes, value_column,
};

/// Why a match does not fire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Objection {
    /// An index into the rule's guards.
    Guard(usize),
    Flag(Op, Flags),
    /// The sides differ where the left one is poison or undefined, as in a select's other arm.
    Partial,
}

/// The terms of a rule's instance under one match.
pub(super) struct Binding<'a> {
    egraph: &'a Egraph,
    instance: &'a Instance,
    found: &'a Match,
    pub(super) constants: SmallVec<[Option<u128>; 24]>,
    columns: Vec<Option<Box<Column>>>,
}

impl<'a> Binding<'a> {
    pub(super) fn new(egraph: &'a Egraph, instance: &'a Instance, found: &'a Match) -> Binding<'a> {
        let mut binding =
            Binding { egraph, instance, found, constants: SmallVec::new(), columns: Vec::new() };
        for (_, term) in instance.terms.iter() {
            let number = |&arg: &TermId| {
                Some(Int::new(instance.terms[arg].width, binding.constants[arg.index()]?))
            };
            let constant = match term.head {
                Head::Input(variable) => egraph[binding.class(variable)].data.known.constant(),
                Head::Const(value) => Some(value),
                Head::Op(op, _) if !op.is_plain() => None,
                Head::Op(op, _) => term
                    .args
                    .iter()
                    .map(number)
                    .collect::<Option<SmallVec<[Int; 3]>>>()
                    .map(|args| evaluate(op, term.width, &args)),
            };
            binding.constants.push(constant);
        }
        binding
    }

    /// `assumed` is `None` where conjectures may fire.
    pub(super) fn objection(
        &mut self,
        root: Id,
        assumed: Option<&[(Node, Flags)]>,
    ) -> Option<Objection> {
        let guards = &self.instance.guards;
        if let Some(index) =
            guards.iter().position(|guard| self.constants[guard.index()] == Some(0))
        {
            return Some(Objection::Guard(index));
        }
        if let Some(assumed) = assumed.filter(|_| self.egraph.analysis.is_wide) {
            return self.objection_without_samples(assumed);
        }
        self.columns.resize(self.instance.terms.len(), None);
        let fails = |guard: &TermId| {
            self.constants[guard.index()].is_none()
                && (self.column(*guard).contains(&0)
                    || (assumed.is_some() && self.known(*guard).constant() != Some(1)))
        };
        if let Some(index) = guards.iter().position(fails) {
            return Some(Objection::Guard(index));
        }
        let has_flags = self.instance.terms.iter().any(|(_, term)| !term.flags().is_empty());
        if let Some(objection) =
            has_flags.then(|| self.broken_flag(self.instance.lhs, u64::MAX, assumed)).flatten()
        {
            return Some(objection);
        }
        let expected = self.egraph[root].data.samples();
        (self.column(self.instance.rhs) != expected).then_some(Objection::Partial)
    }

    /// A guard on vectors must be true in every lane in which it is not poison.
    fn objection_without_samples(&self, assumed: &[(Node, Flags)]) -> Option<Objection> {
        let Instance { terms, guards, lhs, .. } = self.instance;
        let holds = |guard: TermId| match self.literals(guard) {
            Some(lanes) => {
                lanes.iter().all(|it| matches!(it, Literal::Number(1) | Literal::Poison))
            }
            None => self.known(guard).constant() == Some(1),
        };
        let broken = |id: TermId| {
            // A graph over the reals gets only the rules that the flags of its root license.
            let flags = terms[id].flags();
            let op = terms[id]
                .op()
                .filter(|_| !flags.is_empty() && !flags.intersects(Flags::REWRITE))?;
            (!self.is_settled(id, assumed)).then_some(Objection::Flag(op, terms[id].flags()))
        };
        let failed = guards.iter().position(|&guard| !holds(guard)).map(Objection::Guard);
        failed.or_else(|| terms.cone(&[*lhs]).into_iter().find_map(broken))
    }

    fn literals(&self, id: TermId) -> Option<Vec<Literal>> {
        let (terms, term) = (&self.instance.terms, &self.instance.terms[id]);
        match (term.head, self.constants[id.index()]) {
            (_, Some(value)) | (Head::Const(value), _) => {
                Some(vec![Literal::Number(value); term.size().count()])
            }
            (Head::Input(variable), _) => self.egraph[self.class(variable)].data.literals(),
            (Head::Op(op, _), _) if op.sees_wave() => None,
            (Head::Op(op, _), _) => {
                let args =
                    term.args.iter().map(|&arg| Some((terms[arg].width, self.literals(arg)?)));
                Some(Numbers::fold(op, term.size(), &args.collect::<Option<Vec<_>>>()?))
            }
        }
    }

    /// The class of a term of the left side.
    pub(super) fn lookup(&self, id: TermId) -> Option<Id> {
        let term = &self.instance.terms[id];
        match (term.head, self.constants[id.index()]) {
            (Head::Input(variable), _) => Some(self.class(variable)),
            (_, Some(value)) => self.egraph.lookup(Node::new(Head::Const(value), term.size(), &[])),
            (head, None) => {
                let args: SmallVec<[Id; 3]> =
                    term.args.iter().map(|&arg| self.lookup(arg)).collect::<Option<_>>()?;
                self.egraph.lookup(Node::new(head, term.size(), &args))
            }
        }
    }

    fn class(&self, variable: u32) -> Id {
        self.found.classes[variable as usize].expect("a match binds every variable")
    }

    /// A flag at or below `id` that fails in one of `lanes`.
    fn broken_flag(
        &mut self,
        id: TermId,
        lanes: u64,
        assumed: Option<&[(Node, Flags)]>,
    ) -> Option<Objection> {
        let (terms, term) = (&self.instance.terms, &self.instance.terms[id]);
        let Head::Op(op, flags) = term.head else { return None };
        if !flags.is_empty() {
            term.args.iter().for_each(|&arg| _ = self.column(arg));
            let is_settled = assumed.is_none_or(|assumed| self.is_settled(id, assumed));
            if poison_lanes(op, flags, term.width, &self.operands(id)) & lanes != 0 || !is_settled {
                return Some(Objection::Flag(op, flags));
            }
        }
        let chosen = if op == Op::Select { self.column(term.args[0]) } else { &[1; LANES] };
        let chosen = lanes_where(|lane| chosen[lane] == 1);
        let read = [lanes, lanes & chosen, if op == Op::Select { lanes & !chosen } else { lanes }];
        let operations = term.args.iter().zip(read).filter(|(arg, _)| terms[**arg].op().is_some());
        { operations }.find_map(|(&arg, lanes)| self.broken_flag(arg, lanes, assumed))
    }

    fn is_settled(&self, id: TermId, assumed: &[(Node, Flags)]) -> bool {
        let term = &self.instance.terms[id];
        let Head::Op(op, flags) = term.head else { return true };
        let args: Option<SmallVec<[Id; 3]>> =
            term.args.iter().map(|&arg| self.lookup(arg)).collect();
        let node = args.map(|args| Node::new(term.head, term.size(), &args));
        let current = |old: &Node| {
            Node::new(
                old.head,
                old.size,
                old.clone().map_children(|arg| self.egraph.find(arg)).children(),
            )
        };
        let knowns: SmallVec<[Known; 3]> = term.args.iter().map(|&arg| self.known(arg)).collect();
        assumed.iter().any(|(old, promised)| promised.contains(flags) && Some(current(old)) == node)
            || (op.is_plain()
                && creates_poison(&mut Abstract, op, flags, term.width, &knowns).constant()
                    == Some(0))
    }

    fn known(&self, id: TermId) -> Known {
        let term = &self.instance.terms[id];
        match term.head {
            Head::Input(variable) => self.egraph[self.class(variable)].data.known,
            Head::Const(value) => Known::exactly(term.width, value),
            Head::Op(op, _) if !op.is_plain() => Known::any(term.width),
            Head::Op(op, _) => Known::of(
                op,
                term.width,
                &term.args.iter().map(|&arg| self.known(arg)).collect::<SmallVec<[_; 3]>>(),
            ),
        }
    }

    fn column(&mut self, id: TermId) -> &Column {
        let term = &self.instance.terms[id];
        if self.columns[id.index()].is_none() {
            self.columns[id.index()] = match (term.head, self.constants[id.index()]) {
                (Head::Op(op, _), None) => {
                    term.args.iter().for_each(|&arg| _ = self.column(arg));
                    Some(Box::new(value_column(op, term.width, &self.operands(id))))
                }
                (Head::Input(_), _) | (_, None) => None,
                (_, Some(value)) => Some(Box::new([value; LANES])),
            };
        }
        self.evaluated(id)
    }

    fn evaluated(&self, id: TermId) -> &Column {
        match self.instance.terms[id].head {
            Head::Input(variable) => self.egraph[self.class(variable)].data.samples(),
            _ => self.columns[id.index()].as_deref().expect("operands are evaluated first"),
        }
    }

    fn operands(&self, id: TermId) -> SmallVec<[(u32, &Column); 3]> {
        let terms = &self.instance.terms;
        terms[id].args.iter().map(|&arg| (terms[arg].width, self.evaluated(arg))).collect()
    }
}
