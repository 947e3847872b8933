//! `peepsat cc`, and the step that its plugin runs.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::console::Status;
use super::globals::Globals;
use super::wrapper::Wrapper;
use crate::error::Error;
use crate::files::input::{MAX_MODULE_BYTES, read_file};
use crate::files::streams::tell;
use crate::target::llvm::{Host, Plan, compile_through};

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub(super) struct Args {
    /// The arguments for clang. Flags of `peepsat opt` go in the variable PEEPSAT_FLAGS
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

#[derive(clap::Args)]
pub(super) struct StepArgs {
    plan: PathBuf,
    #[arg(value_parser = ["early", "last"])]
    stage: String,
    llvm_version: u32,
    #[arg(allow_hyphen_values = true)]
    source: OsString,
    triple: String,
    input: PathBuf,
    output: PathBuf,
}

pub(super) fn run(args: Args, globals: Globals) -> Result<Status, Error> {
    let wrapper = Wrapper::new(globals)?;
    wrapper.check()?;
    let clang = wrapper.clang()?;
    let status = compile_through(&clang, &args.args, &wrapper)?;
    if status.code().is_none() {
        tell(format!("error: {} died ({status})", clang.display()));
    }
    Ok(if status.success() { Status::Success } else { Status::Refuted })
}

pub(super) fn step(args: StepArgs, globals: Globals) -> Result<Status, Error> {
    let wrapper = Wrapper::new(globals)?.for_step(args.llvm_version, args.stage == "early");
    let plan: Plan = serde_json::from_slice(&read_file(&args.plan, MAX_MODULE_BYTES)?)
        .map_err(|error| Error::in_json(&args.plan, 0, &error))?;
    let (source, origin) =
        (Path::new(&args.source), plan.origin(args.source.as_ref(), &args.triple));
    let text = match read_file(&args.input, MAX_MODULE_BYTES) {
        Ok(text) => text,
        Err(_) if args.input.is_file() => {
            wrapper.skip(source, &origin, "the IR is too large");
            return Ok(Status::Success);
        }
        Err(error) => return Err(error),
    };
    if let Some(changed) = wrapper.rewrite(source, origin, &text)? {
        wrapper.guard().output("the plugin's file", &args.output)?.write(changed)?;
    }
    Ok(Status::Success)
}
