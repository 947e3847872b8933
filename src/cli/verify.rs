//! `peepsat verify`.

use std::path::PathBuf;

use super::{Status, verify_rules};
use crate::error::Error;
use crate::llvm::Tools;

#[derive(clap::Args)]
#[group(id = "verify")]
pub(super) struct Args {
    inputs: Vec<PathBuf>,
    /// Print the answers as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    rules: verify_rules::Args,
}

pub(super) fn run(args: Args, _: &Tools) -> Result<Status, Error> {
    if args.rules.applies_to(&args.inputs) {
        return verify_rules::run(&args.rules, &args.inputs, args.json, None);
    }
    Err(Error::Usage("verifying IR is not implemented".into()))
}
