//! Infers which parts of a rule are integers, floats and pointers.

use super::rule::{Literal, Node, NodeId, NodeKind};
use super::typing::Widths;
use crate::semantics::{Form, Op, Sort};

const SORTS: [Sort; 3] = [Sort::Integer, Sort::Float, Sort::Pointer];

/// The sort of each node, where nothing else is an integer. The error is a node that needs two.
pub(super) fn sorts(
    nodes: &[Node],
    variables: usize,
    sides: [NodeId; 2],
) -> Result<Vec<Sort>, NodeId> {
    // Node `id` has the slot `id`, and the variables come next.
    let mut slots = Widths::default();
    (0..nodes.len() + variables).for_each(|_| _ = slots.fresh(None));
    for id in 0..nodes.len() {
        tie(nodes, id, &mut slots).ok_or(id)?;
    }
    slots.unify(sides[0], sides[1]).map_err(|_| sides[1])?;
    Ok((0..nodes.len()).map(|id| SORTS[slots.fixed(id).unwrap_or(0) as usize]).collect())
}

fn tie(nodes: &[Node], id: NodeId, slots: &mut Widths) -> Option<()> {
    let fix = |slots: &mut Widths, slot: NodeId, sort: Sort| {
        slots.fix(slot, SORTS.iter().position(|&it| it == sort)? as u32).ok().map(drop)
    };
    let args: Vec<NodeId> = nodes[id].args.iter().map(|&arg| arg.into()).collect();
    let (op, flags) = match nodes[id].kind {
        NodeKind::Variable(index) => return slots.unify(id, nodes.len() + index).ok().map(drop),
        NodeKind::Literal(Literal::Float(_)) => return fix(slots, id, Sort::Float),
        NodeKind::Literal(_) => return Some(()),
        NodeKind::Op(op, flags) => (op, flags),
        _ => return args.iter().chain([&id]).try_for_each(|&it| fix(slots, it, Sort::Integer)),
    };
    let result = match op {
        Op::Gep => Some(Sort::Pointer),
        Op::Select if !flags.is_empty() => Some(Sort::Float),
        _ => op.result_sort(),
    };
    result.into_iter().try_for_each(|sort| fix(slots, id, sort))?;
    for (position, &arg) in args.iter().enumerate() {
        match op.operand_sort(position, Sort::Pointer) {
            _ if op.form() == Form::Predicate => _ = slots.unify(arg, args[0]).ok()?,
            _ if op.regroups() => {}
            _ if op.is_on_addresses() && position == 0 => fix(slots, arg, Sort::Pointer)?,
            Sort::Pointer => _ = slots.unify(arg, id).ok()?,
            sort => fix(slots, arg, sort)?,
        }
    }
    Some(())
}
