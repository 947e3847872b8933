//! Checks the edit that computes like instructions once, in a block above them.
//!
//! A value that is computed before that block ends is the same there and in each block below it.

use itertools::Itertools;

use super::check::Checker;
use crate::ir::{BlockId, Function, InstId, Kind, Operand};
use crate::semantics::Op;
use crate::solve::Method;

/// How far into an arm an instruction may stand that is not total.
const MAX_PASSED: usize = 32;

/// What keeps an instruction in its order with others.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    None,
    /// A `freeze` chooses each time it runs.
    Chooses,
    /// It may read memory or be undefined, and otherwise goes on to the next instruction.
    Reads,
    Any,
}

/// Whether `id` is a function of its operands that is defined on all of them.
pub(crate) fn is_total(function: &Function, id: InstId) -> bool {
    effect(function, id) == Effect::None
}

/// The instructions of `block` that could run before all its others, their operands apart.
pub(crate) fn leaders(function: &Function, block: BlockId) -> impl Iterator<Item = InstId> {
    let (end, mut passed) = (function.terminator_id(block), Effect::None);
    let body = function.body(block).take(MAX_PASSED).take_while(move |&id| id != end);
    body.filter(move |&id| {
        let (own, before) = (effect(function, id), passed);
        passed = passed.max(own);
        own.min(before) <= Effect::Chooses || own.max(before) <= Effect::Reads
    })
}

fn effect(function: &Function, id: InstId) -> Effect {
    let inst = &function[id];
    let insists = |it: &Operand| it.attributes.as_ref().is_some_and(|it| it.noundef);
    match (&inst.kind, inst.opcode) {
        (Kind::Op(op, _) | Kind::Mixed(op, _) | Kind::Lanewise(op, _), _) if op.divides() => {
            Effect::Reads
        }
        (
            Kind::Op(Op::Freeze, _) | Kind::Mixed(Op::Freeze, _) | Kind::Lanewise(Op::Freeze, _),
            _,
        ) => Effect::Chooses,
        (_, "load") if function.stencil(id).is_some() => Effect::Reads,
        _ if !inst.is_pure() && !inst.is_opaque_operator() => Effect::Any,
        _ if inst.attributes.noundef || inst.operands.iter().any(insists) => Effect::Reads,
        // The collector may move an object whose address is not integral.
        (_, "ptrtoint") if function.outline(id).has("addrspace") => Effect::Reads,
        _ => Effect::None,
    }
}

impl Checker<'_> {
    /// A total instruction may run anywhere. Any other must be the next thing that happens on
    /// each way out of `to`.
    pub(super) fn hoists(&self, twins: &[InstId], to: BlockId) -> Option<Method> {
        let (function, cfg) = (self.function, &self.function.cfg);
        let (end, first) = (function.terminator_id(to), &function[*twins.first()?]);
        let is_plain = matches!(function[end].kind, Kind::Br | Kind::Switch);
        let is_below = |&id: &InstId| {
            self.is_live(id) && function[id].block != to && cfg.dominates(to, function[id].block)
        };
        let is_ready = |id: InstId| id != end && function.dominates(id, end);
        (twins.iter().all_unique()
            && twins.iter().all(is_below)
            && (is_plain || function[end].opcode == "invoke")
            && first.operands.iter().filter_map(Operand::inst).all(is_ready)
            && !self.context.is_rigid(function))
        .then_some(())?;
        let leads = |&id: &InstId| {
            let arm = function[id].block;
            cfg.predecessors(arm).all(|it| it == to) && leaders(function, arm).contains(&id)
        };
        let arms = function[end].labels.iter().map(|it| it.0).sorted().dedup();
        let is_next = || {
            is_plain
                && arms.eq(twins.iter().map(|&id| function[id].block).sorted())
                && twins.iter().all(leads)
        };
        (twins.iter().all(|&id| is_total(function, id)) || is_next()).then_some(())?;
        let reads =
            |id: InstId| function[id].operands.iter().map(|it| function.read(it)).collect_vec();
        let same = self.alike(twins.iter().map(|&id| [twins[0], id].map(reads)))?;
        Some(same.max(self.are_twins(twins.iter().copied())?))
    }
}
