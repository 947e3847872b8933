//! A report as text for people.

use std::fmt::{Display, Formatter, Result};

use super::evidence::write_verdict;
use super::report::Report;
use crate::gate::refine::report::Verdict;

impl Display for Report {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let assumption = if self.undef_inputs {
            "may be poison or undef"
        } else {
            "may be poison but not undef"
        };
        for outcome in &self.results {
            write!(f, "{}: ", outcome.title())?;
            write_verdict(f, &outcome.verdict, assumption)?;
        }
        if self.results.len() != 1 || self.unchanged > 0 {
            let count =
                |is: fn(&Verdict) -> bool| self.results.iter().filter(|it| is(&it.verdict)).count();
            let proved = count(|it| matches!(it, Verdict::Proved { .. }));
            let refuted = count(|it| matches!(it, Verdict::Refuted { .. }));
            let (unknown, unchanged) = (self.results.len() - proved - refuted, self.unchanged);
            writeln!(
                f,
                "{proved} proved, {refuted} refuted, {unknown} unknown, {unchanged} unchanged"
            )?;
        }
        Ok(())
    }
}
