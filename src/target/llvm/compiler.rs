//! Is clang, with a step before code generation.
//!
//! With the plugin, clang or lld runs once and calls that step itself. Without it, clang's jobs
//! run `twice`, and LTO is left alone.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::ExitStatus;

use bstr::ByteSlice;

use super::habit::Habit;
use super::host::Host;
use super::job::Job;
use super::plan::Plan;
use super::plugin::Plugin;
use super::twice::compile_twice;
use crate::error::Error;
use crate::files::Scratch;

/// With these in a job, the plugin's flag would show in what clang writes.
const RECORDING: [&str; 3] = ["-record-command-line", "-dwarf-debug-flags", "-fembed-bitcode"];
const STREAM: &str = "this is a pipe or a device, which cannot be used twice";
const NO_PLUGIN: &str = "LTO needs the plugin, and that needs the headers of this clang's LLVM";
const OTHER_LINKER: &str = "LTO needs the lld of this clang's LLVM (-fuse-ld=lld)";

/// Does what `clang args` does, but lets `host` rewrite the IR of each optimized module before its
/// machine code is made. Clang itself says which jobs the arguments mean.
pub(crate) fn compile_through(
    clang: &Path,
    args: &[OsString],
    host: &dyn Host,
) -> Result<ExitStatus, Error> {
    let (driver, scratch) = (Job([&[clang.into()], args].concat()), Scratch::new()?);
    let mut plan = Plan { jobs: Vec::new(), scratch: scratch.path().into() };
    let skip = |plan: &Plan, subject: &Path, cause: &str| {
        host.skip(subject, &plan.origin_of(None), cause);
        Ok(driver.run(&driver.command())?.status)
    };
    let mut habit = Habit::of(&driver);
    if let Some(job) = habit.as_ref().and_then(|it| it.recall(host))
        && let Some(plugin) = host.plugin()?
    {
        plan.jobs.push(job);
        check_outputs(&plan, host)?;
        return run_with(&driver, plugin.compiler_flags(), (&plan, &scratch), host);
    } else if let Some(stream) = args.iter().filter_map(|it| after(it, "@")).find(is_stream) {
        return skip(&plan, stream, STREAM);
    } else if !driver.has("-###") && !driver.has("-fdriver-only") {
        let Some((jobs, is_configured)) = Job::plan(clang, args, scratch.path())? else {
            return skip(&plan, clang, "its list of jobs cannot be read");
        };
        plan.jobs = jobs;
        habit.take_if(|_| is_configured);
    }
    check_outputs(&plan, host)?;
    let has_unit = plan.jobs.iter().any(Job::is_unit);
    let linker = plan.jobs.last().filter(|it| it.mentions("-plugin-opt="));
    let is_recorded = driver.mentions("-MJ")
        || plan.jobs.iter().any(|job| RECORDING.iter().any(|it| job.mentions(it)));
    let wants_lto = linker.or(plan.jobs.iter().find(|it| it.is_for_lto()));
    let is_lld = |job: &&Job| job.program().file_name().is_some_and(|it| it == "ld.lld");
    let lld = plan.jobs.last().filter(is_lld);
    let needs_plugin = (has_unit && !is_recorded) || wants_lto.or(lld).is_some();
    let plugin = if needs_plugin { host.plugin()? } else { None };
    let for_linker = plugin.as_ref().zip(lld).and_then(|(it, lld)| it.linker_flags(lld.program()));
    let for_units =
        plugin.as_ref().filter(|_| has_unit && !is_recorded).map(Plugin::compiler_flags);
    if let Some(job) = wants_lto.filter(|_| for_linker.is_none()) {
        let cause = if plugin.is_none() { Some(NO_PLUGIN) } else { linker.map(|_| OTHER_LINKER) };
        let subject = job.source().or(job.output()).unwrap_or(clang);
        cause.inspect(|it| host.skip(subject, &plan.origin_of(Some(job)), it));
    }
    if has_unit && for_units.is_none() {
        let words = plan.jobs.iter().flat_map(|job| &job.0);
        let mut paths = words.flat_map(|it| after(it, "=").into_iter().chain([Path::new(it)]));
        return match paths.find(is_stream) {
            Some(stream) => skip(&plan, stream, STREAM),
            None => compile_twice(&driver, &plan, &scratch, host),
        };
    }
    if let (Some(habit), [job], Some(_)) = (habit, &plan.jobs[..], &for_units) {
        habit.remember(job, host);
    }
    let flags = for_units.into_iter().chain(for_linker).flatten().collect();
    run_with(&driver, flags, (&plan, &scratch), host)
}

/// Runs `driver` with the `flags` that load the plugin.
fn run_with(
    driver: &Job,
    flags: Vec<OsString>,
    (plan, scratch): (&Plan, &Scratch),
    host: &dyn Host,
) -> Result<ExitStatus, Error> {
    scratch.write("plan", &serde_json::to_vec(plan).expect("a plan has no map"))?;
    let step = [host.step()?, vec![scratch.path().join("plan").into()]].concat();
    // All that follows `--` is an input.
    let end = driver.0.iter().position(|it| it == "--").unwrap_or(driver.0.len());
    let command = Job([&driver.0[..end], &flags, &driver.0[end..]].concat()).command();
    let variables = Plugin::environment(&step, host.runs_early()).into_iter();
    Ok(driver.run(&variables.fold(command, |it, (name, value)| it.env(name, value)))?.status)
}

fn check_outputs(plan: &Plan, host: &dyn Host) -> Result<(), Error> {
    let mut so_far = host.guard();
    for job in &plan.jobs {
        so_far = so_far.files(job.source());
        if let Some(output) = job.output().filter(|it| *it != "-") {
            so_far.clone().output("-o", output)?;
        }
    }
    Ok(())
}

/// The path that follows the first `mark` in `word`.
fn after<'a>(word: &'a OsStr, mark: &str) -> Option<&'a Path> {
    Some(Path::new(OsStr::from_bytes(word.as_bytes().split_once_str(mark)?.1)))
}

fn is_stream(path: &&Path) -> bool {
    let is_special = path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir());
    (is_special && *path != "/dev/null") || *path == "/dev/stdin"
}
