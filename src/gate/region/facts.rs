//! Chooses the facts that a region is told.

use super::carve::{Carver, Ids};
use super::context::{Context, Fact, case_ranges};
use super::hull::{Bounds, Nesting};
use super::operations::inputs_of;
use crate::ir::{BlockId, InstId, Kind, Value};
use crate::semantics::term::TermId;
use crate::semantics::{Op, Range};

/// Those that form a chain do not count.
const MAX_FACTS: usize = 3;
const MAX_PHIS: usize = 3;

impl Carver<'_> {
    /// `edge` is the only successor that reads a root at the very end of its block.
    pub(super) fn add_facts(
        &mut self,
        context: &Context,
        edge: Option<BlockId>,
    ) -> Vec<(TermId, u128)> {
        let facts = context.facts_toward(self.function, self.root, edge);
        let sees_order = self.could_use_bounds();
        let kept = self.tell(&facts);
        if sees_order {
            self.bound_phis(context, Nesting::OUTERMOST, None);
        }
        kept
    }

    /// Bounds cost proofs, so they are not sought for what every loop has and none gains by:
    /// arithmetic that wraps, a lone extension, and the test that ends the loop.
    fn could_use_bounds(&self) -> bool {
        let (function, block) = (self.function, self.function[self.root].block);
        let jump = function.terminator(block);
        let ends_loop = jump.operands.first().is_some_and(|it| it.inst() == Some(self.root))
            && jump.labels.iter().any(|to| function.cfg.is_backward(block, to.0));
        self.terms.iter().any(|(id, term)| match term.op() {
            None | Some(Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Xor | Op::Or | Op::Trunc) => {
                false
            }
            Some(Op::ZExt | Op::SExt) => {
                self.terms[term.args[0]].op().is_some() || id.index() + 1 < self.terms.len()
            }
            Some(_) => !ends_loop || self.values[id.index()] != Value::Inst(self.root),
        })
    }

    /// Keeps the facts that speak of the region's values: directly, through two operations, or
    /// through other compares.
    pub(super) fn tell(&mut self, facts: &[Fact]) -> Vec<(TermId, u128)> {
        let chained = self.chained(facts);
        let (mut kept, mut room) = (Vec::new(), MAX_FACTS);
        for fact in facts.iter().filter(|&fact| !chained.iter().any(|link| link.fact == *fact)) {
            let (Fact::Is(id, _) | Fact::Case(id, ..)) = *fact else { continue };
            let mut path = Ids::new();
            if room == 0
                || self.function[id].ty.width().is_none()
                || !self.leads_inside(id, 2, &mut path)
            {
                continue;
            }
            room -= 1;
            self.opened.extend(path);
            let term = self.add_inst(id);
            match *fact {
                Fact::Is(_, value) => kept.push((term, value)),
                Fact::Case(_, from, to) => {
                    self.notes[term.index()].noundef = true;
                    self.notes[term.index()].ranges.extend(case_ranges(self.function, from, to));
                }
                _ => {}
            }
        }
        self.opened.extend(chained.iter().flat_map(|link| link.path.iter().copied()));
        for link in chained {
            let Fact::Is(id, value) = link.fact else { continue };
            kept.push((self.add_inst(id), value));
        }
        facts.iter().for_each(|&fact| self.note_bundle(fact));
        kept
    }

    fn note_bundle(&mut self, fact: Fact) {
        let function = self.function;
        match fact {
            Fact::Defined(id) => {
                self.term_of(id).into_iter().for_each(|it| self.notes[it.index()].noundef = true)
            }
            Fact::NonNull(id) => {
                let note = self.term_of(id).map(|it| &mut self.notes[it.index()]);
                note.into_iter().for_each(|it| it.ranges.push(vec![Range { start: 1, end: 0 }]));
            }
            Fact::Aligned(pointer, zeros) => {
                for (value, note) in self.values.iter().zip(&mut self.notes) {
                    if let &Value::Inst(id) = value
                        && matches!(function[id].opcode, "ptrtoint" | "ptrtoaddr")
                        && function[id].operands.first().and_then(|it| it.inst()) == Some(pointer)
                    {
                        let width = function[id].ty.width().unwrap_or(0);
                        note.low_zeros = note.low_zeros.max(zeros.min(width));
                    }
                }
            }
            Fact::Is(..) | Fact::Case(..) => {}
        }
    }

    /// Notes what is proved of the phis among the inputs, but for `skipped`.
    pub(super) fn bound_phis(
        &mut self,
        context: &Context,
        nesting: Nesting,
        skipped: Option<InstId>,
    ) {
        let function = self.function;
        let is_phi =
            |id: InstId| function[id].kind == Kind::Phi && function[id].ty.width().is_some();
        let phis = self.values.iter().filter_map(|value| match *value {
            Value::Inst(id) if is_phi(id) && Some(id) != skipped => Some(id),
            _ => None,
        });
        for phi in phis.take(MAX_PHIS).collect::<Ids>() {
            self.note_bounds(phi, &context.bounds_within(function, phi, nesting));
        }
    }

    pub(super) fn note_bounds(&mut self, phi: InstId, bounds: &Bounds) {
        let Some(term) = self.term_of(phi) else { return };
        self.notes[term.index()].ranges.extend(bounds.ranges.iter().cloned());
        for bound in &bounds.orders {
            let mut path = Ids::new();
            if let Value::Inst(limit) = bound.limit
                && self.leads_inside(limit, 2, &mut path)
            {
                self.opened.extend(path);
                let sides = bound.sides(term, self.add_inst(limit));
                self.notes[term.index()].orders.push((bound.op, sides));
            }
        }
    }

    fn leads_inside(&self, id: InstId, depth: u32, path: &mut Ids) -> bool {
        if self.term_of(id).is_some() {
            return true;
        }
        let through = depth > 0
            && self.is_transparent(id)
            && inputs_of(self.function, id)
                .filter(|&used| self.leads_inside(used, depth - 1, path))
                .count()
                > 0;
        path.extend(through.then_some(id));
        through
    }
}
