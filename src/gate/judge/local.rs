//! Proofs that look only as far down as some leaves.
//!
//! Most changes hold whatever the untouched instructions compute, or whatever the products and
//! quotients among them do. Such a proof is far smaller than that of the whole region.
//!
//! Invariant: a leaf may have any value, so what is proved here holds in the region too. A failure
//! means nothing.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::inward;
use super::refine::{any_value, any_wish, mismatch, target_step};
use super::sides::{Candidate, Sides};
use crate::semantics::term::{Head, TermId};
use crate::semantics::{Domain, Op, Val};
use crate::solve::{Answer, Budget, Expr, Formula, Method, Query, decide, decide_floats};

/// Both sides are expanded into trees, of at most this many terms together.
const MAX_TREE: usize = 200;
const MAX_CHOICES: usize = 12;
/// How many terms the two sides of a shape may have.
const MAX_SHAPE: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    /// The source chooses among the values that the candidate picked of a leaf.
    Choosing,
    /// It takes them in turn.
    InTurn,
    /// `Choosing`, without the facts.
    Shape,
}

/// Proves the change for all values and constants that both sides read, and without the facts.
///
/// Every use of a rule on one width then asks the same query, which is answered once.
pub(super) fn prove_shape(sides: &Sides, candidate: &Candidate, budget: Budget) -> Option<Method> {
    let Sides { region, terms, .. } = *sides;
    let kept = terms.cone(&[candidate.term]);
    let mut leaves = terms.cone(&[region.root]);
    leaves.retain(|id| kept.contains(id));
    leaves.extend(region.inputs());
    let mut changed = terms.cone(&[region.root, candidate.term]);
    changed.retain(|id| !leaves.contains(id));
    let mut numbers = Vec::new();
    for term in changed.iter().map(|&id| &terms[id]) {
        match term.op() {
            Some(Op::Shl | Op::LShr | Op::AShr) => numbers.push(term.args[1]),
            Some(op) if op.divides() || op == Op::Mul => return None,
            _ => {}
        }
    }
    let is_small = changed.len() <= MAX_SHAPE && !region.has_floats();
    (is_small && numbers.iter().all(|&id| terms[id].constant().is_some())).then_some(())?;
    leaves.retain(|id| !numbers.contains(id));
    let pair = (region.root, candidate.term);
    let (formula, query) = query(sides, candidate, pair, (&leaves, &[]), Reading::Shape)?;
    match decide(&formula, &query, budget) {
        Answer::Impossible(method) => Some(method),
        _ => None,
    }
}

/// Tries the innermost part that the candidate changes, and then the whole.
///
/// Each read by the candidate of a leaf in `repeated(term, leaves)` may give another value, and
/// each read by the source may give any of those.
pub(super) fn prove(
    sides: &Sides,
    candidate: &Candidate,
    repeated: impl Fn(TermId, &[TermId]) -> Vec<TermId>,
    budget: Budget,
) -> Option<Method> {
    let (pairs, inputs) =
        (inward::pairs(sides, candidate.term), sides.region.inputs().collect_vec());
    let glance = Budget { diagram_steps: 0, solver_resources: 0, ..budget };
    let could_hold = |&&pair: &&(TermId, TermId)| {
        let answer =
            decide_over(sides, candidate, pair, &inputs, &repeated(pair.1, &inputs), glance);
        !matches!(answer, Some(Answer::Possible(_)))
    };
    let tried = pairs[1..].iter().rev().find(could_hold).into_iter().chain(&pairs[..1]);
    { tried }.find_map(|&pair| {
        prove_pair(sides, candidate, pair, |leaves| repeated(pair.1, leaves), budget)
    })
}

/// Tries as leaves the nearest values that both sides read, then the products and the values read
/// twice among them, then the inputs.
fn prove_pair(
    sides: &Sides,
    candidate: &Candidate,
    pair @ (old, new): (TermId, TermId),
    repeated: impl Fn(&[TermId]) -> Vec<TermId>,
    mut budget: Budget,
) -> Option<Method> {
    let (region, kept) = (sides.region, sides.terms.cone(&[new]));
    let mut common = sides.terms.cone(&[old]);
    common.retain(|id| kept.contains(id) && sides.terms[*id].op().is_some());
    let is_product =
        |id: &TermId| sides.terms[*id].op().is_some_and(|op| op.divides() || op == Op::Mul);
    let is_strict = !repeated(&region.inputs().collect_vec()).is_empty();
    let is_fork = |id: &TermId| is_strict && repeated(&[*id]).contains(id);
    let products = common.iter().copied().filter(|id| is_product(id) || is_fork(id)).collect_vec();
    let mut diagrams =
        Budget { solver_resources: 0, diagram_steps: budget.diagram_steps / 4, ..budget };
    let mut open = None;
    for cut in [common, products, Vec::new()].into_iter().dedup() {
        let leaves = region.inputs().chain(cut.iter().copied()).collect_vec();
        let repeated = repeated(&leaves);
        // That would be the proof of the whole region, which the caller makes.
        let is_whole = cut.is_empty() && !is_strict && old == region.root;
        match (!is_whole)
            .then(|| decide_over(sides, candidate, pair, &leaves, &repeated, diagrams))
            .flatten()
        {
            Some(Answer::Impossible(method)) => return Some(method),
            // What fails over the nearest leaves rarely holds for a deeper reason.
            Some(Answer::Possible(_)) if is_strict => {
                (open, diagrams.diagram_steps, budget.solver_resources) =
                    (None, diagrams.diagram_steps / 4, 0);
            }
            Some(Answer::Possible(_)) => open = None,
            Some(Answer::Unknown) => open = open.or(Some((leaves, repeated))),
            None => {}
        }
    }
    let (leaves, repeated) = open.filter(|_| budget.solver_resources > 0)?;
    // The caller's proof of the whole region comes next, and on integers it does about as well.
    if !is_strict && !region.has_floats() {
        budget.solver_resources /= 4;
    }
    match decide_over(
        sides,
        candidate,
        pair,
        &leaves,
        &repeated,
        Budget { diagram_steps: 0, ..budget },
    )? {
        Answer::Impossible(method) => Some(method),
        _ => None,
    }
}

/// Whether the candidate is right where the source reads each input as the candidate does, in turn.
/// That needs no quantifier, which no proof about rounding can have.
pub(super) fn holds_read_by_read(
    sides: &Sides,
    candidate: &Candidate,
    repeated: &[TermId],
    budget: Budget,
) -> bool {
    let (pair, inputs) = ((sides.region.root, candidate.term), sides.region.inputs().collect_vec());
    query(sides, candidate, pair, (&inputs, repeated), Reading::InTurn).is_some_and(
        |(formula, query)| matches!(decide_floats(&formula, &query, budget), Answer::Impossible(_)),
    )
}

/// `None` if the trees are too large.
fn decide_over(
    sides: &Sides,
    candidate: &Candidate,
    pair: (TermId, TermId),
    leaves: &[TermId],
    repeated: &[TermId],
    budget: Budget,
) -> Option<Answer> {
    let (formula, query) = query(sides, candidate, pair, (leaves, repeated), Reading::Choosing)?;
    (query.for_all.len() <= MAX_CHOICES).then(|| decide(&formula, &query, budget))
}

fn query(
    sides: &Sides,
    candidate: &Candidate,
    (old, new): (TermId, TermId),
    (leaves, repeated): (&[TermId], &[TermId]),
    reading: Reading,
) -> Option<(Formula, Query)> {
    let mut formula = Formula::default();
    let never = formula.truth(false);
    let mut trees = Trees {
        sides,
        candidate,
        leaves,
        repeated,
        formula,
        leaf_to_picks: FxHashMap::default(),
        frozen_to_val: FxHashMap::default(),
        choices: Vec::new(),
        leaf_to_reads: (reading == Reading::InTurn).then(FxHashMap::default),
        aim: None,
        size: 0,
    };
    let (mut target_ub, mut source_ub) = (never, never);
    let actual = trees.target(new, &mut target_ub)?;
    trees.aim = Some(actual.bits);
    let expected = trees.source(old, &mut source_ub)?;
    let possible =
        if reading == Reading::Shape { trees.formula.truth(true) } else { trees.facts() };
    let formula = &mut trees.formula;
    let care = formula.and_not(possible, source_ub);
    let wrong = mismatch(formula, expected.poison, expected, actual, target_ub);
    let query =
        Query { goal: formula.and(care, wrong), for_all: trees.choices, ..Query::default() };
    Some((trees.formula, query))
}

struct Trees<'a> {
    sides: &'a Sides<'a>,
    candidate: &'a Candidate,
    leaves: &'a [TermId],
    repeated: &'a [TermId],
    formula: Formula,
    leaf_to_picks: FxHashMap<TermId, Vec<Val<Expr>>>,
    frozen_to_val: FxHashMap<TermId, Val<Expr>>,
    /// Which pick each read of the source takes.
    choices: Vec<Expr>,
    /// Where the source takes the picks in turn and does not choose, how many it has taken.
    leaf_to_reads: Option<FxHashMap<TermId, usize>>,
    /// The candidate's value, which the source's float operators wish for.
    aim: Option<Expr>,
    size: usize,
}

impl Trees<'_> {
    fn target(&mut self, id: TermId, ub: &mut Expr) -> Option<Val<Expr>> {
        self.size = Some(self.size + 1).filter(|&size| size < MAX_TREE)?;
        if self.leaves.contains(&id) {
            return self.picks(id, self.repeated.contains(&id)).last().copied();
        }
        if let Some(&val) = self.frozen_to_val.get(&id) {
            return Some(val);
        }
        let term = &self.sides.terms[id];
        let args = term.args.iter().map(|&arg| self.target(arg, ub)).collect::<Option<_>>()?;
        let val =
            target_step(&mut self.formula, self.sides, self.candidate, (id, term, None), args, ub);
        if term.op() == Some(Op::Freeze) {
            self.frozen_to_val.insert(id, val);
        }
        Some(val)
    }

    fn source(&mut self, id: TermId, ub: &mut Expr) -> Option<Val<Expr>> {
        self.size = Some(self.size + 1).filter(|&size| size < MAX_TREE)?;
        if self.leaves.contains(&id) {
            let count = if self.sides.ties_reads { 1 } else { usize::MAX };
            if let Some(reads) = self.leaf_to_reads.as_mut().map(|it| it.entry(id).or_default()) {
                let turn = std::mem::replace(reads, *reads + 1);
                return self
                    .picks(id, false)
                    .iter()
                    .take(count)
                    .take(turn + 1)
                    .next_back()
                    .copied();
            }
            return self.picks(id, false).to_vec().into_iter().take(count).reduce(|a, b| {
                let choice = self.formula.variable(1);
                self.choices.push(choice);
                Val {
                    bits: self.formula.ite(choice, a.bits, b.bits),
                    poison: self.formula.ite(choice, a.poison, b.poison),
                }
            });
        }
        let term = &self.sides.terms[id];
        let args: Vec<_> =
            term.args.iter().map(|&arg| self.source(arg, ub)).collect::<Option<_>>()?;
        let (region, formula) = (self.sides.region, &mut self.formula);
        let aim = self.aim.filter(|&it| formula.width(it) == term.width);
        let wish = if region.dies(id) { aim } else { any_wish(formula, term) };
        let (val, undefined) = region.step_wishing(formula, (id, term), &args, true, wish);
        *ub = self.formula.or(*ub, undefined);
        Some(val)
    }

    /// The region's facts, where the leaves are just the inputs. They hold for every pick, since
    /// a branch on a value that could go either way is undefined.
    fn facts(&mut self) -> Expr {
        let (region, mut all) = (self.sides.region, self.formula.truth(true));
        let can_vary = region.terms.iter().any(|(_, term)| term.can_vary());
        if can_vary || region.facts.is_empty() || self.leaves.len() > region.inputs().count() {
            return all;
        }
        region.inputs().for_each(|input| _ = self.picks(input, false));
        for turn in 0..self.leaf_to_picks.values().map(Vec::len).max().unwrap_or(0) {
            let pick = |_: &mut Formula, input: TermId| {
                self.leaf_to_picks[&input][turn % self.leaf_to_picks[&input].len()]
            };
            let possible = region.run(&mut self.formula, &mut Vec::new(), pick);
            all = self.formula.and(all, possible);
        }
        all
    }

    /// The values that reads of `leaf` have picked: at least one, and one more if `anew`.
    fn picks(&mut self, leaf: TermId, anew: bool) -> &[Val<Expr>] {
        let (region, picks) = (self.sides.region, self.leaf_to_picks.entry(leaf).or_default());
        if anew || picks.is_empty() {
            let val = any_value(&mut self.formula, region, leaf);
            let term = &region.terms[leaf];
            picks.push(match term.head {
                Head::Input(_) => region.step(&mut self.formula, (leaf, term), &[val], true).0,
                Head::Const(_) => Val { poison: self.formula.truth(false), ..val },
                _ => val,
            });
        }
        picks
    }
}
