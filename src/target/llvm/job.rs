//! The commands that clang's driver plans for a command line.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Command, Output};

use bstr::{ByteSlice, ByteVec};

use crate::error::Error;

/// What ends a job that generates machine code.
const CODE_ACTIONS: [&str; 2] = ["-emit-obj", "-S"];

/// A program and its arguments.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Job(pub(super) Vec<OsString>);

impl Job {
    /// The jobs of `clang args`, with their temporary files in `scratch`. There are none if clang
    /// refuses the arguments, and the answer is `None` if its list cannot be read.
    pub(super) fn plan(
        clang: &Path,
        args: &[OsString],
        scratch: &Path,
    ) -> Result<Option<Vec<Job>>, Error> {
        let plan = Command::new(clang).arg("-###").args(args).env("TMPDIR", scratch).output();
        let plan = plan.map_err(Error::io(clang))?;
        let is_error = |line: &[u8]| !line.starts_with(b" ") && line.contains_str(": error: ");
        if !plan.status.success() || plan.stderr.lines().any(is_error) {
            return Ok(Some(Vec::new()));
        }
        let job = |line| {
            let words = shlex::bytes::split(line)?.into_iter();
            words.map(|word| word.into_os_string().ok()).collect::<Option<_>>().map(Job)
        };
        Ok(plan.stderr.lines().filter(|line| line.starts_with(b" \"")).map(job).collect())
    }

    /// Whether this is an optimizing compiler that ends in machine code.
    pub(super) fn is_unit(&self) -> bool {
        let level = self.0.iter().rfind(|it| it.as_encoded_bytes().starts_with(b"-O"));
        self.source().is_some()
            && self.output().is_some()
            && CODE_ACTIONS.iter().any(|it| self.has(it))
            && !(self.has("-emit-llvm") || self.has("-emit-llvm-bc"))
            && level.is_some_and(|it| it != "-O0")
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
