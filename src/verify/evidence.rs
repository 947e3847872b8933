//! One verdict as text for people, with its counterexample and its repairs.

use std::fmt::{Display, Formatter, Result};

use itertools::Itertools;

use crate::gate::refine::report::{Counterexample, Difference, Method, Shown, Step, Stop, Verdict};

/// Longer instructions do not push the values of the others to the right.
const MAX_COLUMN: usize = 64;

/// `assumption` says what inputs may be.
pub(super) fn write_verdict(f: &mut Formatter, verdict: &Verdict, assumption: &str) -> Result {
    match verdict {
        Verdict::Unknown { reason } => writeln!(f, "unknown: {reason} (inputs {assumption})"),
        Verdict::Proved { method, undef_note } => {
            match method {
                Method::Exact => writeln!(f, "proved (inputs {assumption})")?,
                Method::Lockstep => {
                    writeln!(f, "proved in lockstep (inputs, loads and call results {assumption})")?
                }
            }
            let Some(note) = undef_note else { return Ok(()) };
            let status = if note.refuted { "wrong" } else { "not proved" };
            writeln!(f, "  note: {status} for undef inputs: {}", note.reason)?;
            note.repairs
                .iter()
                .try_for_each(|it| writeln!(f, "  proved for undef too: {}", it.description))
        }
        Verdict::Refuted { counterexample, repairs } => {
            writeln!(f, "refuted: {} (inputs {assumption})", counterexample.differs)?;
            write!(f, "{counterexample}")?;
            repairs.iter().try_for_each(|it| writeln!(f, "  proved repair: {}", it.description))
        }
    }
}

impl Display for Difference {
    fn fmt(&self, f: &mut Formatter) -> Result {
        f.write_str(match self {
            Difference::Ub => "the target has undefined behaviour (UB) where the source has none",
            Difference::Calls => "the calls or their arguments differ",
            Difference::Memory => "the memory differs",
            Difference::Poison => "the target is poison where the source is not",
            Difference::Value => "the value differs",
            Difference::Undef => "the target's value is undef where the source's is fixed",
        })
    }
}

impl Display for Counterexample {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let source = if self.source_has_choices {
            "source (one of its runs; none matches)"
        } else {
            "source"
        };
        let sections = [
            ("inputs", &self.inputs),
            ("memory", &self.memory),
            (source, &self.source),
            ("target", &self.target),
            ("differences", &self.differences),
        ];
        let lengths = sections.iter().flat_map(|it| it.1).map(|step| step.text.chars().count());
        let column = lengths.filter(|&length| length <= MAX_COLUMN).max().unwrap_or(0);
        for (title, steps) in sections.iter().filter(|it| !it.1.is_empty()) {
            writeln!(f, "  {title}:")?;
            for step in *steps {
                match remark(step) {
                    Some(remark) => writeln!(f, "    {:column$}  ; {remark}", step.text)?,
                    None => writeln!(f, "    {}", step.text)?,
                }
            }
        }
        Ok(())
    }
}

fn remark(step: &Step) -> Option<String> {
    match (step.stops, &step.values[..]) {
        (Some(Stop::Ub), _) => Some("undefined behaviour".into()),
        (Some(Stop::DoesNotReturn), _) => Some("does not return".into()),
        (None, []) => None,
        (None, lanes) if step.is_vector => Some(format!("<{}>", lanes.iter().join(", "))),
        (None, [scalar]) => Some(scalar.to_string()),
        (None, fields) => Some(format!("{{ {} }}", fields.iter().join(", "))),
    }
}

impl Display for Shown {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Shown::Poison => write!(f, "poison"),
            Shown::Undef => write!(f, "undef"),
            Shown::Pointer { block, offset, address } => match offset.strip_prefix('-') {
                _ if offset == "0" => write!(f, "{block} (at {address})"),
                Some(distance) => write!(f, "{block} - {distance} (at {address})"),
                None => write!(f, "{block} + {offset} (at {address})"),
            },
            Shown::Number { width, hex, unsigned, signed } if *width == 1 || unsigned == signed => {
                write!(f, "{hex} ({unsigned})")
            }
            Shown::Number { hex, unsigned, signed, .. } => {
                write!(f, "{hex} ({unsigned}, {signed})")
            }
        }
    }
}
