//! The commands that clang's driver plans for a command line.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Command, Output};

use bstr::{ByteSlice, ByteVec};
use serde::{Deserialize, Serialize};

use crate::error::Error;

/// What ends a job that generates machine code.
const CODE_ACTIONS: [&str; 2] = ["-emit-obj", "-S"];

/// Flags that name a file which describes the machine code, and so must change with it.
pub(super) const COMPANIONS: [&str; 2] = ["-split-dwarf-output", "-stack-usage-file"];
/// Flags that name a file which describes the compilation. Clang's own run writes those.
pub(super) const REPORTS: [&str; 9] = [
    "-coverage-notes-file",
    "-dependency-file",
    "-diagnostic-log-file",
    "-fmodule-output",
    "-ftime-trace",
    "-header-include-file",
    "-opt-record-file",
    "-serialize-diagnostic-file",
    "-stats-file",
];

/// A program and its arguments.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Job(pub(super) Vec<OsString>);

impl Job {
    /// The jobs of `clang args`, with their temporary files in `scratch`. There are none if clang
    /// refuses the arguments, and the answer is `None` if its list cannot be read. Also tells whether
    /// clang read a configuration file.
    pub(super) fn plan(
        clang: &Path,
        args: &[OsString],
        scratch: &Path,
    ) -> Result<Option<(Vec<Job>, bool)>, Error> {
        let plan = Command::new(clang).arg("-###").args(args).env("TMPDIR", scratch).output();
        let plan = plan.map_err(Error::io(clang))?;
        let is_error = |line: &[u8]| !line.starts_with(b" ") && line.contains_str(": error: ");
        if !plan.status.success() || plan.stderr.lines().any(is_error) {
            return Ok(Some((Vec::new(), false)));
        }
        let job = |line| {
            let words = shlex::bytes::split(line)?.into_iter();
            words.map(|word| word.into_os_string().ok()).collect::<Option<_>>().map(Job)
        };
        let jobs = plan.stderr.lines().filter(|line| line.starts_with(b" \"")).map(job);
        let is_configured = plan.stderr.contains_str("\nConfiguration file: ");
        Ok(jobs.collect::<Option<_>>().map(|jobs| (jobs, is_configured)))
    }

    /// Whether this is an optimizing compiler that ends in machine code.
    pub(super) fn is_unit(&self) -> bool {
        self.optimizes()
            && CODE_ACTIONS.iter().any(|it| self.has(it))
            && !(self.has("-emit-llvm") || self.has("-emit-llvm-bc"))
    }

    /// Whether this is an optimizing compiler that leaves machine code to the linker.
    pub(super) fn is_for_lto(&self) -> bool {
        self.optimizes() && !self.is_unit() && self.mentions("-flto")
    }

    fn optimizes(&self) -> bool {
        let level = self.0.iter().rfind(|it| it.as_encoded_bytes().starts_with(b"-O"));
        self.source().is_some() && self.output().is_some() && level.is_some_and(|it| it != "-O0")
    }

    /// Whether a word starts with `prefix`.
    pub(super) fn mentions(&self, prefix: &str) -> bool {
        self.0.iter().any(|it| it.as_encoded_bytes().starts_with(prefix.as_bytes()))
    }

    pub(super) fn program(&self) -> &Path {
        Path::new(&self.0[0])
    }

    /// A text that changes with the job and with its program.
    pub(crate) fn identity(&self) -> Result<String, Error> {
        let path = which::which(self.program()).unwrap_or(self.program().into());
        let file = path.metadata().map_err(Error::io(&path))?;
        Ok(format!(
            "{:?} {:?} {:?}",
            path.canonicalize().ok(),
            (file.len(), file.modified().ok()),
            &self.0[1..]
        ))
    }

    /// A compiler's job ends with `-x LANGUAGE SOURCE`.
    pub(super) fn source(&self) -> Option<&Path> {
        match &self.0[..] {
            [_, cc1, .., x, _, source] if cc1 == "-cc1" && x == "-x" => Some(Path::new(source)),
            _ => None,
        }
    }

    pub(super) fn output(&self) -> Option<&Path> {
        self.value("-o")
    }

    pub(super) fn has(&self, word: &str) -> bool {
        self.0.iter().any(|it| it == word)
    }

    /// The word after the last `flag`.
    pub(super) fn value(&self, flag: &str) -> Option<&Path> {
        self.0.get(self.0.iter().rposition(|it| it == flag)? + 1).map(Path::new)
    }

    /// Gives `flag` another value wherever it has one, in the next word or after `=`.
    pub(super) fn redirect(&mut self, flag: &str, value: &Path) {
        let joined = format!("{flag}=");
        let mut is_value = false;
        for word in &mut self.0 {
            if std::mem::replace(&mut is_value, word == flag) {
                *word = value.into();
            } else if word.as_encoded_bytes().starts_with(joined.as_bytes()) {
                *word = [joined.as_ref(), value.as_os_str()].join(OsStr::new(""));
            }
        }
    }

    /// Without the words that start with `prefix`.
    pub(super) fn without(mut self, prefix: &str) -> Job {
        self.0.retain(|it| !it.as_encoded_bytes().starts_with(prefix.as_bytes()));
        self
    }

    /// With more flags, which win over a compiler's own.
    pub(super) fn with(mut self, flags: &[&str]) -> Job {
        let end = self.0.len() - 3;
        self.0.splice(end..end, flags.iter().map(OsString::from));
        self
    }

    /// The compiler's job, on IR from standard input that is optimized already.
    pub(super) fn on_ir(self) -> Job {
        // Text cannot be read without names.
        let mut job = self.without("-discard-value-names").with(&["-disable-llvm-passes"]);
        job.0.splice(job.0.len() - 2.., ["ir", "-"].map(OsString::from));
        job
    }

    /// The compiler's job that prints the assembly of IR, and writes no file.
    pub(super) fn for_assembly(&self) -> Job {
        let mut job = self.clone().without("-fno-verbose-asm").without("-emit-obj");
        for flag in COMPANIONS.into_iter().chain(REPORTS).chain(["-o"]) {
            // Without a value, this one stands alone.
            while let Some(at) = job.0.iter().position(|it| it == flag && it != "-ftime-trace") {
                job.0.drain(at..at + 2);
            }
            job = job.without(&format!("{flag}="));
        }
        job.without("-ftime-trace").with(&["-S", "-w", "-o", "-"]).on_ir()
    }

    pub(crate) fn output_for(&self, stdin: &[u8]) -> Result<Vec<u8>, Error> {
        let Output { status, stdout, stderr } = self.run_quietly(stdin)?;
        let failure =
            || format!("{} failed: {}", self.program().display(), stderr.trim().as_bstr());
        status.success().then_some(stdout).ok_or_else(|| Error::Llvm(failure()))
    }

    pub(super) fn command(&self) -> duct::Expression {
        duct::cmd(&self.0[0], &self.0[1..]).unchecked()
    }

    pub(super) fn run(&self, command: &duct::Expression) -> Result<Output, Error> {
        command.run().map_err(Error::io(Path::new(&self.0[0])))
    }

    /// Runs the job where the user does not see it.
    pub(super) fn run_quietly(&self, stdin: &[u8]) -> Result<Output, Error> {
        self.run(&self.command().stdin_bytes(stdin).stdout_capture().stderr_capture())
    }
}
