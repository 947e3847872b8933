//! A draft of vector code, with what each lane of its region computes.

use itertools::Itertools;

use super::algebra::{Algebra, Lane};
use crate::ir::Type;
use crate::search::candidates::Draft;
use crate::semantics::term::{Head, Term, TermId};
use crate::semantics::{Flags, Literal, Op, Operand, Scalars, Sort};
use crate::target::{Cost, ShuffleKind};

pub(super) struct Sketch<'a> {
    pub(super) draft: Draft<'a>,
    pub(super) algebra: Algebra,
    /// Elsewhere there is no `bitcast` between lanes.
    pub(super) is_little_endian: bool,
    /// For each term of the region.
    term_to_lanes: Vec<Vec<Lane>>,
}

impl<'a> Sketch<'a> {
    pub(super) fn new(draft: Draft<'a>, is_little_endian: bool) -> Sketch<'a> {
        let (region, mut algebra) = (draft.region, Algebra::default());
        let mut term_to_lanes: Vec<Vec<Lane>> = Vec::new();
        for (id, term) in region.terms.iter() {
            let operand = |&arg: &TermId| Operand {
                width: region.terms[arg].width,
                is_float: draft.sort_of(arg) == Sort::Float,
                lanes: &term_to_lanes[arg.index()],
            };
            let mut lanes =
                algebra.lanes_of((id, term), &term.args.iter().map(operand).collect_vec());
            let mask =
                (term.op() == Some(Op::Shuffle)).then(|| region.terms.literals(term.args[2]));
            for at in mask.iter().flatten().flatten().positions(|&it| it == Literal::Undef) {
                lanes[at] = algebra.undef(term.width);
            }
            term_to_lanes.push(lanes);
        }
        Sketch { draft, algebra, is_little_endian, term_to_lanes }
    }

    pub(super) fn add(&mut self, op: Op, flags: Flags, ty: &Type, args: &[TermId]) -> TermId {
        let (_, size) = ty.size().expect("lanes are numbers");
        self.draft.add(Term::new(Head::Op(op, flags), size, args))
    }

    pub(super) fn cross(&mut self, op: Op, ty: &Type, args: &[TermId]) -> TermId {
        self.add(op, Flags::empty(), ty, args)
    }

    /// The lanes of a term of the region.
    pub(super) fn known(&self, id: TermId) -> &[Lane] {
        &self.term_to_lanes[id.index()]
    }

    pub(super) fn ty(&self, id: TermId) -> Type {
        Type::sized(self.draft.sort_of(id), self.draft.terms[id].size())
    }

    pub(super) fn cost(&self, id: TermId) -> Cost {
        self.draft.estimate(id)
    }

    /// Whether the prices of `root` can be trusted on a machine. A back end merges moves between
    /// lanes itself, and knows which masks are cheap. So there may be no new move, or else one
    /// simple move that saves an operator.
    pub(super) fn is_predictable(&self, root: TermId) -> bool {
        let Draft { region, terms, .. } = &self.draft;
        let computes = |id: &&TermId| {
            terms[**id].op().is_some_and(|op| op.lane_letters().is_none() || op.reduced().is_some())
        };
        let [old, new] = [region.root, root].map(|id| self.draft.paid(id));
        let moves = new.iter().filter(|id| !region.contains(**id) && !computes(id));
        let is_simple = |id: TermId| match terms[id].op() {
            Some(Op::Shuffle) => terms.shuffle_mask(id).is_some_and(|mask| {
                let kind = ShuffleKind::of(&mask, terms[terms[id].args[0]].size().count() as u32);
                !matches!(kind, ShuffleKind::Permute | ShuffleKind::Mix)
            }),
            op => op == Some(Op::Extract),
        };
        match moves.collect_vec()[..] {
            [] => true,
            [&only] => {
                is_simple(only)
                    && new.iter().filter(computes).count() < old.iter().filter(computes).count()
            }
            _ => false,
        }
    }

    /// `root` with no flags on its new instructions.
    pub(super) fn without_flags(&mut self, mut root: TermId) -> TermId {
        let draft = &mut self.draft;
        while let Some(&id) = (draft.paid(root).iter())
            .find(|&&id| !draft.region.contains(id) && !draft.terms[id].flags().is_empty())
        {
            let term = draft.terms[id].clone();
            let bare = draft.add(Term { head: term.op().map_or(term.head, Head::plain), ..term });
            root = draft.substitute(root, id, bare);
        }
        root
    }
}
