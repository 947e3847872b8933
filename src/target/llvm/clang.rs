//! Runs clang: for the IR of a compile command, and as a compiler with a step before code generation.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitStatus};

use bstr::{ByteSlice, ByteVec};
use itertools::Itertools;

use super::Tools;
use crate::error::Error;
use crate::files::Scratch;

/// What ends a job of clang's that generates machine code.
const CODE_ACTIONS: [&str; 2] = ["-emit-obj", "-S"];

/// Takes the name of a source and its IR, and gives other IR.
type Rewrite<'a> = dyn Fn(&str, &[u8]) -> Result<Vec<u8>, Error> + 'a;

impl Tools {
    /// The optimized IR of the compile command `args`, and the flags that clang did not know.
    pub(crate) fn emit_llvm(
        &self,
        folder: &Path,
        args: &[String],
    ) -> Result<(Vec<u8>, Vec<String>), Error> {
        let clang = self.find("clang")?;
        let clang = std::path::absolute(&clang).map_err(Error::io(&clang))?;
        let mut unknown: Vec<String> = Vec::new();
        loop {
            let mut command = Command::new(&clang);
            command.args(["-S", "-emit-llvm", "-o", "-", "-w", "-fno-color-diagnostics"]);
            command.args(args.iter().filter(|arg| !unknown.contains(arg))).current_dir(folder);
            let output = command.output().map_err(Error::io(folder))?;
            let message = output.stderr.to_str_lossy();
            let is_unknown = |arg: &&String| {
                let spellings = ["unknown argument: ", "unknown argument ", "unsupported option "];
                spellings.iter().any(|it| message.contains(&format!("{it}'{arg}'")))
            };
            let more = args.iter().filter(|it| !unknown.contains(it)).filter(is_unknown).cloned();
            let more = more.collect_vec();
            if output.status.success() {
                return Ok((output.stdout, unknown));
            } else if more.is_empty() {
                let errors =
                    message.lines().filter(|line| line.contains("error: ")).take(3).join("; ");
                return Err(Error::Llvm(format!("clang failed ({}): {errors}", output.status)));
            }
            unknown.extend(more);
        }
    }
}

/// Does what `clang args` does, but passes the IR of each optimized unit through `rewrite` before
/// its machine code is made.
///
/// Clang itself says which jobs the arguments mean, so none of its flags is interpreted here.
pub(crate) fn compile_through(
    clang: &Path,
    args: &[OsString],
    rewrite: &Rewrite,
) -> Result<ExitStatus, Error> {
    let scratch = Scratch::new()?;
    let plan = Command::new(clang).arg("-###").args(args).env("TMPDIR", scratch.path()).output();
    let plan = plan.map_err(Error::io(clang))?;
    let jobs = plan.stderr.lines().filter(|line| line.starts_with(b" \"")).map(words);
    let jobs: Option<Vec<Vec<OsString>>> = jobs.collect();
    let is_refused = !plan.status.success() || diagnostics(&plan.stderr, ": error: ").count() > 0;
    let Some(jobs) = jobs.filter(|jobs| !is_refused && jobs.iter().any(|it| action(it).is_some()))
    else {
        return run(&[&[clang.into()], args].concat());
    };
    for line in diagnostics(&plan.stderr, ": warning: ") {
        let _ = std::io::Write::write_all(&mut std::io::stderr(), line);
    }
    for job in jobs {
        let status = match action(&job) {
            Some(index) => run_in_two_steps(&job, index, &scratch, rewrite)?,
            None => run(&job)?,
        };
        if !status.success() {
            return Ok(status);
        }
    }
    Ok(ExitStatus::default())
}

fn diagnostics<'a>(plan: &'a [u8], kind: &'a str) -> impl Iterator<Item = &'a [u8]> {
    plan.lines_with_terminator().filter(move |it| !it.starts_with(b" ") && it.contains_str(kind))
}

fn words(line: &[u8]) -> Option<Vec<OsString>> {
    shlex::bytes::split(line)?.into_iter().map(|word| word.into_os_string().ok()).collect()
}

/// Where `job` asks for machine code, if it is an optimizing compiler that does.
fn action(job: &[OsString]) -> Option<usize> {
    let level = job.iter().rfind(|it| it.as_encoded_bytes().starts_with(b"-O"));
    let is_compiler = job.get(1)? == "-cc1" && job.iter().rev().nth(2)? == "-x";
    let wants_ir = job.iter().any(|it| it == "-emit-llvm" || it == "-emit-llvm-bc");
    let index = job.iter().position(|it| CODE_ACTIONS.iter().any(|action| it == action))?;
    (is_compiler && !wants_ir && level? != "-O0").then_some(index)
}

/// The job ends with `-x LANGUAGE SOURCE`.
fn run_in_two_steps(
    job: &[OsString],
    action: usize,
    scratch: &Scratch,
    rewrite: &Rewrite,
) -> Result<ExitStatus, Error> {
    let ir = &scratch.path().join("unit.ll");
    let mut first = job.to_vec();
    first[action] = "-emit-llvm".into();
    first.extend(["-o".into(), ir.into()]);
    let status = run(&first)?;
    if !status.success() {
        return Ok(status);
    }
    let (flags, source) = (&job[..job.len() - 3], job[job.len() - 1].to_string_lossy());
    let text = rewrite(&source, &std::fs::read(ir).map_err(Error::io(ir))?)?;
    scratch.write("unit.ll", &text)?;
    // Text cannot be read without names, and the first step has written the dependencies.
    let mut second = flags.iter().filter(|it| *it != "-discard-value-names").cloned().collect_vec();
    while let Some(index) = second.iter().position(|it| it == "-dependency-file") {
        second.drain(index..second.len().min(index + 2));
    }
    second.extend(["-disable-llvm-passes", "-x", "ir"].map(OsString::from));
    second.push(ir.into());
    run(&second)
}

fn run(job: &[OsString]) -> Result<ExitStatus, Error> {
    Command::new(&job[0]).args(&job[1..]).status().map_err(Error::io(Path::new(&job[0])))
}
