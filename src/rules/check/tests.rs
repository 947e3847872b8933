//! The built-in rules, and the checker against exhaustive evaluation on mutants of them.

use itertools::Itertools;
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use super::cases::plain_case;
use super::policy::{Policy, Reach};
use super::verdict::check;
use super::widths::mixes;
use super::{check_all, enumerate};
use crate::rules::rule::{Instance, Node, NodeKind, Rule};
use crate::rules::set::RuleSet;
use crate::semantics::term::{Head, TermId};
use crate::semantics::{Concrete, Flags, Form, Int, Op, creates_poison, evaluate, undefined};

const MUTANTS: usize = 800;
/// An instance is labelled if its inputs have at most this many bits in all.
const MAX_INPUT_BITS: u32 = 10;

#[test]
fn built_in_rules_are_proved_and_can_fire() {
    let rules = RuleSet::builtin().rules();
    let reviews = check_all(rules, Policy { reach: Reach::Narrow, ..Policy::STANDARD }, |_| {});
    let faulty = rules.iter().zip(reviews).filter(|(rule, review)| {
        // A rule that exists only at wide widths may need the solver.
        let holds = review.verdict.holds() || check(rule, Policy::STANDARD).holds();
        !holds || !review.flaws.is_empty()
    });
    let report = faulty.map(|(rule, review)| format!("{}: {review:?}", rule.name)).join("\n");
    assert!(report.is_empty(), "{report}");
}

#[test]
fn no_built_in_identity_is_a_refinement() {
    let identities = RuleSet::builtin().rules().iter().filter(|rule| rule.is_identity);
    let claims = identities.map(|rule| Rule { is_identity: false, ..Rule::clone(rule) });
    let claims = claims.collect_vec();
    let holds = |rule: &&Rule| check(rule, Policy::QUICK).holds();
    let needless: Vec<_> = claims.par_iter().filter(holds).map(|rule| &rule.name).collect();
    assert!(!claims.is_empty() && needless.is_empty(), "{needless:?}");
}

#[test]
fn every_wrong_mutant_is_refuted() {
    let mut rng = fastrand::Rng::with_seed(3);
    let rules = RuleSet::builtin().rules();
    let freezes = |it: &Node| matches!(it.kind, NodeKind::Op(Op::Freeze, _));
    let rules = rules
        .iter()
        .filter(|rule| rule.is_on_integers() && !rule.nodes.iter().any(freezes))
        .collect_vec();
    let mutants =
        std::iter::repeat_with(|| mutate(&rules[rng.usize(..rules.len())].as_identity(), &mut rng));
    let mutants = mutants.flatten().take(MUTANTS).collect_vec();
    let label = |(kind, mutant): &(&'static str, Rule)| {
        let verdict = check(mutant, Policy::QUICK);
        let mut is_wrong = false;
        for (mix, instance) in mixes(mutant, Policy::QUICK) {
            let Some(holds) = holds_everywhere(&instance) else { continue };
            let blamed = verdict.counterexample.as_ref().is_some_and(|it| it.widths == mix);
            let agrees = if holds { !blamed } else { !verdict.proved.contains(&mix) };
            assert!(agrees, "{kind} in {} at {mix:?}: {verdict:?}", mutant.text);
            let case = plain_case(&instance).unwrap();
            if enumerate::is_feasible(&case) {
                let found = enumerate::counterexample(&case);
                assert_eq!(found.is_none(), holds, "{kind} in {} at {mix:?}", mutant.text);
            }
            is_wrong |= !holds;
        }
        assert!(!is_wrong || verdict.counterexample.is_some(), "{kind} in {}", mutant.text);
        (*kind, is_wrong)
    };
    let counts = mutants.par_iter().map(label).collect::<Vec<_>>().into_iter().counts();
    println!("mutants by kind and wrongness: {counts:?}");
    for kind in ["dropped guard", "swapped predicate", "toggled flag"] {
        assert!(counts[&(kind, true)] >= 50, "too few wrong mutants: {counts:?}");
    }
}

fn mutate(rule: &Rule, rng: &mut fastrand::Rng) -> Option<(&'static str, Rule)> {
    if rng.u8(..10) == 0 {
        return Some(("dropped guard", rule.without_guard(rng.choice(0..rule.guards.len())?)));
    }
    let mut mutant = rule.clone();
    let node = &mut mutant.nodes[rng.usize(..=rule.rhs)];
    let NodeKind::Op(op, flags) = &mut node.kind else { return None };
    if op.form() == Form::Predicate {
        let others = Op::ON_INTEGERS.iter().filter(|it| it.form() == Form::Predicate && *it != op);
        *op = *rng.choice(others.collect_vec())?;
        return Some(("swapped predicate", mutant));
    }
    flags.toggle(rng.choice(op.allowed_flags().iter().collect_vec())?);
    Some(("toggled flag", mutant))
}

/// `None` if there are too many inputs to try.
fn holds_everywhere(instance: &Instance) -> Option<bool> {
    let mut widths = vec![0; instance.variables.len()];
    for (_, term) in instance.terms.iter() {
        if let Head::Input(index) = term.head {
            widths[index as usize] = term.width;
        }
    }
    let mut all = widths.iter().map(|&width| 0..1u128 << width.min(64)).multi_cartesian_product();
    (widths.iter().sum::<u32>() <= MAX_INPUT_BITS).then(|| {
        all.all(|inputs| {
            let of = |id| interpret(instance, id, &inputs);
            let (left, right) = (of(instance.lhs), of(instance.rhs));
            let applies = instance.guards.iter().all(|&guard| of(guard).bits.is_true());
            let fine = |side: &Seen| !side.poison && !side.undefined;
            !applies || !fine(&left) || fine(&right) && left.bits == right.bits
        })
    })
}

struct Seen {
    bits: Int,
    varies: bool,
    poison: bool,
    undefined: bool,
}

/// A reading of rules that shares no code with the checker's.
fn interpret(instance: &Instance, id: TermId, inputs: &[u128]) -> Seen {
    let term = &instance.terms[id];
    let plain = |bits, varies| Seen {
        bits: Int::new(term.width, bits),
        varies,
        poison: false,
        undefined: false,
    };
    let (op, flags): (Op, Flags) = match term.head {
        Head::Input(at) => {
            return plain(inputs[at as usize], instance.variables[at as usize].is_value);
        }
        Head::Const(bits) => return plain(bits, false),
        Head::Op(op, flags) => (op, flags),
    };
    let args = term.args.iter().map(|&arg| interpret(instance, arg, inputs)).collect_vec();
    let bits = args.iter().map(|arg| arg.bits).collect_vec();
    let mut seen = plain(evaluate(op, term.width, &bits), args.iter().any(|arg| arg.varies));
    let d = &mut Concrete::new();
    let unchosen = (op == Op::Select).then(|| if bits[0].is_true() { 2 } else { 1 });
    seen.poison = args.iter().enumerate().any(|(at, arg)| arg.poison && Some(at) != unchosen)
        || seen.varies && creates_poison(d, op, flags, term.width, &bits).is_true();
    let may_overflow = || {
        args[0].poison
            && matches!(op, Op::SDiv | Op::SRem)
            && bits[1] == Int::new(term.width, u128::MAX)
    };
    seen.undefined = args.iter().any(|arg| arg.undefined)
        || seen.varies && undefined(d, op, &bits).is_true()
        || op.divides() && (args[1].poison || may_overflow());
    seen
}
