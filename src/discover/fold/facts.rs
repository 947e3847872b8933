//! Restates what a fold needs of its inputs as weak facts, in the words of LLVM's analyses.
//!
//! Invariant: a new fact follows from the old ones, and the fold holds under it.

use itertools::Itertools;

use super::rewrite::{BUDGET, Fold};
use super::sorts::infer_sorts;
use super::truth::always;
use crate::semantics::term::{Head, Term, TermId, Terms};
use crate::semantics::{Format, Op, Sort, mask, sign_bit};

/// Adds the terms of some facts, and returns them.
type Facts = Box<dyn Fn(&mut Terms) -> Vec<TermId>>;

impl Fold {
    /// A fold of `select(c, a, b)` that changes one arm, as a fold of that arm where `c` picks it.
    pub(crate) fn in_one_arm(&self) -> Option<Fold> {
        let (old, new) = (&self.terms[self.before], &self.terms[self.after]);
        (old.op() == Some(Op::Select)).then_some(())?;
        let is_alike = new.op() == Some(Op::Select) && new.args[0] == old.args[0];
        let arm = |at: usize| if is_alike { new.args[at] } else { self.after };
        let at = [1, 2].into_iter().filter(|&at| arm(at) != old.args[at]).exactly_one().ok()?;
        let mut fold = Fold { before: old.args[at], after: arm(at), ..self.clone() };
        let fact = if at == 1 { old.args[0] } else { negated(&mut fold.terms, old.args[0]) };
        fold.facts.push(fact);
        fold.edited(|_, term| term).filter(|it| it.holds() == Some(true))
    }

    /// The same with an input for an instruction that only bounds a value, and a fact for that.
    pub(crate) fn with_fact_for_structure(&self) -> Option<Fold> {
        let kept = self.terms.cone(&[self.after]);
        let attempt = |id: TermId| {
            let mut fold = self.clone();
            let facts = bounds_of(&self.terms, id)?(&mut fold.terms);
            fold.facts.extend(facts);
            let fold = fold.with_head(id, Head::Input(0))?;
            (fold.holds() == Some(true)).then(|| fold.weaken_facts())
        };
        self.inner().rev().filter(|id| kept.contains(id) && !self.is_wide()).find_map(attempt)
    }

    pub(crate) fn without_needless_facts(mut self) -> Fold {
        for index in (0..self.facts.len()).rev() {
            self = self.restated(index, &|_| Vec::new()).unwrap_or(self);
        }
        self
    }

    pub(super) fn weaken_facts(mut self) -> Fold {
        self = self.without_needless_facts();
        for index in (0..self.facts.len()).rev() {
            self = self.in_words(index).unwrap_or(self);
        }
        self
    }

    /// With `new` in the place of one fact, if it still holds then.
    fn restated(&self, index: usize, new: &dyn Fn(&mut Terms) -> Vec<TermId>) -> Option<Fold> {
        let mut fold = self.clone();
        let facts = new(&mut fold.terms);
        fold.facts.splice(index..=index, facts);
        fold.edited(|_, term| term).filter(|it| it.holds() == Some(true))
    }

    fn implies(&self, facts: &dyn Fn(&mut Terms) -> Vec<TermId>) -> bool {
        let region = self.region();
        let mut terms = region.terms.clone();
        let goals = facts(&mut terms);
        always(&region, &terms, &goals, BUDGET)
    }

    fn in_words(&self, index: usize) -> Option<Fold> {
        let (read, sorts) = (self.terms.cone(&[self.facts[index]]), infer_sorts(&self.terms, &[]));
        let inputs = self.inputs().filter(|id| read.contains(id)).collect_vec();
        let fits = |facts: Facts| self.implies(&facts).then(|| self.restated(index, &facts))?;
        let (&[x] | &[x, _]) = &inputs[..] else { return None };
        let width = self.terms[x].width;
        match (&inputs[1..], sorts[x.index()]) {
            (&[y], Sort::Integer) if self.terms[y].width == width => {
                let orders = [Op::Ne, Op::Ule, Op::Sle, Op::Ult, Op::Slt];
                let all = orders.into_iter().cartesian_product([[x, y], [y, x]]);
                all.map(|(op, args)| {
                    Box::new(move |it: &mut Terms| vec![it.operation(op, 1, &args)]) as Facts
                })
                .find_map(fits)
            }
            ([], Sort::Float) => float_words(x, width).into_iter().find_map(fits),
            ([], _) => {
                let words =
                    [compare(Op::Ne, x, 0), above(Op::Slt, x, mask(width)), compare(Op::Slt, x, 0)];
                let word = words.into_iter().find_map(fits);
                word.or_else(|| self.as_interval(index, x, 0))
                    .or_else(|| self.as_known_bits(index, x))
                    .or_else(|| self.as_interval(index, x, sign_bit(width)))
            }
            _ => None,
        }
    }

    /// The widest interval for `x`. Its ends count from `least`, which says whether it is signed.
    fn as_interval(&self, index: usize, x: TermId, least: u128) -> Option<Fold> {
        let (top, op) = (mask(self.terms[x].width), if least == 0 { Op::Ult } else { Op::Slt });
        let within = |low: u128, high: u128| {
            move |terms: &mut Terms| {
                let lower = (low > 0).then(|| above(op, x, (low - 1) ^ least));
                let upper = (high < top).then(|| compare(op, x, (high + 1) ^ least));
                lower.into_iter().chain(upper).flat_map(|it| it(terms)).collect_vec()
            }
        };
        let low = greatest(0, top, |it| self.implies(&within(it, top)));
        let high = top - greatest(0, top - low, |it| self.implies(&within(0, top - it)));
        self.restated(index, &within(low, high))?;
        let holds = |low, high| self.restated(index, &within(low, high)).is_some();
        let low = low - greatest(0, low, |it| holds(low - it, high));
        self.restated(index, &within(low, greatest(high, top, |it| holds(low, it))))
    }

    /// The fewest bits of `x` that must be known to be zero, or else to be one.
    fn as_known_bits(&self, index: usize, x: TermId) -> Option<Fold> {
        let bits = (0..self.terms[x].width).map(|at| 1u128 << at);
        [false, true].into_iter().find_map(|are_ones| {
            let known = bits.clone().filter(|&bit| self.implies(&known_bits(x, bit, are_ones)));
            let holds = |set: u128| self.restated(index, &known_bits(x, set, are_ones));
            let all = Some(known.sum()).filter(|&it| holds(it).is_some())?;
            let fewer = |set: u128, bit| {
                if set & bit != 0 && holds(set - bit).is_some() { set - bit } else { set }
            };
            holds(bits.clone().fold(all, fewer))
        })
    }
}

/// What the instruction `id` shows of its own value, whatever its first operand is.
fn bounds_of(terms: &Terms, id: TermId) -> Option<Facts> {
    let (term, all) = (&terms[id], mask(terms[id].width));
    let constant = term.args.get(1).and_then(|&it| terms[it].constant());
    let amount = constant.filter(|&it| it < term.width.into());
    Some(match term.op()? {
        Op::ZExt => known_bits(id, all ^ mask(terms[term.args[0]].width), false),
        Op::And => known_bits(id, all ^ constant?, false),
        Op::Or => known_bits(id, constant?, true),
        Op::LShr => known_bits(id, all ^ all >> amount?, false),
        Op::Shl => known_bits(id, !(all << amount?) & all, false),
        Op::URem => compare(Op::Ult, id, constant?),
        Op::UMin => compare(Op::Ule, id, constant?),
        Op::SMin => compare(Op::Sle, id, constant?),
        Op::UMax => above(Op::Ule, id, constant?),
        Op::SMax => above(Op::Sle, id, constant?),
        _ => return None,
    })
}

fn compare(op: Op, x: TermId, value: u128) -> Facts {
    Box::new(move |terms| {
        let bound = terms.constant(terms[x].width, value);
        vec![terms.operation(op, 1, &[x, bound])]
    })
}

/// `compare`, with the constant first.
fn above(op: Op, x: TermId, value: u128) -> Facts {
    Box::new(move |terms| {
        let bound = terms.constant(terms[x].width, value);
        vec![terms.operation(op, 1, &[bound, x])]
    })
}

fn known_bits(x: TermId, bits: u128, are_ones: bool) -> Facts {
    Box::new(move |terms| {
        let (width, set) = (terms[x].width, terms.constant(terms[x].width, bits));
        let part = terms.operation(Op::And, width, &[x, set]);
        compare(Op::Eq, part, if are_ones { bits } else { 0 })(terms)
    })
}

/// Each of "no NaN", "no infinity", "not zero" and "not below zero", and then each two.
fn float_words(x: TermId, width: u32) -> Vec<Facts> {
    let word = move |index: usize, terms: &mut Terms| match index {
        0 => compare(Op::FOrd, x, 0)(terms),
        1 => {
            let size = terms.operation(Op::FAbs, width, &[x]);
            compare(Op::FUne, size, Format::of(width).infinity())(terms)
        }
        2 => compare(Op::FUne, x, 0)(terms),
        _ => above(Op::FUle, x, 0)(terms),
    };
    let sets = (1..=3).flat_map(|count| (0..4).combinations(count));
    let all = |set: Vec<usize>| -> Facts {
        Box::new(move |terms| set.iter().flat_map(|&it| word(it, terms)).collect())
    };
    sets.map(all).collect()
}

fn negated(terms: &mut Terms, test: TermId) -> TermId {
    let Term { args, .. } = terms[test].clone();
    let opposites = [(Op::Eq, Op::Ne), (Op::Ult, Op::Ule), (Op::Slt, Op::Sle)];
    let mut both_ways = opposites.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
    match both_ways.find(|it| Some(it.0) == terms[test].op()) {
        Some((_, op)) => terms.operation(op, 1, &[args[1], args[0]]),
        None => compare(Op::Eq, test, 0)(terms)[0],
    }
}

/// The greatest number up to `high` that passes, where `low` does and those between likely do.
fn greatest(mut low: u128, mut high: u128, passes: impl Fn(u128) -> bool) -> u128 {
    while low < high {
        let middle = high - (high - low) / 2;
        (low, high) = if passes(middle) { (middle, high) } else { (low, middle - 1) };
    }
    low
}
