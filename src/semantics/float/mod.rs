//! Half, float and double, carried as their bits.
//!
//! Invariant: only `Rounded` primitives round, and a domain need not tell NaNs apart in them.
//! Signs, classes, order and the bits of NaNs are plain bit-vector logic.

mod class;
mod meaning;
mod nan;
mod rounded;
#[cfg(test)]
mod tests;

pub(crate) use class::{CLASSES, Format, class_ranges};
pub(super) use meaning::{creates_poison, value};
pub(crate) use nan::{can_vary, convert_nan, vary};
pub(crate) use rounded::{Direction, Rounded, convert_exactly};
