//! Lets the back end judge each changed function, and keeps the changes that it rewards.
//!
//! A function that loses with all its changes is made again with some of them, a group at a time.
//!
//! Invariant: a function that is changed has been compiled just as it is given out.

use std::cmp::Ordering;

use itertools::Itertools;
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};
use rustc_hash::{FxHashMap, FxHashSet};
use similar::TextDiff;

use super::report::Machine;
use super::trail::Trail;
use super::{Attempt, Engine, Job, Options, Run};
use crate::error::Error;
use crate::ir::{Definition, Edits, InstId, write_module};
use crate::search::Effort;
use crate::target::llvm::Tools;
use crate::target::{Assembly, Backend, Goal, compare_cycles};

/// How many more times a function may be compiled. Further rounds gain little, and each takes
/// longer than the search did.
const ROUNDS: usize = 2;
/// The same at `--effort max`, and how many of its instructions may then be compiled in all.
const MAX_ROUNDS: usize = 24;
const MAX_INSTRUCTIONS: usize = 100_000;

/// Whether the back end judges.
#[derive(Clone, Copy, Debug, Default, clap::Args)]
pub(crate) struct Measure {
    /// Insist on llc as the judge, also under --cost ir, and let no function's machine code grow
    #[arg(long)]
    pub(crate) measure: bool,
    /// Trust the cost tables alone, even where llc is installed
    #[arg(long, conflicts_with = "measure")]
    pub(crate) no_measure: bool,
}

impl Measure {
    /// The atomic optimizer adds instructions to save traffic, which no count of them shows.
    pub(crate) fn uses(self, backend: &Backend, options: &Options) -> bool {
        let is_wanted =
            !self.no_measure && options.cost != Some(Goal::Ir) && !options.amdgpu_atomics;
        self.measure || (is_wanted && backend.exists())
    }
}

/// The changed function at `at`, and the best of it so far.
struct Contest {
    at: usize,
    /// The flags for `llvm-mca`.
    machine: Vec<String>,
    goal: Goal,
    original: Assembly,
    best: Option<(Attempt, Assembly)>,
    /// The sites of the changes that have yet to be taken in or out of the best.
    groups: Vec<Vec<InstId>>,
}

impl Job<'_> {
    /// `run` with only the changes that make no machine code worse. Under `insists`, that holds
    /// for every function, and also for its size.
    pub(super) fn measure(
        &self,
        engine: &Engine,
        backend: &Backend,
        insists: bool,
        mut run: Run,
    ) -> Result<Run, Error> {
        let is_open =
            |it: &Attempt| it.is_changed() && !it.is_recalled && (insists || it.model.is_judged());
        let firsts = run.iter().enumerate().filter(|it| is_open(it.1));
        let firsts = firsts.map(|(at, it)| (at, it.clone())).collect_vec();
        let unchanged = Edits::default();
        let (old, new) = rayon::join(
            || self.compile(backend, firsts.iter().map(|it| (it.0, &unchanged))),
            || self.compile(backend, firsts.iter().map(|it| (it.0, &it.1.edits))),
        );
        let (mut contests, mut entries) = (Vec::new(), Vec::new());
        for ((at, first), old, new) in itertools::izip!(firsts, old?, new?) {
            // No code is made of a function that is only there to be inlined.
            run[at].take_back();
            if let Some(original) = old {
                contests.push(self.contest(engine, at, &first, original)?);
                entries.push(new.map(|code| (first, code)));
            }
        }
        decide(&backend.tools, insists, &mut contests, entries);
        let is_thorough = engine.effort == Effort::Max;
        contests
            .iter_mut()
            .filter(|it| it.best.is_some() && !is_thorough)
            .for_each(|it| it.groups.clear());
        while contests.iter().any(|it| !it.groups.is_empty()) {
            let entries = self.next_entries(engine, backend, &mut contests)?;
            decide(&backend.tools, insists, &mut contests, entries);
        }
        for Contest { at, original, best, .. } in contests {
            let Some((mut best, code)) = best else { continue };
            let refused = run[at].report.counts.refused.saturating_sub(best.report.changes.len());
            best.report.counts =
                run[at].report.counts.with_outcome_of(&best.report.counts, refused);
            best.report.machine = Some(machine(&original, &code));
            run[at] = best;
        }
        Ok(run)
    }

    fn contest(
        &self,
        engine: &Engine,
        at: usize,
        first: &Attempt,
        original: Assembly,
    ) -> Result<Contest, Error> {
        let most = if engine.effort == Effort::Max { MAX_ROUNDS } else { ROUNDS };
        let rounds =
            (MAX_INSTRUCTIONS / first.report.counts.instructions_before).clamp(ROUNDS, most);
        // Changes of one kind tend to win or lose together.
        let kinds = first.report.changes.iter().map(|it| (it.found_by as u8, it.kind()));
        let sites = kinds.zip(&first.sites).sorted().map(|it| *it.1).unique().collect_vec();
        let groups = sites.chunks(sites.len().div_ceil(rounds).max(1)).map(<[_]>::to_vec);
        Ok(Contest {
            at,
            machine: self.target.machine_flags(&self.function(self.selected[at])?),
            goal: first.model.goal(),
            original,
            best: None,
            groups: groups.filter(|_| sites.len() > 1).collect(),
        })
    }

    /// The best of each contest, with its next group taken in or out.
    fn next_entries(
        &self,
        engine: &Engine,
        backend: &Backend,
        contests: &mut [Contest],
    ) -> Result<Vec<Option<(Attempt, Assembly)>>, Error> {
        let choose = |contest: &mut Contest| {
            let group: FxHashSet<InstId> = contest.groups.pop()?.into_iter().collect();
            let kept = contest.best.iter().flat_map(|it| it.0.sites.iter().copied()).collect();
            Some((contest.at, &group ^ &kept))
        };
        let choices = contests.iter_mut().map(choose).collect_vec();
        let make = |(at, sites): &(usize, FxHashSet<InstId>)| {
            let definition = self.selected[*at];
            let trail = Trail::along(sites.iter().copied(), None);
            Ok((*at, self.attempt(engine, definition, self.function(definition)?, trail)))
        };
        let attempts = choices.par_iter().map(|it| it.as_ref().map(make).transpose());
        let mut attempts = attempts.collect::<Result<Vec<_>, Error>>()?;
        attempts.iter_mut().for_each(|it| _ = it.take_if(|it| !it.1.is_changed()));
        let edits = attempts.iter().flatten().map(|(at, it)| (*at, &it.edits));
        let mut codes = self.compile(backend, edits)?.into_iter();
        Ok(attempts.into_iter().map(|it| Some((it?.1, codes.next()??))).collect())
    }

    /// The machine code of the selected functions at these positions, with these edits.
    fn compile<'e>(
        &self,
        backend: &Backend,
        versions: impl Iterator<Item = (usize, &'e Edits)>,
    ) -> Result<Vec<Option<Assembly>>, Error> {
        let (names, edits): (Vec<&str>, Vec<Edits>) =
            versions.map(|(at, edits)| (self.selected[at].name.as_str(), edits.clone())).unzip();
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let wanted: FxHashSet<&str> = names.iter().copied().collect();
        let is_other = |it: &&Definition| !wanted.contains(it.name.as_str());
        let others = self.module.definitions.iter().filter(is_other);
        let edits = others.map(|it| Edits::emptying(self.module, it)).chain(edits).collect();
        let codes = backend.assemble(&self.options.request(), &write_module(self.module, edits))?;
        let mut name_to_code: FxHashMap<_, _> =
            codes.into_iter().map(|it| (it.name.clone(), it)).collect();
        // A leading 1 in a name only turns off the mangling of its symbol.
        Ok(names.iter().map(|it| name_to_code.remove(it.trim_start_matches('\u{1}'))).collect())
    }
}

/// Makes each entry the best of its contest if it is no worse than the original, and beats the rest.
fn decide(
    tools: &Tools,
    insists: bool,
    contests: &mut [Contest],
    entries: Vec<Option<(Attempt, Assembly)>>,
) {
    let counts_well = |(contest, (_, code)): &(&mut Contest, (Attempt, Assembly))| {
        let (goal, original) = (contest.goal, &contest.original);
        code.is_no_worse_than(original, goal)
            && (!insists || code.instructions <= original.instructions)
            && contest.best.as_ref().is_none_or(|best| code.score(goal) < best.1.score(goal))
    };
    let entries = contests.iter_mut().zip(entries).filter_map(|(it, entry)| Some((it, entry?)));
    let timed = |it: &(&mut Contest, _)| (it.0.goal == Goal::Speed).then(|| it.0.machine.clone());
    for (machine, entries) in entries.filter(counts_well).into_group_map_by(timed) {
        let pairs = entries.iter().map(|(contest, (_, code))| [code, &contest.original]);
        let cycles = machine.and_then(|flags| compare_cycles(tools, &flags, &pairs.collect_vec()));
        for (at, (contest, entry)) in entries.into_iter().enumerate() {
            let is_kept = match cycles.as_ref().map_or(Ordering::Equal, |it| it[at]) {
                Ordering::Equal => entry.1.is_safe_beside(&contest.original, contest.goal),
                order => order.is_lt(),
            };
            if is_kept {
                contest.best = Some(entry);
            }
        }
    }
}

fn machine(old: &Assembly, new: &Assembly) -> Machine {
    Machine {
        instructions_before: old.instructions,
        instructions_after: new.instructions,
        diff: TextDiff::from_lines(&old.text, &new.text).unified_diff().to_string(),
    }
}
