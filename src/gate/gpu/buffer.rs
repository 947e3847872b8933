//! Reads the calls of buffer intrinsics.

use crate::ir::{Argument, Call, Type};

/// In the cache policy, which is the last argument of a buffer or an image call.
const VOLATILE: u128 = 1 << 31;
/// The bits of the cache policy that ask for swizzling, before and since gfx12.
const SWIZZLED: u128 = 1 << 3 | 1 << 6;

pub(super) fn is_volatile(call: &Call) -> bool {
    call.args.last().and_then(Argument::constant).is_none_or(|policy| policy & VOLATILE != 0)
}

pub(crate) struct Buffer<'c> {
    /// `load`, `store` or `atomic.` and an operation.
    pub(crate) operation: &'c str,
    /// It converts from or to a format.
    pub(crate) is_typed: bool,
    pub(crate) is_scalar: bool,
    /// A later offset reads the later elements of the same data.
    pub(crate) is_linear: bool,
    /// The position of the offset that counts in the range check.
    pub(crate) offset: usize,
}

impl<'c> Buffer<'c> {
    /// `None` also for a volatile one.
    pub(crate) fn of(call: &'c Call) -> Option<Buffer<'c>> {
        let (kind, operation) = call.stem().split_once("buffer.")?;
        let kind_without_type = kind.strip_suffix('t').unwrap_or(kind);
        let has_index = match kind_without_type {
            "s." | "raw." | "raw.ptr." => false,
            "struct." | "struct.ptr." => true,
            _ => return None,
        };
        let is_typed = kind != kind_without_type || operation.ends_with(".format");
        let operation = operation.strip_suffix(".format").unwrap_or(operation);
        let offset = 1 + usize::from(operation != "load") + usize::from(has_index);
        let is_linear = !is_typed && call.args.last()?.constant()? & SWIZZLED == 0;
        let fits = call.args.get(offset)?.ty == Type::Int(32) && !is_volatile(call);
        fits.then_some(Buffer { operation, is_typed, is_scalar: kind == "s.", is_linear, offset })
    }

    /// The elements of `width` bits that a load can only lose together. The range check of an
    /// untyped one goes by 32 bits.
    pub(crate) fn unit(&self, width: u32) -> u32 {
        if self.is_typed { 1 } else { (32 / width).max(1) }
    }
}
