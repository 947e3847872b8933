//! The refinement query, for inputs that may be poison but are not undef.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Candidate;
use crate::draft::Draft;
use crate::prove::{Answer, Budget, Expr, Formula, Model, Query, Taste, decide};
use crate::region::Region;
use crate::samples::Point;
use crate::semantics::{Domain, Op, Val};
use crate::term::{Head, TermId};

/// A region as formulas.
pub(super) struct Source {
    formula: Formula,
    vals: Vec<Val<Expr>>,
    /// The root is reached, and is not undefined.
    possible: Expr,
    queries: u64,
}

pub(super) struct Check {
    pub(super) answer: Answer,
    term_to_val: FxHashMap<TermId, Val<Expr>>,
}

/// Both sides on a counterexample.
pub(crate) struct Trace {
    source: Vec<Val<u128>>,
    pub(super) term_to_val: FxHashMap<TermId, Val<u128>>,
}

impl Source {
    pub(super) fn new(region: &Region) -> Source {
        let (mut formula, mut vals) = (Formula::default(), Vec::new());
        let possible =
            region.run(&mut formula, &mut vals, |formula, id| any_value(formula, region, id));
        Source { formula, vals, possible, queries: 0 }
    }

    /// Looks for an input on which `candidate` does not refine the root.
    pub(super) fn check(&mut self, draft: &Draft, candidate: &Candidate, budget: Budget) -> Check {
        let (region, formula) = (draft.region, &mut self.formula);
        let mut term_to_val: FxHashMap<TermId, Val<Expr>> = FxHashMap::default();
        let mut ub = formula.truth(false);
        for id in draft.terms.cone(&[candidate.term]) {
            let val = if let Head::Input(_) = draft.terms[id].head {
                self.vals[id.index()]
            } else {
                let args = draft.terms[id].args.iter().map(|arg| term_to_val[arg]).collect_vec();
                target_step(formula, draft, candidate, id, args, &mut ub)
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
        Check { answer: decide(formula, &query, budget), term_to_val }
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
    pub(super) fn disagreement(&self, draft: &Draft, term: TermId) -> Option<Point> {
        let expected = self.source[draft.region.subject().index()];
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

/// One term of a candidate. A reused instruction ran before, so only a new one adds to `ub`.
pub(super) fn target_step(
    formula: &mut Formula,
    draft: &Draft,
    candidate: &Candidate,
    id: TermId,
    mut args: Vec<Val<Expr>>,
    ub: &mut Expr,
) -> Val<Expr> {
    let term = &draft.terms[id];
    if term.op() == Some(Op::Freeze) {
        let choice = formula.variable(term.width);
        args[0].bits = formula.ite(args[0].poison, choice, args[0].bits);
    }
    let (val, undefined) =
        draft.region.step(formula, (id, term), &args, !candidate.stripped.contains(&id));
    if !draft.region.contains(id) {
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
