//! Turns terms over addresses back into instructions on integers and pointers.

use rustc_hash::FxHashMap;

use crate::gate::memory::{Lowering, Names, Patch, Source};
use crate::gate::region::Replacement;
use crate::ir::{Dialect, InstId, Kind, Pointer, Type};
use crate::semantics::term::{TermId, Terms};
use crate::semantics::{Flags, Form, Op};

pub(super) struct Lift<'l> {
    terms: Terms,
    /// For the terms of the lowering.
    names: Vec<Names>,
    stripped: &'l [TermId],
    dialect: Dialect,
    patch: &'l mut Patch,
    term_to_source: FxHashMap<TermId, Source>,
}

impl<'l> Lift<'l> {
    /// The instructions of `new`, or else of the lowering, which adds them to `patch`. None reads
    /// one of `roots`.
    pub(super) fn new(
        lowering: &Lowering,
        new: Option<&'l Replacement>,
        roots: &[InstId],
        dialect: Dialect,
        patch: &'l mut Patch,
    ) -> Lift<'l> {
        let mut terms = lowering.terms.clone();
        new.iter().flat_map(|it| &it.terms).for_each(|term| _ = terms.push(term.clone()));
        let without_roots =
            |it: &Names| Names { integer: it.integer.filter(|it| !roots.contains(it)), ..*it };
        let names = lowering.names.iter().map(without_roots).collect();
        let stripped = new.map_or(&[][..], |it| &it.stripped);
        let mut lift =
            Lift { terms, names, stripped, dialect, patch, term_to_source: FxHashMap::default() };
        stripped.iter().for_each(|&it| lift.forget(it));
        lift
    }

    /// Has the input `term` stand for `source`.
    pub(super) fn bind(&mut self, term: TermId, source: Source) {
        self.forget(term);
        self.term_to_source.insert(term, source);
    }

    /// The value of `root`. An address that is computed from integers is taken from those.
    pub(super) fn root(&mut self, root: TermId) -> Option<Source> {
        let term = &self.terms[root];
        let resized = matches!(term.op(), Some(Op::ZExt | Op::Trunc)).then(|| term.args[0]);
        let is_cast = |id: &TermId| {
            self.terms[*id]
                .args
                .iter()
                .all(|it| self.names(*it).integer.is_some() || self.terms[*it].constant().is_some())
        };
        for id in resized.filter(is_cast).into_iter().chain([root]) {
            if let Some(names) =
                self.names.get_mut(id.index()).filter(|_| self.terms[id].op().is_some())
            {
                names.pointer = None;
            }
        }
        self.integer(root)
    }

    /// No instruction of the function computes `term`, or what reads it.
    fn forget(&mut self, term: TermId) {
        let mut changed = vec![term];
        for ((id, term), names) in self.terms.iter().zip(&mut self.names) {
            if changed.contains(&id) || term.args.iter().any(|it| changed.contains(it)) {
                changed.push(id);
                *names = Names::default();
            }
        }
    }

    fn names(&self, id: TermId) -> Names {
        self.names.get(id.index()).copied().unwrap_or_default()
    }

    fn pointer(&self, id: TermId) -> Option<Source> {
        let null = (self.terms[id].constant() == Some(0)).then_some(Source::number(0));
        null.or(self.names(id).pointer.map(Source::from))
    }

    /// The recursion is no deeper than there are terms.
    fn integer(&mut self, id: TermId) -> Option<Source> {
        let (term, names) = (self.terms[id].clone(), self.names(id));
        let known = term.constant().map(Source::number).or(names.integer.map(Source::from));
        if let Some(known) = known.or_else(|| self.term_to_source.get(&id).cloned()) {
            return Some(known);
        }
        let ty = Type::Int(term.width);
        let source = match names.pointer {
            Some(pointer) => self.patch.add(
                Kind::Pointer(Pointer::ToInt),
                ty,
                vec![(Type::Pointer, pointer.into())],
            ),
            None => {
                let op = term.op().filter(|&it| it.form() != Form::Overflow && !it.is_slow())?;
                let flags = if self.stripped.contains(&id) { Flags::empty() } else { term.flags() };
                let flags = flags & self.dialect.flags_of(op);
                self.comparison(op, flags, &term.args).or_else(|| {
                    let typed = |&arg: &TermId| {
                        Some((Type::Int(self.terms[arg].width), self.integer(arg)?))
                    };
                    let args = term.args.iter().map(typed).collect::<Option<_>>()?;
                    Some(self.patch.add(Kind::Op(op, flags), ty, args))
                })?
            }
        };
        self.term_to_source.insert(id, source.clone());
        Some(source)
    }

    /// A compare of pointers for one of their addresses, and two for one of `p | q` with zero.
    fn comparison(&mut self, op: Op, flags: Flags, args: &[TermId]) -> Option<Source> {
        let &[a, b] = args else { return None };
        (op.form() == Form::Predicate
            && args.iter().any(|&it| self.terms[it].constant().is_none()))
        .then_some(())?;
        if let Some(sides) = self.pointer(a).zip(self.pointer(b)) {
            let args = vec![(Type::Pointer, sides.0), (Type::Pointer, sides.1)];
            return Some(self.patch.add(Kind::Mixed(op, flags), Type::Int(1), args));
        }
        let both = self.terms[a].clone();
        let is_null_test =
            op.commutes() && self.terms[b].constant() == Some(0) && both.op() == Some(Op::Or);
        (is_null_test && both.args.iter().all(|&it| self.names(it).pointer.is_some()))
            .then_some(())?;
        let [p, q] = [0, 1].map(|at| self.comparison(op, Flags::empty(), &[both.args[at], b]));
        Some(self.patch.binary(if op == Op::Eq { Op::And } else { Op::Or }, 1, [p?, q?]))
    }
}
