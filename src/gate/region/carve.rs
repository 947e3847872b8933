//! Cuts the region of one root out of a function.
//!
//! Invariant: an instruction is marked as dying only if all its users die or the context dooms it,
//! so a search never counts on a saving unawares.

use smallvec::SmallVec;

use super::context::Context;
use super::lanes::{Lane, Spread, lane_operation};
use super::operations::{
    checked_call, checked_operator, has_ranged_argument, inputs_of, is_inner, mixed_operation,
    operation, use_of,
};
use super::{Note, Region, Site};
use crate::ir::{Function, InstId, Kind, Operand, Value};
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Flags, Op, Range, Sort, can_vary};
use crate::target::Use;

const MAX_DYING: usize = 24;
/// For a root that is itself inside its only user's region, which sees further, and for floats.
const MAX_DYING_INSIDE: usize = 8;
const MAX_STAYING: usize = 6;
/// How far the region looks through instructions that stay.
const MAX_STAYING_DEPTH: u32 = 3;
/// How far below an integer root a float or a pointer may lie and still get it a second region.
const MIXED_REACH: u32 = 3;
const MAX_SIBLINGS: usize = 4;
/// How many users of each value are considered as siblings.
const SIBLING_REACH: usize = 6;

pub(super) type Ids = SmallVec<[InstId; 32]>;

/// Which instructions a region sees as operations.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum View {
    Integers,
    /// Also floats and compares of pointers.
    Mixed,
    Lane(Lane),
}

/// The region of `root`. `by_machine` says that costs depend on how the root is used.
pub(crate) fn carve(
    function: &Function,
    context: &Context,
    root: InstId,
    by_machine: bool,
) -> Option<(Region, Site)> {
    operation(function, root)?;
    Some(carve_seeing(function, context, root, by_machine, View::Integers))
}

/// The region of `root` in which floats and compares of pointers are not opaque, if it has any.
pub(crate) fn carve_mixed(
    function: &Function,
    context: &Context,
    root: InstId,
    by_machine: bool,
) -> Option<(Region, Site)> {
    let is_near = match operation(function, root) {
        Some(_) => reads_mixed(function, root, MIXED_REACH),
        None => mixed_operation(function, root).is_some(),
    };
    is_near
        .then(|| carve_seeing(function, context, root, by_machine, View::Mixed))
        .filter(|it| it.0.is_mixed())
}

fn reads_mixed(function: &Function, id: InstId, depth: u32) -> bool {
    depth > 0
        && inputs_of(function, id).any(|used| {
            mixed_operation(function, used).is_some() || reads_mixed(function, used, depth - 1)
        })
}

pub(super) fn carve_seeing(
    function: &Function,
    context: &Context,
    root: InstId,
    by_machine: bool,
    view: View,
) -> (Region, Site) {
    let mut carver = Carver {
        view,
        spread: function[root].ty.lanes().map(|lanes| Spread { lanes, is_uniform: true }),
        function,
        root,
        dying: Ids::new(),
        opened: Ids::new(),
        terms: Terms::default(),
        notes: Vec::new(),
        values: Vec::new(),
    };
    carver.find_dying(&context.doomed);
    carver.open_staying();
    let top = carver.add_inst(root);
    let facts = if carver.spread.is_none() { carver.add_facts(context) } else { Vec::new() };
    carver.add_siblings();
    let root_use = match by_machine {
        false => Use::Value,
        true if is_inner(function, root) => Use::Operand,
        true => use_of(function, root),
    };
    let region = Region { terms: carver.terms, notes: carver.notes, root: top, root_use, facts };
    (region, Site { root, values: carver.values, spread: carver.spread })
}

pub(super) struct Carver<'f> {
    pub(super) function: &'f Function<'f>,
    pub(super) root: InstId,
    pub(super) view: View,
    pub(super) spread: Option<Spread>,
    /// With the calls of `with.overflow` intrinsics.
    pub(super) dying: Ids,
    /// The instructions that stay but are seen as operations.
    pub(super) opened: Ids,
    pub(super) terms: Terms,
    pub(super) notes: Vec<Note>,
    pub(super) values: Vec<Value>,
}

impl<'f> Carver<'f> {
    pub(super) fn operation(&self, id: InstId) -> Option<(Op, Flags, &'f [Operand])> {
        if let Some(spread) = &self.spread {
            let is_as_long = self.function[id].ty.lanes() == Some(spread.lanes);
            return lane_operation(self.function, id).filter(|_| is_as_long);
        }
        let mixed = || mixed_operation(self.function, id).filter(|_| self.view == View::Mixed);
        operation(self.function, id).or_else(mixed)
    }

    /// Whether the region may see through `id`. A `freeze` hides which value it chose.
    pub(super) fn is_transparent(&self, id: InstId) -> bool {
        // Later passes may give an inexact result to the other users of such an instruction.
        let is_loose = |op: Op, flags: Flags| {
            op == Op::FMulAdd || (op.is_float_math() && flags.intersects(Flags::REWRITE))
        };
        self.could_die(id) && self.operation(id).is_some_and(|(op, flags, _)| !is_loose(op, flags))
    }

    fn could_die(&self, id: InstId) -> bool {
        self.operation(id).is_some_and(|(op, ..)| op != Op::Freeze)
            && !has_ranged_argument(self.function, id)
            && self.has_same_licence(id)
    }

    /// Whether later passes may rewrite `id` just as they may the arithmetic that dies. A proof
    /// ignores those flags, so it could put an approximate result in the place of an exact one.
    fn has_same_licence(&self, id: InstId) -> bool {
        let licence = |id: InstId| {
            let (op, flags, _) = self.operation(id)?;
            op.is_float_math().then_some(flags & Flags::REWRITE)
        };
        licence(id)
            .is_none_or(|own| self.dying.iter().filter_map(|&it| licence(it)).all(|it| it == own))
    }

    fn find_dying(&mut self, doomed: &[InstId]) {
        let (function, block) = (self.function, self.function[self.root].block);
        let limit = if matches!(self.view, View::Mixed) || is_inner(function, self.root) {
            MAX_DYING_INSIDE
        } else {
            MAX_DYING
        };
        let mut reads = Ids::new();
        self.dying.push(self.root);
        let mut next = 0;
        while let Some(&user) = self.dying.get(next) {
            next += 1;
            for used in function[user].operands.iter().filter_map(Operand::inst) {
                reads.push(used);
                let unshared = reads.iter().filter(|&&read| read == used).count()
                    == function[used].use_count() as usize;
                let is_call = checked_operator(&function[used].kind).is_some();
                // What runs once before a loop cannot pay for what would run in it.
                let is_near = !function.cfg.is_deeper(block, function[used].block);
                // A region makes the choices of what dies, so that must really die.
                let chooses =
                    || self.operation(used).is_some_and(|(op, flags, _)| can_vary(op, flags));
                if (unshared || (doomed.contains(&used) && !chooses()))
                    && !self.dying.contains(&used)
                    && is_near
                    && (is_call || (self.dying.len() < limit && self.could_die(used)))
                {
                    self.dying.push(used);
                }
            }
        }
    }

    fn open_staying(&mut self) {
        let mut layer = self.dying.clone();
        for _ in 0..MAX_STAYING_DEPTH {
            let start = self.opened.len();
            for used in layer.iter().flat_map(|&id| inputs_of(self.function, id)) {
                if self.opened.len() < MAX_STAYING
                    && !self.is_open(used)
                    && self.is_transparent(used)
                {
                    self.opened.push(used);
                }
            }
            layer = self.opened[start..].into();
        }
    }

    fn is_open(&self, id: InstId) -> bool {
        self.dying.contains(&id) || self.opened.contains(&id)
    }

    pub(super) fn term_of(&self, id: InstId) -> Option<TermId> {
        self.values
            .iter()
            .position(|&value| value == Value::Inst(id))
            .map(|index| TermId(index as u32))
    }

    /// The recursion is no deeper than a region is large.
    pub(super) fn add_inst(&mut self, id: InstId) -> TermId {
        if let Some(known) = self.term_of(id) {
            return known;
        }
        let inst = &self.function[id];
        let (sort, width) = inst.ty.element().scalar().expect("only scalars and lanes are added");
        let is_condition = self.spread.is_some() && inst.ty.lanes().is_none();
        let sort = if is_condition { Sort::ScalarCondition } else { sort };
        let mut note = Note {
            sort,
            noundef: inst.attributes.noundef,
            ranges: inst.attributes.ranges.clone(),
            ..Note::default()
        };
        let Some((op, flags, args)) = self.operation(id).filter(|_| self.is_open(id)) else {
            note.noundef |= inst.opcode == "freeze"
                || matches!(inst.kind, Kind::Op(Op::Freeze, _) | Kind::Lanewise(Op::Freeze, _));
            return self.add_input(width, note, Value::Inst(id));
        };
        let args = args.iter().map(|arg| self.add_operand(arg)).collect();
        note.dies = self.dying.contains(&id);
        note.surplus = if note.dies { self.surplus(id) } else { 0 };
        self.add(
            Term { head: Head::Op(op, flags), width, args, lanes: None },
            note,
            Value::Inst(id),
        )
    }

    pub(super) fn add_operand(&mut self, operand: &Operand) -> TermId {
        let (sort, width) = operand.ty.element().scalar().expect("modelled operators read numbers");
        let note = Note { sort, ..Note::default() };
        let value = self.in_lane(operand.value);
        match value {
            Value::Inst(id) => self.add_inst(id),
            Value::Int(number) => {
                let term =
                    Term { head: Head::Const(number), width, args: SmallVec::new(), lanes: None };
                let known = self.terms.iter().find(|(_, other)| **other == term).map(|(id, _)| id);
                known.unwrap_or_else(|| self.add(term, note, value))
            }
            Value::Poison => {
                let nowhere = vec![vec![Range { start: 0, end: 0 }]];
                self.add_input(width, Note { ranges: nowhere, ..note }, value)
            }
            other => self.add_input(width, note, other),
        }
    }

    pub(super) fn add_input(&mut self, width: u32, note: Note, value: Value) -> TermId {
        let head = Head::Input(self.terms.len() as u32);
        self.add(Term { head, width, args: SmallVec::new(), lanes: None }, note, value)
    }

    pub(super) fn add(&mut self, term: Term, note: Note, value: Value) -> TermId {
        self.notes.push(note);
        self.values.push(value);
        self.terms.push(term)
    }

    /// An overflow bit is priced with its call, and the wrapped result without.
    fn surplus(&self, id: InstId) -> i8 {
        let Some((call, _)) = checked_call(self.function, id) else { return 0 };
        let is_part = |user: InstId, part: u32| matches!(&self.function[user].kind, Kind::ExtractValue(path) if path == &[part]);
        let mut others = self
            .function
            .users(call)
            .filter(|&user| user != id && self.function[user].kind != Kind::Debug);
        match is_part(id, 0) {
            true => (others.next().is_none() && self.dying.contains(&call)).into(),
            // A wrapped result that is left alone becomes a plain operation in its own turn.
            false
                if others.next().is_none_or(|other| is_part(other, 0))
                    && others.next().is_none() =>
            {
                0
            }
            false => -1,
        }
    }

    /// Adds dominating instructions that read only the region's values, since they are free.
    fn add_siblings(&mut self) {
        let (function, limit) = (self.function, self.opened.len() + MAX_SIBLINGS);
        let mut next = 0;
        while let Some(&value) = self.values.get(next) {
            next += 1;
            let Value::Inst(id) = value else { continue };
            if self.notes[next - 1].dies {
                continue;
            }
            for user in function.users_near(id, self.root, SIBLING_REACH) {
                if self.opened.len() < limit
                    && self.is_transparent(user)
                    && self.term_of(user).is_none()
                    && inputs_of(function, user).all(|used| self.term_of(used).is_some())
                    && function.dominates(user, self.root)
                {
                    self.opened.push(user);
                    self.add_inst(user);
                }
            }
        }
    }
}
