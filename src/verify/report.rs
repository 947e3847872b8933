//! The report of `verify`. Its JSON form is a promise: see docs/verify.md and docs/passes.md.

use serde::Serialize;

use crate::gate::refine::report::Verdict;

pub(super) const FORMAT_VERSION: u32 = 1;

#[derive(Debug, Serialize)]
pub(crate) struct Report {
    pub(crate) version: u32,
    /// Whether the verdicts allow inputs to be undef.
    pub(crate) undef_inputs: bool,
    pub(crate) poison_inputs: bool,
    pub(crate) results: Vec<Outcome>,
    /// How many functions have the same text in both files. They have no result.
    pub(crate) unchanged: usize,
    /// Of a pipeline, those that were checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) passes: Option<Vec<PassSummary>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) culprit: Option<Culprit>,
}

#[derive(Debug, Serialize)]
pub(crate) struct PassSummary {
    pub(crate) name: String,
    /// What `opt -passes=` was given.
    pub(crate) pipeline: String,
    pub(crate) unchanged: usize,
}

/// The first pass that goes wrong, and a small function on which it does.
#[derive(Debug, Serialize)]
pub(crate) struct Culprit {
    /// Its index among the passes.
    pub(crate) pass: usize,
    pub(crate) function: String,
    /// A module for the pass.
    pub(crate) input: String,
    /// A module with `@src` and `@tgt`, unless the fault shows only between two modules.
    pub(crate) pair: Option<String>,
    /// The refutation of the small function.
    pub(crate) result: Option<Outcome>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Outcome {
    pub(crate) subject: Subject,
    pub(crate) source: String,
    pub(crate) target: String,
    /// This is the second direction of `--bidirectional`.
    pub(crate) reversed: bool,
    /// The index of the pass that made the change, in a pipeline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) pass: Option<usize>,
    #[serde(flatten)]
    pub(crate) verdict: Verdict,
    /// The SMT-LIB scripts that the verdict rests on, if they were asked for.
    #[serde(skip)]
    pub(crate) scripts: Vec<String>,
}

/// What a verdict is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Subject {
    /// A pair of definitions.
    Function,
    /// Any other global, or a function that only one side defines.
    Global,
    /// A part of the module that is no global, such as its `target` lines.
    Module,
}

impl Report {
    pub(crate) fn verdicts(&self) -> impl Iterator<Item = &Verdict> {
        self.results.iter().map(|it| &it.verdict)
    }
}

impl Outcome {
    pub(super) fn unknown(subject: Subject, name: &str, reason: String, reversed: bool) -> Outcome {
        let (source, target, verdict) = (name.into(), name.into(), Verdict::Unknown { reason });
        Outcome { subject, source, target, reversed, pass: None, verdict, scripts: Vec::new() }
    }

    pub(super) fn is_refuted(&self) -> bool {
        matches!(self.verdict, Verdict::Refuted { .. })
    }

    /// Withdraws the verdict.
    pub(super) fn doubt(&mut self, reason: &str) {
        (self.verdict, self.scripts) = (Verdict::Unknown { reason: reason.into() }, Vec::new());
    }

    pub(crate) fn title(&self) -> String {
        let sigil = if self.subject == Subject::Module { "" } else { "@" };
        let shown = |name: &str| {
            let visible =
                |c: char| if c.is_control() { c.escape_debug().collect() } else { c.into() };
            name.chars().map(visible).fold(sigil.to_string(), |all, it: String| all + &it)
        };
        let (source, target) = (shown(&self.source), shown(&self.target));
        match (self.source == self.target, self.reversed) {
            (true, false) => source,
            (true, true) => format!("{source}, reversed"),
            (false, _) => format!("{source} => {target}"),
        }
    }
}
