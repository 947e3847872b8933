//! Remembers the job of a command that compiles one file. To ask clang for it takes as long as to
//! compile a small file.
//!
//! Invariant: a remembered job only judges changes. The output is always that of the user's own
//! command, which clang plans anew.

use std::os::unix::ffi::OsStrExt;

use itertools::Itertools;

use super::host::Host;
use super::job::Job;

/// These differ from build to build, and no compiler reads them.
const IDLE_VARIABLES: [&str; 5] = ["MAKEFLAGS", "MFLAGS", "CARGO_MAKEFLAGS", "OLDPWD", "_"];

/// A command, with what its plan depends on.
pub(super) struct Habit(String);

impl Habit {
    /// `None` if `driver` has arguments in a file.
    pub(super) fn of(driver: &Job) -> Option<Habit> {
        driver.0.iter().all(|it| !it.as_bytes().contains(&b'@')).then_some(())?;
        let variables = std::env::vars_os().filter(|it| !IDLE_VARIABLES.iter().any(|&v| it.0 == v));
        // A new configuration file beside clang changes the time of that folder.
        let program = which::which(driver.program()).ok()?.canonicalize().ok()?;
        let changed = program.parent()?.metadata().ok()?.modified().ok()?;
        let setting = (std::env::current_dir().ok()?, variables.sorted().collect_vec(), changed);
        let version = env!("PEEPSAT_SOURCE_HASH");
        Some(Habit(format!("job {version} {} {setting:?}", driver.identity().ok()?)))
    }

    pub(super) fn recall(&self, host: &dyn Host) -> Option<Job> {
        let (job, identity): (Job, String) = serde_json::from_slice(&host.recall(&self.0)?).ok()?;
        // The driver may be a script that starts another program.
        (job.identity().ok()? == identity).then_some(job)
    }

    pub(super) fn remember(&self, job: &Job, host: &dyn Host) {
        if let Ok(identity) = job.identity() {
            host.remember(&self.0, serde_json::to_vec(&(job, identity)).expect("it has no map"));
        }
    }
}
