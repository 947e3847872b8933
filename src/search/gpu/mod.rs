//! Proposes the changes for AMDGPU that no rule says well.
//!
//! Invariant: the conditions here only save work or keep the cost down. The gate decides.

mod assumed;
mod atomics;
mod call;
mod effort;
mod forms;
#[cfg(test)]
mod lie_tests;
mod wave;

pub(crate) use assumed::assumptions;
pub(crate) use atomics::unelected_atomics;
pub(super) use call::search_call;
pub(crate) use forms::{form, fused, has_forms};
pub(crate) use wave::is_promising;
