//! The calls that only move bytes, or that mark the life of an `alloca`.

use crate::ir::{Function, InstId, Kind, Value};

/// A longer one counts as of unknown length, so that no distance between its bytes wraps.
const MAX_LENGTH: u128 = 1 << 14;

/// A `memset`, `memcpy` or `memmove` that is not volatile.
pub(super) struct Transfer {
    pub(super) to: Value,
    pub(super) from: Supply,
    pub(super) length: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Supply {
    Byte(Value),
    Pointer(Value),
}

impl Transfer {
    pub(super) fn of(function: &Function, id: InstId) -> Option<Transfer> {
        let Kind::Call { callee, arguments: 4 } = &function[id].kind else { return None };
        let (name, types) = callee.strip_prefix("llvm.mem")?.split_once(".p0.")?;
        let [to, from, length, is_volatile] = &function[id].operands[..] else { return None };
        let from = match name.trim_end_matches(".inline") {
            "set" => Supply::Byte(from.value),
            "cpy" | "move" if types.starts_with("p0.") => Supply::Pointer(from.value),
            _ => return None,
        };
        let length = match length.value {
            Value::Int(length @ ..=MAX_LENGTH) => Some(length as u32),
            _ => None,
        };
        (is_volatile.value == Value::Int(0)).then_some(Transfer { to: to.value, from, length })
    }
}

/// For a store or a transfer: where it writes, and how many bytes.
pub(super) fn written(function: &Function, id: InstId) -> Option<(Value, Option<u32>)> {
    match function[id].kind {
        Kind::Store(access) => Some((function[id].operands[1].value, Some(access.size))),
        _ => Transfer::of(function, id).map(|it| (it.to, it.length)),
    }
}

/// The pointer whose life `id` starts or ends.
pub(super) fn marked(function: &Function, id: InstId) -> Option<Value> {
    let Kind::Call { callee, arguments } = &function[id].kind else { return None };
    let is_marker = matches!(&**callee, "llvm.lifetime.start.p0" | "llvm.lifetime.end.p0");
    let operands = &function[id].operands;
    operands.last().map(|it| it.value).filter(|_| is_marker && operands.len() == *arguments)
}

/// Whether `id` ends the life of all of the `alloca` `object`.
pub(super) fn ends_life(function: &Function, id: InstId, object: InstId) -> bool {
    let (inst, size) = (&function[id], function[object].object().map(|it| u128::from(it.size)));
    let is_whole = match &inst.operands[..] {
        [length, _] => matches!(length.value, Value::Int(length) if Some(length) >= size),
        _ => true,
    };
    matches!(&inst.kind, Kind::Call { callee, .. } if callee == "llvm.lifetime.end.p0")
        && marked(function, id) == Some(Value::Inst(object))
        && is_whole
}
