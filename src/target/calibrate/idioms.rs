//! Probes made from the rules: the very programs between which the optimizer has to choose.
//!
//! Random programs seldom hold the idioms that a back end knows, or the sharing in an expansion.

use itertools::Itertools;
use smallvec::SmallVec;

use super::probe::Probe;
use super::random::Random;
use crate::rules::{Instance, Rule, RuleSet};
use crate::semantics::term::{Head, Term, TermId};
use crate::semantics::{Flags, Int, evaluate};

/// The percentage of pairs that come from the rules for machines.
const FOR_MACHINES: u32 = 80;

/// Draws of widths, and then of constants, before a rule is given up.
const TRIES: usize = 40;
const CONSTANT_TRIES: usize = 300;

/// Endless pairs of equivalent programs, the canonical one first. The rules for machines come up
/// most, since they apply to nearly every program.
pub(super) fn pairs(seed: u64) -> impl Iterator<Item = [Probe; 2]> {
    let (for_machines, others): (Vec<&Rule>, Vec<&Rule>) = RuleSet::builtin()
        .rules()
        .iter()
        .map(|rule| &**rule)
        .filter(|rule| rule.is_on_integers())
        .partition(|rule| rule.is_for_machines);
    let mut random = Random::new(seed);
    let draw = move || {
        let lowers = random.chance(FOR_MACHINES);
        let rule = random.rng.choice(if lowers { &for_machines } else { &others })?;
        let mut pair = sides(&mut random, rule)?;
        pair.rotate_left(usize::from(!lowers));
        pair.iter().all(|side| random.is_lively(side)).then_some(pair)
    };
    std::iter::repeat_with(draw).flatten()
}

/// The two sides of `rule` at random widths and constants, in the same random surroundings.
fn sides(random: &mut Random, rule: &Rule) -> Option<[Probe; 2]> {
    let instance = (0..TRIES).find_map(|_| {
        let widths = rule.classes.iter().map(|fixed| fixed.unwrap_or_else(|| random.width()));
        rule.instantiate(&widths.collect_vec())
    })?;
    let (variables, constants) =
        (0..CONSTANT_TRIES).find_map(|_| constants(random, rule, &instance))?;

    let mut ids: Vec<TermId> = Vec::new();
    for ((_, term), constant) in instance.terms.iter().zip(constants) {
        let args = term.args.iter().map(|arg| ids[arg.index()]).collect();
        ids.push(match (constant, term.head) {
            (Some(value), _) => random.probe.terms.constant(term.width, value),
            (None, Head::Op(op, flags)) => {
                let head = Head::Op(op, flags & Flags::POISON);
                random.probe.terms.intern(Term { head, width: term.width, args, lanes: None })
            }
            _ if random.chance(25 / variables) => random.value(term.width, 1),
            _ => random.probe.input(term.width),
        });
    }
    // A part of the left side may have another user, and so stay on both sides.
    let stored = random.inner_value(ids[instance.lhs.index()]);
    let (program, surroundings) = (std::mem::take(&mut random.probe), random.rng.u64(..));
    Some([instance.lhs, instance.rhs].map(|side| {
        let mut random = Random { probe: program.clone(), ..Random::new(surroundings) };
        let root = ids[side.index()];
        let root = if random.chance(20) { random.reader(root) } else { root };
        Probe { stored, ..random.finish(root) }
    }))
}

/// The number of variables that stay values, and the value of each term that is then constant.
/// `None` if a guard is false.
fn constants(
    random: &mut Random,
    rule: &Rule,
    instance: &Instance,
) -> Option<(u32, Vec<Option<u128>>)> {
    let is_amount = |id: TermId| {
        instance
            .terms
            .iter()
            .any(|(_, term)| term.op().is_some_and(|op| op.shifts()) && term.args[1] == id)
    };
    let mut values: Vec<Option<u128>> = Vec::new();
    let (mut variables, mut last) = (0, None);
    for (id, term) in instance.terms.iter() {
        let value = match term.head {
            Head::Const(value) => Some(value),
            Head::Input(at)
                if rule.variables[at as usize].is_constant()
                    || (variables > 0 && random.chance(20)) =>
            {
                last = Some(match last {
                    _ if is_amount(id) => random.amount(term.width),
                    Some(last) if random.chance(50) => related(random, last),
                    _ => random.constant(term.width),
                });
                last.map(|value| Int::new(term.width, value).value)
            }
            Head::Input(_) => {
                variables += 1;
                None
            }
            Head::Op(op, _) => {
                let number =
                    |&arg: &TermId| Some(Int::new(instance.terms[arg].width, values[arg.index()]?));
                let args: Option<SmallVec<[Int; 3]>> = term.args.iter().map(number).collect();
                args.map(|args| evaluate(op, term.width, &args))
            }
        };
        values.push(value);
    }
    let holds = instance.guards.iter().all(|guard| values[guard.index()] != Some(0));
    holds.then_some((variables.max(1), values))
}

/// A constant that stands to `other` as guards often demand.
fn related(random: &mut Random, other: u128) -> u128 {
    let choices = [
        other.wrapping_add(1),
        other.wrapping_sub(1),
        !other,
        other.wrapping_neg(),
        other << 1,
        other,
    ];
    choices[random.rng.usize(..choices.len())]
}
