//! `peepsat gains`.

use std::path::PathBuf;

use super::console::Status;
use super::wrapper::journal;
use crate::batch::Gains;
use crate::error::Error;
use crate::files::streams::print;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder that the build wrote to
    #[arg(default_value = ".")]
    folder: PathBuf,
}

pub(super) fn run(args: Args) -> Result<Status, Error> {
    let folder = args.folder.canonicalize().map_err(Error::io(&args.folder))?;
    let Gains { modules, changed, gain, cause_to_skipped } = journal()?.gains(&folder)?;
    if modules == 0 && cause_to_skipped.is_empty() {
        let folder = args.folder.display();
        return Err(Error::Usage(format!("{folder}: peepsat optimized no file that is here")));
    }
    let share = 100.0 * gain.removed as f64 / gain.instructions.max(1) as f64;
    print(format!(
        "modules: {modules}, of which {changed} changed\nproved changes: {}\n\
         IR instructions removed: {} of {} ({share:.2}%)\nmachine instructions removed: {}\n",
        gain.changes, gain.removed, gain.instructions, gain.machine_removed
    ))?;
    for (cause, count) in cause_to_skipped {
        print(format!("skipped {count}: {cause}\n"))?;
    }
    Ok(Status::Success)
}
