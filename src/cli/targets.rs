//! `peepsat targets`.

use super::Status;
use crate::error::Error;
use crate::llvm::Tools;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// List the targets that have a cost table
    Targets,
}

pub(super) fn run(_: Command, _: &Tools) -> Result<Status, Error> {
    Err(Error::Usage("listing targets is not implemented".into()))
}
