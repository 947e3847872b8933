//! What one case of a rule claims, as a formula.
//!
//! Invariant: `run` is the one reading of a rule, for formulas and for numbers.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::cases::{Case, Role};
use crate::semantics::term::{Head, TermId};
use crate::semantics::{Concrete, Domain, Format, Int, Op, Prim, Val, apply, value, vary};
use crate::solve::{Answer, Budget, Expr, Formula, Model, Query, decide, decide_wishes};

/// How many ways for the left side to read undef values are tried.
const MAX_SELECTIONS: usize = 64;
/// For finding one more of them, with all inputs fixed.
const SELECTION_STEPS: u64 = 200_000;

/// Settings of the selectors that served at narrower widths, and will likely serve again.
pub(super) type Selections = Vec<Vec<u128>>;

/// The result of a term, and whether computing it or any of its operands is undefined.
#[derive(Clone, Copy)]
pub(super) struct Computed<B> {
    pub(super) result: Val<B>,
    pub(super) undefined: B,
}

/// Computes every term of `case`. Terms that read no `?` value are total.
pub(super) fn run<D: Domain>(
    d: &mut D,
    case: &Case,
    input: impl FnMut(&mut D, u32, u32) -> D::Bits,
) -> Vec<Computed<D::Bits>> {
    run_wishing(d, case, input, &[])
}

/// `run`, with a wish for the float operators that have several results.
fn run_wishing<D: Domain>(
    d: &mut D,
    case: &Case,
    mut input: impl FnMut(&mut D, u32, u32) -> D::Bits,
    wishes: &[Option<D::Bits>],
) -> Vec<Computed<D::Bits>> {
    let no = d.truth(false);
    let mut all: Vec<Computed<D::Bits>> = Vec::with_capacity(case.terms.len());
    let mut varies: Vec<bool> = Vec::with_capacity(case.terms.len());
    let total = |bits| Computed { result: Val { bits, poison: no }, undefined: no };
    for (id, term) in case.terms.iter() {
        let args: SmallVec<[_; 3]> = term.args.iter().map(|arg| all[arg.index()].result).collect();
        varies.push(match term.head {
            Head::Input(index) => case.roles[index as usize] != Role::Constant,
            _ => term.args.iter().any(|arg| varies[arg.index()]),
        });
        all.push(match term.head {
            Head::Input(index) if case.roles[index as usize] == Role::Poison => {
                let result = Val { bits: d.constant(term.width, 0), poison: d.truth(true) };
                Computed { result, undefined: no }
            }
            Head::Input(index) => total(input(d, index, term.width)),
            Head::Op(Op::Freeze, _) => Computed {
                undefined: all[term.args[0].index()].undefined,
                ..total(d.ite(args[0].poison, args[1].bits, args[0].bits))
            },
            Head::Const(bits) => total(d.constant(term.width, bits)),
            Head::Op(op, flags) if varies[id.index()] => {
                let (mut result, here) = apply(d, op, flags, term.width, &args);
                if let Some(&Some(wish)) = wishes.get(id.index()) {
                    let bits: SmallVec<[_; 3]> = args.iter().map(|arg| arg.bits).collect();
                    result.bits = vary(d, op, flags, &bits, result.bits, wish);
                }
                let below = term.args.iter().map(|arg| all[arg.index()].undefined);
                Computed { result, undefined: below.fold(here, |any, one| d.or(any, one)) }
            }
            Head::Op(op, _) => {
                let bits: SmallVec<[_; 3]> = args.iter().map(|arg| arg.bits).collect();
                total(value(d, op, term.width, &bits))
            }
        });
    }
    all
}

/// Whether the rule applies, and whether it is broken, given what `run` computed.
pub(super) fn judge<D: Domain>(
    d: &mut D,
    case: &Case,
    all: &[Computed<D::Bits>],
) -> (D::Bits, D::Bits) {
    let (left, right) = (all[case.lhs.index()], all[case.rhs.index()]);
    let sources = case.excuses.iter().chain([&case.lhs]);
    let undefined = sources.fold(d.truth(false), |any, it| d.or(any, all[it.index()].undefined));
    let defined = d.not(undefined);
    let runs =
        case.guards.iter().fold(defined, |so_far, &it| d.and(so_far, all[it.index()].result.bits));
    let matters = d.and_not(runs, left.result.poison);
    let worse = d.or(right.result.poison, right.undefined);
    let differs = d.differ(left.result.bits, right.result.bits);
    let wrong = d.or(worse, differs);
    let broken = d.and(matters, wrong);
    // What is wrong even where the left side is poison.
    let (applies, never) = match case.again {
        Some(again) => {
            let wavers = d.differ(right.result.bits, all[again.index()].result.bits);
            (runs, d.or(worse, wavers))
        }
        None if case.is_identity => return (matters, broken),
        None => (matters, right.undefined),
    };
    let inexcusable = d.and(runs, never);
    (applies, d.or(broken, inexcusable))
}

pub(super) struct Claim {
    pub(super) formula: Formula,
    /// Each guard by itself.
    pub(super) guards: Vec<Expr>,
    /// The guards hold, and the left side is neither poison nor undefined.
    pub(super) applies: Expr,
    /// The right side does what the left side, with these selectors and wishes, does not allow.
    pub(super) broken: Expr,
    index_to_input: FxHashMap<u32, Expr>,
    /// By which the left side picks among the reads of undef values.
    selectors: Vec<Expr>,
    /// The choices of float operators that only the left side has, and what they might aim at.
    wishes: Vec<Expr>,
    offers: Vec<Expr>,
}

impl Claim {
    pub(super) fn new(case: &Case) -> Claim {
        let (mut formula, mut index_to_input) = (Formula::default(), FxHashMap::default());
        let d = &mut formula;
        let wishes: Vec<_> =
            case.terms.iter().map(|(_, it)| it.can_vary().then(|| d.variable(it.width))).collect();
        let encode = |d: &mut Formula, inputs: &mut FxHashMap<u32, Expr>| {
            let input = |d: &mut Formula, index, width| {
                *inputs.entry(index).or_insert_with(|| d.variable(width))
            };
            run_wishing(d, case, input, &wishes)
        };
        let mut all = encode(d, &mut index_to_input);
        let bits = |all: &[Computed<Expr>], id: TermId| all[id.index()].result.bits;
        let guards = case.guards.iter().map(|&guard| bits(&all, guard)).collect();
        // A guard that equates a variable with an expression takes that variable out.
        for guard in case.guards.iter().map(|&guard| &case.terms[guard]) {
            if guard.op() != Some(Op::Eq) {
                continue;
            }
            let (a, b) = (bits(&all, guard.args[0]), bits(&all, guard.args[1]));
            let solves = |&(variable, other): &(Expr, Expr)| {
                d.variables(&[variable]) == [variable] && !d.variables(&[other]).contains(&variable)
            };
            if let Some(solution) = [(a, b), (b, a)].into_iter().find(solves) {
                let old_to_new = FxHashMap::from_iter([solution]);
                for input in index_to_input.values_mut() {
                    *input = d.substitute(*input, &old_to_new);
                }
                all = encode(d, &mut index_to_input);
            }
        }
        let (applies, broken) = judge(d, case, &all);
        let right = [&case.guards[..], &[case.rhs], case.again.as_slice()].concat();
        let needed = case.terms.cone(&right);
        let is_own = |id: &TermId| !needed.contains(id);
        let wishes = case
            .terms
            .iter()
            .map(|it| it.0)
            .filter(is_own)
            .filter_map(|id| wishes[id.index()])
            .collect();
        let values = case.terms.cone(&[case.rhs]).into_iter().rev().map(|id| bits(&all, id));
        let offers = values.filter(|&it| Format::WIDTHS.contains(&d.width(it))).collect();
        let selectors = case.roles.iter().positions(|&role| role == Role::Selector);
        let selectors = selectors.map(|index| index_to_input[&(index as u32)]).collect();
        Claim { formula, guards, applies, broken, index_to_input, selectors, wishes, offers }
    }

    pub(super) fn query(&self) -> Query {
        Query {
            goal: self.broken,
            for_all: [&self.selectors[..], &self.wishes].concat(),
            ..Query::default()
        }
    }

    /// Whether `goal`, which the left side has no say in, can be true.
    pub(super) fn decide(&self, goal: Expr, budget: Budget) -> Answer {
        decide(&self.formula, &Query { goal, ..Query::default() }, budget)
    }

    /// Looks for inputs that break the rule whatever the left side selects and wishes. Inputs that
    /// break it under the selections so far either are such, or show one more selection.
    pub(super) fn refute(&mut self, budget: Budget, selections: &mut Selections) -> Answer {
        if self.selectors.is_empty() {
            return self.for_all_wishes(self.broken, budget);
        }
        selections.retain(|it| it.len() == self.selectors.len());
        selections.extend(selections.is_empty().then(|| vec![0; self.selectors.len()]));
        let (mut goal, mut used) = (self.formula.truth(true), 0);
        loop {
            for selection in &selections[used..] {
                let values = self.selectors.iter().copied().zip(selection.iter().copied());
                let selected = fixed(&mut self.formula, self.broken, values);
                goal = self.formula.and(goal, selected);
            }
            used = selections.len();
            let answer = self.for_all_wishes(goal, budget);
            let Answer::Possible(model) = &answer else { return answer };
            let is_input = |it: &Expr| !self.selectors.contains(it) && !self.wishes.contains(it);
            let inputs = self.formula.variables(&[self.broken]).into_iter().filter(is_input);
            let values = inputs.map(|it| (it, model.get(&it).copied().unwrap_or(0)));
            let wrong = fixed(&mut self.formula, self.broken, values);
            let right = self.formula.not(wrong);
            match self.decide(right, Budget { diagram_steps: SELECTION_STEPS, ..budget }) {
                Answer::Impossible(_) => return answer,
                Answer::Possible(escape) if used < MAX_SELECTIONS => {
                    let value = |selector| escape.get(selector).copied().unwrap_or(0);
                    selections.push(self.selectors.iter().map(value).collect());
                }
                _ => return Answer::Unknown,
            }
        }
    }

    /// The first two variables by which `case` shifts.
    pub(super) fn amounts(&self, case: &Case) -> Vec<Expr> {
        let shifts = case.terms.iter().filter(|(_, term)| term.op().is_some_and(Op::shifts));
        let inputs = shifts.filter_map(|(_, term)| match case.terms[term.args[1]].head {
            Head::Input(index) => self.index_to_input.get(&index).copied(),
            _ => None,
        });
        inputs.filter(|&it| self.formula.variables(&[it]) == [it]).unique().take(2).collect()
    }

    /// `refute` for each value below the width of the first of `amounts`, and for all the others
    /// at once. Where that is too hard, the next is split too.
    pub(super) fn refute_for_each(
        &mut self,
        amounts: &[Expr],
        budget: Budget,
        selections: &mut Selections,
    ) -> Answer {
        let Some((&amount, others)) = amounts.split_first() else { return Answer::Unknown };
        let (whole, width) = (self.broken, u128::from(self.formula.width(amount)));
        let is_below = self.formula.with(Prim::Ult, amount, width);
        self.broken = self.formula.and_not(whole, is_below);
        let mut answer = self.refute(budget, selections);
        for value in 0..width {
            if !matches!(answer, Answer::Impossible(_)) {
                break;
            }
            self.broken = fixed(&mut self.formula, whole, [(amount, value)].into_iter());
            answer = match self.refute(budget, selections) {
                Answer::Unknown => self.refute_for_each(others, budget, selections),
                decided => decided,
            };
            if let Answer::Possible(model) = &mut answer {
                model.insert(amount, value);
            }
        }
        self.broken = whole;
        answer
    }

    fn for_all_wishes(&mut self, goal: Expr, budget: Budget) -> Answer {
        let query = Query { goal, ..Query::default() };
        decide_wishes(&mut self.formula, &query, &self.wishes, &self.offers, budget)
    }

    /// Whether a model of `broken` is one too where each float operator gives its usual result.
    pub(super) fn is_plain(case: &Case, inputs: &[u128]) -> bool {
        let d = &mut Concrete::new();
        let all = run(d, case, |_, index, width| Int::new(width, inputs[index as usize]));
        judge(d, case, &all).1.is_true()
    }

    /// The value of each input of the case, by its number, to the last that is not poison.
    pub(super) fn inputs(&self, model: &Model) -> Vec<u128> {
        let values = self.formula.evaluate(model);
        let count = self.index_to_input.keys().max().map_or(0, |last| last + 1);
        let value = |input: &Expr| (!self.selectors.contains(input)).then(|| values[input.index()]);
        (0..count)
            .map(|index| self.index_to_input.get(&index).and_then(value).unwrap_or(0))
            .collect()
    }
}

/// `expr` with numbers in the place of some variables.
fn fixed(formula: &mut Formula, expr: Expr, values: impl Iterator<Item = (Expr, u128)>) -> Expr {
    let constant = |(it, value)| (it, formula.constant(formula.width(it), value));
    let old_to_new = values.map(constant).collect();
    formula.substitute(expr, &old_to_new)
}
