//! Refuses what LLVM's parser and verifier would refuse in a function, a header or an initializer.
//!
//! The reader of `ir` passes over what it does not model. A verdict on invalid IR would mean
//! nothing, so `verify` reads the text once more here, with exact types.
//!
//! Invariant: IR that is valid in any LLVM from 14 on is accepted.

mod attributes;
mod calls;
mod constants;
mod flow;
mod globals;
mod instructions;
mod intrinsics;
mod memory;
mod metadata;
mod reader;
mod ty;
mod whole;

pub(super) use intrinsics::is_intrinsic;
