//! What a run of the optimizer did. As JSON, this is the file that `--report` writes.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;
use serde::Serialize;

use crate::gate::axioms::Axiom;
use crate::search::Effort;
use crate::solve::Method;

pub(crate) const REPORT_VERSION: u32 = 1;
/// The verdict of a change that is not bit-exact.
pub(super) const OVER_REALS: &str = "proved-over-reals";

/// The changes to one module, with their evidence.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this format. Later versions only add fields.
    pub version: u32,
    /// The version of peepsat.
    pub peepsat: &'static str,
    /// The name of the input.
    pub file: String,
    /// The major version of the LLVM that the output is written for.
    pub llvm_version: u32,
    /// How hard the search was.
    pub effort: Effort,
    /// What the user should know, such as that the target has no cost table.
    pub notes: Vec<String>,
    /// The axioms that some change rests on.
    pub axioms: Vec<Axiom>,
    /// The sums over `functions`.
    pub totals: Counts,
    /// Every function that was looked at, in the order of the text.
    pub functions: Vec<FunctionReport>,
}

/// The changes to one function.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FunctionReport {
    /// Without the `@`.
    pub name: String,
    /// The line of `define` in the input.
    pub line: usize,
    /// The name of the cost model.
    pub cost_model: String,
    /// What happened to the function's regions.
    pub counts: Counts,
    /// In the order in which they were made.
    pub changes: Vec<Change>,
    /// Advice: the loops in which peeling would settle a minimum or a maximum.
    pub peeling: Vec<Peeling>,
    /// What the back end makes of it, if that judged its changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub machine: Option<Machine>,
}

/// The machine code of a function, without its changes and with them.
#[derive(Clone, Debug, Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Machine {
    /// Machine instructions without the changes.
    pub instructions_before: usize,
    /// And with them.
    pub instructions_after: usize,
    /// The hunks of a unified diff of the assembly.
    pub diff: String,
}

/// A minimum or maximum that is one of its operands in all but the first iterations of a loop.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Peeling {
    /// The name of the minimum or maximum.
    pub root: String,
    /// `file:line` in the source, if the module has debug information.
    pub source: Option<String>,
    /// The name of the loop's first block.
    pub header: String,
    /// How many iterations to peel.
    pub iterations: u32,
    /// The operand that the root equals in the rest of the loop.
    pub result: String,
}

/// How much was looked at and what became of it.
#[derive(Clone, Debug, Default, Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Counts {
    /// Instructions in the input, debug records apart.
    pub instructions_before: usize,
    /// Instructions in the output.
    pub instructions_after: usize,
    /// Instructions that were unused in the input. They alone go without a [`Change`].
    pub unused: usize,
    /// Regions seen. One that is seen again after a change near it counts again.
    pub regions: usize,
    /// Cheaper terms that agreed with a region on all samples.
    pub candidates: usize,
    /// Candidates that a counterexample ruled out.
    pub refuted: usize,
    /// Regions where a proof or the search was given up.
    pub out_of_budget: usize,
    /// Changes that were proved and made.
    pub changes: usize,
    /// Changes that were proved, and taken back because the machine code gained nothing by them.
    pub refused: usize,
    /// Those of `changes` that are proved only over the real numbers, as their flags allow.
    pub over_reals: usize,
    /// Changes that were made on the strength of an axiom, and are not proved.
    pub axioms: usize,
    /// By opcode or intrinsic: the computations that are not modelled.
    pub unmodelled: BTreeMap<String, usize>,
}

/// One replacement.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// The name of the value that was replaced.
    pub root: String,
    /// `file:line` in the source, if the module has debug information.
    pub source: Option<String>,
    /// The instructions that it removed or rewrote, with those of the blocks that it cut off.
    pub before: Vec<String>,
    /// The instructions that it added, and those of `before` that stay.
    pub after: Vec<String>,
    /// How many more instructions it removed than it added.
    pub instructions_saved: isize,
    /// How often its block runs for each call of the function, by `!prof` or else by a guess.
    pub heat: f64,
    /// The value that the root's users now read.
    pub result: String,
    /// The reused instructions that lost their flags.
    pub dropped_flags: Vec<String>,
    /// What proposed it.
    pub found_by: Origin,
    /// The named steps from before to after.
    pub rules: Vec<String>,
    /// In instructions or cycles.
    pub cost_before: f64,
    /// In the same unit.
    pub cost_after: f64,
    /// `proved`; `proved-over-reals` for fast-math arithmetic that is not bit-exact; or `axiom` for
    /// an AMDGPU fold whose only rule names an [`Axiom`].
    pub verdict: &'static str,
    /// What proved it.
    pub proved_by: Method,
    /// The change as a module with `@src` and `@tgt`, where it has one.
    pub pair: Option<String>,
}

/// What proposed a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Origin {
    /// Rules and analyses in the e-graph.
    Rules,
    /// A search by the values of terms on sample inputs.
    Synthesis,
    /// A fold of phis, branches or a loop. The change's only rule names it.
    Flow,
    /// A fold for AMDGPU. The change's only rule names it.
    Amdgpu,
    /// The cheapest instructions for the lanes that are read, in code that crosses lanes.
    Lanes,
    /// A fold of addresses, loads or stores, or a value that was computed before. The change's
    /// first rule names it.
    Memory,
}

impl Change {
    /// The name of the fold, for one that no search found.
    pub(super) fn kind(&self) -> Option<&String> {
        self.rules.first().filter(|_| matches!(self.found_by, Origin::Flow | Origin::Memory))
    }

    pub(crate) fn is_proved(&self) -> bool {
        self.proved_by != Method::None
    }

    pub(crate) fn axiom(&self) -> Option<&'static Axiom> {
        Axiom::named(self.rules.first().filter(|_| !self.is_proved())?)
    }
}

impl Counts {
    /// What was looked at here, with what became of it in `kept`.
    pub(super) fn with_outcome_of(&self, kept: &Counts, refused: usize) -> Counts {
        let &Counts { instructions_after, unused, changes, over_reals, axioms, .. } = kept;
        Counts { instructions_after, unused, changes, refused, over_reals, axioms, ..self.clone() }
    }

    pub(crate) fn add(mut self, other: &Counts) -> Counts {
        self.instructions_before += other.instructions_before;
        self.instructions_after += other.instructions_after;
        self.unused += other.unused;
        self.regions += other.regions;
        self.candidates += other.candidates;
        self.refuted += other.refuted;
        self.out_of_budget += other.out_of_budget;
        self.changes += other.changes;
        self.refused += other.refused;
        self.over_reals += other.over_reals;
        self.axioms += other.axioms;
        for (name, count) in &other.unmodelled {
            *self.unmodelled.entry(name.clone()).or_default() += count;
        }
        self
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Counts { instructions_before: before, instructions_after: after, .. } = self;
        match self.changes {
            0 if after < before && self.axioms == 0 => write!(f, "only unused code removed")?,
            0 => write!(f, "no proved change")?,
            1 => write!(f, "1 proved change")?,
            count => write!(f, "{count} proved changes")?,
        }
        if self.over_reals > 0 {
            write!(f, " ({} only over the reals)", self.over_reals)?;
        }
        if self.axioms > 0 {
            write!(f, ", {} by axiom", self.axioms)?;
        }
        if self.refused > 0 {
            write!(f, ", {} refused by the back end", self.refused)?;
        }
        write!(f, "; {before} -> {after} instructions")?;
        let Counts { regions, candidates, refuted, out_of_budget, .. } = self;
        let unmodelled: usize = self.unmodelled.values().sum();
        write!(f, "\n  regions seen {regions}, candidates {candidates}, refuted {refuted}, ")?;
        write!(f, "out of budget {out_of_budget}, unmodelled {unmodelled}")?;
        let commonest =
            self.unmodelled.iter().sorted_by_key(|&(_, &count)| std::cmp::Reverse(count)).take(3);
        let names = commonest.map(|(name, count)| format!("{name} {count}")).join(", ");
        if names.is_empty() { Ok(()) } else { write!(f, " ({names})") }
    }
}

impl fmt::Display for Peeling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Peeling { root, header, iterations, result, .. } = self;
        let place = self.source.iter().map(|place| format!(" at {place}")).format("");
        let plural = if *iterations == 1 { "" } else { "s" };
        write!(f, "peel {iterations} iteration{plural} of the loop {header}: ")?;
        write!(f, "after that, {root}{place} is {result}")
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "{}{}",
            self.root,
            self.source.iter().map(|place| format!(" at {place}")).format("")
        )?;
        writeln!(f, "  before:  {}", self.before.join("\n           "))?;
        let alias =
            (self.result != self.root).then(|| format!("{} becomes {}", self.root, self.result));
        writeln!(f, "  after:   {}", self.after.iter().chain(&alias).join("\n           "))?;
        if !self.dropped_flags.is_empty() {
            writeln!(f, "  flags dropped from: {}", self.dropped_flags.join(", "))?;
        }
        match self.found_by {
            Origin::Lanes => {
                let steps = self.rules.iter().map(String::as_str).chain(["regrouping of lanes"]);
                writeln!(f, "  rules:   {}", { steps }.join(" -> "))?
            }
            Origin::Rules if self.rules.is_empty() => {
                writeln!(f, "  rules:   none; an earlier instruction is the same")?
            }
            Origin::Rules | Origin::Flow | Origin::Amdgpu | Origin::Memory => {
                writeln!(f, "  rules:   {}", self.rules.join(" -> "))?
            }
            Origin::Synthesis => writeln!(f, "  rules:   none; found by synthesis")?,
        }
        writeln!(f, "  cost:    {} -> {}", self.cost_before, self.cost_after)?;
        let method = match self.proved_by {
            Method::Structure => "comparing the structure",
            Method::Exhaustive => "exhaustive evaluation",
            Method::Algebra => "algebra",
            Method::Z3 => "Z3",
            Method::None => {
                writeln!(f, "  verdict: axiom, taken on trust")?;
                return self.axiom().iter().try_for_each(|axiom| writeln!(f, "{axiom}"));
            }
        };
        match self.verdict {
            OVER_REALS => {
                writeln!(f, "  verdict: proved over the reals by {method}; not bit-exact")
            }
            verdict => writeln!(f, "  verdict: {verdict} by {method}"),
        }
    }
}
