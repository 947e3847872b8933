//! An e-graph superoptimizer for peephole rewrites on LLVM IR that proves every change.
//!
//! [`optimize`] does what `peepsat opt` does. `docs/architecture.md` maps the rest.

#![warn(missing_docs)]

mod batch;
#[doc(hidden)]
pub mod cli;
mod discover;
mod error;
mod files;
#[doc(hidden)]
pub mod fuzz;
mod gate;
mod ir;
mod optimize;
mod page;
mod rules;
mod search;
mod semantics;
mod solve;
mod target;
mod verify;

pub use error::Error;
pub use gate::axioms::Axiom;
#[cfg(feature = "bench")]
#[doc(hidden)]
pub use optimize::benchmarks as stages;
pub use optimize::report::{Change, Counts, FunctionReport, Machine, Origin, Peeling, Report};
pub use optimize::{Optimized, Options, optimize};
pub use search::Effort;
pub use solve::{Method, Prover};
pub use target::Goal;
