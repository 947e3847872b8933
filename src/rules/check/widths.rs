//! The mixes of widths at which a rule is checked.
//!
//! Invariant: mixes come narrowest first, and the rule exists at each.

use itertools::Itertools;

use super::policy::{Policy, Reach, Size};
use crate::rules::rule::{Instance, Rule};
use crate::semantics::term::Term;
use crate::semantics::{MAX_WIDTH, Op};

/// A width for each class that a rule leaves free, in the order of first use.
pub(crate) type Mix = Vec<u32>;

const NARROW: [u32; 8] = [1, 2, 3, 4, 5, 6, 7, 8];
/// For three classes or more, whose narrow mixes would be too many.
const FEW_NARROW: [u32; 5] = [1, 2, 3, 4, 8];
const WIDE: [u32; 5] = [1, 8, 16, 32, 64];
/// For a rule on vectors, whose every lane is a case: the widths, and the numbers of lanes.
/// The second are for one that exists at none of the first.
const AMONG_VECTORS: [[&[u32]; 2]; 2] =
    [[&[1, 8, 32], &[2, 4]], [&WIDE, &[1, 2, 3, 4, 8, 16, 32, 64]]];
/// A product of widths that is larger than this is sampled.
const MAX_MIXES: usize = 700;

pub(super) fn is_narrow(mix: &Mix) -> bool {
    mix.iter().all(|width| NARROW.contains(width))
}

pub(super) fn is_standard(mix: &Mix) -> bool {
    is_narrow(mix) || mix.iter().all(|width| WIDE.contains(width))
}

pub(super) fn size(mix: &Mix, instance: &Instance) -> Size {
    let is_float = |term: &Term| term.op().is_some_and(Op::is_float) || term.can_vary();
    match () {
        () if instance.terms.iter().any(|(_, term)| is_float(term)) => Size::Floats,
        () if is_narrow(mix) => Size::Narrow,
        () if is_standard(mix) || instance.terms.iter().any(|it| !it.1.is_plain()) => Size::Wide,
        () => Size::Unusual,
    }
}

pub(super) fn mixes(rule: &Rule, policy: Policy) -> impl Iterator<Item = (Mix, Instance)> {
    let mut all =
        if rule.crosses_lanes() { among_vectors(rule) } else { among_scalars(rule, policy) };
    all.sort_by_cached_key(|mix| (mix.iter().max().copied(), mix.clone()));
    all.dedup();
    all.into_iter().filter_map(move |mix| {
        let mut instance = instantiate(rule, &mix)?;
        for variable in &mut instance.variables {
            variable.undef &= policy.undef;
            variable.poison &= policy.poison;
        }
        Some((mix, instance))
    })
}

fn among_vectors(rule: &Rule) -> Vec<Mix> {
    let (widths, lanes) = rule.classes.split_at(rule.first_lanes);
    let free = |classes: &[Option<u32>]| classes.iter().filter(|fixed| fixed.is_none()).count();
    let among = |[some_widths, some_lanes]: [&[u32]; 2]| {
        let all = product(some_widths, free(widths))
            .into_iter()
            .cartesian_product(product(some_lanes, free(lanes)))
            .map(|(widths, lanes)| [widths, lanes].concat());
        all.filter(|mix| instantiate(rule, mix).is_some()).take(MAX_MIXES).collect_vec()
    };
    AMONG_VECTORS.into_iter().map(among).find(|all| !all.is_empty()).unwrap_or_default()
}

fn among_scalars(rule: &Rule, policy: Policy) -> Vec<Mix> {
    let free = rule.classes.iter().filter(|fixed| fixed.is_none()).count();
    let exists = |mix: &Mix| instantiate(rule, mix).is_some();
    let mut all = product(if free <= 2 { &NARROW } else { &FEW_NARROW }, free);
    all.extend(product(&WIDE, free));
    if policy.reach == Reach::AllWidths || !all.iter().any(exists) {
        // Each class takes each width, with the others as close to it as the rule allows.
        let last =
            if policy.reach == Reach::AllWidths && all.iter().any(exists) { 64 } else { MAX_WIDTH };
        for (class, width) in (0..free).cartesian_product((1..=last).chain([MAX_WIDTH])) {
            let near = [width * 2, width / 2, width + 1, width - 1, width, 8, 1, MAX_WIDTH];
            let near = near.into_iter().filter(|it| (1..=MAX_WIDTH).contains(it)).collect_vec();
            let mut around =
                product(&near, free - 1).into_iter().update(|it| it.insert(class, width));
            all.extend(around.find(exists));
        }
    }
    if free == 2 && !all.iter().any(exists) {
        let pairs = (1..=MAX_WIDTH).cartesian_product(1..=MAX_WIDTH);
        all.extend(pairs.map(|(first, second)| vec![first, second]).filter(exists).take(MAX_MIXES));
    }
    all
}

fn instantiate(rule: &Rule, mix: &[u32]) -> Option<Instance> {
    rule.as_written(&rule.widths_at(mix)?)
}

fn product(widths: &[u32], classes: usize) -> Vec<Mix> {
    if widths.len().checked_pow(classes as u32).is_some_and(|count| count <= MAX_MIXES) {
        return vec![widths.iter().copied(); classes]
            .into_iter()
            .multi_cartesian_product()
            .collect();
    }
    let mut rng = fastrand::Rng::with_seed(0);
    let mut sample = || (0..classes).map(|_| widths[rng.usize(..widths.len())]).collect();
    (0..MAX_MIXES).map(|_| sample()).collect()
}

/// Spells mixes exactly, joining runs of the last width: `1-8, 16` or `1/2-8, 8/16`.
pub(crate) fn spell_widths(mixes: &[Mix]) -> String {
    let runs = mixes.iter().sorted().map(|mix| (mix, mix.last()));
    let runs = runs.coalesce(|(first, end), (next, start)| {
        let follows = end.map(|end| end + 1) == start.copied()
            && first.split_last().map(|it| it.1) == next.split_last().map(|it| it.1);
        if follows { Ok((first, start)) } else { Err(((first, end), (next, start))) }
    });
    let spell = |(first, end): (&Mix, Option<&u32>)| match end {
        None => "its fixed widths".to_string(),
        Some(end) if first.last() == Some(end) => first.iter().join("/"),
        Some(end) => format!("{}-{end}", first.iter().join("/")),
    };
    runs.map(spell).join(", ")
}
