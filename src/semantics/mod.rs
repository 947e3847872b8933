//! What each modelled operator means.
//!
//! Invariant: value, poison and undefined behaviour are written once, in `meaning`, over any
//! `Domain`. The evaluator, the column kernels and the solver encoding are instances of it.

mod bits;
mod column;
mod concrete;
mod domain;
mod flags;
mod float;
mod gpu;
mod lanes;
mod likely;
mod meaning;
pub(crate) mod memory;
mod op;
mod scalars;
mod size;
mod sort;
pub(crate) mod term;
#[cfg(test)]
mod tests;

pub(crate) use bits::{Int, Word, mask, sign_bit, to_signed};
pub(crate) use column::{Column, LANES, lanes_where, poison_lanes, value_column};
pub(crate) use concrete::{Concrete, evaluate};
pub(crate) use domain::{Domain, Prim};
pub(crate) use flags::Flags;
pub(crate) use float::{
    CLASSES, Direction, Format, Rounded, can_vary, class_ranges, convert_exactly, convert_nan, vary,
};
pub(crate) use gpu::subtarget::Subtarget;
pub(crate) use gpu::threads::{EXEC, on_wave};
pub(crate) use lanes::{Numbers, Operand, lanes_of};
pub(crate) use likely::{likely_float, likely_value};
pub(crate) use meaning::{Range, Val, apply, creates_poison, outside, undefined, value};
pub(crate) use op::{Family, Form, Op, Shape};
pub(crate) use scalars::{Literal, Scalars};
pub(crate) use size::{Size, fixed_width};
pub(crate) use sort::Sort;

/// The widest integer that is modelled.
pub(crate) const MAX_WIDTH: u32 = 128;
/// The most lanes of a vector that is modelled.
pub(crate) const MAX_LANES: u32 = 64;
