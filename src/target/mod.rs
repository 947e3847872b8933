//! What programs cost.

use std::path::PathBuf;

use crate::error::Error;
use crate::ir::Function;
use crate::semantics::Op;
use crate::term::{TermId, Terms};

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

/// What the user said about the target. What is absent comes from the module and the function.
#[derive(Clone, Debug, Default)]
pub(crate) struct Request {
    pub(crate) triple: Option<String>,
    pub(crate) cpu: Option<String>,
    pub(crate) features: Option<String>,
    pub(crate) goal: Option<Goal>,
    pub(crate) table: Option<PathBuf>,
}

/// Chooses the cost model for each function of a module.
pub(crate) struct Target;

impl Target {
    pub(crate) fn new(_: &Request, _module_triple: Option<&str>) -> Result<Target, Error> {
        Ok(Target)
    }

    /// What the user should hear, such as that the triple has no table.
    pub(crate) fn notes(&self) -> Vec<String> {
        Vec::new()
    }

    pub(crate) fn model(&self, _: &Function) -> Model {
        Model::ir()
    }
}

/// What a cost may depend on in an operand.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Arg {
    pub(crate) width: u32,
    pub(crate) constant: Option<u128>,
}

/// How a value is read from outside a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Use {
    /// From a register.
    Value,
    /// Only as the condition of a branch or a select in its own block.
    Condition,
    /// Only as the index of `getelementptr`s.
    Index,
}

/// Prices programs. Equal models give equal prices.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Model;

impl Model {
    pub(crate) fn ir() -> Model {
        Model
    }

    pub(crate) fn goal(&self) -> Goal {
        Goal::Ir
    }

    /// The name for reports.
    pub(crate) fn name(&self) -> String {
        "ir".to_string()
    }

    /// The price of one operation on its own, or `None` where the target cannot select it.
    pub(crate) fn operation(&self, op: Op, width: u32, args: &[Arg]) -> Option<Cost> {
        Some(instruction::cost(op, width, args))
    }

    /// The price of computing `outputs`, with each shared term paid for once.
    pub(crate) fn program(&self, terms: &Terms, outputs: &[(TermId, Use)]) -> Option<Cost> {
        let roots: Vec<TermId> = outputs.iter().map(|&(id, _)| id).collect();
        let price = |id: TermId| {
            let args: Vec<Arg> = terms[id].args.iter().map(|&arg| Arg::of(terms, arg)).collect();
            terms[id].op().map_or(Some(0), |op| self.operation(op, terms[id].width, &args))
        };
        terms.cone(&roots).into_iter().map(price).sum()
    }
}

impl Arg {
    pub(crate) fn of(terms: &Terms, id: TermId) -> Arg {
        Arg { width: terms[id].width, constant: terms[id].constant() }
    }
}

mod instruction;
