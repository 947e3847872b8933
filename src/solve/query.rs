//! Questions about a formula, what may be spent on them, and their answers.

use std::time::Instant;

use serde::Serialize;

use super::formula::{Expr, Model};

/// Are there values of the variables that make `goal` true?
#[derive(Clone, Debug, Default)]
pub(crate) struct Query {
    pub(crate) goal: Expr,
    /// Variables that are not chosen: the goal must hold for all their values.
    pub(crate) for_all: Vec<Expr>,
    /// Subterms whose inner structure probably does not matter.
    pub(crate) shared: Vec<Expr>,
    pub(crate) taste: Taste,
}

/// Which of many models is wanted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Taste {
    /// One that people can read.
    #[default]
    Small,
    /// One that teaches a search the most.
    Random(u64),
}

/// Which methods may prove a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, clap::ValueEnum)]
#[non_exhaustive]
pub enum Prover {
    /// Exhaustive evaluation or algebra where that is small, and Z3 for the rest.
    #[default]
    Auto,
    /// Z3 alone.
    Z3,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Budget {
    pub(crate) prover: Prover,
    pub(crate) diagram_steps: u64,
    /// Z3's `rlimit` for each call. Zero keeps Z3 out.
    pub(crate) solver_resources: u32,
    pub(crate) deadline: Option<Instant>,
}

impl Budget {
    pub(crate) const MOST_SLIGHT_STEPS: u64 = 20_000;

    /// Whether it is only for what is settled at once, so that no long search is worth starting.
    pub(crate) fn is_slight(self) -> bool {
        self.solver_resources == 0 && self.diagram_steps <= Budget::MOST_SLIGHT_STEPS
    }
}

/// What showed that a query has no model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Method {
    /// A plain check that both sides have the same operators on the same operands.
    Structure,
    /// Evaluation on all inputs, one by one or as a decision diagram.
    Exhaustive,
    /// Multiplying out sums and products, and exhaustive evaluation of the rest.
    Algebra,
    /// The Z3 solver.
    Z3,
    /// Nothing: the change rests on an axiom.
    None,
}

#[derive(Clone, Debug)]
pub(crate) enum Answer {
    Impossible(Method),
    Possible(Model),
    Unknown,
}
