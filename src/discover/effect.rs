//! What a find saves in real code: some of the functions in which it occurs go through the user's
//! `opt -O3` and `llc`, as they are and with the rule applied.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use indicatif::ProgressBar;
use itertools::Itertools;
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use super::catalog::Entry;
use super::corpus::{Corpus, Place};
use super::findings::{Effect, Saving};
use super::matcher::occurrence;
use super::occurrences::{Occurrences, find};
use super::opcodes::opcodes;
use super::patch::Plan;
use super::review::rules_of;
use crate::error::Error;
use crate::gate::region::View;
use crate::gate::{Edit, Gate};
use crate::ir::{Dialect, Edits, Module, write_module};
use crate::optimize::reachable;
use crate::rules::Rule;
use crate::solve::Prover;
use crate::target::llvm::Tools;
use crate::target::{Request, assemble};

/// How many functions are compiled for one find, and the most tokens that each may have.
const MAX_FUNCTIONS: usize = 4;
const MAX_FUNCTION_SIZE: usize = 15_000;

/// A rule, and how many instructions under its root must die for its patch to fire.
type Patch = (Arc<Rule>, usize);

/// Gives each of `entries` its effect. Returns the errors of the functions that were left out.
pub(crate) fn measure_effects(
    tools: &Tools,
    corpus: &Corpus,
    entries: &mut [&mut Entry],
    progress: &ProgressBar,
) -> Result<Vec<Error>, Error> {
    let patch =
        |rule: Arc<Rule>| (rule.clone(), rule.trees().map_or(0, |it| Plan::of(&it).dying.len()));
    let patches: Vec<Vec<Patch>> = entries
        .iter()
        .map(|it| Ok::<_, Error>(rules_of(it)?.into_iter().map(patch).collect()))
        .try_collect()?;
    let (name_to_places, _) =
        find(&patches.iter().flatten().map(|it| it.0.clone()).collect_vec(), corpus, progress);
    let firing = |(rule, least): &Patch| {
        let Occurrences { single_use, multi_use, dying, .. } = &name_to_places[&rule.name];
        let paying = multi_use.iter().zip(dying).filter(|it| it.1 >= least).map(|it| it.0);
        single_use.iter().chain(paying).collect_vec()
    };
    let places = patches.iter().map(|own| own.iter().flat_map(firing).collect_vec()).collect_vec();
    let chosen =
        places.iter().enumerate().flat_map(|(at, own)| busiest(own).map(move |it| (at, it)));
    let file_to_jobs: BTreeMap<_, _> =
        chosen.into_group_map_by(|it| &it.1.file).into_iter().collect();
    for (entry, own) in entries.iter_mut().zip(&places) {
        let project_to_occurrences =
            own.iter().map(|it| it.project.clone()).counts().into_iter().collect();
        entry.evidence.effect =
            Some(Effect { occurrences: own.len(), project_to_occurrences, ..Effect::default() });
    }
    progress.reset();
    progress.set_length(file_to_jobs.len() as u64);
    let mut errors = Vec::new();
    for (file, jobs) in file_to_jobs {
        let names = jobs.iter().map(|it| &*it.1.function).unique().collect_vec();
        let few = extracted(tools, &corpus.text_of(Path::new(file))?, &names)?;
        let alone = |&name: &&str| {
            Ok((name.to_string(), Compiled::of(tools, extracted(tools, &few, &[name])?, name)?))
        };
        let (name_to_baseline, failures): (BTreeMap<_, _>, Vec<Error>) =
            names.par_iter().map(alone).collect::<Vec<_>>().into_iter().partition_result();
        let saving = |&(at, place): &(usize, &Place)| {
            let Some(old) = name_to_baseline.get(&place.function) else { return Ok(None) };
            let Some(text) = applied(&old.text, &patches[at])? else { return Ok(None) };
            let (new, Place { file, function, .. }) =
                (Compiled::of(tools, text, &place.function)?, place.clone());
            Ok(Some((
                at,
                Saving {
                    file,
                    function,
                    ir_saved: old.ir - new.ir,
                    machine_saved: old.machine - new.machine,
                },
            )))
        };
        let (savings, more): (Vec<_>, Vec<Error>) =
            jobs.par_iter().map(saving).collect::<Vec<_>>().into_iter().partition_result();
        for (at, saving) in savings.into_iter().flatten() {
            entries[at].evidence.effect.get_or_insert_default().add(saving);
        }
        errors.extend(failures.into_iter().chain(more));
        progress.inc(1);
    }
    Ok(errors)
}

/// A place in each of the functions with the most occurrences, the projects taking turns.
fn busiest<'p>(places: &[&'p Place]) -> impl Iterator<Item = &'p Place> + use<'p> {
    let small = places.iter().copied().filter(|it| it.function_size <= MAX_FUNCTION_SIZE).sorted();
    let counted =
        small.dedup_by_with_count(|a, b| (&a.file, &a.function) == (&b.file, &b.function));
    let ranked = counted
        .sorted_by_key(|it| (Reverse(it.0), it.1.function_size))
        .map(|it| it.1)
        .collect_vec();
    let turn =
        |at: usize| ranked[..at].iter().filter(|it| it.project == ranked[at].project).count();
    let chosen = (0..ranked.len()).k_smallest_by_key(MAX_FUNCTIONS, |&at| (turn(at), at));
    chosen.map(|at| ranked[at]).collect_vec().into_iter()
}

/// The module with the bodies of only these functions.
fn extracted(tools: &Tools, module: &[u8], names: &[&str]) -> Result<Vec<u8>, Error> {
    let flags = names.iter().map(|name| format!("--func={name}")).collect_vec();
    tools.run("llvm-extract", &flags.iter().map(String::as_str).chain(["-S"]).collect_vec(), module)
}

/// A module with one function, and how many instructions LLVM makes of that.
struct Compiled {
    text: Vec<u8>,
    ir: i64,
    machine: i64,
}

impl Compiled {
    fn of(tools: &Tools, text: Vec<u8>, name: &str) -> Result<Compiled, Error> {
        let optimized = tools.run("opt", &["-S", "-O3"], &text)?;
        let ir = opcodes(&optimized)?.values().map(|it| it.len() as i64).sum();
        let code = assemble(tools, &Request::default(), &optimized)?;
        match code.iter().map(|it| it.instructions as i64).sum() {
            0 => Err(Error::Llvm(format!("llc wrote no code for @{name}"))),
            machine => Ok(Compiled { text, ir, machine }),
        }
    }
}

/// The module after the gate has made each change that the patches would, unless there is none.
fn applied(text: &[u8], patches: &[Patch]) -> Result<Option<Vec<u8>>, Error> {
    let module = Module::parse("the output of llvm-extract", text)?;
    let (dialect, mut edits, mut is_changed) = (Dialect::of(&module), Vec::new(), false);
    for definition in &module.definitions {
        let mut gate = Gate::new(module.function(definition)?, dialect, Prover::Auto);
        for (root, view) in reachable(gate.function()).into_iter().cartesian_product(View::ALL) {
            let Some((region, site)) = gate.cut(root, view, false) else { continue };
            let fires = |(rule, least): &Patch| {
                occurrence(rule, &region)?.ok().filter(|it| it.shared == 0 || it.dying >= *least)
            };
            if let Some(found) = patches.iter().find_map(fires) {
                is_changed |=
                    gate.admit(Edit::Replace { site: &site, proof: &found.proof }).is_ok();
            }
        }
        edits.push(Edits::of(&gate.finish(), dialect));
    }
    Ok(is_changed.then(|| write_module(&module, edits)))
}
