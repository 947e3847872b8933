//! An e-graph superoptimizer for peephole rewrites on LLVM IR that proves every change.

#[doc(hidden)]
pub mod cli;
mod error;
mod ir;
mod llvm;
mod prove;
mod rules;
mod semantics;
mod target;
mod term;
mod verify;

pub use error::Error;
