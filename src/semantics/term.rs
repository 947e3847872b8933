//! Straight-line programs as DAGs. This is the one term type.
//!
//! Invariant: operands come before their users.

use std::ops::Index;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Family, Flags, Literal, Op, Size, can_vary, mask};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TermId(pub(crate) u32);

impl TermId {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Head {
    Input(u32),
    /// In a vector, this number is in every lane.
    Const(u128),
    Op(Op, Flags),
}

impl Op {
    /// Whether `apply` computes it, as it does no constant and nothing that sees other lanes.
    pub(crate) fn is_plain(self) -> bool {
        !matches!(self.family(), Family::Crossing | Family::Literal | Family::Wave)
    }
}

impl Head {
    /// `op` without flags.
    pub(crate) const fn plain(op: Op) -> Head {
        Head::Op(op, Flags::empty())
    }

    /// What is in each lane, if it is a constant with one thing in all.
    pub(crate) fn literal(self) -> Option<Literal> {
        match self {
            Head::Const(value) => Some(Literal::Number(value)),
            Head::Op(Op::Poison, _) => Some(Literal::Poison),
            Head::Op(Op::Undef, _) => Some(Literal::Undef),
            _ => None,
        }
    }
}

impl From<Literal> for Head {
    fn from(literal: Literal) -> Head {
        match literal {
            Literal::Number(value) => Head::Const(value),
            Literal::Poison => Head::plain(Op::Poison),
            Literal::Undef => Head::plain(Op::Undef),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Term {
    pub(crate) head: Head,
    /// Of each lane.
    pub(crate) width: u32,
    /// `None` for a scalar.
    pub(crate) lanes: Option<u8>,
    pub(crate) args: SmallVec<[TermId; 4]>,
}

impl Term {
    pub(crate) fn scalar(head: Head, width: u32, args: &[TermId]) -> Term {
        Term { head, width, lanes: None, args: args.into() }
    }

    pub(crate) fn new(head: Head, Size { width, lanes }: Size, args: &[TermId]) -> Term {
        Term { head, width, lanes, args: args.into() }
    }

    /// The constant with these lanes, in its one form. `add` makes a term of each lane that needs one.
    pub(crate) fn literal(
        size: Size,
        lanes: &[Literal],
        mut add: impl FnMut(Term) -> TermId,
    ) -> Term {
        if lanes.iter().all(|lane| *lane == lanes[0]) {
            return Term::new(lanes[0].into(), size, &[]);
        }
        let args = lanes.iter().map(|&lane| add(Term::scalar(lane.into(), size.width, &[])));
        Term { args: args.collect(), ..Term::new(Head::plain(Op::Vector), size, &[]) }
    }

    pub(crate) fn size(&self) -> Size {
        Size { width: self.width, lanes: self.lanes }
    }

    /// Whether it is a constant, which may be or hold poison and undef.
    pub(crate) fn is_literal(&self) -> bool {
        self.op().is_none() && !matches!(self.head, Head::Input(_))
    }

    /// Whether it is a scalar that `apply` can compute, or a number or an input.
    pub(crate) fn is_plain(&self) -> bool {
        self.lanes.is_none() && !matches!(self.head, Head::Op(op, _) if !op.is_plain())
    }

    /// `None` unless it is an instruction.
    pub(crate) fn op(&self) -> Option<Op> {
        match self.head {
            Head::Op(op, _) if op.family() != Family::Literal => Some(op),
            _ => None,
        }
    }

    pub(crate) fn flags(&self) -> Flags {
        match self.head {
            Head::Op(_, flags) => flags,
            _ => Flags::empty(),
        }
    }

    /// Whether it is a float operator that may have several results.
    pub(crate) fn can_vary(&self) -> bool {
        matches!(self.head, Head::Op(op, flags) if can_vary(op.reduced().unwrap_or(op), flags))
    }

    pub(crate) fn constant(&self) -> Option<u128> {
        match self.head {
            Head::Const(value) => Some(value),
            _ => None,
        }
    }
}

/// An arena of terms.
#[derive(Clone, Debug, Default)]
pub(crate) struct Terms {
    nodes: Vec<Term>,
    term_to_id: FxHashMap<Term, TermId>,
}

impl Terms {
    /// Adds `term` as a node of its own, which `intern` will not share.
    pub(crate) fn push(&mut self, term: Term) -> TermId {
        self.nodes.push(term);
        TermId(self.nodes.len() as u32 - 1)
    }

    /// Adds `term` unless it was interned before.
    pub(crate) fn intern(&mut self, term: Term) -> TermId {
        *self.term_to_id.entry(term).or_insert_with_key(|term| {
            self.nodes.push(term.clone());
            TermId(self.nodes.len() as u32 - 1)
        })
    }

    pub(crate) fn constant(&mut self, width: u32, value: u128) -> TermId {
        self.intern(Term::scalar(Head::Const(value & mask(width)), width, &[]))
    }

    /// `op` without flags.
    pub(crate) fn operation(&mut self, op: Op, width: u32, args: &[TermId]) -> TermId {
        self.intern(Term::scalar(Head::plain(op), width, args))
    }

    /// The lanes of `id`, if it is a constant.
    pub(crate) fn literals(&self, id: TermId) -> Option<Vec<Literal>> {
        let term = &self[id];
        match term.head {
            Head::Op(Op::Vector, _) => {
                term.args.iter().map(|&it| self[it].head.literal()).collect()
            }
            head => Some(vec![head.literal()?; term.size().count()]),
        }
    }

    /// For each lane of the shuffle `id`, the lane of its operands that it takes, if any.
    pub(crate) fn shuffle_mask(&self, id: TermId) -> Option<Vec<Option<u32>>> {
        let limit = 2 * self[self[id].args[0]].size().count() as u128;
        let lane = |lane: Literal| match lane {
            Literal::Number(at) => (at < limit).then_some(Some(at as u32)),
            _ => Some(None),
        };
        self.literals(self[id].args[2])?.into_iter().map(lane).collect()
    }

    /// Whether `term` was interned.
    pub(crate) fn has(&self, term: &Term) -> bool {
        self.term_to_id.contains_key(term)
    }

    pub(crate) fn starts_with(&self, first: &Terms) -> bool {
        self.nodes.starts_with(&first.nodes)
    }

    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(crate) fn iter(&self) -> impl DoubleEndedIterator<Item = (TermId, &Term)> {
        self.nodes.iter().enumerate().map(|(index, term)| (TermId(index as u32), term))
    }

    /// Everything that `roots` depend on, themselves included, operands first.
    pub(crate) fn cone(&self, roots: &[TermId]) -> Vec<TermId> {
        let mut cone: Vec<TermId> = Vec::with_capacity(16);
        let mut work: SmallVec<[TermId; 16]> = roots.into();
        while let Some(id) = work.pop() {
            if let Err(place) = cone.binary_search(&id) {
                cone.insert(place, id);
                work.extend_from_slice(&self[id].args);
            }
        }
        cone
    }
}

impl Index<TermId> for Terms {
    type Output = Term;

    fn index(&self, id: TermId) -> &Term {
        &self.nodes[id.index()]
    }
}

impl PartialEq for Terms {
    fn eq(&self, other: &Terms) -> bool {
        self.nodes == other.nodes
    }
}

impl Eq for Terms {}

impl std::hash::Hash for Terms {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.nodes.hash(state);
    }
}
