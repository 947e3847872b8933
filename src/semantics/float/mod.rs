//! Half, float and double, carried as their bits.
//!
//! Invariant: only `Rounded` primitives round, and a domain need not tell NaNs apart in them.
//! Signs, classes, order and the bits of NaNs are plain bit-vector logic.

mod class;
mod format;
mod meaning;
mod nan;
mod ranges;
mod rounded;
#[cfg(test)]
mod tests;

pub(crate) use class::CLASSES;
pub(super) use class::{is_among, is_infinite, is_nan, is_zero};
pub(crate) use format::Format;
pub(super) use meaning::{creates_poison, value};
pub(crate) use nan::{can_vary, convert_exactly, convert_nan, vary};
pub(crate) use ranges::class_ranges;
pub(crate) use rounded::{Direction, Rounded};
