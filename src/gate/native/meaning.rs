//! Defines each native instruction as a generic term, after the processors' manuals.

use itertools::Itertools;

use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Literal, Op, Size, mask, sign_bit};

/// x86 repeats an instruction that crosses lanes on each block of this many bits.
pub(super) const BLOCK: u32 = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Meaning {
    /// `(a op b + round) >> shift`, on operands that the first operator extends.
    Scaled(Op, Op, u128, u32),
    /// The same for a signed product, clamped.
    Doubled(u128),
    /// The greater less the smaller.
    Distance(Op, Op),
    /// Sums of neighbouring products, with the extension of the first operand and the addition.
    MultiplyAdd(Op, Op),
    /// Sums of neighbours in one operand, after this extension.
    PairSum(Op),
    SumOfDistances,
    /// Clamps signed lanes to half their width, as signed numbers or not.
    Pack(bool),
    /// A constant table. An index with one of these bits gives zero.
    LookUp(u128),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Native {
    pub(crate) callee: String,
    pub(crate) meaning: Meaning,
    pub(crate) result: Size,
    pub(crate) operands: Vec<Size>,
}

/// An operand of a native instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Term(TermId),
    Constant(Vec<Literal>),
}

impl Native {
    /// The terms of `region` with the definition after them, and its root.
    pub(crate) fn on(&self, region: &Terms, sources: &[Source]) -> Option<(Terms, TermId)> {
        let mut terms = region.clone();
        let add = |(source, &size): (&Source, &Size)| match source {
            Source::Term(id) => Some(*id),
            Source::Constant(lanes) => (lanes.len() == size.count()).then(|| {
                let constant = Term::literal(size, lanes, |lane| terms.push(lane));
                terms.push(constant)
            }),
        };
        let args: Option<Vec<_>> = sources.iter().zip(&self.operands).map(add).collect();
        self.expand(&mut terms, &args?).map(|root| (terms, root))
    }

    /// Adds its definition on `args` to `terms`. `None` if it cannot take those.
    fn expand(&self, terms: &mut Terms, args: &[TermId]) -> Option<TermId> {
        args.iter().map(|&it| terms[it].size()).eq(self.operands.iter().copied()).then_some(())?;
        let (t, width, a, b) =
            (&mut Builder(terms), self.result.width, args[0], args[args.len() - 1]);
        Some(match self.meaning {
            Meaning::Scaled(extend, op, round, shift) => {
                let wide = t.scaled([a, b], extend, op, round, shift);
                t.op(Op::Trunc, width, &[wide])
            }
            Meaning::Doubled(round) => {
                let wide = t.scaled([a, b], Op::SExt, Op::Mul, round, width - 1);
                let clamped = t.with(Op::SMin, wide, mask(width - 1));
                t.op(Op::Trunc, width, &[clamped])
            }
            Meaning::Distance(greater, smaller) => t.distance([greater, smaller], [a, b]),
            Meaning::MultiplyAdd(extend, add) => {
                let wide = [t.op(extend, width, &[a]), t.op(Op::SExt, width, &[b])];
                let products = t.op(Op::Mul, width, &wide);
                t.pair_sums(add, products)
            }
            Meaning::PairSum(extend) => {
                let wide = t.op(extend, width, &[a]);
                t.pair_sums(Op::Add, wide)
            }
            Meaning::SumOfDistances => {
                let distances = t.distance([Op::UMax, Op::UMin], [a, b]);
                let wide = t.op(Op::ZExt, width, &[distances]);
                (0..3).fold(wide, |sums, _| t.pair_sums(Op::Add, sums))
            }
            Meaning::Pack(is_signed) => {
                let (count, in_block) = (self.operands[0].count(), (BLOCK / (2 * width)) as usize);
                let blocks = (0..count).step_by(in_block).cartesian_product(0..args.len());
                let order = blocks
                    .flat_map(|(start, arg)| (0..in_block).map(move |it| arg * count + start + it));
                let lanes = t.shuffle([a, b], order);
                let least = if is_signed { sign_bit(width).wrapping_neg() } else { 0 };
                let raised = t.with(Op::SMax, lanes, least);
                let clamped = t.with(Op::SMin, raised, least.wrapping_add(mask(width)));
                t.op(Op::Trunc, width, &[clamped])
            }
            Meaning::LookUp(outside) => t.look_up(a, b, outside)?,
        })
    }
}

struct Builder<'t>(&'t mut Terms);

impl Builder<'_> {
    /// On as many lanes as the last operand has.
    fn op(&mut self, op: Op, width: u32, args: &[TermId]) -> TermId {
        let lanes = self.0[args[args.len() - 1]].lanes;
        self.0.push(Term::new(Head::plain(op), Size { width, lanes }, args))
    }

    fn splat(&mut self, like: TermId, number: u128) -> TermId {
        let size = self.0[like].size();
        self.0.push(Term::new(Head::Const(number & mask(size.width)), size, &[]))
    }

    fn with(&mut self, op: Op, a: TermId, number: u128) -> TermId {
        let (constant, width) =
            (self.splat(a, number), if op == Op::Eq { 1 } else { self.0[a].width });
        self.op(op, width, &[a, constant])
    }

    fn scaled(&mut self, args: [TermId; 2], extend: Op, op: Op, round: u128, shift: u32) -> TermId {
        let width = 2 * self.0[args[0]].width;
        let wide = args.map(|it| self.op(extend, width, &[it]));
        let exact = self.op(op, width, &wide);
        let rounded = if round == 0 { exact } else { self.with(Op::Add, exact, round) };
        self.with(Op::AShr, rounded, shift.into())
    }

    fn distance(&mut self, ends: [Op; 2], args: [TermId; 2]) -> TermId {
        let width = self.0[args[0]].width;
        let ends = ends.map(|op| self.op(op, width, &args));
        self.op(Op::Sub, width, &ends)
    }

    fn shuffle(&mut self, [a, b]: [TermId; 2], order: impl Iterator<Item = usize>) -> TermId {
        let order = order.map(|it| Literal::Number(it as u128)).collect_vec();
        let size = Size { width: 32, lanes: Some(order.len() as u8) };
        let order = Term::literal(size, &order, |lane| self.0.push(lane));
        let order = self.0.push(order);
        self.op(Op::Shuffle, self.0[a].width, &[a, b, order])
    }

    fn pair_sums(&mut self, add: Op, lanes: TermId) -> TermId {
        let size = self.0[lanes].size();
        let halves = [0, 1].map(|first| self.shuffle([lanes; 2], (first..size.count()).step_by(2)));
        self.op(add, size.width, &halves)
    }

    /// The table must be numbers, the same in each block.
    fn look_up(&mut self, table: TermId, index: TermId, outside: u128) -> Option<TermId> {
        let table = self.0.literals(table)?;
        let (low, stray) = (self.with(Op::And, index, 15), self.with(Op::And, index, outside));
        let zero = self.splat(index, 0);
        let mut found = zero;
        for (at, entry) in (0..).zip(table.chunks(16).all_equal_value().ok()?) {
            let Literal::Number(number) = *entry else { return None };
            let args = [self.with(Op::Eq, low, at), self.splat(index, number), found];
            found = self.op(Op::Select, 8, &args);
        }
        let is_inside = self.with(Op::Eq, stray, 0);
        Some(self.op(Op::Select, 8, &[is_inside, found, zero]))
    }
}
