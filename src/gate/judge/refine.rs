//! The refinement query, for inputs that may be poison but are not undef.
//!
//! Of the float operators that have several results, the source chooses those of the ones that
//! die. One that stays has other users, so its result is as arbitrary as an input.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::sides::{Candidate, Sides};
use crate::gate::region::{Point, Region};
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Domain, Flags, Format, Op, Val, creates_poison};
use crate::solve::{Answer, Budget, Expr, Formula, Model, Query, Taste, decide_wishes};

/// A region as formulas.
pub(super) struct Source {
    formula: Formula,
    vals: Vec<Val<Expr>>,
    /// The root is reached, and is not undefined.
    possible: Expr,
    /// For each term that may have several results.
    wishes: Vec<Option<Expr>>,
    orders_zeros: bool,
    queries: u64,
}

pub(super) struct Check {
    pub(super) answer: Answer,
    term_to_val: FxHashMap<TermId, Val<Expr>>,
}

/// Both sides on a counterexample.
pub(crate) struct Trace {
    source: Vec<Val<u128>>,
    pub(crate) term_to_val: FxHashMap<TermId, Val<u128>>,
}

impl Source {
    pub(super) fn new(region: &Region) -> Source {
        let (mut formula, mut vals) = (Formula::default(), Vec::new());
        let wishes =
            region.terms.iter().map(|(_, term)| any_wish(&mut formula, term)).collect_vec();
        let input = |formula: &mut Formula, id| any_value(formula, region, id);
        let possible = region.run_wishing(&mut formula, &mut vals, input, &wishes);
        Source { formula, vals, possible, wishes, orders_zeros: true, queries: 0 }
    }

    /// The region as older LLVMs and many back ends read it, where `minnum` and `maxnum` may
    /// give either zero. `None` if that makes no difference to it or to `candidate`.
    pub(super) fn with_unordered_zeros(sides: &Sides, candidate: &Candidate) -> Option<Source> {
        let ids =
            sides.region.terms.iter().map(|it| it.0).chain(sides.terms.cone(&[candidate.term]));
        { ids }.find(|&id| matches!(sides.terms[id].op(), Some(Op::MinNum | Op::MaxNum)))?;
        let mut terms = Terms::default();
        sides.region.terms.iter().for_each(|(_, term)| _ = terms.push(with_unordered_zeros(term)));
        Some(Source {
            orders_zeros: false,
            ..Source::new(&Region { terms, ..sides.region.clone() })
        })
    }

    /// Looks for an input on which `candidate` does not refine the root.
    pub(super) fn check(&mut self, sides: &Sides, candidate: &Candidate, budget: Budget) -> Check {
        let (region, formula) = (sides.region, &mut self.formula);
        let mut term_to_val: FxHashMap<TermId, Val<Expr>> = FxHashMap::default();
        let mut ub = formula.truth(false);
        for id in sides.terms.cone(&[candidate.term]) {
            let val = if let Head::Input(_) = sides.terms[id].head {
                self.vals[id.index()]
            } else {
                let args = sides.terms[id].args.iter().map(|arg| term_to_val[arg]).collect_vec();
                let term = &sides.terms[id];
                let term =
                    if self.orders_zeros { term.clone() } else { with_unordered_zeros(term) };
                let kept =
                    self.wishes.get(id.index()).copied().flatten().filter(|_| !region.dies(id));
                target_step(formula, sides, candidate, (id, &term, kept), args, &mut ub)
            };
            term_to_val.insert(id, val);
        }
        let wrong = mismatch(
            formula,
            self.vals[region.root.index()].poison,
            self.vals[region.subject().index()],
            term_to_val[&candidate.term],
            ub,
        );
        let goal = formula.and(self.possible, wrong);
        self.queries += 1;
        let query = Query { goal, taste: Taste::Random(self.queries), ..Query::default() };
        let dying = region.terms.iter().filter(|it| region.dies(it.0));
        let chosen = dying.filter_map(|(id, _)| self.wishes[id.index()]).collect_vec();
        let computed =
            sides.terms.cone(&[candidate.term]).into_iter().rev().map(|id| term_to_val[&id].bits);
        let values = computed.chain(region.inputs().map(|id| self.vals[id.index()].bits));
        let offers = values.filter(|&it| Format::WIDTHS.contains(&formula.width(it))).collect_vec();
        Check { answer: decide_wishes(formula, &query, &chosen, &offers, budget), term_to_val }
    }

    pub(super) fn trace(&self, check: &Check, model: &Model) -> Trace {
        let values = self.formula.evaluate(model);
        let read = |val: &Val<Expr>| Val {
            bits: values[val.bits.index()],
            poison: values[val.poison.index()],
        };
        let term_to_val = check.term_to_val.iter().map(|(&id, val)| (id, read(val))).collect();
        Trace { source: self.vals.iter().map(read).collect(), term_to_val }
    }
}

impl Trace {
    /// The input, if the two sides compute different bits on it, poison or not.
    pub(super) fn disagreement(&self, sides: &Sides, term: TermId) -> Option<Point> {
        let expected = self.source[sides.region.subject().index()];
        let differs = expected.poison == 0 && expected.bits != self.term_to_val[&term].bits;
        differs.then(|| self.source.iter().map(|val| val.bits).collect())
    }
}

/// A fresh value for an input.
pub(super) fn any_value(formula: &mut Formula, region: &Region, input: TermId) -> Val<Expr> {
    let poison = if region.notes[input.index()].noundef {
        formula.truth(false)
    } else {
        formula.variable(1)
    };
    Val { bits: formula.variable(region.terms[input].width), poison }
}

/// A fresh wish, for a term that may have several results.
pub(super) fn any_wish(formula: &mut Formula, term: &Term) -> Option<Expr> {
    term.can_vary().then(|| formula.variable(term.width))
}

/// `term` as a back end reads it that does not order the zeros in `minnum`, `maxnum` and `fmed3`.
fn with_unordered_zeros(term: &Term) -> Term {
    match term.head {
        Head::Op(op @ (Op::MinNum | Op::MaxNum | Op::Median | Op::QuietMedian), flags) => {
            Term { head: Head::Op(op, flags | Flags::NSZ), ..term.clone() }
        }
        _ => term.clone(),
    }
}

/// One term of a candidate, which makes any choice unless it comes with a wish. A reused
/// instruction ran before, so only a new one adds to `ub`.
pub(super) fn target_step(
    formula: &mut Formula,
    sides: &Sides,
    candidate: &Candidate,
    (id, term, wish): (TermId, &Term, Option<Expr>),
    mut args: Vec<Val<Expr>>,
    ub: &mut Expr,
) -> Val<Expr> {
    if term.op() == Some(Op::Freeze) {
        let choice = formula.variable(term.width);
        args[0].bits = formula.ite(args[0].poison, choice, args[0].bits);
    }
    let (promises, wish) =
        (!candidate.stripped.contains(&id), wish.or_else(|| any_wish(formula, term)));
    let (mut val, undefined) =
        sides.region.step_wishing(formula, (id, term), &args, promises, wish);
    // Back ends take `nnan` and `ninf` on a `select` to speak of both arms.
    if term.op() == Some(Op::Select) && !sides.region.contains(id) && !term.flags().is_empty() {
        for arm in &args[1..] {
            let broken = creates_poison(formula, Op::FAbs, term.flags(), term.width, &[arm.bits]);
            val.poison = formula.or(val.poison, broken);
        }
    }
    if !sides.region.contains(id) {
        *ub = formula.or(*ub, undefined);
    }
    val
}

/// Whether a candidate is wrong. A poison root excuses any value, but not undefined behaviour.
/// Otherwise `subject` is poison only under a `freeze`, which may then give any value.
pub(super) fn mismatch(
    formula: &mut Formula,
    root_is_poison: Expr,
    subject: Val<Expr>,
    actual: Val<Expr>,
    ub: Expr,
) -> Expr {
    let differs = formula.differ(subject.bits, actual.bits);
    let differs = formula.and_not(differs, subject.poison);
    let wrong = formula.or(actual.poison, differs);
    let wrong = formula.and_not(wrong, root_is_poison);
    formula.or(ub, wrong)
}
