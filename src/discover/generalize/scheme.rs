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

use super::class::Role;
use super::expr::{Expr, Kind};
use super::template::{Mix, Slot, Template};
use super::tester::{Label, Tester};
use super::vocabulary::Vocabulary;
use super::world::World;
use crate::semantics::{Op, mask};

const WORLDS: usize = 96;
/// How many explanations of one constant are kept, and how many are compared to find those.
const MAX_EXPLANATIONS: usize = 400;
const MAX_COMPARED: usize = 4_000;
/// How many combinations of explanations are tried, over all choices of symbols.
const MAX_COMBINATIONS: usize = 12_000;
const MAX_SYMBOLS: usize = 4;
/// A combination that holds in none of this many worlds is not tried in the rest.
const PROBATION: usize = 40;
const SCHEMES_PER_CHOICE: usize = 2;
const SCHEMES_PER_SIZE: usize = 6;
/// What is left of a combination's score for each node of its expressions.
const PER_NODE: f64 = 0.85;

#[derive(Clone)]
pub(super) struct Scheme {
    /// The set of slots that are symbolic.
    pub(super) symbols: u32,
    /// For each slot.
    pub(super) exprs: Vec<Rc<Expr>>,
}

impl Scheme {
    /// Every constant as it is in the example.
    pub(super) fn literal(template: &Template) -> Scheme {
        Scheme { symbols: 0, exprs: template.slots.iter().map(Expr::literal_of).collect() }
    }

    pub(super) fn values(&self, template: &Template, world: &World) -> Option<SmallVec<[u64; 8]>> {
        self.exprs.iter().map(|expr| Some(expr.value(template, world)? as u64)).collect()
    }

    /// `None` where the rule would not exist.
    pub(super) fn label(
        &self,
        template: &Template,
        tester: &mut Tester,
        world: &World,
    ) -> Option<Label> {
        Some(tester.label(&world.mix, self.values(template, world)?))
    }

    /// Whether a constant of the left side is computed from others, though the fold also holds
    /// for its neighbours in most of `worlds`.
    pub(super) fn ties_by_chance(
        &self,
        template: &Template,
        tester: &mut Tester,
        worlds: &[&World],
    ) -> bool {
        let valued =
            worlds.iter().take(24).filter_map(|it| Some((&it.mix, self.values(template, it)?)));
        let valued = valued.collect_vec();
        let is_tied = |&slot: &usize| self.symbols >> slot & 1 == 0 && self.exprs[slot].reads != 0;
        (0..template.left_slots).filter(is_tied).any(|slot| {
            let is_copy = |&other: &usize| valued.iter().all(|it| it.1[other] == it.1[slot]);
            let moved =
                (template.left_slots..self.exprs.len()).filter(is_copy).chain([slot]).collect_vec();
            let holds_nearby = |(mix, values): &&(&Mix, SmallVec<[u64; 8]>)| {
                let all = mask(template.width_in(mix, template.slots[slot].class)) as u64;
                [1, all].into_iter().any(|step| {
                    let mut values = values.clone();
                    moved.iter().for_each(|&it| values[it] = values[it].wrapping_add(step) & all);
                    tester.label(mix, values) == Label::Holds
                })
            };
            2 * valued.iter().filter(holds_nearby).count() > valued.len()
        })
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
pub(super) fn schemes(vocabulary: &Vocabulary, tester: &mut Tester) -> Vec<Scheme> {
    let template = vocabulary.template;
    let worlds = World::sample(template, WORLDS, false);
    let explanations =
        (0..template.slots.len()).map(|slot| explanations(vocabulary, slot, &worlds)).collect_vec();
    let could_vary = (0..template.left_slots.min(u32::BITS as usize))
        .filter(|&slot| template.slots[slot].class > 1 && !template.slots[slot].role.is_empty())
        .filter(|_| template.symbols.is_empty())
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

/// In how many worlds the fold holds with these constants, in thousandths, less for long ones.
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
    let size: u32 = picks.iter().map(|it| it.expr.size - 1).sum();
    (1000.0 * holds as f64 * PER_NODE.powi(size as i32)).ceil() as usize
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

/// The expressions that have the value of `slot`, the smallest first. One on the right side has up
/// to two operations, and so has one of widths alone. Others on the left have one.
fn explanations(vocabulary: &Vocabulary, slot: usize, worlds: &[World]) -> Vec<Explanation> {
    let template = vocabulary.template;
    let (Slot { class, value: wanted, role }, example) =
        (template.slots[slot], World::example(template));
    let is_left = slot < template.left_slots;
    let own = if is_left { 1 << slot } else { 0 };
    let (itself, atoms): (Vec<_>, Vec<_>) =
        vocabulary.atoms(class).into_iter().partition(|atom| atom.reads & own != 0);
    let explain = |expr: Rc<Expr>| Explanation {
        values: worlds.iter().map(|it| Some(expr.value(template, it)? as u64)).collect(),
        expr,
    };
    let mut seen = FxHashSet::default();
    let mut is_new = |it: &Explanation| seen.insert((it.expr.reads, it.values.clone()));
    let steps = vocabulary.steps(&atoms, &atoms).into_iter().sorted_by_key(|expr| expr.size);
    let signature =
        |expr: &Rc<Expr>| worlds.iter().take(24).map(|it| expr.value(template, it)).collect_vec();
    let small = atoms.iter().cloned().chain(steps).unique_by(signature).collect_vec();
    let is_wanted = |expr: &Rc<Expr>| expr.value(template, &example) == Some(wanted);
    // An operation that gives back an operand in the example is more likely chance.
    let is_inner = |expr: &&Rc<Expr>| {
        let counts_back = matches!(&expr.kind, Kind::Op(Op::Sub, args) if args[0].reads == 0)
            && expr.role == Role::AMOUNT;
        expr.size > 1 && !is_wanted(expr) && (!is_left || expr.reads == 0 || counts_back)
    };
    let inner = small.iter().filter(is_inner).cloned().collect_vec();
    let others = atoms.iter().filter(|it| !is_wanted(it)).cloned().collect_vec();
    let computed = small.into_iter().chain(vocabulary.steps(&inner, &others));
    let computed = computed.filter(|it| it.role.intersects(role) && is_wanted(it));
    let itself = itself.into_iter().filter(|atom| atom.size == 1);
    let found = itself.chain([Expr::literal_of(&template.slots[slot])]).chain(computed);
    found
        .sorted_by_key(|expr| (expr.size, Reverse(expr.reads.count_ones())))
        .take(MAX_COMPARED)
        .map(explain)
        .filter(&mut is_new)
        .take(MAX_EXPLANATIONS)
        .collect()
}
