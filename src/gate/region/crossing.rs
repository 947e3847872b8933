//! Which instructions a region sees around one that crosses lanes.

use super::operations::{has_ranged_argument, mixed_operation, operation};
use crate::gate::lanes::is_modelled;
use crate::ir::{Cross, Function, InstId, Kind, Operand, Value};
use crate::semantics::{Flags, Form, Op};

/// How far below a root the nearest crossing may lie.
const REACH: u32 = 3;

pub(super) fn is_crossing_root(function: &Function, id: InstId) -> bool {
    is_near(function, id, REACH) && crossing_operation(function, id).is_some()
}

/// Whether `id` lies inside the region of its only user, which sees further.
pub(crate) fn is_inside_crossing(function: &Function, doomed: &[InstId], id: InstId) -> bool {
    let holds_it = |user: InstId| {
        function[user].block == function[id].block && is_crossing_root(function, user)
    };
    doomed.is_empty() && function[id].use_count() == 1 && function.users(id).any(holds_it)
}

/// Whether `id` crosses lanes, or lies at most `reach` operations above one that does.
pub(super) fn is_near(function: &Function, id: InstId, reach: u32) -> bool {
    let inst = &function[id];
    let mut inputs = inst.operands.iter().filter_map(Operand::inst);
    match inst.kind {
        Kind::Cross(_) => true,
        // One such lane makes all undefined.
        Kind::Lanewise(op, _)
            if op.divides() && has_undefined_lane(function, &inst.operands[1]) =>
        {
            true
        }
        Kind::Op(..) | Kind::Mixed(..) | Kind::Lanewise(..) if reach > 0 => {
            inputs.any(|it| is_near(function, it, reach - 1))
        }
        _ => false,
    }
}

fn has_undefined_lane(function: &Function, divisor: &Operand) -> bool {
    let mut lanes =
        (0..divisor.ty.lanes().unwrap_or(0)).filter_map(|it| function.lane(divisor.value, it));
    lanes.any(|lane| !matches!(lane, Value::Int(1..)))
}

/// What `id` computes from numbers or vectors of them. The mask of a shuffle is not among the
/// operands.
pub(super) fn crossing_operation<'f>(
    function: &'f Function,
    id: InstId,
) -> Option<(Op, Flags, &'f [Operand])> {
    let inst = &function[id];
    let (op, flags, args) = match inst.kind {
        Kind::Op(..) => operation(function, id)?,
        Kind::Mixed(..) => mixed_operation(function, id)?,
        _ if !is_modelled(function, id) => return None,
        Kind::Lanewise(op, flags) => (op, flags, &inst.operands[..]),
        Kind::Cross(Cross::Bitcast) if !function.module.is_little_endian() => return None,
        Kind::Cross(ref cross) => {
            let (op, flags) = cross.operator(&inst.ty);
            (op, flags, &inst.operands[..])
        }
        _ => return None,
    };
    let is_plain = |it: &Operand| it.value != Value::Other && it.ty.lane_width().is_some();
    let is_open = op != Op::Freeze
        && op.form() != Form::Overflow
        && args.iter().all(is_plain)
        && !has_ranged_argument(function, id);
    is_open.then_some((op, flags, args))
}
