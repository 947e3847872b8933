//! Chooses widths and constants for a rule, and makes terms of it there.

use fastrand::Rng;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::discover::fold::{Fold, folded};
use crate::discover::patch::{Plan, bare};
use crate::rules::{NodeKind, Rule, Tree, Trees};
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Flags, Int, Op, Sort, evaluate, likely_float, likely_value, mask};

/// In the order of preference.
const WIDTHS: [u32; 6] = [32, 8, 16, 64, 4, 1];
const TRIES: usize = 3000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Sample {
    /// For each class.
    pub(crate) widths: Vec<u32>,
    /// For each variable. That of a `?` value means nothing.
    pub(crate) constants: Vec<u128>,
}

/// Makes terms of the parts of a rule on scalars.
pub(super) struct Maker<'a> {
    pub(super) terms: Terms,
    sample: &'a Sample,
    /// What the left side's instructions became, without their flags.
    left: FxHashMap<Tree, TermId>,
    right: FxHashMap<Tree, TermId>,
}

impl Sample {
    /// Some at which the guards on constants hold, the plainest first.
    pub(crate) fn draw(rule: &Rule, trees: &Trees, count: usize) -> Vec<Sample> {
        let free = rule.classes.iter().filter(|it| it.is_none()).count();
        let order = if rule.has(Op::is_on_addresses) { &[64, 32, 8, 16][..] } else { &WIDTHS };
        let mixes = vec![0..order.len(); free].into_iter().multi_cartesian_product().take(TRIES);
        let mixes = mixes.sorted_by_key(|it| it.iter().sum::<usize>());
        let all =
            mixes.filter_map(|mix| rule.widths_at(&mix.iter().map(|&it| order[it]).collect_vec()));
        let at = |widths: Vec<u32>| {
            let mut rng = Rng::with_seed(0);
            let first = Sample { constants: vec![0; rule.variables.len()], widths };
            let varied = (0..TRIES).map(move |turn| {
                let is_plain = turn < TRIES / 2;
                (0..rule.variables.len())
                    .fold(first.clone(), |it, at| it.varied(trees, at, is_plain, &mut rng))
            });
            varied.unique().filter(|it| it.failing(rule, trees).is_empty()).take(count.div_ceil(2))
        };
        all.filter(|it| rule.as_written(it).is_some()).take(8).flat_map(at).take(count).collect()
    }

    /// Some that differ in few constants, at which of all guards just this one fails.
    pub(super) fn breaking(
        &self,
        rule: &Rule,
        trees: &Trees,
        guard: usize,
        count: usize,
    ) -> Vec<Sample> {
        let mut rng = Rng::with_seed(0);
        let near = (0..TRIES).map(|turn| {
            (0..=3 * turn / TRIES).fold(self.clone(), |it, _| {
                let (at, is_plain) =
                    (rng.usize(..rule.variables.len()), turn % (TRIES / 3) < TRIES / 9);
                it.varied(trees, at, is_plain, &mut rng)
            })
        });
        let resized = rule
            .classes
            .iter()
            .positions(Option::is_none)
            .cartesian_product(WIDTHS.into_iter().chain([2, 3, 12, 24]));
        let resized = resized.map(|(class, width)| {
            let mut other = self.clone();
            other.widths[class] = width;
            other
        });
        let exists = |it: &Sample| Maker::new(it).left(&trees.left, &|_| None).is_some();
        near.chain(resized)
            .unique()
            .filter(|it| it.failing(rule, trees) == [guard] && exists(it))
            .take(count)
            .collect()
    }

    /// The example of the rule here. A guard on values is a fact.
    pub(crate) fn fold(&self, rule: &Rule, trees: &Trees) -> Option<Fold> {
        let mut maker = Maker::new(self);
        let before = maker.left(&trees.left, &|_| None)?;
        let facts = maker.facts(rule, trees)?.into_iter().map(|it| it.1).collect();
        let after = maker.right(&trees.right, &Plan::of(trees))?;
        Fold { terms: maker.terms, before, after, facts, symbols: Vec::new() }
            .edited(|_, term| term)
    }

    fn failing(&self, rule: &Rule, trees: &Trees) -> Vec<usize> {
        let mut maker = Maker::new(self);
        let fails = |(guard, tree): (&crate::rules::Guard, &Tree)| {
            !guard.implicit
                && !tree.varies
                && maker.left(tree, &|_| None).and_then(|it| maker.terms[it].constant()) != Some(1)
        };
        rule.guards.iter().zip(&trees.guards).positions(fails).collect()
    }

    /// With another value for one variable. A plain one is none that LLVM treats specially.
    fn varied(mut self, trees: &Trees, variable: usize, is_plain: bool, rng: &mut Rng) -> Sample {
        let parts = trees.left.parts();
        let Some(part) =
            parts.iter().find(|it| !it.varies && it.kind == NodeKind::Variable(variable))
        else {
            return self;
        };
        let (width, others) = (self.widths[part.class], self.constants.clone());
        let limit = [7, 23, 120][rng.usize(..3)];
        let small = rng.u128(2..=limit);
        self.constants[variable] = match part.sort {
            Sort::Float if is_plain => evaluate(Op::UIToFP, width, &[Int::new(8, small)]),
            Sort::Float => likely_float(rng, width, &[]),
            _ if is_plain => {
                [small, small, small.wrapping_neg(), 1 << (small % 8), mask(2 + small as u32 % 7)]
                    [rng.usize(..5)]
            }
            _ => likely_value(rng, width, &others),
        } & mask(width);
        self
    }
}

impl<'a> Maker<'a> {
    pub(super) fn new(sample: &'a Sample) -> Maker<'a> {
        Maker {
            terms: Terms::default(),
            sample,
            left: FxHashMap::default(),
            right: FxHashMap::default(),
        }
    }

    pub(super) fn made_of(&self, part: &Tree) -> TermId {
        self.left[&bare(part)]
    }

    /// `None` where it does not exist. `change` may put another tree in the place of a part.
    pub(super) fn left(
        &mut self,
        part: &Tree,
        change: &dyn Fn(&Tree) -> Option<Tree>,
    ) -> Option<TermId> {
        let changed = change(part);
        let made = changed.as_ref().unwrap_or(part);
        let args =
            made.args.iter().map(|it| self.left(it, if made.varies { change } else { &|_| None }));
        let args: Vec<TermId> = args.collect::<Option<_>>()?;
        let term = self.term(made, &args)?;
        let id = self.terms.intern(term);
        self.left.insert(bare(part), id);
        Some(id)
    }

    /// What the patch builds, after `left`.
    pub(super) fn right(&mut self, part: &Tree, plan: &Plan) -> Option<TermId> {
        if !part.is_instruction() {
            return self.left(part, &|_| None);
        } else if plan.reuses(part) {
            return Some(self.made_of(part));
        } else if let Some(&known) = self.right.get(part) {
            return Some(known);
        }
        let args: Vec<TermId> =
            part.args.iter().map(|it| self.right(it, plan)).collect::<Option<_>>()?;
        let mut term = self.term(part, &args)?;
        if let Head::Op(_, flags) = &mut term.head {
            *flags -= Flags::SAMESIGN;
        }
        let is_idle =
            matches!(part.kind, NodeKind::Resize(_)) && term.width == self.terms[args[0]].width;
        let id = if is_idle { args[0] } else { self.terms.push(term) };
        self.right.insert(part.clone(), id);
        Some(id)
    }

    /// Each guard on values, with its place among all.
    pub(super) fn facts(&mut self, rule: &Rule, trees: &Trees) -> Option<Vec<(usize, TermId)>> {
        let guards =
            trees.guards.iter().enumerate().filter(|it| it.1.varies && !rule.guards[it.0].implicit);
        let known = self.left.clone();
        let facts = guards.map(|(at, guard)| Some((at, self.left(guard, &|_| None)?))).collect();
        self.left.extend(known);
        facts
    }

    fn term(&mut self, part: &Tree, args: &[TermId]) -> Option<Term> {
        let (widths, width) = (&self.sample.widths, self.sample.widths[part.class]);
        let head = match part.kind {
            NodeKind::Variable(index) if part.varies => Head::Input(index as u32),
            NodeKind::Variable(index) => Head::Const(self.sample.constants[index] & mask(width)),
            NodeKind::Literal(literal) => Head::Const(literal.value(width)?),
            NodeKind::WidthOf(class) => {
                Head::Const(Some(widths[class].into()).filter(|&it| it <= mask(width))?)
            }
            NodeKind::Resize(_) if self.terms[args[0]].width == width => {
                return Some(self.terms[args[0]].clone());
            }
            NodeKind::Resize(_) if self.terms[args[0]].width > width => Head::plain(Op::Trunc),
            NodeKind::Resize(op) => Head::plain(op),
            NodeKind::Op(op, flags) => Head::Op(op, flags),
            NodeKind::LanesOf(_) | NodeKind::LaneNumber => return None,
        };
        let (term, sizes) = (
            Term::scalar(head, width, args),
            args.iter().map(|&it| self.terms[it].size()).collect_vec(),
        );
        term.op()
            .is_none_or(|op| op.accepts(term.size(), &sizes))
            .then(|| folded(&mut self.terms, term))
    }
}
