//! Turns one fold into a rule for other constants, widths and operators.
//!
//! Invariant: the search only guesses, and deals in identities of values. A rule leaves this
//! module after the rule checker has proved it as a refinement, and says at which widths.

mod attempt;
mod class;
mod expr;
mod general;
mod guard;
mod scheme;
mod spell;
mod statement;
mod template;
mod tester;
mod variants;
mod vocabulary;
mod weakest;
mod world;

use itertools::Itertools;

pub(crate) use general::General;

use crate::discover::fold::Fold;
use crate::rules::{Policy, Verdict, check};
use crate::semantics::Flags;
use attempt::{Attempt, identity};
use scheme::{Scheme, schemes};
use spell::{Speller, Widths};
use statement::Statement;
use template::Template;
use tester::Tester;
use vocabulary::Vocabulary;
use world::World;

const WORLDS: usize = 900;
/// How many schemes may go to the checker.
const MAX_ATTEMPTS: usize = 6;

/// The most general rule that is found and proved: at worst the example itself.
pub(crate) fn generalize(fold: &Fold) -> Option<General> {
    let on_facts = fold.with_fact_for_structure().filter(|_| fold.symbols.is_empty());
    let on_facts = on_facts.and_then(|it| with_symbols(&Template::new(&it), true));
    let general = on_facts.or_else(|| with_symbols(&Template::new(fold), false));
    Some(general.or_else(|| with_same_constants(fold))?.with_variants())
}

/// The rule for the constants and operators of the example, at any widths if it holds there.
pub(crate) fn with_same_constants(fold: &Fold) -> Option<General> {
    let template = &Template::new(fold);
    [Widths::Named, Widths::Fixed].into_iter().find_map(|widths| {
        let speller = Speller::new(template, Scheme::literal(template), widths);
        let rule = identity(&speller.statement())?;
        check(&rule, Policy::QUICK).counterexample.is_none().then_some(())?;
        let verdict = Some(check(&rule, Policy::STANDARD)).filter(Verdict::holds)?;
        let is_bound = widths == Widths::Fixed && !template.classes.is_empty();
        let is_only_example = is_bound && fold.symbols.is_empty();
        Some(General { is_only_example, ..finish(speller, &verdict)? })
    })
}

/// `explains_all` allows no large literal.
fn with_symbols(template: &Template, explains_all: bool) -> Option<General> {
    template.terms.iter().all(|(_, term)| term.is_plain()).then_some(())?;
    let (vocabulary, mut tester) = (&Vocabulary::new(template), Tester::new(template));
    let worlds = World::sample(template, WORLDS, true);
    let is_explained =
        |it: &Scheme| it.exprs.iter().all(|expr| expr.size == 1 || !expr.is_number());
    let attempts = schemes(vocabulary, &mut tester)
        .into_iter()
        .filter(|scheme| !explains_all || is_explained(scheme))
        .filter_map(|scheme| Attempt::new(vocabulary, &mut tester, scheme, &worlds));
    let ranked = attempts.sorted_by(|a, b| b.generality.total_cmp(&a.generality));
    ranked.take(MAX_ATTEMPTS).filter_map(Attempt::prove).find_map(|(speller, verdict)| {
        let guard_note = weakest::note(&speller, &mut tester);
        Some(General { guard_note, ..finish(speller, &verdict)? })
    })
}

/// Adds the flags that survive, and frees the widths that were equal by chance.
fn finish(mut speller: Speller, verdict: &Verdict) -> Option<General> {
    let template = speller.template;
    let given: Flags = template.terms.iter().map(|(_, term)| term.flags()).collect();
    let is_as_proved = |statement: &Statement| {
        identity(statement).map(|it| check(&it, Policy::QUICK)).is_some_and(|it| {
            it.counterexample.is_none() && verdict.proved.iter().all(|mix| it.proved.contains(mix))
        })
    };
    for id in template.terms.cone(&[template.after]) {
        let allowed = template.terms[id].op().map_or(Flags::empty(), |op| op.allowed_flags());
        for flag in allowed - Flags::SAMESIGN - (Flags::MATH - given) {
            speller.flags.push((id, flag));
            if !is_as_proved(&speller.statement()) {
                speller.flags.pop();
            }
        }
    }
    let named = speller.statement().tidied();
    let loose = Speller { widths: Widths::Inferred, ..speller.clone() }.statement().tidied();
    let is_looser = speller.widths == Widths::Named
        && !loose.parts().iter().any(|it| matches!(it.text().as_bytes(), [b'i', b'A'..=b'Z']))
        && identity(&loose).zip(named.rule()).is_some_and(|(loose, named)| {
            (named.classes.len() + 1..=4).contains(&loose.classes.len())
                && check(&loose, Policy::QUICK).counterexample.is_none()
        });
    let loosened = is_looser.then(|| General::proved(&loose.text())).flatten();
    let loosened = loosened.filter(|it| it.verdict.open.is_empty() || !verdict.open.is_empty());
    loosened.or_else(|| General::proved(&named.text()))
}
