//! Finds and runs the programs of the user's LLVM.

use std::path::PathBuf;

use bstr::ByteSlice;

use crate::error::Error;

/// The version suffixes under which distributions install LLVM's programs, newest first.
const VERSIONS: [&str; 10] = ["-22", "", "-21", "-20", "-19", "-18", "-17", "-16", "-15", "-14"];

/// The user's LLVM.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tools {
    folder: Option<PathBuf>,
    preferred: Option<u32>,
    opt_args: Vec<String>,
    llc_args: Vec<String>,
}

impl Tools {
    pub(crate) fn new(
        folder: Option<PathBuf>,
        opt_args: Option<&str>,
        llc_args: Option<&str>,
    ) -> Result<Tools, Error> {
        let split = |args: Option<&str>| {
            let args = args.unwrap_or_default();
            shlex::split(args).ok_or_else(|| Error::Usage(format!("unbalanced quotes in `{args}`")))
        };
        Ok(Tools {
            folder,
            preferred: None,
            opt_args: split(opt_args)?,
            llc_args: split(llc_args)?,
        })
    }

    /// The same, but with the programs of LLVM `major` where `PATH` has them.
    pub(crate) fn preferring(&self, major: u32) -> Tools {
        Tools { preferred: Some(major), ..self.clone() }
    }

    /// The same, with one more argument for `llc`, which the user's own may overrule.
    pub(crate) fn with_llc_arg(&self, arg: &str) -> Tools {
        let name = arg.split('=').next().unwrap_or(arg).trim_start_matches('-');
        let new = (!self.llc_args.iter().any(|it| it.contains(name))).then(|| arg.to_string());
        Tools { llc_args: self.llc_args.iter().cloned().chain(new).collect(), ..self.clone() }
    }

    /// What `program` prints when it reads `input`.
    pub(crate) fn run(&self, program: &str, args: &[&str], input: &[u8]) -> Result<Vec<u8>, Error> {
        let extra: &[String] = match program {
            "opt" => &self.opt_args,
            "llc" => &self.llc_args,
            _ => &[],
        };
        let path = self.find(program)?;
        let command =
            duct::cmd(&path, args.iter().copied().chain(extra.iter().map(String::as_str)));
        let output = command.stdin_bytes(input).stdout_capture().stderr_capture().unchecked().run();
        let output = output.map_err(Error::io(&path))?;
        if !output.status.success() {
            return Err(Error::Llvm(format!(
                "{} failed: {}",
                path.display(),
                output.stderr.trim().as_bstr()
            )));
        }
        Ok(output.stdout)
    }

    /// The version that `program` reports, such as `22.1.8`.
    pub(crate) fn version(&self, program: &str) -> Result<String, Error> {
        let text = self.run(program, &["--version"], b"")?;
        let after = text.split_once_str("LLVM version ").and_then(|(_, rest)| rest.fields().next());
        let version = after
            .ok_or_else(|| Error::Llvm(format!("`{program} --version` names no LLVM version")))?;
        Ok(version.to_str_lossy().into_owned())
    }

    /// A text that changes when running `program` could give another result.
    pub(crate) fn identity(&self, program: &str) -> Result<String, Error> {
        let installed = VERSIONS.map(|suffix| which::which(format!("{program}{suffix}")).is_ok());
        // A module may go through an older version than the newest.
        let others = self.folder.is_none().then_some(installed);
        Ok(format!("{} {others:?} {:?}", self.version(program)?, self.llc_args))
    }

    pub(crate) fn find(&self, program: &str) -> Result<PathBuf, Error> {
        if let Some(folder) = &self.folder {
            let missing =
                |_| Error::Llvm(format!("--llvm-bin: {} has no `{program}`", folder.display()));
            return which::which(folder.join(program)).map_err(missing);
        }
        let preferred = self.preferred.map(|major| format!("-{major}"));
        let mut suffixes = preferred.as_deref().into_iter().chain(VERSIONS);
        suffixes.find_map(|suffix| which::which(format!("{program}{suffix}")).ok()).ok_or_else(|| {
            let package = if program == "clang" { "clang-22" } else { "llvm-22" };
            Error::Llvm(format!("`{program}` is not on PATH: install LLVM (Debian: {package}) or give --llvm-bin DIR"))
        })
    }
}
