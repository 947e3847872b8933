//! Decides which constants of a fold are symbolic, and how the others follow from them.
//!
//! An explanation of a constant is an expression that has its value in the example. Many do so by
//! chance; those that are right keep the fold true in other worlds.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::expr::{BINARY, Expr, MACROS, is_defined};
use super::template::{Label, Template, Tester};
use super::world::World;
use crate::semantics::{Int, evaluate};

const WORLDS: usize = 96;
/// How many explanations of one constant are kept, and how many are compared to find those.
const MAX_EXPLANATIONS: usize = 400;
const MAX_COMPARED: usize = 4_000;
/// How many combinations of explanations are tried, over all choices of symbols.
const MAX_COMBINATIONS: usize = 24_000;
const MAX_SYMBOLS: usize = 4;
/// A combination that holds in none of this many worlds is not tried in the rest.
const PROBATION: usize = 40;
const SCHEMES_PER_CHOICE: usize = 2;
const SCHEMES_PER_SIZE: usize = 5;

#[derive(Clone)]
pub(super) struct Scheme {
    /// The set of slots that are symbolic.
    pub(super) symbols: u32,
    /// For each slot.
    pub(super) exprs: Vec<Rc<Expr>>,
}

impl Scheme {
    /// `None` where the rule would not exist.
    pub(super) fn label(
        &self,
        template: &Template,
        tester: &mut Tester,
        world: &World,
    ) -> Option<Label> {
        let slots = self
            .exprs
            .iter()
            .map(|expr| Some(expr.value(template, world)? as u64))
            .collect::<Option<_>>()?;
        Some(tester.label(&world.mix, slots))
    }

    pub(super) fn size(&self) -> u32 {
        self.exprs.iter().map(|expr| expr.size).sum()
    }
}

struct Explanation {
    expr: Rc<Expr>,
    /// In each world.
    values: Vec<Option<u64>>,
}

/// The promising schemes, those with more symbols first.
pub(super) fn schemes(template: &Template, tester: &mut Tester) -> Vec<Scheme> {
    let worlds = World::sample(template, WORLDS, false);
    let explanations =
        (0..template.slots.len()).map(|slot| explanations(template, slot, &worlds)).collect_vec();
    let could_vary = (0..template.left_slots.min(u32::BITS as usize))
        .filter(|&slot| template.slots[slot].0 > 1)
        .collect_vec();
    let choices = (0..=MAX_SYMBOLS)
        .flat_map(|size| could_vary.iter().combinations(size))
        .take(200)
        .collect_vec();
    let mut scored = Vec::new();
    for chosen in &choices {
        let symbols = chosen.iter().fold(0, |set, &&slot| set | 1 << slot);
        let usable = |slot: usize, it: &Explanation| match slot < template.left_slots
            && symbols >> slot & 1 == 1
        {
            true => it.expr.reads == 1 << slot && it.expr.size == 1,
            false => it.expr.reads & !symbols == 0,
        };
        let options = explanations
            .iter()
            .enumerate()
            .map(|(slot, all)| all.iter().filter(|it| usable(slot, it)).collect_vec())
            .collect_vec();
        let tried = combinations(&options)
            .take(MAX_COMBINATIONS / choices.len())
            .map(|picks| (score(tester, &worlds, &picks), picks));
        let best = tried
            .enumerate()
            .filter(|(_, (score, _))| *score > 0)
            .k_smallest_by_key(SCHEMES_PER_CHOICE, |(rank, (score, _))| (Reverse(*score), *rank));
        scored.extend(best.map(|(_, (score, picks))| {
            (score, Scheme { symbols, exprs: picks.iter().map(|it| it.expr.clone()).collect() })
        }));
    }
    scored.sort_by_key(|(score, scheme)| {
        (Reverse(scheme.symbols.count_ones()), Reverse(*score), scheme.size())
    });
    let by_size = scored.chunk_by(|a, b| a.1.symbols.count_ones() == b.1.symbols.count_ones());
    by_size
        .flat_map(|chunk| chunk.iter().take(SCHEMES_PER_SIZE))
        .map(|(_, scheme)| scheme.clone())
        .collect()
}

/// In how many worlds the fold holds with these constants.
fn score(tester: &mut Tester, worlds: &[World], picks: &[&Explanation]) -> usize {
    let (mut holds, mut tested) = (0, 0);
    for (index, world) in worlds.iter().enumerate() {
        if let Some(slots) =
            picks.iter().map(|pick| pick.values[index]).collect::<Option<SmallVec<_>>>()
        {
            holds += usize::from(tester.label(&world.mix, slots) == Label::Holds);
            tested += 1;
        }
        if tested == PROBATION && holds == 0 {
            break;
        }
    }
    holds
}

/// One explanation for each slot, the likeliest combinations first.
fn combinations<'a>(
    options: &[Vec<&'a Explanation>],
) -> impl Iterator<Item = Vec<&'a Explanation>> {
    let start =
        options.iter().all(|it| !it.is_empty()).then(|| Reverse((1, vec![0; options.len()])));
    let mut queue: BinaryHeap<Reverse<(usize, Vec<usize>)>> = start.into_iter().collect();
    std::iter::from_fn(move || {
        let Reverse((_, ranks)) = queue.pop()?;
        // Raising only from the last raised position reaches each combination once.
        for slot in ranks.iter().rposition(|&rank| rank > 0).unwrap_or(0)..ranks.len() {
            let mut next = ranks.clone();
            next[slot] += 1;
            if next[slot] < options[slot].len() {
                queue.push(Reverse((next.iter().map(|rank| rank + 1).product(), next)));
            }
        }
        Some(ranks.iter().zip(options).map(|(&rank, options)| options[rank]).collect())
    })
}

/// The expressions of up to two operations that have the value of `slot`, the smallest first.
fn explanations(template: &Template, slot: usize, worlds: &[World]) -> Vec<Explanation> {
    let ((width, wanted), example) = (template.slots[slot], World::example(template));
    let own = if slot < template.left_slots { 1 << slot } else { 0 };
    let (itself, atoms): (Vec<_>, Vec<_>) =
        Expr::atoms(template, width).into_iter().partition(|atom| atom.reads & own != 0);
    let valued = |exprs: &[Rc<Expr>]| {
        exprs
            .iter()
            .filter_map(|it| Some((it.clone(), it.value(template, &example)?)))
            .collect_vec()
    };
    let explain = |expr: Rc<Expr>| Explanation {
        values: worlds.iter().map(|it| Some(expr.value(template, it)? as u64)).collect(),
        expr,
    };
    let mut seen = FxHashSet::default();
    let mut is_new = |it: &Explanation| seen.insert((it.expr.reads, it.values.clone()));
    let steps = if width == 1 { Vec::new() } else { Expr::steps(template, &atoms) };
    let distinct = atoms.iter().chain(&steps).sorted_by_key(|expr| expr.size).unique_by(|expr| {
        worlds.iter().take(24).map(|world| expr.value(template, world)).collect_vec()
    });
    let (atoms, small) = (valued(&atoms), valued(&distinct.cloned().collect_vec()));
    let mut found = itself
        .into_iter()
        .filter(|atom| atom.size == 1)
        .chain([Expr::number(width, wanted)])
        .collect_vec();
    found.extend(small.iter().filter(|it| it.1 == wanted).map(|it| it.0.clone()));
    for (inner, value) in small.iter().filter(|it| it.0.size > 1 && width > 1) {
        let macros = MACROS.iter().filter(|it| !it.is_test && it.on(width, *value) == wanted);
        found.extend(macros.map(|it| Expr::apply(it, inner)));
        for (op, (atom, other)) in BINARY.into_iter().cartesian_product(&atoms) {
            // An operation that gives back an operand in the example is more likely chance.
            let gives = |a: u128, b: u128| {
                a != wanted
                    && b != wanted
                    && is_defined(op, width, b)
                    && evaluate(op, width, &[Int::new(width, a), Int::new(width, b)]) == wanted
            };
            found.extend(gives(*value, *other).then(|| Expr::binary(op, inner, atom)));
            found.extend(
                (!op.commutes() && gives(*other, *value)).then(|| Expr::binary(op, atom, inner)),
            );
        }
    }
    found.sort_by_key(|expr| (expr.size, Reverse(expr.reads.count_ones())));
    found
        .into_iter()
        .take(MAX_COMPARED)
        .map(explain)
        .filter(&mut is_new)
        .take(MAX_EXPLANATIONS)
        .collect()
}
