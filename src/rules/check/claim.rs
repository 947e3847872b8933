//! What an instance of a rule claims, as a formula.
//!
//! Invariant: `run` is the one reading of a rule, for formulas and for numbers.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::rules::rule::Instance;
use crate::semantics::term::{Head, TermId};
use crate::semantics::{Concrete, Domain, Format, Int, Op, Val, apply, value, vary};
use crate::solve::{Answer, Budget, Expr, Formula, Model, Query, decide_wishes};

/// The result of a term, and whether computing it or any of its operands is undefined.
#[derive(Clone, Copy)]
pub(super) struct Computed<B> {
    pub(super) result: Val<B>,
    pub(super) undefined: B,
}

/// Computes every term of `instance`. Terms that read no `?` value are total.
pub(super) fn run<D: Domain>(
    d: &mut D,
    instance: &Instance,
    input: impl FnMut(&mut D, u32, u32) -> D::Bits,
) -> Vec<Computed<D::Bits>> {
    run_wishing(d, instance, input, &[])
}

/// `run`, with a wish for the float operators that have several results.
fn run_wishing<D: Domain>(
    d: &mut D,
    instance: &Instance,
    mut input: impl FnMut(&mut D, u32, u32) -> D::Bits,
    wishes: &[Option<D::Bits>],
) -> Vec<Computed<D::Bits>> {
    let no = d.truth(false);
    let mut all: Vec<Computed<D::Bits>> = Vec::with_capacity(instance.terms.len());
    let mut varies: Vec<bool> = Vec::with_capacity(instance.terms.len());
    let total = |bits| Computed { result: Val { bits, poison: no }, undefined: no };
    for (id, term) in instance.terms.iter() {
        let args: SmallVec<[_; 3]> = term.args.iter().map(|arg| all[arg.index()].result).collect();
        varies.push(match term.head {
            Head::Input(index) => instance.is_value[index as usize],
            _ => term.args.iter().any(|arg| varies[arg.index()]),
        });
        all.push(match term.head {
            Head::Input(index) => total(input(d, index, term.width)),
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
    instance: &Instance,
    all: &[Computed<D::Bits>],
) -> (D::Bits, D::Bits) {
    let (left, right) = (all[instance.lhs.index()], all[instance.rhs.index()]);
    let unusable = d.or(left.result.poison, left.undefined);
    let usable = d.not(unusable);
    let applies = instance
        .guards
        .iter()
        .fold(usable, |so_far, &it| d.and(so_far, all[it.index()].result.bits));
    let worse = d.or(right.result.poison, right.undefined);
    let differs = d.differ(left.result.bits, right.result.bits);
    let wrong = d.or(worse, differs);
    (applies, d.and(applies, wrong))
}

pub(super) struct Claim {
    pub(super) formula: Formula,
    /// Each guard by itself.
    pub(super) guards: Vec<Expr>,
    /// The guards hold, and the left side is neither poison nor undefined.
    pub(super) applies: Expr,
    /// The rule applies, and its right side is undefined, poison or different.
    pub(super) broken: Expr,
    index_to_input: FxHashMap<u32, Expr>,
    /// The choices of float operators that only the left side has, and what they might aim at.
    wishes: Vec<Expr>,
    offers: Vec<Expr>,
}

impl Claim {
    pub(super) fn new(instance: &Instance) -> Claim {
        let (mut formula, mut index_to_input) = (Formula::default(), FxHashMap::default());
        let d = &mut formula;
        let wishes: Vec<_> = instance
            .terms
            .iter()
            .map(|(_, it)| it.can_vary().then(|| d.variable(it.width)))
            .collect();
        let encode = |d: &mut Formula, inputs: &mut FxHashMap<u32, Expr>| {
            let input = |d: &mut Formula, index, width| {
                *inputs.entry(index).or_insert_with(|| d.variable(width))
            };
            run_wishing(d, instance, input, &wishes)
        };
        let mut all = encode(d, &mut index_to_input);
        let bits = |all: &[Computed<Expr>], id: TermId| all[id.index()].result.bits;
        let guards = instance.guards.iter().map(|&guard| bits(&all, guard)).collect();
        // A guard that equates a variable with an expression takes that variable out.
        for guard in instance.guards.iter().map(|&guard| &instance.terms[guard]) {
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
        let (applies, broken) = judge(d, instance, &all);
        let needed = instance.terms.cone(&[&instance.guards[..], &[instance.rhs]].concat());
        let is_own = |id: &TermId| !needed.contains(id);
        let wishes = instance
            .terms
            .iter()
            .map(|it| it.0)
            .filter(is_own)
            .filter_map(|id| wishes[id.index()])
            .collect();
        let values =
            instance.terms.cone(&[instance.rhs]).into_iter().rev().map(|id| bits(&all, id));
        let offers = values.filter(|&it| Format::WIDTHS.contains(&d.width(it))).collect();
        Claim { formula, guards, applies, broken, index_to_input, wishes, offers }
    }

    pub(super) fn query(&self) -> Query {
        Query { goal: self.broken, for_all: self.wishes.clone(), ..Query::default() }
    }

    pub(super) fn decide(&mut self, goal: Expr, budget: Budget) -> Answer {
        let wishes = if goal == self.broken { &self.wishes[..] } else { &[] };
        decide_wishes(
            &mut self.formula,
            &Query { goal, ..Query::default() },
            wishes,
            &self.offers,
            budget,
        )
    }

    /// Whether a model of `broken` is one too where each float operator gives its usual result.
    pub(super) fn is_plain(instance: &Instance, inputs: &[u128]) -> bool {
        let d = &mut Concrete::new();
        let all = run(d, instance, |_, index, width| Int::new(width, inputs[index as usize]));
        judge(d, instance, &all).1.is_true()
    }

    /// The value of each of the rule's `count` variables.
    pub(super) fn inputs(&self, model: &Model, count: usize) -> Vec<u128> {
        let values = self.formula.evaluate(model);
        (0..count as u32).map(|index| values[self.index_to_input[&index].index()]).collect()
    }
}
