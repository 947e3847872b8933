//! The report of `verify`. Its JSON form is a promise: see docs/verify.md.

use serde::Serialize;

use crate::gate::refine::report::Verdict;

const FORMAT_VERSION: u32 = 1;

#[derive(Debug, Serialize)]
pub(crate) struct Report {
    pub(crate) version: u32,
    /// Whether the verdicts allow inputs to be undef. They may always be poison.
    pub(crate) undef_inputs: bool,
    pub(crate) results: Vec<Outcome>,
    /// How many functions have the same text in both files. They have no result.
    pub(crate) unchanged: usize,
}

#[derive(Debug, Serialize)]
pub(crate) struct Outcome {
    pub(crate) subject: Subject,
    pub(crate) source: String,
    pub(crate) target: String,
    /// This is the second direction of `--bidirectional`.
    pub(crate) reversed: bool,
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
    pub(super) fn new(undef_inputs: bool, results: Vec<Outcome>, unchanged: usize) -> Report {
        Report { version: FORMAT_VERSION, undef_inputs, results, unchanged }
    }

    pub(crate) fn verdicts(&self) -> impl Iterator<Item = &Verdict> {
        self.results.iter().map(|it| &it.verdict)
    }
}

impl Outcome {
    pub(super) fn unknown(subject: Subject, name: &str, reason: String, reversed: bool) -> Outcome {
        let (source, target, verdict) = (name.into(), name.into(), Verdict::Unknown { reason });
        Outcome { subject, source, target, reversed, verdict, scripts: Vec::new() }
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
