//! The answers of `verify`. Their JSON form is a promise: see docs/verify.md.

use serde::Serialize;

use crate::semantics::to_signed;

#[derive(Debug, Serialize)]
#[serde(tag = "verdict", rename_all = "kebab-case")]
pub(crate) enum Verdict {
    Proved { method: Method, undef_note: Option<UndefNote> },
    Refuted { counterexample: Counterexample, repairs: Vec<Repair> },
    Unknown { reason: String },
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Method {
    Exact,
    Lockstep,
}

/// Why a proof does not carry over to undef inputs.
#[derive(Debug, Serialize)]
pub(crate) struct UndefNote {
    /// Otherwise it is only unproved.
    pub(crate) refuted: bool,
    pub(crate) reason: String,
    pub(crate) repairs: Vec<Repair>,
}

/// A change with which the pair is proved.
#[derive(Debug, Serialize)]
pub(crate) struct Repair {
    pub(crate) kind: RepairKind,
    pub(crate) description: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum RepairKind {
    DropFlag,
    Freeze,
    Precondition,
}

#[derive(Debug, Serialize)]
pub(crate) struct Counterexample {
    pub(crate) differs: Difference,
    pub(crate) inputs: Vec<Step>,
    /// Each block that the runs reach, and the bytes that they read of what it held at the start.
    pub(crate) memory: Vec<Step>,
    pub(crate) source: Vec<Step>,
    pub(crate) target: Vec<Step>,
    /// The bytes that the two runs leave different.
    pub(crate) differences: Vec<Step>,
    /// The source has other runs on these inputs, through `freeze` or undef. None matches.
    pub(crate) source_has_choices: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Difference {
    Ub,
    Calls,
    Memory,
    Poison,
    Value,
    Undef,
}

/// An input, or an instruction that was executed.
#[derive(Debug, Serialize)]
pub(crate) struct Step {
    pub(crate) text: String,
    /// One for each field of a structure, or lane of a vector.
    pub(crate) values: Vec<Shown>,
    pub(crate) stops: Option<Stop>,
    #[serde(skip)]
    pub(crate) is_vector: bool,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Stop {
    Ub,
    DoesNotReturn,
}

/// Numbers are strings, since JSON readers lose bits past 53.
#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub(crate) enum Shown {
    Poison,
    Undef,
    Number {
        width: u32,
        hex: String,
        unsigned: String,
        signed: String,
    },
    /// The offset is in signed decimal, and the address in hex.
    Pointer {
        block: String,
        offset: String,
        address: String,
    },
}

impl Shown {
    pub(super) fn number(width: u32, value: u128) -> Shown {
        let hex = format!("0x{value:0digits$x}", digits = width.div_ceil(4) as usize);
        let signed = to_signed(width, value).to_string();
        Shown::Number { width, hex, unsigned: value.to_string(), signed }
    }
}
