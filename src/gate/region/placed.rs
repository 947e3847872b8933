//! The region of code that is not in the function, as if it stood at some place there.
//!
//! Invariant: the code's instructions are terms without a value, and die. Like every term of a
//! region they count as executed, so one may divide only where the function would.

use super::carve::Carver;
use super::code::Code;
use super::context::Context;
use super::graft::Replacement;
use super::site::{Site, View};
use super::window::{Note, Region, Use};
use crate::ir::{BlockId, Function, InstId, Value};
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Flags, Form, Op, Range};

/// How far the region of a search looks through the values that its code reads.
pub(crate) const SEARCH_DEPTH: u32 = 3;

#[derive(Clone, Debug)]
pub(crate) struct Place {
    /// The code stands just before this.
    pub(crate) point: InstId,
    /// Before a terminator: the only successor that reads the code.
    pub(crate) edge: Option<BlockId>,
    /// How many operations of each value are seen through.
    pub(crate) depth: u32,
    /// The instructions that go if the code does without them. No proof rests on this.
    pub(crate) doomed: Vec<InstId>,
}

impl Place {
    pub(crate) fn on_edge(function: &Function, from: BlockId, to: BlockId, depth: u32) -> Place {
        Place { point: function.terminator_id(from), edge: Some(to), depth, doomed: Vec::new() }
    }
}

/// The code, with what it reads and what is known there.
pub(crate) struct Placed {
    pub(crate) region: Region,
    pub(crate) site: Site,
}

impl Placed {
    /// Every value that `code` names must be computed before `place`.
    pub(crate) fn of(function: &Function, context: &Context, code: &Code, place: &Place) -> Placed {
        let mut carver = Carver::new(function, place.point, View::Integers);
        let named = code.terms.iter().filter_map(|(id, _)| code.leaf(id));
        carver.open(named, place.depth);
        // What runs once before a loop cannot pay for what would run in it, and a division that is
        // only hoped to go cannot pay for another.
        let dies = |&id: &InstId| {
            place.doomed.contains(&id)
                && !function.cfg.is_deeper(function[place.point].block, function[id].block)
                && !carver.operation(id).is_some_and(|it| it.0.is_slow())
        };
        carver.dying = carver.opened.iter().copied().filter(dies).collect();
        let mut ids: Vec<TermId> = Vec::new();
        for (id, term) in code.terms.iter() {
            let args = term.args.iter().map(|arg| ids[arg.index()]).collect();
            let note = Note { dies: true, ..Note::default() };
            ids.push(match code.leaf(id) {
                Some(value) => carver.add_integer(term.width, value),
                None => carver.add(Term { args, ..*term }, note, Value::Other),
            });
        }
        let facts = carver.add_facts(context, place.edge);
        if place.depth == SEARCH_DEPTH {
            carver.add_siblings();
        }
        let Carver { terms, notes, values, view, .. } = carver;
        let root = ids[code.root.index()];
        Placed {
            region: Region { terms, notes, root, root_use: Use::Value, facts },
            site: Site { root: place.point, view, by_machine: false, values, spread: None },
        }
    }

    /// What a search found, unless it would change an instruction of the function.
    pub(crate) fn adopt(&self, new: &Replacement) -> Option<Code> {
        let terms = new.after(&self.region);
        let keeps_flags = new.stripped.iter().all(|&id| self.value(id).is_none());
        let code = Code::of(|code| self.copy(code, &terms, new.root, &new.stripped))?;
        keeps_flags.then(|| code.folded(code.root, None))
    }

    /// The region's terms followed by those of `code`, and its root among them. `None` if it reads
    /// a value that the region lacks.
    pub(in crate::gate) fn extend(&mut self, code: &Code) -> Option<(Terms, TermId)> {
        let cone = code.terms.cone(&[code.root]);
        for &id in cone.iter().filter(|&&id| code.leaf(id) == Some(Value::Poison)) {
            let Region { terms, notes, .. } = &mut self.region;
            terms.push(Term::scalar(Head::Input(notes.len() as u32), code.terms[id].width, &[]));
            notes.push(Note { ranges: vec![vec![Range { start: 0, end: 0 }]], ..Note::default() });
            self.site.values.push(Value::Poison);
        }
        let (mut terms, mut ids) = (self.region.terms.clone(), vec![code.root; code.terms.len()]);
        for id in cone {
            let args = code.terms[id].args.iter().map(|arg| ids[arg.index()]).collect();
            let (term, leaf) = (Term { args, ..code.terms[id] }, code.leaf(id));
            // An instruction that both sides have keeps a proof small.
            let is_same = |(id, own): &(TermId, &Term)| match leaf {
                Some(_) => self.value(*id) == leaf && own.width == term.width,
                None => self.value(*id).is_none() && **own == term && own.op() != Some(Op::Freeze),
            };
            ids[id.index()] = match self
                .region
                .terms
                .iter()
                .filter(|it| it.0 != self.region.root)
                .find(is_same)
            {
                Some((same, _)) => same,
                None if matches!(leaf, None | Some(Value::Int(_))) => terms.push(term),
                None => return None,
            };
        }
        Some((terms, ids[code.root.index()]))
    }

    /// What the function calls the term, if it has it.
    fn value(&self, id: TermId) -> Option<Value> {
        self.site.values.get(id.index()).copied().filter(|&it| it != Value::Other)
    }

    /// The recursion is no deeper than a replacement is long.
    fn copy(&self, code: &mut Code, terms: &Terms, id: TermId, bare: &[TermId]) -> Option<TermId> {
        let term = &terms[id];
        if let Some(value) = self.value(id).or(term.constant().map(Value::Int)) {
            return code.value(term.width, value);
        }
        // A `freeze` would hide the value from the searches that follow.
        let op = term.op().filter(|&op| op.form() != Form::Overflow && op != Op::Freeze)?;
        let args = term.args.iter().map(|&arg| self.copy(code, terms, arg, bare));
        let args = args.collect::<Option<Vec<_>>>()?;
        let flags = if bare.contains(&id) { Flags::empty() } else { term.flags() };
        Some(code.add(op, flags, term.width, &args))
    }
}
