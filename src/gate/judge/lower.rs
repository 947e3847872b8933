//! Turns terms on vectors into one scalar term for each lane.
//!
//! Invariant: a lane means what its instruction does, but where the source alone is read. There it
//! may be one of several things that the source is free to do, or be poison less often.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::gate::region::Note;
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Flags, Literal, Op, Operand, Range, Scalars, can_vary, lanes_of, mask};

/// A larger tree of one operator is left in its order.
const MAX_OPERANDS: usize = 128;

/// Who reads the instruction that is being lowered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Reader {
    Source,
    #[default]
    Both,
    Candidate,
}

#[derive(Default)]
pub(super) struct Lowering {
    pub(super) terms: Terms,
    /// One for each term. Only a term with several results is ever noted to die.
    pub(super) notes: Vec<Note>,
    pub(super) reader: Reader,
    /// Puts the operands of each associative tree in one order. So a ladder and a reduction
    /// become one term, where a solver would try every order of the lanes.
    pub(super) reorders: bool,
    /// The source lost a flag to `reorders`.
    pub(super) has_dropped_flags: bool,
    /// The instruction that is being lowered dies.
    dies: bool,
    sum_to_operands: FxHashMap<TermId, Vec<TermId>>,
    /// Terms with several results, for which the source can still follow a choice of the candidate.
    open_choices: Vec<TermId>,
    width_to_poison: FxHashMap<u32, TermId>,
}

impl Lowering {
    /// The lanes of `id`, given those of the earlier `terms`.
    pub(super) fn lower(
        &mut self,
        (terms, id): (&Terms, TermId),
        (flags, note): (Flags, &Note),
        term_to_lanes: &[Vec<TermId>],
    ) -> Vec<TermId> {
        let (term, size) = (&terms[id], terms[id].size());
        let promises = Note { dies: false, surplus: 0, ..note.clone() };
        let op = match term.head {
            Head::Const(value) => return vec![self.number(size.width, value); size.count()],
            Head::Input(_) => {
                return (0..size.count())
                    .map(|_| self.input(size.width, promises.clone()))
                    .collect();
            }
            Head::Op(op, _) => op,
        };
        // Undef in a mask stands for an undef lane, and not for any index.
        let mask = (op == Op::Shuffle).then(|| terms.literals(term.args[2])).flatten();
        let mask = mask
            .map(|lanes| lanes.into_iter().map(|it| self.intern(it.into(), 32, &[])).collect_vec());
        let mut args: SmallVec<[&[TermId]; 4]> =
            term.args.iter().map(|arg| &term_to_lanes[arg.index()][..]).collect();
        if let Some(mask) = &mask {
            args[2] = mask;
        }
        let operand = |(&arg, lanes)| Operand { width: terms[arg].width, is_float: false, lanes };
        let operands = term.args.iter().zip(args).map(operand).collect_vec();
        self.dies = note.dies;
        let lanes = lanes_of(self, (op, flags - Flags::REWRITE), size, &operands);
        let has_promises = note.noundef || !note.ranges.is_empty();
        let noted = |lane: TermId| {
            let zero = self.number(size.width, 0);
            self.push(
                Term::scalar(Head::plain(Op::Or), size.width, &[lane, zero]),
                promises.clone(),
            )
        };
        if has_promises { lanes.into_iter().map(noted).collect() } else { lanes }
    }

    pub(super) fn is_poison(&self, lane: TermId) -> bool {
        self.width_to_poison.get(&self.terms[lane].width) == Some(&lane)
    }

    fn input(&mut self, width: u32, note: Note) -> TermId {
        self.push(Term::scalar(Head::Input(self.terms.len() as u32), width, &[]), note)
    }

    fn push(&mut self, term: Term, note: Note) -> TermId {
        self.notes.push(note);
        self.terms.push(term)
    }

    fn intern(&mut self, head: Head, width: u32, args: &[TermId]) -> TermId {
        let id = self.terms.intern(Term::scalar(head, width, args));
        let sort = self.terms[id].op().and_then(Op::result_sort).unwrap_or_default();
        self.notes.resize_with(self.terms.len(), || Note { sort, ..Note::default() });
        id
    }

    /// A term that makes a choice of its own.
    fn choice(&mut self, term: Term) -> TermId {
        let followed = self.open_choices.iter().position(|&it| self.terms[it] == term);
        if let Some(at) = followed.filter(|_| self.reader == Reader::Candidate) {
            return self.open_choices.swap_remove(at);
        }
        let sort = term.op().and_then(Op::result_sort).unwrap_or_default();
        let id = self.push(term, Note { sort, dies: self.dies, ..Note::default() });
        self.open_choices.extend((self.dies && self.reader == Reader::Source).then_some(id));
        id
    }

    /// The flags with which `op` may take its operands in any order.
    fn flags_in_any_order(&self, op: Op, flags: Flags) -> Option<Flags> {
        let is_source = self.reader == Reader::Source;
        match op.reduction().filter(|_| self.reorders)? {
            _ if !op.is_float() => (is_source || flags.is_empty()).then_some(Flags::empty()),
            Op::ReduceFAdd | Op::ReduceFMul => None,
            // Where there is a NaN the result is poison, and the source may keep the sign of a zero.
            _ => (flags.contains(Flags::NNAN)
                && ((is_source && self.dies) || !flags.contains(Flags::NSZ)))
            .then_some(flags - Flags::NSZ),
        }
    }

    fn in_order(&mut self, head: Head, width: u32, args: &[TermId]) -> TermId {
        let flat = |arg: &TermId| {
            let known = self.sum_to_operands.get(arg).filter(|_| self.terms[*arg].head == head);
            known.cloned().unwrap_or(vec![*arg])
        };
        let mut operands = args.iter().flat_map(flat).sorted().collect_vec();
        let counts = matches!(head, Head::Op(Op::Add | Op::Mul | Op::Xor, _));
        // Two reads of undef may differ, and only the source may make them agree.
        if !counts && self.reader == Reader::Source {
            operands.dedup();
        }
        if operands.len() > MAX_OPERANDS {
            operands = args.to_vec();
        }
        let sum =
            operands[1..].iter().fold(operands[0], |sum, &it| self.intern(head, width, &[sum, it]));
        if operands.len() > 1 {
            self.sum_to_operands.entry(sum).or_insert(operands);
        }
        sum
    }
}

impl Scalars for Lowering {
    type Lane = TermId;

    fn number(&mut self, width: u32, value: u128) -> TermId {
        self.intern(Head::Const(value & mask(width)), width, &[])
    }

    fn poison(&mut self, width: u32) -> TermId {
        if !self.width_to_poison.contains_key(&width) {
            let nowhere = vec![vec![Range { start: 0, end: 0 }]];
            let input = self.input(width, Note { ranges: nowhere, ..Note::default() });
            self.width_to_poison.insert(width, input);
        }
        self.width_to_poison[&width]
    }

    fn undef(&mut self, width: u32) -> TermId {
        match self.reader {
            Reader::Source => self.number(width, 0),
            Reader::Both | Reader::Candidate => self.input(width, Note::default()),
        }
    }

    fn operation(&mut self, op: Op, flags: Flags, width: u32, args: &[TermId]) -> TermId {
        let passes_poison = !matches!(op, Op::Select | Op::Freeze) && !op.divides();
        if passes_poison && args.iter().any(|&arg| self.is_poison(arg)) {
            return self.poison(width);
        }
        if let Some(kept) = self.flags_in_any_order(op, flags) {
            self.has_dropped_flags |= kept != flags;
            return self.in_order(Head::Op(op, kept), width, args);
        }
        let mut term = Term::scalar(Head::Op(op, flags), width, args);
        if op.commutes() {
            let commuted = Term::scalar(term.head, width, &[args[1], args[0]]);
            let is_open = |&id: &TermId| self.terms[id] == commuted;
            if self.terms.has(&commuted) || self.open_choices.iter().any(is_open) {
                term = commuted;
            }
        }
        match op {
            Op::ToBits | Op::FromBits => args[0],
            _ if op == Op::Freeze || can_vary(op, flags) => self.choice(term),
            _ => self.intern(term.head, width, &term.args),
        }
    }

    fn as_literal(&self, lane: TermId) -> Option<Literal> {
        self.terms[lane].head.literal().or(self.is_poison(lane).then_some(Literal::Poison))
    }
}
