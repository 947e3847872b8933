//! `peepsat cargo`.
//!
//! Stable rustc loads no plugin, but it can leave code generation to the linker, and lld does.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::console::Status;
use super::globals::Globals;
use super::wrapper::{FLAGS_VARIABLE, Wrapper, command, home};
use crate::error::Error;
use crate::files::keep_program;
use crate::target::llvm::Host;

const WRAPPER_VARIABLE: &str = "RUSTC_WRAPPER";

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub(super) struct Args {
    /// The arguments for cargo. Flags of `peepsat opt` go in the variable PEEPSAT_FLAGS
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

pub(super) fn run(args: Args, globals: Globals) -> Result<Status, Error> {
    let (peepsat, wrapper) = (command(&globals)?, Wrapper::new(globals)?);
    wrapper.check()?;
    let lld = wrapper.plugin()?.map(|it| it.lld()).filter(|it| it.exists()).ok_or_else(|| {
        let needs = "clang, lld and the headers of one LLVM (Debian: clang-22 lld-22 llvm-22-dev)";
        Error::Llvm(format!("`peepsat cargo` needs {needs}"))
    })?;
    let flags = std::env::var_os(FLAGS_VARIABLE).unwrap_or_default();
    let cc = [peepsat, vec!["cc".into()]].concat();
    // Cargo builds anew when the linker's name changes, and that covers the flags.
    let linker = script(&cc, &["-fuse-ld=lld".into(), joined("--ld-path=", &lld)], &flags)?;
    let inner = Vec::from_iter(std::env::var_os(WRAPPER_VARIABLE).filter(|it| !it.is_empty()));
    let rustc =
        script(&inner, &["-Clinker-plugin-lto".into(), joined("-Clinker=", &linker)], &flags)?;
    let setting =
        format!("target.'cfg(all())'.linker={}", toml::Value::from(&*linker.to_string_lossy()));
    // A toolchain, as in `+stable`, must come first.
    let first = args.args.iter().take_while(|it| it.as_encoded_bytes().starts_with(b"+")).count();
    let words = [&args.args[..first], &["--config".into(), setting.into()], &args.args[first..]];
    let cargo = duct::cmd("cargo", words.concat()).env(WRAPPER_VARIABLE, rustc).unchecked();
    let status = cargo.run().map_err(Error::io(Path::new("cargo")))?.status;
    Ok(if status.success() { Status::Success } else { Status::Refuted })
}

/// A program that runs its arguments between `before` and `after`. Its name depends on `salt` too.
fn script(before: &[OsString], after: &[OsString], salt: &OsString) -> Result<PathBuf, Error> {
    let quoted = |words: &[OsString]| {
        let words = words.iter().map(|it| it.as_encoded_bytes());
        shlex::bytes::try_join(words).expect("no argument or path holds a zero")
    };
    let text =
        [&b"#!/bin/sh\nexec "[..], &quoted(before), b" \"$@\" ", &quoted(after), b"\n"].concat();
    let hash = blake3::hash(&[text.as_bytes(), salt.as_encoded_bytes()].concat());
    // Rustc tells the kind of a linker by the end of its name.
    let path = home()?.join("scripts").join(format!("{}-clang", &hash.to_hex()[..16]));
    keep_program(&path, || Ok(text))?;
    Ok(path)
}

fn joined(flag: &str, path: &Path) -> OsString {
    [flag.as_ref(), path.as_os_str()].into_iter().collect()
}
