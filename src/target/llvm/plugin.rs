//! The pass plugin, which lets clang and lld call peepsat. It is built on first use, by the user's
//! clang against that LLVM's headers.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::job::Job;
use crate::error::Error;
use crate::files::{Scratch, keep_program};

const SOURCE: &str = include_str!("plugin.cpp");
const FLAGS: [&str; 8] =
    ["-shared", "-fPIC", "-O0", "-std=c++17", "-fno-rtti", "-fno-exceptions", "-w", "-xc++"];
/// Separates the words of the command that the plugin runs.
const SEPARATOR: &str = "\x1f";

pub(crate) struct Plugin {
    library: PathBuf,
    /// The folder of the programs that can load it.
    programs: PathBuf,
}

impl Plugin {
    /// The plugin for `clang`, which is kept in `folder`. `None` if LLVM's headers are missing, or
    /// this clang cannot build or load it.
    pub(crate) fn of(clang: &Path, folder: &Path) -> Result<Option<Plugin>, Error> {
        let real = which::which(clang).ok().and_then(|it| it.canonicalize().ok());
        let Some(programs) = real.as_deref().and_then(Path::parent) else { return Ok(None) };
        let headers = programs.with_file_name("include");
        if !headers.join("llvm/Passes/PassBuilder.h").is_file() {
            return Ok(None);
        }
        let identity = Job(vec![clang.into()]).identity()? + SOURCE;
        let library =
            folder.join(format!("{}.so", &blake3::hash(identity.as_bytes()).to_hex()[..16]));
        keep_program(&library, || build(clang, &headers))?;
        let is_built = library.metadata().map_err(Error::io(&library))?.len() > 0;
        Ok(is_built.then(|| Plugin { library, programs: programs.into() }))
    }

    pub(super) fn compiler_flags(&self) -> Vec<OsString> {
        vec![self.after("-fpass-plugin=")]
    }

    /// `None` unless `linker` is the lld of the same LLVM.
    pub(super) fn linker_flags(&self, linker: &Path) -> Option<Vec<OsString>> {
        let is_sibling = linker.canonicalize().ok()? == self.lld().canonicalize().ok()?;
        is_sibling.then(|| vec!["-Xlinker".into(), self.after("--load-pass-plugin=")])
    }

    pub(crate) fn lld(&self) -> PathBuf {
        self.programs.join("ld.lld")
    }

    /// The variables that make it run `step`, last and perhaps also early.
    pub(super) fn environment(step: &[OsString], is_early: bool) -> Vec<(&'static str, OsString)> {
        let early = is_early.then(|| ("PEEPSAT_EARLY", "1".into()));
        [("PEEPSAT_STEP", step.join(OsStr::new(SEPARATOR)))].into_iter().chain(early).collect()
    }

    fn after(&self, flag: &str) -> OsString {
        [flag.as_ref(), self.library.as_os_str()].join(OsStr::new(""))
    }
}

/// No bytes if the plugin does not work, so that no other job tries again.
fn build(clang: &Path, headers: &Path) -> Result<Vec<u8>, Error> {
    let scratch = Scratch::new()?;
    let draft = scratch.path().join("plugin.so");
    let run = |flags: &[&str], last: [&OsStr; 5], input: &str| {
        let words = flags.iter().map(OsStr::new).chain(last).map(OsString::from);
        let status = Job([clang.into()].into_iter().chain(words).collect())
            .run_quietly(input.as_bytes())?
            .status;
        // An interrupted compiler says nothing of the next.
        let interrupted = || Error::Llvm(format!("{} died ({status})", clang.display()));
        status.code().map(|it| it == 0).ok_or_else(interrupted)
    };
    let [input, include, output] = ["-", "-I", "-o"].map(OsStr::new);
    let load = Plugin { library: draft.clone(), programs: PathBuf::new() }.after("-fpass-plugin=");
    let works = run(&FLAGS, [input, include, headers.as_ref(), output, draft.as_ref()], SOURCE)?
        && run(&["-O1", "-xc"], [input, "-S".as_ref(), &load, output, input], "")?;
    if works { scratch.read("plugin.so") } else { Ok(Vec::new()) }
}
