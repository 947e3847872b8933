//! Turns one fold into a rule for other constants and widths.
//!
//! Invariant: the search only guesses, and deals in identities of values. A rule leaves this
//! module after the rule checker has proved it as a refinement, and says at which widths.

mod expr;
mod floats;
mod general;
mod guard;
mod scheme;
mod spell;
mod template;
mod world;

use itertools::Itertools;

pub(crate) use general::General;

use crate::discover::fold::Fold;
use crate::rules::{Counterexample, Pattern, PatternKind, Policy, Rule, Verdict, check};
use crate::semantics::Op;
use crate::semantics::term::{Head, Term, TermId};
use expr::Expr;
use guard::Learner;
use scheme::{Scheme, schemes};
use spell::{Speller, Widths, parse};
use template::{Label, Template, Tester};
use world::World;

const WORLDS: usize = 900;
/// How many counterexamples one scheme may learn from.
const MAX_LESSONS: usize = 10;
/// How many schemes may go to the checker.
const MAX_ATTEMPTS: usize = 6;
/// A symbol is worth a doubling of the worlds that a guard admits for each doubling of the values
/// that it takes at one width, up to this many. One that a guard pins to a value is a loss.
const MAX_SYMBOL_WORTH: f64 = 3.0;
/// What each node of an expression or a guard takes off.
const NODE_COST: f64 = 0.2;

/// The most general rule that is found and proved: at worst the example itself.
pub(crate) fn generalize(fold: &Fold) -> Option<General> {
    let template = &Template::new(fold);
    let speller = if fold.has_floats() { floats::prove(template)? } else { prove(template)? };
    let general = General::proved(&parse(&speller)?.1)?;
    Some(General { negative: negative(fold, &speller), ..general })
}

fn prove(template: &Template) -> Option<Speller<'_>> {
    let (mut tester, worlds) = (Tester::new(template), World::sample(template, WORLDS, true));
    let attempts = schemes(template, &mut tester)
        .into_iter()
        .filter_map(|scheme| Attempt::new(template, &mut tester, scheme, &worlds));
    let ranked =
        attempts.sorted_by(|a, b| b.generality.total_cmp(&a.generality)).take(MAX_ATTEMPTS);
    let literal = || {
        let exprs =
            template.slots.iter().map(|&(width, value)| Expr::number(width, value)).collect();
        let speller = Speller {
            template,
            scheme: Scheme { symbols: 0, exprs },
            guard: Vec::new(),
            widths: Widths::Fixed,
            flags: Vec::new(),
        };
        let (rule, _) = parse(&speller)?;
        let verdict = check(&rule, Policy::STANDARD);
        verdict.holds().then_some((speller, verdict))
    };
    let (mut speller, verdict) = { ranked }.find_map(Attempt::prove).or_else(literal)?;
    add_flags(&mut speller, &verdict);
    let Speller { scheme, guard, widths, flags, .. } = speller;
    Some(Speller { template, scheme, guard, widths, flags })
}

struct Attempt<'a> {
    speller: Speller<'a>,
    learner: Learner<'a>,
    good: Vec<&'a World>,
    bad: Vec<&'a World>,
    generality: f64,
}

impl<'a> Attempt<'a> {
    fn new(
        template: &'a Template,
        tester: &mut Tester,
        scheme: Scheme,
        worlds: &'a [World],
    ) -> Option<Attempt<'a>> {
        let labels = worlds.iter().map(|world| scheme.label(template, tester, world)).collect_vec();
        let with = |label: Label| {
            worlds
                .iter()
                .zip(&labels)
                .filter(|it| *it.1 == Some(label))
                .map(|it| it.0)
                .collect_vec()
        };
        let (good, bad, learner) =
            (with(Label::Holds), with(Label::Fails), Learner::new(template, &scheme, worlds));
        // A guard that holds only at widths which the checker skips would be proved for nothing.
        let is_checked =
            |world: &&World| world.mix.iter().all(|&it| it <= 8 || it.is_power_of_two());
        let (guard, covered) =
            learner.learn(&good, &bad).filter(|(_, covered)| covered.iter().any(is_checked))?;
        let size = scheme.size() + guard.iter().map(|test| test.size).sum::<u32>();
        let worth = |slot: usize| {
            let values = covered
                .iter()
                .map(|world| (&world.mix, world.slots[slot]))
                .unique()
                .counts_by(|it| it.0);
            let most = values.into_values().max().unwrap_or(1) as f64;
            if most < 3.0 { -MAX_SYMBOL_WORTH / most } else { most.log2().min(MAX_SYMBOL_WORTH) }
        };
        let symbols: f64 = (0..template.left_slots)
            .filter(|slot| scheme.symbols >> slot & 1 == 1)
            .map(worth)
            .sum();
        let generality = (covered.len() as f64).log2() + symbols - NODE_COST * f64::from(size);
        let widths = if template.widths.len() > 1 { Widths::Named } else { Widths::Inferred };
        Some(Attempt {
            speller: Speller { template, scheme, guard, widths, flags: Vec::new() },
            learner,
            good,
            bad,
            generality,
        })
    }

    /// Each counterexample of the checker becomes one more world that the guard must rule out.
    fn prove(mut self) -> Option<(Speller<'a>, Verdict)> {
        let mut lessons: Vec<World> = Vec::new();
        let free_classes =
            |rule: &Rule| rule.classes.iter().filter(|fixed| fixed.is_none()).count();
        if parse(&self.speller)
            .is_none_or(|(rule, _)| free_classes(&rule) > self.speller.template.widths.len())
        {
            self.speller.widths = Widths::Named;
        }
        for _ in 0..MAX_LESSONS {
            let (rule, _) = parse(&self.speller)?;
            let quick = Some(check(&rule, Policy::QUICK)).filter(|it| it.counterexample.is_some());
            let verdict = quick.unwrap_or_else(|| check(&rule, Policy::STANDARD));
            let Some(counterexample) = &verdict.counterexample else {
                return verdict.holds().then_some((self.speller, verdict));
            };
            lessons.push(world_of(&self.speller, &rule, counterexample));
            (self.speller.guard, _) = self
                .learner
                .learn(&self.good, &self.bad.iter().copied().chain(&lessons).collect_vec())?;
        }
        None
    }
}

fn world_of(speller: &Speller, rule: &Rule, counterexample: &Counterexample) -> World {
    let template = speller.template;
    let mut free = counterexample.widths.iter().copied();
    let class_widths =
        rule.classes.iter().map(|fixed| fixed.or_else(|| free.next()).unwrap_or(1)).collect_vec();
    let mut world = World::example(template);
    // The pattern has the shape of the left side that it was written from.
    let mut work: Vec<(&Pattern, TermId)> = vec![(&rule.pattern, template.before)];
    while let Some((pattern, id)) = work.pop() {
        if let Some(index) = template.widths.iter().position(|&it| it == template.terms[id].width) {
            world.mix[index] = class_widths[pattern.class];
        }
        if let PatternKind::Op(_, args) = &pattern.kind {
            work.extend(args.iter().zip(template.terms[id].args.iter().copied()));
        }
    }
    for (slot, value) in world.slots.iter_mut().enumerate() {
        let is_symbol = speller.scheme.symbols >> slot & 1 == 1;
        *value = is_symbol
            .then(|| counterexample.value_of(&speller.symbol(slot)))
            .flatten()
            .unwrap_or(0);
    }
    world
}

/// Puts on the right side each flag with which the rule is proved at all the same widths.
fn add_flags(speller: &mut Speller, verdict: &Verdict) {
    let template = speller.template;
    for id in template.terms.cone(&[template.after]) {
        let op =
            template.terms[id].op().filter(|op| !matches!(op, Op::Eq | Op::Ne | Op::Slt | Op::Sle));
        for flag in op.iter().flat_map(|op| op.allowed_flags()) {
            speller.flags.push((id, flag));
            let checked = parse(speller).map(|(rule, _)| check(&rule, Policy::QUICK));
            if !checked.is_some_and(|it| {
                it.counterexample.is_none()
                    && verdict.proved.iter().all(|mix| it.proved.contains(mix))
            }) {
                speller.flags.pop();
            }
        }
    }
}

/// The example with one symbol changed so that the guard fails, or else with a flag dropped.
fn negative(fold: &Fold, speller: &Speller) -> Option<Fold> {
    let (template, example) = (speller.template, World::example(speller.template));
    let symbols = (0..template.left_slots).filter(|&slot| speller.scheme.symbols >> slot & 1 == 1);
    let changed = symbols.cartesian_product([1, u128::MAX, 2, 3, 5]).filter_map(|(slot, step)| {
        let mut world = example.clone();
        world.slots[slot] =
            world.slots[slot].wrapping_add(step) & crate::semantics::mask(template.slots[slot].0);
        let values: Vec<u128> = speller
            .scheme
            .exprs
            .iter()
            .map(|expr| expr.value(template, &world))
            .collect::<Option<_>>()?;
        let filled = |id: TermId, term: Term| {
            template
                .slot_of(id)
                .map_or(term.clone(), |slot| Term { head: Head::Const(values[slot]), ..term })
        };
        Fold::new(&template.terms, template.before, template.after, filled)
    });
    changed.chain(fold.reductions()).find(|other| other.holds() == Some(false))
}
