//! `peepsat verify` on rule files.

use std::path::{Path, PathBuf};

use super::Status;
use crate::error::Error;

#[derive(clap::Args)]
#[group(id = "verify_rules")]
pub(super) struct Args {
    /// Verify the built-in rules
    #[arg(long)]
    builtin: bool,
}

impl Args {
    pub(super) fn applies_to(&self, inputs: &[PathBuf]) -> bool {
        self.builtin
            || inputs
                .iter()
                .any(|path| path.is_dir() || path.extension().is_some_and(|it| it == "rules"))
    }
}

pub(super) fn run(
    _: &Args,
    _inputs: &[PathBuf],
    _json: bool,
    _emit_smt: Option<&Path>,
) -> Result<Status, Error> {
    Err(Error::Usage("verifying rules is not implemented".into()))
}
