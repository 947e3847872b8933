//! A region: the instructions around one root as terms, with all else arbitrary.
//!
//! Invariant: every term of a region is executed before the root on every path to it, and the
//! facts hold there. A region names no value of its function, so equal regions share one search.

use smallvec::SmallVec;

use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Domain, Flags, Op, Prim, Range, Sort, Val, apply, can_vary, outside, vary};

/// The value of each term of a region on one input. Only those of the inputs are read.
pub(crate) type Point = Vec<u128>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Region {
    pub(crate) terms: Terms,
    /// One for each term.
    pub(crate) notes: Vec<Note>,
    pub(crate) root: TermId,
    pub(crate) root_use: Use,
    /// Each term is not poison and has the given value.
    pub(crate) facts: Vec<(TermId, u128)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Note {
    /// That of a constant means nothing.
    pub(crate) sort: Sort,
    /// Nothing but the root needs this instruction.
    pub(crate) dies: bool,
    pub(crate) noundef: bool,
    /// The value is poison unless it lies in one interval of each set.
    pub(crate) ranges: Vec<Vec<Range>>,
    /// The value is poison unless this many of its lowest bits are zero.
    pub(crate) low_zeros: u32,
    /// Compares of this term with another that are true unless one of the two is poison.
    pub(crate) orders: Vec<(Op, [TermId; 2])>,
    /// How many more instructions go with this one than its operator suggests. The parts of a
    /// `with.overflow` result share one call.
    pub(crate) surplus: i8,
    /// For an input of an operator that sees the wave: all active lanes have one value.
    pub(crate) is_uniform: bool,
    /// For such an operator: the lanes of the wave, if that is known.
    pub(crate) wave: Option<u8>,
}

impl Note {
    pub(crate) fn is_poison(&self) -> bool {
        self.ranges.iter().any(|set| set.iter().all(|range| range.start == range.end))
    }
}

/// How a value is read from outside a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Use {
    /// From a register.
    Value,
    /// Only as the condition of a branch or a select in its own block.
    Condition,
    /// Only as the index of `getelementptr`s.
    Index,
    /// Only by one modelled instruction, whose own region holds this one and sees more tiles.
    Operand,
    /// Only by a `ret`. Probes end so, which makes the estimate most exact here.
    Result,
}

impl Region {
    /// Whether `id` is a term of the region, and not one that a search added.
    pub(crate) fn contains(&self, id: TermId) -> bool {
        id.index() < self.notes.len()
    }

    pub(crate) fn dies(&self, id: TermId) -> bool {
        self.notes.get(id.index()).is_some_and(|note| note.dies)
    }

    /// Whether it holds whole vectors. Then it has no facts, and `step` and `run` do not apply.
    pub(crate) fn is_wide(&self) -> bool {
        !self.terms.iter().all(|(_, term)| term.is_plain())
    }

    /// The root and what it reads, without facts, siblings and attributes.
    pub(crate) fn into_pattern(self) -> Region {
        let mut terms = Terms::default();
        self.terms
            .iter()
            .take(self.root.index() + 1)
            .for_each(|(_, term)| _ = terms.push(term.clone()));
        let plain = |note: &Note| Note {
            sort: if note.sort == Sort::ScalarCondition { Sort::Integer } else { note.sort },
            dies: note.dies,
            surplus: note.surplus,
            ..Note::default()
        };
        Region {
            notes: self.notes[..terms.len()].iter().map(plain).collect(),
            terms,
            facts: Vec::new(),
            ..self
        }
    }

    pub(crate) fn inputs(&self) -> impl Iterator<Item = TermId> {
        self.terms.iter().filter(|(_, term)| matches!(term.head, Head::Input(_))).map(|(id, _)| id)
    }

    pub(crate) fn constants(&self) -> impl Iterator<Item = (u32, u128)> {
        self.terms.iter().filter_map(|(_, term)| Some((term.width, term.constant()?)))
    }

    /// The operators of the root and of all that it depends on, as `Op::bit`s.
    pub(crate) fn operators(&self) -> u128 {
        let cone = self.terms.iter().take(self.root.index() + 1);
        cone.filter_map(|(_, term)| term.op()).fold(0, |all, op| all | op.bit())
    }

    /// The term whose value a replacement must have wherever that term is not poison.
    pub(crate) fn subject(&self) -> TermId {
        let root = &self.terms[self.root];
        if root.op() == Some(Op::Freeze) { root.args[0] } else { self.root }
    }

    /// The result of `term` and whether it is undefined. The only argument of an input is its
    /// value. Without `promises`, the flags and attributes count for nothing.
    pub(crate) fn step<D: Domain>(
        &self,
        d: &mut D,
        (id, term): (TermId, &Term),
        args: &[Val<D::Bits>],
        promises: bool,
    ) -> (Val<D::Bits>, D::Bits) {
        self.step_wishing(d, (id, term), args, promises, None)
    }

    /// `step`, where a float operator with several results gives `wish` if it may.
    #[inline(always)]
    pub(crate) fn step_wishing<D: Domain>(
        &self,
        d: &mut D,
        (id, term): (TermId, &Term),
        args: &[Val<D::Bits>],
        promises: bool,
        wish: Option<D::Bits>,
    ) -> (Val<D::Bits>, D::Bits) {
        let never = d.truth(false);
        let (mut val, mut ub) = match term.head {
            Head::Input(_) => (args[0], never),
            Head::Const(value) => {
                (Val { bits: d.constant(term.width, value), poison: never }, never)
            }
            Head::Op(op, flags) => {
                let flags = if promises { flags } else { Flags::empty() };
                let (mut val, ub) = apply(d, op, flags, term.width, args);
                if let Some(wish) = wish.filter(|_| can_vary(op, flags)) {
                    let operands: Vec<D::Bits> = args.iter().map(|arg| arg.bits).collect();
                    val.bits = vary(d, op, flags, &operands, val.bits, wish);
                }
                (val, ub)
            }
        };
        if let Some(note) = self.notes.get(id.index()).filter(|_| promises) {
            for ranges in &note.ranges {
                let outside = outside(d, val.bits, ranges);
                val.poison = d.or(val.poison, outside);
            }
            if note.low_zeros > 0 {
                let low = d.with(Prim::And, val.bits, (1 << note.low_zeros) - 1);
                let is_aligned = d.with(Prim::Eq, low, 0);
                let misses = d.not(is_aligned);
                val.poison = d.or(val.poison, misses);
            }
            if note.noundef {
                ub = d.or(ub, val.poison);
            }
        }
        (val, ub)
    }

    /// Fills `vals` with the result of every term, and returns whether the root can be reached
    /// and executed with these inputs.
    pub(crate) fn run<D: Domain>(
        &self,
        d: &mut D,
        vals: &mut Vec<Val<D::Bits>>,
        input: impl FnMut(&mut D, TermId) -> Val<D::Bits>,
    ) -> D::Bits {
        self.run_wishing(d, vals, input, &[])
    }

    /// `run`, with a wish for some of the terms.
    pub(crate) fn run_wishing<D: Domain>(
        &self,
        d: &mut D,
        vals: &mut Vec<Val<D::Bits>>,
        mut input: impl FnMut(&mut D, TermId) -> Val<D::Bits>,
        wishes: &[Option<D::Bits>],
    ) -> D::Bits {
        vals.clear();
        let mut possible = d.truth(true);
        for (id, term) in self.terms.iter() {
            let mut args: SmallVec<[_; 4]> = SmallVec::new();
            term.args.iter().for_each(|arg| args.push(vals[arg.index()]));
            if let Head::Input(_) = term.head {
                args.push(input(d, id));
            }
            let (val, ub) = self.step_wishing(
                d,
                (id, term),
                &args,
                true,
                wishes.get(id.index()).copied().flatten(),
            );
            possible = d.and_not(possible, ub);
            vals.push(val);
        }
        let holds = self.facts_hold(d, vals);
        d.and(possible, holds)
    }

    /// Whether the results of all terms are as the function's context says.
    pub(crate) fn facts_hold<D: Domain>(&self, d: &mut D, vals: &[Val<D::Bits>]) -> D::Bits {
        let mut possible = d.truth(true);
        for &(op, sides) in self.notes.iter().flat_map(|note| &note.orders) {
            let (order, _) = apply(d, op, Flags::empty(), 1, &sides.map(|id| vals[id.index()]));
            let holds = d.or(order.bits, order.poison);
            possible = d.and(possible, holds);
        }
        for &(id, value) in &self.facts {
            let equal = d.with(Prim::Eq, vals[id.index()].bits, value);
            let holds = d.and_not(equal, vals[id.index()].poison);
            possible = d.and(possible, holds);
        }
        possible
    }
}
