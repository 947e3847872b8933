//! What the proposers of control flow see, what they give, and what they take code to cost.

use crate::gate::flow::Edit;
use crate::gate::region::{Code, Context, Place, Placed, Region, Replacement};
use crate::ir::{Function, InstId, Kind, Operand, Value};
use crate::target::{Arg, Cost, Goal, INSTRUCTION, Model};

/// Finds a form of a region with fewer IR instructions, and names the rules that lead there.
type Search<'s> = dyn FnMut(Region) -> Option<(Replacement, Vec<String>)> + 's;

pub(crate) struct Proposer<'p> {
    pub(crate) function: &'p Function<'p>,
    pub(crate) context: &'p Context,
    pub(crate) model: &'p Model,
    pub(crate) search: &'p mut Search<'p>,
}

pub(crate) struct Proposal<E = Edit> {
    pub(crate) edit: E,
    /// The name of the fold, and then the rules that found its code.
    pub(crate) rules: Vec<String>,
    /// The value that is replaced, or the terminator that changes.
    pub(crate) root: InstId,
    /// The instructions that go.
    pub(crate) before: Vec<InstId>,
    pub(crate) cost_before: Cost,
}

impl Proposer<'_> {
    pub(super) fn propose<E>(
        &self,
        name: &str,
        edit: E,
        root: InstId,
        before: Vec<InstId>,
    ) -> Proposal<E> {
        let cost_before = price(self.function, self.model, &before);
        Proposal { edit, rules: vec![name.to_string()], root, before, cost_before }
    }

    /// Cheaper code for `code` at `place`, and the rules that lead there.
    pub(super) fn improve(&mut self, code: &Code, place: &Place) -> Option<(Code, Vec<String>)> {
        code.terms[code.root].op()?;
        let placed = Placed::of(self.function, self.context, code, place);
        let (new, rules) = (self.search)(placed.region.clone())?;
        Some((placed.adopt(&new)?, rules))
    }

    /// Whether any IR that goes is worth a try. The back end may yet refuse it.
    pub(crate) fn is_bold(&self) -> bool {
        self.counts_ir() || (self.model.goal() == Goal::Size && self.model.is_judged())
    }

    pub(crate) fn counts_ir(&self) -> bool {
        self.model.goal() == Goal::Ir
    }
}

/// A branch costs one instruction for each way out.
pub(crate) fn price(function: &Function, model: &Model, ids: &[InstId]) -> Cost {
    let one = |&id: &InstId| {
        let inst = &function[id];
        let arg = |it: &Operand| {
            let constant = if let Value::Int(number) = it.value { Some(number) } else { None };
            Some(Arg { width: it.ty.width()?, constant })
        };
        let args: Option<Vec<Arg>> = inst.operands.iter().map(arg).collect();
        match (&inst.kind, inst.ty.width().zip(args)) {
            (&Kind::Op(op, _), Some((width, args))) => model.operation(op, width, &args),
            (Kind::Br | Kind::Switch, _) => Some(INSTRUCTION * inst.labels.len().min(2) as Cost),
            _ => None,
        }
    };
    ids.iter().map(|id| one(id).unwrap_or(INSTRUCTION)).sum()
}
