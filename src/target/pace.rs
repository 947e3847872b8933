//! Tells whether the machine code of a function has become worse.
//!
//! For size that is more instructions. For speed it is more work in any innermost loop, or at any
//! depth of loops, or more cycles in the scheduling model of `llvm-mca`.

use std::cmp::Ordering;
use std::fmt::Write;

use bstr::ByteSlice;
use itertools::Itertools;

use super::cost::Goal;
use super::listing::{Assembly, Nest};
use super::llvm::Tools;

/// How often a loop is taken to go round.
const TRIPS: f64 = 8.0;
/// How much more an instruction counts in the header of a loop, which no trip passes by.
const CERTAINTY: f64 = 0.5;
/// Enough for the chain from one trip to the next to outweigh filling the pipeline.
const SIMULATED_TRIPS: &str = "--iterations=24";

impl Assembly {
    /// What `goal` makes smaller.
    pub(crate) fn score(&self, goal: Goal) -> f64 {
        if goal != Goal::Speed {
            return self.instructions as f64;
        }
        let certain = |it: &Nest| f64::from(it.certain_weight) * TRIPS.powi(it.depth as i32);
        self.work_from(0) + CERTAINTY * self.nests.iter().map(certain).sum::<f64>()
    }

    /// As far as counting shows.
    pub(crate) fn is_no_worse_than(&self, old: &Assembly, goal: Goal) -> bool {
        if goal != Goal::Speed {
            return self.instructions <= old.instructions;
        }
        let weights = |code: &Assembly| code.innermost().map(|it| it.weight).collect();
        let deepest = self.nests.iter().map(|it| it.depth).max().unwrap_or(0);
        (0..=deepest).all(|it| self.work_from(it) <= old.work_from(it))
            && is_dominated(weights(self), weights(old))
    }

    /// As many instructions in another order run no faster, and may run slower.
    pub(crate) fn is_safe_beside(&self, old: &Assembly, goal: Goal) -> bool {
        goal != Goal::Speed || self.score(goal) < old.score(goal) || self.steps().eq(old.steps())
    }

    fn work_from(&self, depth: u32) -> f64 {
        let deeper = self.nests.iter().filter(|it| it.depth >= depth);
        deeper.map(|it| f64::from(it.weight) * TRIPS.powi((it.depth - depth) as i32)).sum()
    }

    fn innermost(&self) -> impl Iterator<Item = &Nest> {
        self.nests.iter().filter(|it| it.is_innermost)
    }

    /// The mnemonics.
    fn steps(&self) -> impl Iterator<Item = Option<&str>> {
        self.text.lines().filter(|it| it.starts_with('\t')).map(|it| it.split_whitespace().next())
    }
}

/// For each pair of new and old code: `Greater` if any innermost loop takes more cycles, and else
/// `Less` if one takes fewer. `None` if `llvm-mca` is missing, or has no model of the machine that
/// `flags` name.
pub(crate) fn compare_cycles(
    tools: &Tools,
    flags: &[String],
    pairs: &[[&Assembly; 2]],
) -> Option<Vec<Ordering>> {
    let changed = pairs.iter().map(|&[new, old]| [only_in(new, old), only_in(old, new)]);
    let changed = changed.collect_vec();
    let bodies = changed.iter().flatten().flatten().collect_vec();
    let mut cycles = if bodies.is_empty() { vec![] } else { simulate(tools, flags, &bodies)? };
    let compare = |sides: &[Vec<String>; 2]| {
        let [new, old] = sides.each_ref().map(|it| cycles.drain(..it.len()).collect_vec());
        let order = new.iter().sum::<u32>().cmp(&old.iter().sum());
        if is_dominated(new, old) { order } else { Ordering::Greater }
    };
    Some(changed.iter().map(compare).collect())
}

/// The innermost loops of `code` that `other` lacks. The simulation follows no branch, so every
/// label is one.
fn only_in(code: &Assembly, other: &Assembly) -> Vec<String> {
    let body = |nest: &Nest| {
        let operand = |it: &str| if it.contains("BB") { "block" } else { it }.to_string();
        let line = |it: &str| it.split_whitespace().map(operand).join(" ");
        nest.text.lines().map(line).join("\n")
    };
    let mut bodies = code.innermost().map(body).collect_vec();
    for same in other.innermost().map(body) {
        bodies.iter().position(|it| *it == same).map(|at| bodies.swap_remove(at));
    }
    bodies
}

fn simulate(tools: &Tools, flags: &[String], bodies: &[&String]) -> Option<Vec<u32>> {
    let mut source = String::new();
    for body in bodies {
        _ = writeln!(source, "# LLVM-MCA-BEGIN\n{body}\n# LLVM-MCA-END");
    }
    let fixed = [SIMULATED_TRIPS, "--all-views=0", "--summary-view", "--disable-symbolication"];
    let args = flags.iter().map(String::as_str).chain(fixed).collect_vec();
    let report = tools.run("llvm-mca", &args, source.as_bytes()).ok()?;
    let totals = report.lines().filter_map(|it| it.strip_prefix(b"Total Cycles:"));
    let cycles: Option<Vec<u32>> = totals.map(|it| it.trim().to_str().ok()?.parse().ok()).collect();
    cycles.filter(|it| it.len() == bodies.len())
}

/// Whether each of `new` can be matched with one of `old` that is no smaller. The back end may
/// put the loops in another order.
fn is_dominated(new: Vec<u32>, old: Vec<u32>) -> bool {
    let descending = |it: Vec<u32>| it.into_iter().sorted().rev();
    new.len() <= old.len() && descending(new).zip(descending(old)).all(|(new, old)| new <= old)
}
