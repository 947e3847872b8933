//! One scheme with a guard for it, on its way to a proof.

use itertools::Itertools;

use super::guard::Learner;
use super::scheme::Scheme;
use super::spell::{Speller, Widths};
use super::statement::Statement;
use super::tester::{Label, Tester};
use super::vocabulary::Vocabulary;
use super::world::World;
use crate::rules::{Counterexample, Policy, Rule, Tree, Verdict, check};
use crate::semantics::term::TermId;

/// How many counterexamples one scheme may learn from.
const MAX_LESSONS: usize = 8;
/// What a symbol is worth for each doubling of the values that it takes at one width, up to this.
const MAX_SYMBOL_WORTH: f64 = 3.0;
/// What each node of an expression or a guard takes off.
const NODE_COST: f64 = 0.35;
/// What a guard takes off that admits none of the worlds in which the fold holds. One that misses
/// many has not found the reason.
const LOOSENESS_COST: f64 = 5.0;

pub(super) struct Attempt<'a> {
    speller: Speller<'a>,
    learner: Learner<'a>,
    good: Vec<&'a World>,
    bad: Vec<&'a World>,
    pub(super) generality: f64,
}

impl<'a> Attempt<'a> {
    pub(super) fn new(
        vocabulary: &Vocabulary<'a>,
        tester: &mut Tester,
        scheme: Scheme,
        worlds: &'a [World],
    ) -> Option<Attempt<'a>> {
        let template = vocabulary.template;
        let labels = worlds.iter().map(|world| scheme.label(template, tester, world)).collect_vec();
        let with = |label: Label| {
            worlds
                .iter()
                .zip(&labels)
                .filter(|it| *it.1 == Some(label))
                .map(|it| it.0)
                .collect_vec()
        };
        let (good, bad) = (with(Label::Holds), with(Label::Fails));
        // A symbol that has hardly any choice is a literal in disguise.
        let worth = |worlds: &[&World]| -> Option<f64> {
            let of = |slot: usize| {
                let values =
                    worlds.iter().map(|it| (&it.mix, it.slots[slot])).unique().counts_by(|it| it.0);
                let most = values.into_values().max().filter(|&it| it >= 3)?;
                Some((most as f64).log2().min(MAX_SYMBOL_WORTH))
            };
            (0..u32::BITS as usize).filter(|slot| scheme.symbols >> slot & 1 == 1).map(of).sum()
        };
        worth(&good).filter(|_| !scheme.ties_by_chance(template, tester, &good))?;
        let learner = Learner::new(vocabulary, &scheme, worlds);
        // A guard that holds only at widths which the checker skips would be proved for nothing.
        let is_checked =
            |world: &&World| world.mix.iter().all(|&it| it <= 8 || it.is_power_of_two());
        let (guard, covered) =
            learner.learn(&good, &bad).filter(|(_, covered)| covered.iter().any(is_checked))?;
        let size = scheme.size() + guard.iter().map(|test| test.size).sum::<u32>();
        let generality = (covered.len() as f64).log2() / 2.0 + worth(&covered)?
            - NODE_COST * f64::from(size)
            - LOOSENESS_COST * (1.0 - covered.len() as f64 / good.len() as f64);
        let speller = Speller { guard, ..Speller::new(template, scheme, Widths::Named) };
        Some(Attempt { speller, learner, good, bad, generality })
    }

    /// Each counterexample of the checker becomes one more world that the guard must rule out.
    pub(super) fn prove(mut self) -> Option<(Speller<'a>, Verdict)> {
        let mut lessons: Vec<World> = Vec::new();
        for _ in 0..MAX_LESSONS {
            let rule = identity(&self.speller.statement())?;
            let quick = Some(check(&rule, Policy::QUICK)).filter(|it| it.counterexample.is_some());
            let verdict = quick.unwrap_or_else(|| check(&rule, Policy::STANDARD));
            let Some(counterexample) = &verdict.counterexample else {
                return verdict.holds().then_some((self.speller, verdict));
            };
            lessons.push(world_of(&self.speller, &rule, counterexample)?);
            let bad = self.bad.iter().copied().chain(&lessons).collect_vec();
            let (guard, covered) = self.learner.learn(&self.good, &bad)?;
            (2 * covered.len() >= self.good.len()).then_some(())?;
            self.speller.guard = guard;
        }
        None
    }
}

/// The rule as an identity of values.
pub(super) fn identity(statement: &Statement) -> Option<Rule> {
    Some(statement.rule()?.as_identity())
}

fn world_of(speller: &Speller, rule: &Rule, counterexample: &Counterexample) -> Option<World> {
    let (template, widths) = (speller.template, rule.widths_at(&counterexample.widths)?);
    let (mut world, left) = (World::example(template), rule.trees()?.left);
    // The left side has the shape of the terms that it was written from, but for constants.
    let mut work: Vec<(&Tree, TermId)> = vec![(&left, template.before)];
    while let Some((tree, id)) = work.pop() {
        if let Some(index) = template.classes.iter().position(|&it| it == template.terms[id].width)
        {
            world.mix[index] = widths[tree.class];
        }
        if tree.is_instruction() {
            work.extend(tree.args.iter().zip(template.terms[id].args.iter().copied()));
        }
    }
    for (slot, value) in world.slots.iter_mut().enumerate().take(u32::BITS as usize) {
        let is_symbol = speller.scheme.symbols >> slot & 1 == 1;
        *value = is_symbol
            .then(|| counterexample.value_of(&speller.symbol(slot)))
            .flatten()
            .unwrap_or(0);
    }
    Some(world)
}
