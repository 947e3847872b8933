//! Which instructions a region can hold, what each computes, and how its result is read.

use super::window::Use;
use crate::gate::lanes;
use crate::ir::{Function, InstId, Kind, Operand, Type, Value};
use crate::semantics::{Flags, Form, Op};

/// Whether `id` computes an integer by a modelled operator.
pub(crate) fn is_modelled(function: &Function, id: InstId) -> bool {
    operation(function, id).is_some()
}

/// Whether `id` lies inside the region of its only user.
pub(crate) fn is_inner(function: &Function, id: InstId) -> bool {
    function[id].use_count() == 1
        && function.users(id).any(|user| {
            function[user].block == function[id].block
                && (is_modelled(function, user)
                    || (!is_modelled(function, id) && mixed_operation(function, user).is_some())
                    || [id, user].iter().all(|&it| lane_operation(function, it).is_some()))
        })
}

/// What `id` computes. A part of a `with.overflow` result is an operation on the call's operands.
pub(crate) fn operation<'f>(
    function: &'f Function,
    id: InstId,
) -> Option<(Op, Flags, &'f [Operand])> {
    let inst = &function[id];
    let (op, flags, args) = match inst.kind {
        Kind::Op(op, flags) => (op, flags, &inst.operands[..]),
        _ if inst.ty.lanes().is_none() => part_of(function, id, checked_call(function, id)?)?,
        _ => return None,
    };
    let is_known = |arg: &Operand| arg.value != Value::Other;
    args.iter().all(is_known).then_some((op, flags, args))
}

/// What `id` computes from or as floats or pointers, where that is modelled.
pub(crate) fn mixed_operation<'f>(
    function: &'f Function,
    id: InstId,
) -> Option<(Op, Flags, &'f [Operand])> {
    let inst = &function[id];
    let Kind::Mixed(op, flags) = inst.kind else { return None };
    let is_modelled = !inst.attributes.unmodelled
        && inst.operands.iter().all(|arg| arg.value != Value::Other)
        && (op.form() == Form::Predicate || function.has_default_floats());
    is_modelled.then_some((op, flags, &inst.operands))
}

/// What `id` takes from a call of `llvm.frexp`, if nothing else reads that part. The exponent of an
/// infinity or a NaN may be any number, so it is modelled, as zero, only where `id` is replaced.
pub(super) fn frexp_part<'f>(
    function: &'f Function,
    id: InstId,
    is_replaced: bool,
) -> Option<(Op, Flags, &'f [Operand])> {
    let takes = |user: InstId, part: u32| matches!(&function[user].kind, Kind::ExtractValue(path) if path == &[part]);
    let part = (0..2).find(|&part| takes(id, part))?;
    let op = if part == 0 { Op::Mantissa } else { Op::Exponent };
    let call = function[id].operands[0].inst()?;
    let (Kind::Call { callee, .. }, [float, ..]) =
        (&function[call].kind, &function[call].operands[..])
    else {
        return None;
    };
    let is_other =
        |user: InstId| user != id && !takes(user, 1 - part) && function[user].kind != Kind::Debug;
    let is_modelled = matches!(float.ty, Type::Float(_))
        && **callee == format!("llvm.frexp.{}.i32", float.ty.mangled())
        && function[id].ty == if op == Op::Mantissa { float.ty.clone() } else { Type::Int(32) }
        && float.value != Value::Other
        && function.has_default_floats()
        && !function[call].attributes.unmodelled
        && !has_ranged_argument(function, call)
        && !function.users(call).any(is_other)
        && (op == Op::Mantissa || is_replaced);
    is_modelled.then(|| (op, Flags::empty(), &function[call].operands[..1]))
}

/// What `id` computes in each lane.
pub(crate) fn lane_operation<'f>(
    function: &'f Function,
    id: InstId,
) -> Option<(Op, Flags, &'f [Operand])> {
    let inst = &function[id];
    inst.ty.lanes()?;
    let (op, flags, args) = match inst.kind {
        Kind::Lanewise(op, flags) if op.form() != Form::Overflow => {
            lanes::is_modelled(function, id).then_some((op, flags, &inst.operands[..]))?
        }
        _ => part_of(function, id, checked_call(function, id)?)?,
    };
    args.iter().all(|arg| arg.value != Value::Other).then_some((op, flags, args))
}

pub(super) fn inputs_of(function: &Function, id: InstId) -> impl Iterator<Item = InstId> {
    operation(function, id)
        .or_else(|| mixed_operation(function, id))
        .or_else(|| lane_operation(function, id))
        .into_iter()
        .flat_map(|(_, _, args)| args)
        .filter_map(Operand::inst)
}

pub(crate) fn use_of(function: &Function, root: InstId) -> Use {
    let kind_of = |user: InstId| {
        let inst = &function[user];
        let only_first = inst.operands.iter().skip(1).all(|operand| operand.inst() != Some(root));
        match inst.opcode {
            _ if inst.block != function[root].block => Use::Value,
            "ret" => Use::Result,
            "getelementptr" => Use::Index,
            _ if matches!(inst.kind, Kind::Br) => Use::Condition,
            opcode
                if only_first
                    && (opcode == "select"
                        || matches!(
                            inst.kind,
                            Kind::Op(Op::Select, _) | Kind::Mixed(Op::Select, _)
                        )) =>
            {
                Use::Condition
            }
            _ => Use::Value,
        }
    };
    let uses = function.users(root).filter(|&user| function[user].kind != Kind::Debug).map(kind_of);
    uses.reduce(|a, b| if a == b { a } else { Use::Value }).unwrap_or(Use::Value)
}

/// What the `extractvalue` `id` takes from a `with.overflow` call.
fn part_of<'f>(
    function: &'f Function,
    id: InstId,
    (call, op): (InstId, Op),
) -> Option<(Op, Flags, &'f [Operand])> {
    let is_first = matches!(&function[id].kind, Kind::ExtractValue(path) if path == &[0]);
    Some((if is_first { op.wrapping()? } else { op }, Flags::empty(), &function[call].operands))
}

pub(super) fn checked_operator(kind: &Kind) -> Option<Op> {
    let (Kind::Checked(op) | Kind::Lanewise(op, _)) = *kind else { return None };
    (op.form() == Form::Overflow).then_some(op)
}

pub(super) fn checked_call(function: &Function, id: InstId) -> Option<(InstId, Op)> {
    let Kind::ExtractValue(_) = function[id].kind else { return None };
    let call = function[id].operands[0].inst()?;
    let op = checked_operator(&function[call].kind)?;
    (!has_ranged_argument(function, call)).then_some((call, op))
}

pub(super) fn has_ranged_argument(function: &Function, id: InstId) -> bool {
    function[id]
        .operands
        .iter()
        .any(|arg| arg.attributes.as_ref().is_some_and(|it| !it.ranges.is_empty()))
}
