//! What is known of the addresses in a lowering, beyond what its terms say.
//!
//! Invariant: a fact holds wherever the root is not poison.

use itertools::Itertools;

use super::lower::{Lowering, Step};
use super::objects::is_local;
use super::transfer::marked;
use crate::gate::region::{Context, Fact};
use crate::ir::{InstId, Type};
use crate::semantics::term::TermId;
use crate::semantics::{Form, Op, Range};

const MAX_CONDITIONS: usize = 3;
const MAX_OBJECTS: usize = 3;

impl Lowering<'_> {
    /// Adds what holds at `point` of the terms so far.
    pub(crate) fn add_facts(&mut self, context: &Context, point: InstId) {
        let compares =
            self.terms.iter().filter_map(|it| it.1.op()).filter(|it| it.form() == Form::Predicate);
        let compares = compares.collect_vec();
        let has_null = self.terms.iter().any(|it| it.1.constant() == Some(0));
        for step in self.steps.clone().into_iter().filter(|_| !compares.is_empty()) {
            if compares.iter().any(|it| matches!(it, Op::Ult | Op::Ule)) {
                self.forbid_wrapping(step);
            }
            if has_null && step.wrapping.in_bounds && !self.pointers.null_is_valid {
                self.forbid_null(step);
            }
        }
        if !compares.is_empty() {
            self.keep_objects_apart();
        }
        let mut room = MAX_CONDITIONS;
        for fact in context.facts_at(self.function, point) {
            let (Fact::Is(id, _) | Fact::NonNull(id) | Fact::Aligned(id, _)) = fact else {
                continue;
            };
            match (fact, self.id_to_term.get(&id).copied()) {
                (Fact::NonNull(_), Some(term)) if self.terms[term].op().is_none() => {
                    self.notes[term.index()].ranges.push(vec![Range { start: 1, end: 0 }])
                }
                (Fact::Aligned(_, zeros), Some(term)) if self.terms[term].op().is_none() => {
                    let note = &mut self.notes[term.index()];
                    note.low_zeros = note.low_zeros.max(zeros.min(self.pointers.width - 1));
                }
                (Fact::Is(_, value), known)
                    if room > 0 && (known.is_some() || self.reads_known(id)) =>
                {
                    room -= 1;
                    self.open(id);
                    let term = self.inst(id);
                    self.facts.push((term, value));
                }
                _ => {}
            }
        }
    }

    /// Whether `id` is a condition on terms that are there.
    fn reads_known(&self, id: InstId) -> bool {
        let is_known =
            |it: &InstId| self.id_to_term.contains_key(it) || self.function[*it].is_constant();
        self.function[id].ty == Type::Int(1)
            && Lowering::can_open(self.function, id)
            && self.inputs(id).iter().all(is_known)
    }

    /// `nusw`: the address falls just where the offset is negative.
    fn forbid_wrapping(&mut self, Step { base, offset, sum, wrapping }: Step) {
        if self.terms[offset].constant().is_none() && !wrapping.unsigned {
            let sides = [self.apply(Op::Ult, 1, &[sum, base]), self.with(Op::Slt, offset, 0)];
            self.require(Op::Eq, sides);
        }
    }

    /// `inbounds`: only null is in bounds of null, and null is in bounds of nothing else.
    fn forbid_null(&mut self, Step { base, offset, sum, .. }: Step) {
        let ends = [base, sum].map(|it| self.with(Op::Ne, it, 0));
        let sides = [self.with(Op::Eq, offset, 0), self.apply(Op::And, 1, &ends)];
        self.require(Op::Or, sides);
    }

    /// Objects that live at the same time share no address.
    fn keep_objects_apart(&mut self) {
        let function = self.function;
        let lives_throughout = |id: InstId| {
            !is_local(function, id) || function.users(id).all(|it| marked(function, it).is_none())
        };
        let object = |(term, _): (TermId, _)| {
            let id = self.names[term.index()].pointer?;
            let size = function[id].object().filter(|it| it.is_distinct)?.size;
            let is_sound =
                size > 0 && size.ilog2() < self.pointers.width - 1 && lives_throughout(id);
            is_sound.then_some((term, size))
        };
        let objects = self.terms.iter().filter_map(object).take(MAX_OBJECTS).collect_vec();
        for pair in objects.iter().permutations(2) {
            let ((start, size), other) = (*pair[0], pair[1].0);
            let distance = self.apply(Op::Sub, self.pointers.width, &[other, start]);
            let size = self.constant(self.pointers.width, size.into());
            self.require(Op::Ule, [size, distance]);
        }
    }

    fn require(&mut self, op: Op, sides: [TermId; 2]) {
        let truth = self.apply(op, 1, &sides);
        self.facts.push((truth, 1));
    }
}
