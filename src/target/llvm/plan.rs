//! What one command of a build compiles, as far as the step that optimizes a module must know.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::job::Job;

#[derive(Serialize, Deserialize)]
pub(crate) struct Plan {
    pub(super) jobs: Vec<Job>,
    /// Where the jobs keep their temporary files.
    pub(super) scratch: std::ffi::OsString,
}

/// Where a module comes from and goes to.
pub(crate) struct Origin {
    /// The file of the build that will hold its code, unless that is printed.
    pub(crate) output: Option<PathBuf>,
    /// Tells this command from all others.
    pub(crate) command: String,
    /// The job that makes assembly of it. A linker has none.
    pub(crate) backend: Option<Job>,
    /// Whether a linker makes its code, for any address.
    pub(crate) is_relocatable: bool,
}

impl Plan {
    /// For a module with this `source_filename` and triple.
    pub(crate) fn origin(&self, source: &Path, triple: &str) -> Origin {
        let units = || self.jobs.iter().filter(|it| it.is_unit());
        let is_for = |job: &Job| job.value("-triple").is_some_and(|it| it == triple);
        // The first wins among those that fit equally well.
        let misfit = |job: &&Job| (!is_for(job), job.source() != Some(source));
        self.origin_of(units().min_by_key(misfit))
    }

    /// `job` is `None` for the linker.
    pub(super) fn origin_of(&self, job: Option<&Job>) -> Origin {
        let lasts = |it: &&Path| *it != "-" && !it.starts_with(&self.scratch);
        let last = || self.jobs.iter().rev().find_map(Job::output).filter(lasts);
        let output = job.and_then(Job::output).filter(lasts).or_else(last);
        Origin {
            output: output.and_then(|it| std::path::absolute(it).ok()),
            command: self.scratch.to_string_lossy().into(),
            backend: job.filter(|it| it.is_unit()).map(Job::for_assembly),
            is_relocatable: self.jobs.iter().any(|it| it.has("-pie") || it.has("-shared")),
        }
    }
}
