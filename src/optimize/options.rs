//! What the user may choose about a run.

use std::path::PathBuf;

use crate::search::Effort;
use crate::solve::Prover;
use crate::target::{Goal, Request};

/// The settings of [`optimize`](crate::optimize). Each is the flag of the same name.
#[derive(Clone, Debug, Default, clap::Args)]
#[non_exhaustive]
pub struct Options {
    /// Target triple, as llc spells it (default: the module's)
    #[arg(long, value_name = "TRIPLE")]
    pub mtriple: Option<String>,
    /// Target CPU (default: each function's own)
    #[arg(long, value_name = "CPU")]
    pub mcpu: Option<String>,
    /// Target features, such as +bmi,-popcnt (default: each function's own)
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true)]
    pub mattr: Option<String>,
    /// What to make smaller (default: ir with no target, else speed, or size in optsize functions)
    #[arg(long)]
    pub cost: Option<Goal>,
    /// Use this cost table, as `peepsat calibrate` writes it
    #[arg(long, value_name = "FILE")]
    pub cost_table: Option<PathBuf>,
    /// How hard to search
    #[arg(long, value_enum, default_value_t)]
    pub effort: Effort,
    /// Look only at functions whose name matches; may be repeated
    #[arg(long, value_name = "GLOB")]
    pub func: Vec<String>,
    /// Also use the rules in this file or folder; may be repeated
    #[arg(long, value_name = "PATH")]
    pub rules: Vec<PathBuf>,
    /// Leave out the built-in rules
    #[arg(long)]
    pub no_builtin_rules: bool,
    /// The LLVM that must accept the output (default: the one that wrote the input, or 22)
    #[arg(long, value_name = "MAJOR", value_parser = clap::value_parser!(u32).range(14..))]
    pub llvm_version: Option<u32>,
    /// What may prove a change
    #[arg(long, value_enum, default_value_t)]
    pub prover: Prover,
    /// Leave out the folds of fast-math arithmetic that are proved only over the reals
    #[arg(long)]
    pub bit_exact: bool,
    /// Leave out the AMDGPU folds that rest on an axiom
    #[arg(long)]
    pub proved_only: bool,
    /// Issue one AMDGPU atomic for each wave where the address is uniform; this adds branches
    #[arg(long)]
    pub amdgpu_atomics: bool,
}

impl Options {
    pub(crate) fn request(&self) -> Request {
        Request {
            triple: self.mtriple.clone(),
            cpu: self.mcpu.clone(),
            features: self.mattr.clone(),
            goal: self.cost,
            table: self.cost_table.clone(),
        }
    }
}
