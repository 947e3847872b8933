//! Is clang, with a step before code generation.
//!
//! Invariant: clang runs the user's very command, and its messages, status and files stand. Only
//! then is the machine code of a changed unit replaced, and what was made of it made again.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::ExitStatus;

use bstr::ByteSlice;
use itertools::Itertools;

use super::job::Job;
use super::unit::{Files, Ir, Unit, without_reports};
use crate::error::Error;
use crate::files::input::{MAX_MODULE_BYTES, read_at_most};
use crate::files::streams::{print, tell};
use crate::files::{Guard, Scratch};

/// Takes a source, the name of its IR in messages, and that IR. Gives other IR.
type Rewrite<'a> = dyn Fn(&Path, &str, &[u8]) -> Result<Vec<u8>, Error> + 'a;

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

/// Does what `clang args` does, but passes the IR of each optimized unit through `rewrite` before
/// its machine code is made. Clang itself says which jobs the arguments mean.
pub(crate) fn compile_through(
    clang: &Path,
    args: &[OsString],
    guard: &Guard,
    rewrite: &Rewrite,
) -> Result<ExitStatus, Error> {
    let (driver, scratch) = (Job([&[clang.into()], args].concat()), Scratch::new()?);
    let jobs = jobs_of(&driver, &scratch)?;
    let mut so_far = guard.clone();
    for job in &jobs {
        so_far = so_far.files(job.source());
        if let Some(output) = job.output().filter(|it| *it != "-") {
            so_far.clone().output("-o", output)?;
        }
    }
    if !jobs.iter().any(Job::is_unit) {
        return Ok(driver.run(&driver.command())?.status);
    }
    let reads_stdin = jobs.iter().any(|it| it.source().is_some_and(|it| it == "-"));
    let stdin = reads_stdin.then(|| read_at_most(std::io::stdin(), 0, MAX_MODULE_BYTES));
    let stdin = stdin.transpose().map_err(Error::io(Path::new("<stdin>")))?.unwrap_or_default();
    let build = Build { jobs: &jobs, stdin: &stdin, scratch: &scratch, guard, rewrite };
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

/// The jobs of `driver`, or none if they cannot be run more than once.
fn jobs_of(driver: &Job, scratch: &Scratch) -> Result<Vec<Job>, Error> {
    let (clang, args) = (Path::new(&driver.0[0]), &driver.0[1..]);
    let refuse_stream = |stream: &Path| {
        note(stream, "this is a pipe or a device, which cannot be used twice");
        Ok(Vec::new())
    };
    if driver.has("-###") || driver.has("-fdriver-only") {
        return Ok(Vec::new());
    } else if let Some(stream) = args.iter().filter_map(|it| after(it, "@")).find(is_stream) {
        return refuse_stream(stream);
    }
    let Some(jobs) = Job::plan(clang, args, scratch.path())? else {
        note(clang, "its list of jobs cannot be read");
        return Ok(Vec::new());
    };
    let words = jobs.iter().flat_map(|job| &job.0);
    let stream =
        words.flat_map(|it| after(it, "=").into_iter().chain([Path::new(it)])).find(is_stream);
    match stream {
        Some(stream) if jobs.iter().any(Job::is_unit) => refuse_stream(stream),
        _ => Ok(jobs),
    }
}

struct Build<'a> {
    jobs: &'a [Job],
    stdin: &'a [u8],
    scratch: &'a Scratch,
    guard: &'a Guard,
    rewrite: &'a Rewrite<'a>,
}

impl Build<'_> {
    fn draft(&self, job: &Job) -> Result<Draft, Error> {
        if source_of(job).starts_with(self.scratch.path()) {
            return Ok(Draft::Unavailable("clang passes the unit through a temporary file".into()));
        }
        let Some(before) = self.unit(job).ir()? else {
            return Ok(Draft::Unavailable("with these flags, clang does not give the IR".into()));
        };
        let (text, name) = (before.text(), format!("IR of {}", source_of(job).display()));
        match (self.rewrite)(source_of(job), &name, &text) {
            Ok(after) if after == text => Ok(Draft::Unchanged),
            Ok(after) => Ok(Draft::Changed { before, after }),
            Err(Error::Syntax { file, line, cause, .. }) if file == name => {
                Ok(Draft::Unavailable(format!("line {line} of the IR cannot be read ({cause})")))
            }
            Err(error) => Err(error),
        }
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
        note(job.value("-main-file-name").unwrap_or(source_of(job)), cause);
        Ok(None)
    }

    /// Goes through the jobs once more. The user has seen their messages.
    fn again(&self, replacements: Vec<Option<Files>>) -> Result<ExitStatus, Error> {
        for (job, files) in self.jobs.iter().zip(replacements) {
            if let Some(files) = files {
                let mut guard = self.guard.clone().files(job.source());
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

/// The path that follows the first `mark` in `word`.
fn after<'a>(word: &'a OsStr, mark: &str) -> Option<&'a Path> {
    Some(Path::new(OsStr::from_bytes(word.as_bytes().split_once_str(mark)?.1)))
}

fn is_stream(path: &&Path) -> bool {
    let is_special = path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir());
    (is_special && *path != "/dev/null") || *path == "/dev/stdin"
}

fn note(subject: &Path, cause: &str) {
    tell(format!("note: {}: {cause}, so clang builds alone", subject.display()));
}
