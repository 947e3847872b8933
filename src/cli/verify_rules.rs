//! `peepsat verify` on rule files.

use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use itertools::Itertools;
use serde::Serialize;

use super::{Status, files};
use crate::error::Error;
use crate::gate::axioms::{self, Axiom};
use crate::rules::{self, Flaw, Outcome, Policy, Rule, RuleSet, Verdict, spell_widths};
use crate::search::gpu::prove_atomics;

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
    outcome: Outcome,
    #[serde(flatten)]
    verdict: Verdict,
    flaws: Vec<Flaw>,
}

pub(super) fn run(
    args: &Args,
    inputs: &[PathBuf],
    json: bool,
    emit_smt: Option<&Path>,
) -> Result<Status, Error> {
    if !args.builtin && inputs.is_empty() {
        return Err(Error::Usage("--all-widths needs rule files or --builtin".into()));
    }
    let mut set = if args.builtin { RuleSet::builtin().clone() } else { RuleSet::default() };
    for input in inputs {
        set.merge(&RuleSet::load(input)?)?;
    }
    let policy = if args.all_widths { Policy::AllWidths } else { Policy::Standard };
    if let Some(path) = emit_smt {
        let script = set.rules().iter().map(|rule| rules::queries(rule, policy)).join("");
        files::write(path, script.as_bytes())?;
    }
    let progress = ProgressBar::new(set.rules().len() as u64);
    let results = rules::check_all(&set, policy, |count| progress.inc(count as u64));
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

    let count = |wanted| answers.iter().filter(|it| it.outcome == wanted && !it.is_dead()).count();
    let dead = answers.iter().filter(|answer| answer.is_dead()).count();
    let (refuted, unknown) = (count(Outcome::Refuted), count(Outcome::Unknown));
    let text = if json {
        let report = Report { version: JSON_VERSION, rules: &answers, atomics: &atomics, axioms };
        serde_json::to_string(&report).expect("a report has only string keys")
    } else {
        format!(
            "{}{}{} rules: {} proved, {} proved but for some widths above 8, {unknown} unknown, \
             {refuted} refuted, {dead} never fire\nInputs are taken to be neither poison nor undef.",
            answers.iter().map(Answer::text).join(""),
            gpu_text(&atomics, axioms),
            answers.len(),
            count(Outcome::Proved),
            count(Outcome::PartlyProved),
        )
    };
    // With the queries on standard output, the answers would spoil them.
    if emit_smt.is_some_and(|path| path == "-") {
        eprintln!("{text}");
    } else {
        files::print(text + "\n")?;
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
    fn new(rule: &'a Rule, (verdict, flaws): (Verdict, Vec<Flaw>)) -> Answer<'a> {
        let (outcome, (file, line)) = (verdict.outcome(), rule.location());
        Answer { name: &rule.name, file, line, text: &rule.text, outcome, verdict, flaws }
    }

    fn is_dead(&self) -> bool {
        self.flaws.iter().any(Flaw::is_fatal)
    }

    fn text(&self) -> String {
        let Answer { name, file, line, text, verdict, .. } = self;
        if let Some(example) = &verdict.counterexample {
            return format!(
                "{file}:{line}: {name}: refuted at {}: {example}\n  {text}\n  left:\n    {}\n  \
                 right:\n    {}\n",
                spell_widths(std::slice::from_ref(&example.widths)),
                example.left.iter().join("\n    "),
                example.right.iter().join("\n    "),
            );
        }
        let lists = [("proved", &verdict.proved), ("open", &verdict.open)].into_iter();
        let widths = lists
            .filter(|(_, mixes)| !mixes.is_empty())
            .map(|(word, mixes)| format!("{word} at {}", spell_widths(mixes)))
            .join("; ");
        let flaws = self.flaws.iter().map(|flaw| {
            let severity = if flaw.is_fatal() { "never fires" } else { "warning" };
            format!("{file}:{line}: {name}: {severity}: {flaw}\n")
        });
        let widths = (!self.is_dead()).then(|| format!("{name}: {widths}\n"));
        widths.into_iter().chain(flaws).collect()
    }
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
