//! Finds the atomics that more than one lane may issue.

use crate::ir::{BlockId, Function, InstId, Kind, Value, stem};
use crate::semantics::Op;

pub(crate) fn unelected_atomics(function: &Function) -> Vec<InstId> {
    let is_atomic = |id: &InstId| match &function[*id].kind {
        Kind::Call { callee, .. } => stem(callee).is_some_and(|it| it.contains("buffer.atomic.")),
        _ => function[*id].opcode == "atomicrmw",
    };
    let all = function.cfg.order().iter().flat_map(|&block| function.instructions(block));
    all.filter(is_atomic).filter(|&id| !has_one_lane(function, function[id].block)).collect()
}

/// Whether `block` runs only where a count of the lanes below is zero. That is how code picks one
/// lane, here and in libraries.
fn has_one_lane(function: &Function, block: BlockId) -> bool {
    let picks_first = |block: BlockId| {
        let mut predecessors = function.cfg.predecessors(block);
        let branch =
            function.terminator(predecessors.next().filter(|_| predecessors.next().is_none())?);
        let test =
            &function[branch.operands.first().filter(|_| branch.kind == Kind::Br)?.inst()?];
        let taken = match test.kind {
            Kind::Op(op @ (Op::Eq | Op::Ne), _) if test.operands[1].value == Value::Int(0) => {
                usize::from(op == Op::Ne)
            }
            _ => return None,
        };
        let Kind::Call { callee, .. } = &function[test.operands[0].inst()?].kind else {
            return None;
        };
        Some(branch.labels[taken].0 == block && stem(callee)?.starts_with("mbcnt."))
    };
    std::iter::successors(Some(block), |&it| function.cfg.immediate_dominator(it))
        .any(|it| picks_first(it) == Some(true))
}
