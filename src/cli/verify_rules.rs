//! `peepsat verify` on rule files.

use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use itertools::Itertools;
use serde::Serialize;

use super::console::Status;
use crate::error::Error;
use crate::files::Guard;
use crate::files::streams::{print, tell};
use crate::gate::axioms::{self, Axiom};
use crate::gate::gpu::prove_atomics;
use crate::rules::{
    self, Flaw, Outcome, Policy, Reach, Review, Rule, RuleSet, Verdict, spell_widths,
};

const JSON_VERSION: u32 = 1;

#[derive(clap::Args)]
#[group(id = "verify_rules")]
pub(super) struct Args {
    /// Verify the built-in rules
    #[arg(long)]
    builtin: bool,
    /// Verify rules at every width to 64, and at 128
    #[arg(long)]
    all_widths: bool,
}

impl Args {
    pub(super) fn applies_to(&self, inputs: &[PathBuf]) -> bool {
        self.builtin
            || self.all_widths
            || inputs.iter().any(|path| path.is_dir() || rules::is_rule_file(path))
    }
}

#[derive(Serialize)]
struct Report<'a> {
    version: u32,
    undef_inputs: bool,
    poison_inputs: bool,
    rules: &'a [Answer<'a>],
    atomics: &'a [Algebra],
    axioms: &'a [&'a Axiom],
}

/// How the lanes of one AMDGPU atomic combine.
#[derive(Serialize)]
struct Algebra {
    name: &'static str,
    outcome: Outcome,
}

#[derive(Serialize)]
struct Answer<'a> {
    name: &'a str,
    file: &'a str,
    line: usize,
    text: &'a str,
    claim: Claim,
    outcome: Finding,
    #[serde(flatten)]
    review: Review,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Claim {
    Refinement,
    Identity,
    Reals,
}

/// An identity of values is never called proved, since that would mean right in LLVM.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Finding {
    Identity,
    ProvedOverReals,
    #[serde(untagged)]
    Other(Outcome),
}

/// `policy` holds the flags that `verify` has for IR too.
pub(super) fn run(
    args: &Args,
    inputs: &[PathBuf],
    mut policy: Policy,
    json: bool,
    emit_smt: Option<&Path>,
) -> Result<Status, Error> {
    if !args.builtin && inputs.is_empty() {
        return Err(Error::Usage("--all-widths needs rule files or --builtin".into()));
    }
    let guarded = |path| Guard::default().rules(inputs).output("--emit-smt", path);
    let smt = emit_smt.map(guarded).transpose()?;
    let mut set = if args.builtin { RuleSet::builtin().clone() } else { RuleSet::default() };
    for input in inputs {
        set.merge(&RuleSet::load(input)?)?;
    }
    if args.all_widths {
        policy.reach = Reach::AllWidths;
    }
    if let Some(smt) = smt {
        smt.write(set.rules().iter().map(|rule| rules::queries(rule, policy)).join(""))?;
    }
    let progress = ProgressBar::new(set.rules().len() as u64);
    let results = rules::check_all(set.rules(), policy, |count| progress.inc(count as u64));
    let answers = set
        .rules()
        .iter()
        .zip(results)
        .map(|(rule, result)| Answer::new(rule, result))
        .collect_vec();
    progress.finish_and_clear();

    let atomics = args.builtin.then(prove_atomics).unwrap_or_default().into_iter();
    let atomics = atomics.map(Algebra::new).collect_vec();
    let axioms = if args.builtin { axioms::ALL } else { &[] };

    let found = |wanted| answers.iter().filter(|it| it.outcome == wanted && !it.is_dead()).count();
    let count = |wanted| found(Finding::Other(wanted));
    let dead = answers.iter().filter(|answer| answer.is_dead()).count();
    let (refuted, unknown) = (count(Outcome::Refuted), count(Outcome::Unknown));
    let text = if json {
        let report = Report {
            version: JSON_VERSION,
            undef_inputs: policy.undef,
            poison_inputs: policy.poison,
            rules: &answers,
            atomics: &atomics,
            axioms,
        };
        serde_json::to_string(&report).expect("a report has only string keys")
    } else {
        format!(
            "{}{}{} rules: {} proved, {} proved but for some widths above 8, {unknown} unknown, \
             {refuted} refuted, {dead} never fire{}{}{}",
            answers.iter().map(Answer::text).join(""),
            gpu_text(&atomics, axioms),
            answers.len(),
            count(Outcome::Proved),
            count(Outcome::PartlyProved),
            match found(Finding::ProvedOverReals) {
                0 => String::new(),
                count => format!(", {count} proved over the reals"),
            },
            match found(Finding::Identity) {
                0 => String::new(),
                count => format!(
                    ", {count} identities of values\nAn identity holds where no input is poison \
                     or undef and the left side is not poison. It may be wrong as a fold of LLVM IR."
                ),
            },
            match (policy.undef, policy.poison) {
                (true, true) => "",
                (false, true) => "\nNo input was taken to be undef.",
                (true, false) => "\nNo input was taken to be poison.",
                (false, false) => "\nNo input was taken to be poison or undef.",
            },
        )
    };
    // With the queries on standard output, the answers would spoil them.
    if emit_smt.is_some_and(|path| path == "-") {
        tell(text);
    } else {
        print(text + "\n")?;
    }
    let open = atomics.iter().filter(|it| it.outcome != Outcome::Proved).count();
    Ok(match (refuted + dead, unknown + open) {
        (0, 0) => Status::Success,
        (0, _) => Status::Unknown,
        _ => Status::Refuted,
    })
}

fn gpu_text(atomics: &[Algebra], axioms: &[&Axiom]) -> String {
    let algebra = atomics.iter().map(|Algebra { name, outcome }| match outcome {
        Outcome::Proved => format!("{name}: proved at 32, 64\n"),
        _ => format!("{name}: open\n"),
    });
    let list = axioms.iter().map(|axiom| format!("{}: axiom\n{axiom}\n", axiom.name));
    let count = axioms.len();
    let total =
        format!("{count} AMDGPU axioms: taken on trust; `opt --proved-only` leaves them out\n");
    algebra.chain(list).chain((count > 0).then_some(total)).collect()
}

impl Algebra {
    fn new((name, is_proved): (&'static str, bool)) -> Algebra {
        Algebra { name, outcome: if is_proved { Outcome::Proved } else { Outcome::Unknown } }
    }
}

impl<'a> Answer<'a> {
    fn new(rule: &'a Rule, review: Review) -> Answer<'a> {
        let outcome = Finding::Other(review.verdict.outcome());
        let (claim, if_it_holds) = match rule.is_identity {
            _ if rule.is_over_reals() => (Claim::Reals, Finding::ProvedOverReals),
            true => (Claim::Identity, Finding::Identity),
            false => (Claim::Refinement, outcome),
        };
        let outcome = if review.verdict.holds() { if_it_holds } else { outcome };
        let (file, line) = rule.location();
        Answer { name: &rule.name, file, line, text: &rule.text, claim, outcome, review }
    }

    fn is_dead(&self) -> bool {
        self.review.flaws.iter().any(Flaw::is_fatal)
    }

    fn text(&self) -> String {
        let Answer { name, file, line, text, review, .. } = self;
        if let Some(example) = &review.verdict.counterexample {
            let repairs = review.repairs.iter().map(|repair| {
                let widths = widths(&repair.verdict, "proved");
                format!("  repair: {} ({widths})\n    {}\n", repair.change, repair.text)
            });
            let hint = "  It holds as an identity of values: if only the e-graph is to use it, \
                        write `identity` for `rule`.\n";
            let hint = match self.claim {
                Claim::Reals => {
                    "  Its sides also differ over the reals, or its flags do not allow it.\n"
                }
                _ if review.holds_as_identity => hint,
                _ => "",
            };
            return format!(
                "{file}:{line}: {name}: refuted at {}: {example}\n  {text}\n  left:\n    {}\n  \
                 right:\n    {}\n{}{}",
                spell_widths(std::slice::from_ref(&example.widths)),
                example.left.iter().join("\n    "),
                example.right.iter().join("\n    "),
                repairs.format(""),
                hint,
            );
        }
        let widths = match self.claim {
            Claim::Refinement => widths(&review.verdict, "proved"),
            Claim::Reals => widths(&review.verdict, "proved over the reals") + "; not bit-exact",
            Claim::Identity => {
                widths(&review.verdict, "an identity of values") + "; not checked as a refinement"
            }
        };
        let flaws = review.flaws.iter().map(|flaw| {
            let severity = if flaw.is_fatal() { "never fires" } else { "warning" };
            format!("{file}:{line}: {name}: {severity}: {flaw}\n")
        });
        let widths = (!self.is_dead()).then(|| format!("{name}: {widths}\n"));
        widths.into_iter().chain(flaws).collect()
    }
}

/// `word` is what the rule is at the widths where it holds.
fn widths(verdict: &Verdict, word: &str) -> String {
    let lists = [(word, &verdict.proved), ("open", &verdict.open)].into_iter();
    lists
        .filter(|(_, mixes)| !mixes.is_empty())
        .map(|(word, mixes)| format!("{word} at {}", spell_widths(mixes)))
        .join("; ")
}

#[cfg(test)]
mod tests {
    use super::{Algebra, Itertools, axioms, gpu_text, prove_atomics};

    #[test]
    fn atomics_are_proved_and_axioms_only_listed() {
        let atomics = prove_atomics().into_iter().map(Algebra::new).collect_vec();
        let text = gpu_text(&atomics, axioms::ALL);
        assert_eq!(text.matches(": proved").count(), 9, "{text}");
        assert_eq!(text.matches(": axiom\n  assumes: ").count(), axioms::ALL.len(), "{text}");
    }
}
