//! What the user's LLVM said of a find. Sessions store these as JSON.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Novelty {
    pub(crate) llvm_version: String,
    /// `opt -O3` leaves `@src` larger than `@tgt`, or for a machine fold, does not make it `@tgt`.
    pub(crate) is_new: bool,
    /// InstCombine turns `@tgt` back into `@src`, so adding the fold there would loop.
    pub(crate) is_undone: bool,
}

/// What `llc` makes of both sides.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Machine {
    pub(crate) llc_flags: Vec<String>,
    pub(crate) instructions_saved: i64,
    pub(crate) source: String,
    pub(crate) target: String,
}

/// What a rule saves in the functions where it occurs, after `opt -O3` and `llc`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Effect {
    /// The proved occurrences at which the patch would fire.
    pub(crate) occurrences: usize,
    pub(crate) project_to_occurrences: BTreeMap<String, usize>,
    /// Sums over `functions`.
    pub(crate) ir_saved: i64,
    pub(crate) machine_saved: i64,
    /// How many of `functions` got more machine instructions.
    pub(crate) regressions: usize,
    /// Those that were compiled with and without the rule.
    pub(crate) functions: Vec<Saving>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Saving {
    pub(crate) file: String,
    pub(crate) function: String,
    pub(crate) ir_saved: i64,
    pub(crate) machine_saved: i64,
}

impl Machine {
    /// The start of its triple.
    pub(crate) fn architecture(&self) -> &str {
        let triple = self.llc_flags.iter().find_map(|it| it.strip_prefix("--mtriple="));
        triple.and_then(|it| it.split('-').next()).unwrap_or("the default target")
    }
}

impl Effect {
    pub(crate) fn add(&mut self, saving: Saving) {
        self.ir_saved += saving.ir_saved;
        self.machine_saved += saving.machine_saved;
        self.regressions += usize::from(saving.machine_saved < 0);
        self.functions.push(saving);
    }
}
