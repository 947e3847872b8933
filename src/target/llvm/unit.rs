//! Splits one of clang's compiler jobs in two: from the source to IR, and from IR to machine code.
//!
//! Clang ignores some flags when it reads IR, and repeats the work of others. Which those are
//! depends on its version and the target, so no list of them is kept.
//!
//! Invariant: machine code is made of changed IR only if the same job, on the unchanged IR, gives
//! the bytes that clang gives for the source. Nothing here writes outside the scratch folder.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::job::{COMPANIONS, Job, REPORTS};
use crate::error::Error;
use crate::files::Scratch;

/// Files, with what they should hold.
pub(super) type Files = Vec<(PathBuf, Vec<u8>)>;

pub(super) struct Unit<'a> {
    pub(super) job: &'a Job,
    /// What the job reads if its source is `-`.
    pub(super) stdin: &'a [u8],
    pub(super) scratch: &'a Scratch,
}

/// A module as LLVM's last pass left it. The order of each value's uses, which sways instruction
/// selection, is spelled out.
pub(super) struct Ir(Vec<u8>);

impl Ir {
    /// Without the orders of uses, which no edit would keep true.
    pub(super) fn text(&self) -> Vec<u8> {
        let is_order = |line: &[u8]| {
            matches!(line.fields().next(), Some(b"uselistorder" | b"uselistorder_bb"))
        };
        bstr::concat(self.0.lines_with_terminator().filter(|line| !is_order(line)))
    }
}

impl Unit<'_> {
    /// `None` if clang fails.
    pub(super) fn ir(&self) -> Result<Option<Ir>, Error> {
        let job = self.job.clone().with(&["-emit-llvm", "-emit-llvm-uselists"]);
        Ok(self.output_of(job, self.stdin)?.map(Ir))
    }

    /// Whether the second half of the job turns `ir` into `own`, which clang made of the source.
    pub(super) fn is_faithful(&self, ir: &Ir, own: Option<Vec<u8>>) -> Result<bool, Error> {
        if self.gives(ir, own)? {
            return Ok(true);
        }
        // Comments in assembly and the locations of variables depend on more than IR can say.
        let mut plain = self.job.clone().without("-debug-info-kind=");
        if plain.has("-S") {
            plain = plain.with(&["-fno-verbose-asm"]);
        }
        if plain == *self.job {
            return Ok(false);
        }
        let plain = Unit { job: &plain, ..*self };
        plain.ir()?.map_or(Ok(false), |ir| plain.gives(&ir, None))
    }

    /// The job's output and its companions for the module `text`, or `None` if clang fails.
    pub(super) fn compile(&self, text: &[u8]) -> Result<Option<Files>, Error> {
        let flags = COMPANIONS.into_iter().chain(["-o"]);
        let files: Vec<_> = flags.filter_map(|it| Some((it, self.job.value(it)?))).collect();
        files.iter().try_for_each(|(flag, _)| self.scratch.write(flag, b""))?;
        let code = self.output_of(self.job.clone().on_ir(), text)?;
        let scratch = self.scratch.path().as_os_str().as_encoded_bytes();
        if code.is_none_or(|code| code.contains_str(scratch)) {
            return Ok(None);
        }
        let read = |(flag, path): (&str, &Path)| Ok((path.into(), self.scratch.read(flag)?));
        files.into_iter().map(read).collect::<Result<_, _>>().map(Some)
    }

    fn gives(&self, ir: &Ir, own: Option<Vec<u8>>) -> Result<bool, Error> {
        let own = if own.is_some() { own } else { self.output_of(self.job.clone(), self.stdin)? };
        Ok(own.is_some() && own == self.output_of(self.job.clone().on_ir(), &ir.0)?)
    }

    /// Each file goes to the scratch folder, under the name of its flag.
    fn output_of(&self, job: Job, stdin: &[u8]) -> Result<Option<Vec<u8>>, Error> {
        let mut job = without_reports(job, self.scratch);
        for flag in COMPANIONS.into_iter().chain(["-o"]) {
            job.redirect(flag, &self.scratch.path().join(flag));
        }
        // A flag such as `-Xclang -fsyntax-only` makes a job succeed and write nothing.
        self.scratch.write("-o", b"")?;
        let is_done = job.run_quietly(stdin)?.status.success();
        Ok(is_done.then(|| self.scratch.read("-o")).transpose()?.filter(|it| !it.is_empty()))
    }
}

/// If `job` is a compiler's, its reports go to `scratch`, so that those of clang's own run stand.
pub(super) fn without_reports(mut job: Job, scratch: &Scratch) -> Job {
    if job.source().is_some() {
        // Without a value, this one writes beside the output.
        job.0.retain(|it| it != "-ftime-trace");
        REPORTS.into_iter().for_each(|flag| job.redirect(flag, &scratch.path().join(flag)));
    }
    job
}
