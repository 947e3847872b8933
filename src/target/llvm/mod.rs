//! Runs LLVM's programs. No other module starts one.

mod bitcode;
mod clang;
mod compiler;
mod habit;
mod host;
mod job;
mod plan;
mod plugin;
mod tools;
mod twice;
mod unit;

pub(crate) use compiler::compile_through;
pub(crate) use host::Host;
pub(crate) use job::Job;
pub(crate) use plan::{Origin, Plan};
pub(crate) use plugin::Plugin;
pub(crate) use tools::Tools;
