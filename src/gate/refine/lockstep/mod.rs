//! Proofs piece by piece, with loops by induction.
//!
//! The target is held against the source one step at a time, and each step is a small query. A
//! proof rests on guesses, which are all checked; where one fails, the next is tried.
//!
//! Invariant: every fact that a query may use is true of every defined run of the source.

mod invariants;

use std::time::Instant;

use rustc_hash::FxHashSet;

use super::code::function::Code;
use super::code::pairing::{Cuts, likeliest_cuts, pair_loops};
use super::encode::encoder::{Adoption, Encoder, Failure, Plan};
use super::encode::record::Record;
use super::encode::setting::{Setting, TARGET};
use super::model::world::World;
use super::pair::Options;
use super::report::Difference;
use crate::solve::Formula;

/// How often other relations are tried for the values that loops carry.
const MAX_GUESSES: u32 = 6;
/// How often the proof starts again with other cuts.
const MAX_ATTEMPTS: u32 = 6;

/// The scripts of the proof, if the options keep them. An error says what was not proved.
pub(super) fn prove(
    codes: [&Code; 2],
    options: Options,
    deadline: Option<Instant>,
    mut work: u64,
) -> Result<Vec<String>, String> {
    let (mut partners, mut alone) = pair_loops(codes);
    let mut furthest: Option<Failure> = None;
    for _ in 0..MAX_ATTEMPTS {
        let mut world = World::new(Formula::tidy(), options, false);
        (world.work_left, world.deadline) = (work, deadline);
        let plan = Plan { alone: alone.clone(), ..Plan::default() };
        let failure = match prove_with(&mut world, codes, &likeliest_cuts(&partners), plan) {
            Ok(None) => return Ok(world.scripts),
            Ok(Some(failure)) => failure,
            Err(reason) if furthest.is_none() => return Err(reason),
            Err(_) => break,
        };
        if world.is_exhausted() && furthest.is_none() {
            return Err(format!("the budget ran out at {}", codes[TARGET].place(failure.id)));
        }
        (work, furthest) = (world.work_left, Some(failure.or_further(furthest)));
        let block = codes[TARGET].function[failure.id].block;
        let around =
            partners.iter_mut().filter(|it| it.cuts.len() > 1 && it.blocks.contains(&block));
        match around.min_by_key(|it| it.blocks.len()) {
            _ if world.is_exhausted() => break,
            Some(innermost) => _ = innermost.cuts.pop(),
            None if alone.is_empty() => break,
            None => alone.clear(),
        }
    }
    Err(describe(codes[TARGET], furthest.expect("an attempt has failed")))
}

/// `None` if the pair is proved, or else the furthest step that was reached.
fn prove_with(
    world: &mut World,
    codes: [&Code; 2],
    cuts: &Cuts,
    mut plan: Plan,
) -> Result<Option<Failure>, String> {
    let setting = Setting::new(world, codes, cuts, &[])?;
    let mut encoder = Encoder::new(world, &setting, &plan, None);
    encoder.run()?;
    let (source, mut studied) = (encoder.record, FxHashSet::default());
    if source.trips.iter().any(|it| it.event.is_none()) {
        study(world, &source, None, &mut studied);
        invariants::end_lone_loops(world, &setting, &source)?;
    }
    let (mut furthest, mut guesses) = (None, 0);
    loop {
        let mut target = Encoder::new(world, &setting, &plan, Some(&source));
        target.run()?;
        let (Some(failure), broken) = (target.failure, target.broken) else { return Ok(None) };
        if world.is_exhausted() {
            return Ok(Some(failure.or_further(furthest)));
        }
        furthest = Some(failure.or_further(furthest));
        if study(world, &source, failure.trip, &mut studied) {
            continue;
        }
        if !broken.is_empty() && guesses < MAX_GUESSES && plan.adoption == Adoption::Any {
            broken.into_iter().for_each(|it| *plan.subject_to_failures.entry(it).or_default() += 1);
            guesses += 1;
        } else if plan.adoption != Adoption::None {
            let is_first = plan.adoption == Adoption::Any;
            let adoption = if is_first { Adoption::Counterparts } else { Adoption::None };
            plan = Plan { adoption, alone: plan.alone, ..Plan::default() };
        } else {
            return Ok(furthest);
        }
    }
}

/// Looks for invariants of the nest of loops that `trip` is in, or else of all, unless that has
/// been done. Returns whether it found any.
fn study(
    world: &mut World,
    source: &Record,
    trip: Option<usize>,
    studied: &mut FxHashSet<usize>,
) -> bool {
    let root =
        |trip: usize| std::iter::successors(Some(trip), |&it| source.trips[it].parent).last();
    let nest = (0..source.trips.len())
        .filter(|&it| trip.is_none_or(|trip| root(it) == root(trip)) && studied.insert(it));
    let (nest, known) = (nest.collect::<Vec<_>>(), world.facts.guarded);
    // An outer loop's invariants may rest on those of an inner one, and the other way round.
    let inner = nest.iter().rev().filter(|&&it| source.trips[it].parent.is_some());
    for &at in inner.chain(&nest) {
        invariants::find(world, &source.trips[at]);
    }
    world.facts.guarded > known
}

fn describe(target: &Code, failure: Failure) -> String {
    let what = match failure.difference {
        Difference::Ub => "may be undefined where the source is not",
        Difference::Calls => "was not matched with a step of the source",
        Difference::Memory => "may find other memory than in the source",
        Difference::Poison | Difference::Value | Difference::Undef => {
            "was not proved to refine the source's value"
        }
    };
    format!("{} {what}", target.place(failure.id))
}
