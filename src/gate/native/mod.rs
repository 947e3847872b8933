//! The vector instructions of x86 and AArch64 that generic IR has no name for.

mod admit;
mod catalog;
mod meaning;
#[cfg(test)]
mod tests;

pub(crate) use catalog::Extensions;
pub(crate) use meaning::{Meaning, Native, Source};
