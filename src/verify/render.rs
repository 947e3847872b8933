//! A report as text for people.

use std::fmt::{Display, Formatter, Result};

use itertools::Itertools;

use super::evidence::write_verdict;
use super::report::{Culprit, Outcome, PassSummary, Report};
use crate::gate::refine::report::Verdict;

impl Display for Report {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let Some(passes) = &self.passes else {
            self.results.iter().try_for_each(|it| self.write_outcome(f, it))?;
            if self.results.len() != 1 || self.unchanged > 0 {
                writeln!(f, "{}, {} unchanged", counts(&self.results), self.unchanged)?;
            }
            return Ok(());
        };
        for results in self.results.chunk_by(|a, b| a.pass == b.pass) {
            let at = results[0].pass.unwrap_or_default();
            writeln!(f, "pass {}, {}: {}", at + 1, passes[at].name, counts(results))?;
            for outcome in results {
                match &outcome.verdict {
                    Verdict::Proved { .. } => {}
                    Verdict::Refuted { .. } => writeln!(f, "  {}: refuted", outcome.title())?,
                    Verdict::Unknown { reason } => {
                        writeln!(f, "  {}: unknown: {reason}", outcome.title())?
                    }
                }
            }
        }
        let (count, plural) = (passes.len(), if passes.len() == 1 { "" } else { "es" });
        let (counts, assumption) = (counts(&self.results), self.assumption());
        writeln!(f, "{count} pass{plural}: {counts} (inputs {assumption})")?;
        self.culprit.iter().try_for_each(|it| self.write_culprit(f, it, &passes[it.pass]))
    }
}

impl Report {
    fn assumption(&self) -> &'static str {
        match (self.poison_inputs, self.undef_inputs) {
            (true, true) => "may be poison or undef",
            (true, false) => "may be poison but not undef",
            (false, true) => "may be undef but not poison",
            (false, false) => "are neither poison nor undef",
        }
    }

    fn write_outcome(&self, f: &mut Formatter, outcome: &Outcome) -> Result {
        write!(f, "{}: ", outcome.title())?;
        write_verdict(f, &outcome.verdict, self.assumption())
    }

    fn write_culprit(&self, f: &mut Formatter, culprit: &Culprit, pass: &PassSummary) -> Result {
        let (number, function) = (culprit.pass + 1, culprit.function.escape_debug());
        writeln!(f, "\nPass {number}, {}, is the first to go wrong, in @{function}.", pass.name)?;
        writeln!(f, "\n{}", self.reduced().unwrap_or_default())?;
        culprit.result.iter().try_for_each(|it| self.write_outcome(f, it))
    }

    /// A module for a bug report on the first wrong pass, with the command in a comment.
    pub(crate) fn reduced(&self) -> Option<String> {
        let Culprit { pass, input, pair, .. } = self.culprit.as_ref()?;
        let command = format!("opt -S -passes='{}'", self.passes.as_ref()?[*pass].pipeline);
        Some(match pair {
            Some(pair) => format!("; {command} turns @src into @tgt.\n{pair}"),
            None => format!("; {command} gets this module wrong.\n{input}"),
        })
    }
}

fn counts(results: &[Outcome]) -> String {
    let word = |it: &Outcome| match it.verdict {
        Verdict::Proved { .. } => "proved",
        Verdict::Refuted { .. } => "refuted",
        Verdict::Unknown { .. } => "unknown",
    };
    let count = |name| format!("{} {name}", results.iter().filter(|it| word(it) == name).count());
    ["proved", "refuted", "unknown"].into_iter().map(count).join(", ")
}
