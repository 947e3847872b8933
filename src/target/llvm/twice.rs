//! Builds without the plugin, by running clang's jobs again on the changed IR.
//!
//! Invariant: clang runs the user's very command, and its messages, status and files stand. Only
//! then is the machine code of a changed unit replaced, and what was made of it made again.

use std::path::Path;
use std::process::ExitStatus;

use bstr::ByteSlice;
use itertools::Itertools;

use super::host::Host;
use super::job::Job;
use super::plan::Plan;
use super::unit::{Files, Ir, Unit, without_reports};
use crate::error::Error;
use crate::files::Scratch;
use crate::files::input::{MAX_MODULE_BYTES, read_at_most};
use crate::files::streams::{print, tell};

/// What became of a unit's IR.
enum Draft {
    /// With the reason why the unit is clang's alone.
    Unavailable(String),
    Unchanged,
    Changed {
        before: Ir,
        after: Vec<u8>,
    },
}

pub(super) fn compile_twice(
    driver: &Job,
    plan: &Plan,
    scratch: &Scratch,
    host: &dyn Host,
) -> Result<ExitStatus, Error> {
    let jobs = &plan.jobs;
    let reads_stdin = jobs.iter().any(|it| it.source().is_some_and(|it| it == "-"));
    let stdin = reads_stdin.then(|| read_at_most(std::io::stdin(), 0, MAX_MODULE_BYTES));
    let stdin = stdin.transpose().map_err(Error::io(Path::new("<stdin>")))?.unwrap_or_default();
    let build = Build { jobs, plan, stdin: &stdin, scratch, host };
    // A failure or Ctrl-C in the search should leave no object, so it comes first where it can.
    let made_here = jobs.iter().filter_map(Job::output).filter(|it| *it != "-").collect_vec();
    let early = |job: &Job| {
        (job.is_unit() && !made_here.contains(&source_of(job)))
            .then(|| build.draft(job))
            .transpose()
    };
    let drafts: Vec<Option<Draft>> = jobs.iter().map(early).try_collect()?;
    let mut command = driver.command();
    if reads_stdin {
        command = command.stdin_bytes(&stdin[..]);
    }
    if build.prints() {
        command = command.stdout_capture();
    }
    let own = driver.run(&command)?;
    if own.status.success() {
        let replacement = |(job, draft)| build.replacement(job, draft);
        let replacements: Vec<_> = jobs.iter().zip(drafts).map(replacement).try_collect()?;
        if replacements.iter().any(Option::is_some) {
            return build.again(replacements);
        }
    }
    print(own.stdout)?;
    Ok(own.status)
}

struct Build<'a> {
    jobs: &'a [Job],
    stdin: &'a [u8],
    scratch: &'a Scratch,
    plan: &'a Plan,
    host: &'a dyn Host,
}

impl Build<'_> {
    fn draft(&self, job: &Job) -> Result<Draft, Error> {
        if source_of(job).starts_with(self.scratch.path()) {
            return Ok(Draft::Unavailable("clang passes the unit through a temporary file".into()));
        }
        let Some(before) = self.unit(job).ir()? else {
            return Ok(Draft::Unavailable("with these flags, clang does not give the IR".into()));
        };
        let origin = self.plan.origin_of(Some(job));
        Ok(match self.host.rewrite(source_of(job), origin, &before.text())? {
            Some(after) => Draft::Changed { before, after },
            None => Draft::Unchanged,
        })
    }

    /// What should stand in place of the files that clang has written for `job`, if anything.
    fn replacement(&self, job: &Job, draft: Option<Draft>) -> Result<Option<Files>, Error> {
        let draft = match draft {
            Some(draft) => draft,
            None if job.is_unit() => self.draft(job)?,
            None => Draft::Unchanged,
        };
        let unit = self.unit(job);
        let own = || std::fs::read(self.lasting_output(job)?).ok();
        let cause = match &draft {
            Draft::Unchanged => return Ok(None),
            Draft::Unavailable(cause) => cause.as_str(),
            Draft::Changed { before, .. } if !unit.is_faithful(before, own())? => {
                "with these flags, clang makes other code of the unit's IR than of its source"
            }
            Draft::Changed { after, .. } => match unit.compile(after)? {
                Some(files) => return Ok(Some(files)),
                None => "with these flags, clang does not compile the changed IR",
            },
        };
        let subject = job.value("-main-file-name").unwrap_or(source_of(job));
        self.host.skip(subject, &self.plan.origin_of(Some(job)), cause);
        Ok(None)
    }

    /// Goes through the jobs once more. The user has seen their messages.
    fn again(&self, replacements: Vec<Option<Files>>) -> Result<ExitStatus, Error> {
        for (job, files) in self.jobs.iter().zip(replacements) {
            if let Some(files) = files {
                let mut guard = self.host.guard().files(job.source());
                for (path, bytes) in files {
                    guard.output("-o", &path)?.write(bytes)?;
                }
            } else if !job.is_unit() || self.lasting_output(job).is_none() {
                let output = without_reports(job.clone(), self.scratch).run_quietly(self.stdin)?;
                if !output.status.success() {
                    tell(output.stderr.trim_end().as_bstr());
                    return Ok(output.status);
                } else if self.prints() {
                    print(output.stdout)?;
                }
            }
        }
        Ok(ExitStatus::default())
    }

    fn prints(&self) -> bool {
        self.jobs.iter().any(|it| it.output().is_some_and(|it| it == "-"))
    }

    /// The output of `job`, if clang's own run leaves it in a file.
    fn lasting_output<'a>(&self, job: &'a Job) -> Option<&'a Path> {
        job.output().filter(|it| *it != "-" && it.is_file() && !it.starts_with(self.scratch.path()))
    }

    fn unit<'a>(&'a self, job: &'a Job) -> Unit<'a> {
        Unit { job, stdin: self.stdin, scratch: self.scratch }
    }
}

fn source_of(unit: &Job) -> &Path {
    unit.source().expect("a unit has a source")
}
