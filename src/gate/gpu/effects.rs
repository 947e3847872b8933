//! Which instructions may go once nothing reads them.

use super::approximate::FUNCTIONS;
use super::buffer::{Buffer, is_volatile};
use super::image::Image;
use crate::gate::region::wave_operator;
use crate::ir::{Call, Function, InstId, Kind, Type};

/// Whether `id` at most reads memory, and does not order other accesses.
pub(super) fn is_inert(function: &Function, id: InstId) -> bool {
    let is_inert_call = |call: Call| {
        FUNCTIONS.contains(&call.stem())
            || wave_operator(&call).is_some()
            || Image::of(&call).is_some_and(|it| it.only_reads() && !is_volatile(&call))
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
