//! Chooses the instructions of a region, and makes terms of them.
//!
//! Invariant: an instruction is marked as dying only if all its users die or the context dooms it,
//! so a search never counts on a saving unawares.

use smallvec::SmallVec;

use super::crossing::{crossing_operation, is_near};
use super::operations::{
    checked_call, checked_operator, frexp_part, has_ranged_argument, lane_operation,
    mixed_operation, operation,
};
use super::site::{Lane, Spread, View};
use super::window::Note;
use crate::ir::{Cross, Function, InstId, Kind, Operand, Type, Value};
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Flags, Literal, Op, Range, Size, Sort, can_vary};

/// How far the region looks through instructions that stay, where no lanes cross.
const MAX_STAYING_DEPTH: usize = 3;
const MAX_SIBLINGS: usize = 4;
/// How many users of each value are considered as siblings.
const SIBLING_REACH: usize = 6;

pub(super) type Ids = SmallVec<[InstId; 32]>;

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
    pub(super) fn new(function: &'f Function<'f>, root: InstId, view: View) -> Carver<'f> {
        let lanes = matches!(view, View::Lane(_)).then(|| function[root].ty.lanes()).flatten();
        Carver {
            function,
            root,
            view,
            spread: lanes.map(|lanes| Spread { lanes, is_uniform: true }),
            dying: Ids::new(),
            opened: Ids::new(),
            terms: Terms::default(),
            notes: Vec::new(),
            values: Vec::new(),
        }
    }

    pub(super) fn operation(&self, id: InstId) -> Option<(Op, Flags, &'f [Operand])> {
        let function = self.function;
        match self.view {
            View::Part(part) if id == self.root => {
                let op = checked_operator(&function[id].kind)?;
                let op = if part == 0 { op.wrapping()? } else { op };
                Some((op, Flags::empty(), &function[id].operands))
            }
            View::Integers | View::Part(_) => operation(function, id),
            View::Mixed => operation(function, id)
                .or_else(|| mixed_operation(function, id))
                .or_else(|| frexp_part(function, id, id == self.root)),
            View::Lane(_) | View::Lanes => lane_operation(function, id)
                .filter(|_| function[id].ty.lanes() == function[self.root].ty.lanes()),
            View::Crossing => crossing_operation(function, id),
        }
    }

    fn inputs(&self, id: InstId) -> impl Iterator<Item = InstId> + use<'f> {
        self.operation(id).into_iter().flat_map(|it| it.2).filter_map(Operand::inst)
    }

    /// What `id` does to each lane, or to each pair of them.
    fn arithmetic(&self, id: InstId) -> Option<(Op, Flags)> {
        self.operation(id).map(|(op, flags, _)| (op.reduced().unwrap_or(op), flags))
    }

    /// Whether the region may see through `id`. A `freeze` hides which value it chose.
    pub(super) fn is_transparent(&self, id: InstId) -> bool {
        // Later passes may give an inexact result to the other users of such an instruction.
        let is_loose = |(op, flags): (Op, Flags)| match self.view {
            View::Crossing => can_vary(op, flags),
            _ => op == Op::FMulAdd || (op.is_float_math() && flags.intersects(Flags::REWRITE)),
        };
        self.could_die(id) && !self.arithmetic(id).is_some_and(is_loose)
    }

    fn could_die(&self, id: InstId) -> bool {
        self.operation(id).is_some_and(|(op, ..)| op != Op::Freeze)
            && !has_ranged_argument(self.function, id)
            && self.has_fitting_licence(id)
    }

    /// Whether `id` is worth rewriting with the arithmetic that dies, given what their flags
    /// license. A replacement gets only what they have in common.
    fn has_fitting_licence(&self, id: InstId) -> bool {
        let licence = |id: InstId| {
            let (op, flags) = self.arithmetic(id)?;
            op.is_float_math().then_some(flags & Flags::REWRITE)
        };
        let Some(own) = licence(id) else { return true };
        match self.dying.first().and_then(|&it| licence(it)).filter(|_| !self.view.is_wide()) {
            Some(root) => root.contains(own) || (root & own).contains(Flags::REASSOC),
            None => self.dying.iter().filter_map(|&it| licence(it)).all(|it| it == own),
        }
    }

    pub(super) fn find_dying(&mut self, doomed: &[InstId], limit: usize) {
        let (function, block) = (self.function, self.function[self.root].block);
        let mut reads = Ids::new();
        self.dying.push(self.root);
        let mut next = 0;
        while let Some(&user) = self.dying.get(next) {
            next += 1;
            for used in function[user].operands.iter().filter_map(Operand::inst) {
                reads.push(used);
                let unshared = reads.iter().filter(|&&read| read == used).count()
                    == function[used].use_count() as usize;
                let is_call =
                    self.view != View::Crossing && checked_operator(&function[used].kind).is_some();
                // What runs once before a loop cannot pay for what would run in it.
                let is_near = !function.cfg.is_deeper(block, function[used].block);
                // A region makes the choices of what dies, and may divide as often as that did. So
                // those must really die, which is only a hope where anything is doomed.
                let must_be_sure = |(op, flags): (Op, Flags)| can_vary(op, flags) || op.is_slow();
                if (unshared || doomed.contains(&used))
                    && (doomed.is_empty() || !self.arithmetic(used).is_some_and(must_be_sure))
                    && !self.dying.contains(&used)
                    && is_near
                    && (is_call || (self.dying.len() < limit && self.could_die(used)))
                {
                    self.dying.push(used);
                }
            }
        }
    }

    pub(super) fn open_staying(&mut self, limit: usize) {
        let (function, crosses) = (self.function, self.view == View::Crossing);
        let mut layer: Ids = self.dying.iter().flat_map(|&id| self.inputs(id)).collect();
        for _ in 0..if crosses { limit } else { MAX_STAYING_DEPTH } {
            let start = self.opened.len();
            for used in layer {
                if self.opened.len() < limit && !self.is_open(used) && self.is_transparent(used) {
                    self.opened.push(used);
                }
            }
            // Further down, only such scalar code is worth seeing as leads to a vector.
            let matters = |&id: &InstId| {
                !crosses || function[id].ty.lanes().is_some() || is_near(function, id, 1)
            };
            layer = self.opened[start..]
                .iter()
                .flat_map(|&id| self.inputs(id))
                .filter(matters)
                .collect();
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
        let (sort, size) = match self.view {
            View::Part(0) if id == self.root => self.typed(&inst.operands[0].ty),
            View::Part(_) if id == self.root => (Sort::Integer, Size::scalar(1)),
            _ => self.typed(&inst.ty),
        };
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
            return self.add_input(size, note, Value::Inst(id));
        };
        let mut args: SmallVec<[_; 4]> = args.iter().map(|arg| self.add_operand(arg)).collect();
        if let Kind::Cross(Cross::Shuffle(mask)) = &inst.kind {
            let open =
                if self.function.masks_give_undef() { Literal::Undef } else { Literal::Poison };
            let lane = |lane: &Option<u32>| lane.map_or(open, |at| Literal::Number(at.into()));
            let lanes: Vec<Literal> = mask.iter().map(lane).collect();
            args.push(self.add_literal(Size { width: 32, ..size }, Sort::Integer, &lanes));
        }
        note.dies = self.dying.contains(&id);
        note.surplus = if note.dies { self.surplus(id) } else { 0 };
        self.add(Term::new(Head::Op(op, flags), size, &args), note, Value::Inst(id))
    }

    pub(super) fn add_operand(&mut self, operand: &Operand) -> TermId {
        let (sort, size) = self.typed(&operand.ty);
        let note = Note { sort, ..Note::default() };
        match self.in_lane(operand.value) {
            Value::Inst(id) => self.add_inst(id),
            Value::Int(number) => {
                self.add_constant(Term::new(Head::Const(number), size, &[]), sort)
            }
            value if self.view.is_wide() => {
                let lanes = self.function.literals(value, size.count());
                self.add_literal(size, sort, &lanes.expect("other constants are not modelled"))
            }
            Value::Poison => {
                let nowhere = vec![vec![Range { start: 0, end: 0 }]];
                self.add_input(size, Note { ranges: nowhere, ..note }, Value::Poison)
            }
            other => self.add_input(size, note, other),
        }
    }

    fn typed(&self, ty: &Type) -> (Sort, Size) {
        let (sort, size) = ty.size().expect("modelled operators read and give numbers");
        (sort, if self.view.is_wide() { size } else { Size::scalar(size.width) })
    }

    /// The value that the region reads for `value`.
    fn in_lane(&mut self, value: Value) -> Value {
        let (View::Lane(lane), Value::Vector(_), Some(spread)) =
            (self.view, value, &mut self.spread)
        else {
            return value;
        };
        let mut all = (0..spread.lanes).filter_map(|lane| self.function.lane(value, lane));
        let (Lane::Exact(at) | Lane::Filled(at)) = lane;
        let own = self.function.lane(value, at).expect("it is a constant");
        spread.is_uniform &= all.clone().all(|it| it == own);
        match (lane, own) {
            (Lane::Exact(_), _) | (_, Value::Int(_)) => own,
            _ => all.find(|it| matches!(it, Value::Int(_))).unwrap_or(own),
        }
    }

    fn add_literal(&mut self, size: Size, sort: Sort, lanes: &[Literal]) -> TermId {
        let term = Term::literal(size, lanes, |lane| self.add_constant(lane, sort));
        self.add_constant(term, sort)
    }

    fn add_constant(&mut self, term: Term, sort: Sort) -> TermId {
        let known = self.terms.iter().find(|(_, other)| **other == term).map(|(id, _)| id);
        let value = term.head.literal().map_or(Value::Other, Value::from);
        known.unwrap_or_else(|| self.add(term, Note { sort, ..Note::default() }, value))
    }

    pub(super) fn add_input(&mut self, size: Size, note: Note, value: Value) -> TermId {
        self.add(Term::new(Head::Input(self.terms.len() as u32), size, &[]), note, value)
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
    pub(super) fn add_siblings(&mut self) {
        let (function, limit) = (self.function, self.opened.len() + MAX_SIBLINGS);
        let mut next = 0;
        while let Some(&value) = self.values.get(next) {
            next += 1;
            let Value::Inst(id) = value else { continue };
            // The other result of a `with.overflow` call is a sibling too.
            let call = checked_call(function, id).map(|it| it.0);
            let shared = (!self.notes[next - 1].dies).then_some(id).into_iter().chain(call);
            let root = self.root;
            for user in shared.flat_map(|it| function.users_near(it, root, SIBLING_REACH)) {
                let is_held = |used: InstId| {
                    let is_going = self.view == View::Crossing && self.dying.contains(&used);
                    !is_going && self.term_of(used).is_some()
                };
                if self.opened.len() < limit
                    && self.is_transparent(user)
                    && self.term_of(user).is_none()
                    && self.inputs(user).all(is_held)
                    && function.dominates(user, self.root)
                {
                    self.opened.push(user);
                    self.add_inst(user);
                }
            }
        }
    }
}
