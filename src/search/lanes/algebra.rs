//! What each lane of a region computes, as a scalar term over the lanes of its inputs.
//!
//! Terms have no flags and undef counts as zero, so equal terms may differ. They only propose.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{
    Concrete, Flags, Int, Literal, Op, Operand, Scalars, creates_poison, evaluate, lanes_of, mask,
    undefined,
};

/// `None` is poison, or a lane that nobody reads.
pub(super) type Lane = Option<TermId>;

/// Where the leaves of a term lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Home {
    /// They are all scalars.
    Anywhere,
    /// In one lane of vectors of one length.
    At {
        lanes: usize,
        lane: usize,
    },
    Scattered,
}

#[derive(Default)]
pub(super) struct Algebra {
    pub(super) terms: Terms,
    /// For each term.
    homes: Vec<Home>,
    /// For each `Head::Input`.
    pub(super) input_to_leaf: Vec<TermId>,
    /// The instruction being taken apart does more than move bits.
    computes: bool,
    /// The flags that all instructions have which compute a term.
    term_to_flags: FxHashMap<TermId, Flags>,
    /// For a term that joins narrower ones: those, the lowest first.
    pub(super) term_to_pieces: FxHashMap<TermId, Vec<TermId>>,
}

impl Algebra {
    /// The lanes of the term `id` of a region.
    pub(super) fn lanes_of(
        &mut self,
        (id, term): (TermId, &Term),
        args: &[Operand<Lane>],
    ) -> Vec<Lane> {
        let count = term.size().count();
        match term.head {
            Head::Input(_) => (0..count).map(|lane| Some(self.input(id, term, lane))).collect(),
            Head::Const(value) => vec![self.number(term.width, value); count],
            Head::Op(op, flags) => {
                self.computes = op.lane_letters().is_none() || op.reduced().is_some();
                lanes_of(self, (op, flags), term.size(), args)
            }
        }
    }

    pub(super) fn home(&self, id: TermId) -> Home {
        self.homes[id.index()]
    }

    pub(super) fn flags(&self, id: TermId) -> Flags {
        self.term_to_flags.get(&id).copied().unwrap_or_default()
    }

    /// Whether an operator of the window gives `id`, and does more than cut bits out.
    pub(super) fn is_computed(&self, id: TermId) -> bool {
        self.term_to_flags.contains_key(&id) && self.terms[id].op() != Some(Op::Trunc)
    }

    pub(super) fn constant(&mut self, width: u32, value: u128) -> TermId {
        self.intern(Head::Const(value & mask(width)), width, &[])
    }

    pub(super) fn op(&mut self, op: Op, width: u32, args: &[Lane]) -> Lane {
        if let (Op::Select, &[condition, yes, no]) = (op, args) {
            match self.terms[condition?].constant() {
                Some(condition) => return if condition == 1 { yes } else { no },
                None if yes.is_none() || no.is_none() || yes == no => return yes.or(no),
                None => {}
            }
        }
        let mut args: SmallVec<[TermId; 3]> = args.iter().copied().collect::<Option<_>>()?;
        let number =
            |&id: &TermId| Some(Int::new(self.terms[id].width, self.terms[id].constant()?));
        if let Some(numbers) = args.iter().map(number).collect::<Option<SmallVec<[Int; 3]>>>() {
            let d = &mut Concrete::new();
            let fails = undefined(d, op, &numbers).is_true()
                || creates_poison(d, op, Flags::empty(), width, &numbers).is_true();
            return (!fails).then(|| self.constant(width, evaluate(op, width, &numbers)));
        }
        match (op, self.terms[args[0]].op()) {
            (Op::Trunc, _) => return Some(self.bits(args[0], 0, width)),
            (Op::ToBits, Some(Op::FromBits)) | (Op::FromBits, Some(Op::ToBits)) => {
                return Some(self.terms[args[0]].args[0]);
            }
            _ if op.commutes() => args.sort_by_key(|&id| (self.terms[id].constant().is_some(), id)),
            _ => {}
        }
        Some(self.intern(Head::Op(op, Flags::empty()), width, &args))
    }

    /// The term of which `id` is a run of bits, and the position of the lowest.
    pub(super) fn as_slice(&self, id: TermId) -> Option<(TermId, u32)> {
        let term = &self.terms[id];
        let whole = term.args.first().copied().filter(|_| term.op() == Some(Op::Trunc))?;
        Some(self.shifted(whole, term.width))
    }

    /// The operands of a tree of `op`, left to right, down to those for which `stops` holds.
    pub(super) fn flattened(
        &self,
        id: TermId,
        op: Op,
        stops: impl Fn(TermId) -> bool,
    ) -> Option<Vec<TermId>> {
        const MAX_OPERANDS: usize = 128;
        let (mut operands, mut work) = (Vec::new(), vec![id]);
        while let Some(next) = work.pop() {
            if self.terms[next].op() == Some(op) && (next == id || !stops(next)) {
                work.extend(self.terms[next].args.iter().rev());
            } else {
                operands.push(next);
            }
            (operands.len() <= MAX_OPERANDS).then_some(())?;
        }
        Some(operands)
    }

    fn input(&mut self, id: TermId, leaf: &Term, lane: usize) -> TermId {
        let input = self.intern(Head::Input(self.input_to_leaf.len() as u32), leaf.width, &[]);
        self.input_to_leaf.push(id);
        if let Some(lanes) = leaf.lanes {
            self.homes[input.index()] = Home::At { lanes: lanes.into(), lane };
        }
        input
    }

    /// Looks through a shift to the right of which `width` bits are read.
    fn shifted(&self, id: TermId, width: u32) -> (TermId, u32) {
        let term = &self.terms[id];
        let is_shift = matches!(term.op(), Some(Op::LShr | Op::AShr));
        let amount = is_shift.then(|| self.terms[term.args[1]].constant()).flatten();
        let amount = amount.filter(|&it| it <= (term.width - width).into());
        amount.map_or((id, 0), |amount| (term.args[0], amount as u32))
    }

    /// The recursion follows slices and joins, which this keeps from nesting.
    fn bits(&mut self, whole: TermId, low: u32, width: u32) -> TermId {
        let from = self.terms[whole].width;
        if width == from {
            return whole;
        }
        if let Some(value) = self.terms[whole].constant() {
            return self.constant(width, value >> low);
        }
        let inner = self.as_slice(whole).unwrap_or_else(|| self.shifted(whole, low + width));
        if inner.0 != whole {
            return self.bits(inner.0, inner.1 + low, width);
        }
        if let Some(pieces) = self.term_to_pieces.get(&whole).cloned() {
            let (mut start, mut parts) = (0, Vec::new());
            for piece in pieces {
                let end = start + self.terms[piece].width;
                let (first, last) = (low.max(start), (low + width).min(end));
                parts.extend((first < last).then(|| self.bits(piece, first - start, last - first)));
                start = end;
            }
            return self.joined(&parts);
        }
        let amount = self.constant(from, low.into());
        let shifted = if low == 0 { whole } else { self.plain(Op::LShr, from, &[whole, amount]) };
        self.plain(Op::Trunc, width, &[shifted])
    }

    fn joined(&mut self, parts: &[TermId]) -> TermId {
        let flat = |part: &TermId| self.term_to_pieces.get(part).cloned().unwrap_or(vec![*part]);
        let pieces = parts.iter().flat_map(flat).collect_vec();
        let starts = pieces
            .iter()
            .scan(0, |end, &it| Some(std::mem::replace(end, *end + self.terms[it].width)));
        let placed = pieces.iter().copied().zip(starts).collect_vec();
        let width = pieces.iter().map(|&it| self.terms[it].width).sum();
        let origin = |&(piece, start): &(TermId, u32)| {
            self.as_slice(piece).and_then(|(whole, low)| Some((whole, low.checked_sub(start)?)))
        };
        let number = |&(piece, start): &(TermId, u32)| Some(self.terms[piece].constant()? << start);
        if let [only] = pieces[..] {
            return only;
        } else if let Ok(Some((whole, low))) = placed.iter().map(origin).all_equal_value() {
            return self.bits(whole, low, width);
        } else if let Some(value) = placed.iter().map(number).sum::<Option<u128>>() {
            return self.constant(width, value);
        }
        let mut joined = self.plain(Op::ZExt, width, &pieces[..1]);
        for &(piece, start) in &placed[1..] {
            let wide = [self.plain(Op::ZExt, width, &[piece]), self.constant(width, start.into())];
            let shifted = self.plain(Op::Shl, width, &wide);
            joined = self.plain(Op::Or, width, &[joined, shifted]);
        }
        self.term_to_pieces.insert(joined, pieces);
        joined
    }

    fn plain(&mut self, op: Op, width: u32, args: &[TermId]) -> TermId {
        self.intern(Head::Op(op, Flags::empty()), width, args)
    }

    fn intern(&mut self, head: Head, width: u32, args: &[TermId]) -> TermId {
        let id = self.terms.intern(Term::scalar(head, width, args));
        if id.index() == self.homes.len() {
            let placed = args.iter().map(|&arg| self.home(arg)).filter(|&it| it != Home::Anywhere);
            let home = placed.reduce(|a, b| if a == b { a } else { Home::Scattered });
            self.homes.push(home.unwrap_or(Home::Anywhere));
        }
        id
    }
}

impl Scalars for Algebra {
    type Lane = Lane;

    fn number(&mut self, width: u32, value: u128) -> Lane {
        Some(self.constant(width, value))
    }

    fn poison(&mut self, _: u32) -> Lane {
        None
    }

    fn undef(&mut self, width: u32) -> Lane {
        self.number(width, 0)
    }

    fn operation(&mut self, op: Op, flags: Flags, width: u32, args: &[Lane]) -> Lane {
        let id = self.op(op, width, args)?;
        if self.computes && self.terms[id].op() == Some(op) {
            *self.term_to_flags.entry(id).or_insert(flags) &= flags;
        }
        Some(id)
    }

    fn as_literal(&self, lane: Lane) -> Option<Literal> {
        lane.map_or(Some(Literal::Poison), |id| self.terms[id].head.literal())
    }

    fn slice(&mut self, whole: Lane, _: u32, low: u32, width: u32) -> Lane {
        Some(self.bits(whole?, low, width))
    }

    fn join(&mut self, parts: &[(Lane, u32)]) -> Lane {
        let parts: Option<Vec<_>> = parts.iter().map(|part| part.0).collect();
        Some(self.joined(&parts?))
    }
}
