//! The report of `verify`. Its JSON form is a promise: see docs/verify.md.

use serde::Serialize;

use crate::gate::refine::report::Verdict;

pub(super) const FORMAT_VERSION: u32 = 1;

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
