//! Runs LLVM's programs. No other module starts one.

mod bitcode;
mod clang;
mod compiler;
mod job;
mod tools;
mod unit;

pub(crate) use compiler::compile_through;
pub(crate) use tools::Tools;
