//! Removes the copies and the unused instructions that a round of rewrites leaves.
//!
//! Invariant: only what has no effect is removed. A copy is a `bitcast` to the same type.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::approximate::FUNCTIONS;
use super::call::{Argument, Buffer, Call};
use super::code::reachable;
use super::image::Image;
use super::intrinsic::Intrinsic;
use crate::ir::{BlockId, Edits, Function, InstId, Kind, Type};

/// The line that gives `value` the name of `id`.
pub(super) fn copy(function: &Function, id: InstId, value: &Argument) -> String {
    let name = function.value_name(id).unwrap_or_default();
    format!("{name} = bitcast {} to {}", value.typed(), value.type_text)
}

/// `None` if there is nothing to remove.
pub(super) fn tidy(function: &Function) -> Option<Edits> {
    let mut copy_to_text: FxHashMap<InstId, String> = FxHashMap::default();
    for id in reachable(function) {
        if let Some(text) = function.copied(id) {
            let earlier =
                function[id].operands.first().and_then(|it| copy_to_text.get(&it.inst()?));
            copy_to_text.insert(id, earlier.cloned().unwrap_or(text));
        }
    }
    let unused =
        reachable(function).filter(|&id| function[id].use_count() == 0 && is_inert(function, id));
    let gone: FxHashSet<InstId> = match copy_to_text.is_empty() {
        true => with_dead_operands(function, unused.collect(), |_| false).into_iter().collect(),
        false => copy_to_text.keys().copied().collect(),
    };
    let mut edits = Edits::default();
    for id in (0..function.blocks.len() as u32).flat_map(|it| function.instructions(BlockId(it))) {
        if gone.contains(&id) {
            edits.set_lines(function, id, &[]);
            continue;
        }
        // Only a debug record can name a removed value that is no copy.
        for operand in &function[id].operands {
            if let Some(used) = operand.inst().filter(|used| gone.contains(used)) {
                edits.set_text(
                    operand.span,
                    copy_to_text.get(&used).map_or("poison", String::as_str),
                );
            }
        }
    }
    (!gone.is_empty()).then_some(edits)
}

/// `removed` and the instructions that are unused without them, in the order of the text.
pub(super) fn with_dead_operands(
    function: &Function,
    mut removed: Vec<InstId>,
    stays: impl Fn(InstId) -> bool,
) -> Vec<InstId> {
    let (mut id_to_lost_uses, mut next) = (FxHashMap::<InstId, u32>::default(), 0);
    let first: FxHashSet<InstId> = removed.iter().copied().collect();
    while let Some(&id) = removed.get(next) {
        for used in function[id].operands.iter().filter_map(|it| it.inst()) {
            let lost = id_to_lost_uses.entry(used).or_default();
            *lost += 1;
            let is_unused = *lost == function[used].use_count() && !first.contains(&used);
            if is_unused && is_inert(function, used) && !stays(used) {
                removed.push(used);
            }
        }
        next += 1;
    }
    removed.into_iter().sorted().collect()
}

/// Whether `id` at most reads memory, and does not order other accesses.
pub(super) fn is_inert(function: &Function, id: InstId) -> bool {
    let is_inert_call = |call: Call| {
        FUNCTIONS.contains(&call.stem())
            || Intrinsic::of(&call).is_some()
            || Image::of(&call).is_some_and(|it| it.only_reads() && !call.is_volatile())
            || Buffer::of(&call).is_some_and(|it| it.operation == "load")
    };
    let inst = &function[id];
    match inst.kind {
        Kind::Call { .. } => {
            inst.ty != Type::Void && Call::read(function, id).is_some_and(is_inert_call)
        }
        _ if inst.opcode == "load" => function.access(id).is_some_and(|it| it.words.is_empty()),
        _ => inst.is_pure() || ["getelementptr", "bitcast", "addrspacecast"].contains(&inst.opcode),
    }
}
