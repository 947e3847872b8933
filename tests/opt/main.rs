//! `peepsat opt` and `peepsat explain`, as a user runs them. They need LLVM 22 and clang 22.

mod bad_input;
mod command;
mod dialects;
mod explain;
mod files;
mod generate;
mod inputs;
mod interpret;
mod lanes;
mod large;
mod limits;
mod random;
mod refines;
mod support;
mod traps;
