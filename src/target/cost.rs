//! What is priced, and in which unit.

use crate::semantics::term::{TermId, Terms};

/// In thousandths of an instruction.
pub(crate) type Cost = u32;

/// What to make smaller.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Goal {
    /// IR instructions
    Ir,
    /// Machine instructions
    Size,
    /// Machine cycles
    Speed,
}

/// What a cost may depend on in an operand.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Arg {
    pub(crate) width: u32,
    pub(crate) constant: Option<u128>,
}

impl Arg {
    pub(crate) fn of(terms: &Terms, id: TermId) -> Arg {
        Arg { width: terms[id].width, constant: terms[id].constant() }
    }
}
