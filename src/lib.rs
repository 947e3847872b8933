//! An e-graph superoptimizer for peephole rewrites on LLVM IR that proves every change.
//!
//! [`optimize`] does what `peepsat opt` does. `docs/architecture.md` maps the rest.

#![warn(missing_docs)]

mod amdgpu;
mod axioms;
mod batch;
mod cache;
#[doc(hidden)]
pub mod cli;
mod corpus;
mod discover;
mod draft;
mod error;
mod explain;
mod extract;
mod flow;
mod fold;
#[doc(hidden)]
pub mod fuzz;
mod generalize;
mod input;
mod ir;
mod joint;
mod judge;
mod llvm;
mod occurrences;
mod optimize;
mod prove;
mod region;
mod report;
mod rivals;
mod rules;
mod samples;
mod saturate;
mod search;
mod semantics;
#[cfg(feature = "bench")]
#[doc(hidden)]
pub mod stages;
mod synthesize;
mod target;
mod term;
mod trial;
mod vector;
mod verify;

pub use axioms::Axiom;
pub use error::Error;
pub use optimize::{Optimized, Options, optimize};
pub use prove::{Method, Prover};
pub use report::{Change, Counts, FunctionReport, Origin, Peeling, Report};
pub use search::Effort;
pub use target::Goal;
