//! The flags of every command.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use crate::error::Error;
use crate::target::llvm::Tools;

#[derive(Clone, clap::Args)]
pub(super) struct Globals {
    /// Threads to use [default: one for each core]
    #[arg(long, short, global = true, value_name = "N")]
    pub(super) jobs: Option<NonZeroUsize>,
    /// The folder of LLVM's programs [default: the newest on PATH]
    #[arg(long, global = true, value_name = "DIR")]
    llvm_bin: Option<PathBuf>,
    /// More arguments for `opt`
    #[arg(long, global = true, value_name = "ARGS", allow_hyphen_values = true)]
    opt_args: Option<String>,
    /// More arguments for `llc`
    #[arg(long, global = true, value_name = "ARGS", allow_hyphen_values = true)]
    llc_args: Option<String>,
}

impl Globals {
    /// With what `other` gives where this gives nothing.
    pub(super) fn or(self, other: Globals) -> Globals {
        Globals {
            jobs: self.jobs.or(other.jobs),
            llvm_bin: self.llvm_bin.or(other.llvm_bin),
            opt_args: self.opt_args.or(other.opt_args),
            llc_args: self.llc_args.or(other.llc_args),
        }
    }

    pub(super) fn tools(&self) -> Result<Tools, Error> {
        Tools::new(self.llvm_bin.clone(), self.opt_args.as_deref(), self.llc_args.as_deref())
    }

    /// As they are written on a command line.
    pub(super) fn words(&self) -> Vec<std::ffi::OsString> {
        let flags = [
            ("--jobs=", self.jobs.map(|it| it.to_string().into())),
            ("--llvm-bin=", self.llvm_bin.clone().map(PathBuf::into_os_string)),
            ("--opt-args=", self.opt_args.clone().map(Into::into)),
            ("--llc-args=", self.llc_args.clone().map(Into::into)),
        ];
        let word = |(flag, value): (&str, Option<_>)| {
            Some([flag.into(), value?].into_iter().collect::<std::ffi::OsString>())
        };
        flags.into_iter().filter_map(word).collect()
    }
}
