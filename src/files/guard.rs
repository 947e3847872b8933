//! Decides what a command may write, before it does any work.
//!
//! Invariant: no output that the guard grants is an input or another output, by any link or
//! spelling.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use walkdir::WalkDir;

use super::output::Output;
use super::place::{FileId, resolve};
use super::store;
use crate::error::Error;

/// What one command reads and writes. Name all inputs first; the calls that do so take `self`.
#[derive(Clone, Default)]
pub(crate) struct Guard {
    id_to_input: HashMap<FileId, PathBuf>,
    place_to_flag: HashMap<PathBuf, &'static str>,
    id_to_flag: HashMap<FileId, &'static str>,
}

impl Guard {
    /// These files are inputs. `-` is whatever standard input comes from.
    pub(crate) fn files(mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Guard {
        for path in paths {
            let path = path.as_ref();
            let id = FileId::of(if path == "-" { Path::new("/dev/stdin") } else { path });
            self.id_to_input.extend(id.map(|id| (id, path.to_path_buf())));
        }
        self
    }

    /// These files are inputs, and so are the rule files under these folders. What cannot be
    /// listed here cannot be read later, and is reported then.
    pub(crate) fn rules(self, paths: &[PathBuf]) -> Guard {
        let entries = paths.iter().flat_map(|it| WalkDir::new(it).follow_links(true)).flatten();
        let is_read =
            |it: &PathBuf| it.extension().is_some_and(|it| it.eq_ignore_ascii_case("rules"));
        self.files(paths).files(entries.map(walkdir::DirEntry::into_path).filter(is_read))
    }

    /// The file that the user named with `flag`. `-` is standard output.
    pub(crate) fn output(&mut self, flag: &'static str, path: &Path) -> Result<Output, Error> {
        self.refuse_input(flag, file_behind(path))?;
        self.claim_output(flag, path)
    }

    /// Like [`Guard::output`], for a new version of `input`, which may take its place. Leave
    /// `input` out of the inputs: from here on it is one.
    pub(crate) fn output_in_place(
        &mut self,
        flag: &'static str,
        path: &Path,
        input: &Path,
    ) -> Result<Output, Error> {
        let output = self.output(flag, path)?;
        *self = std::mem::take(self).files([input]);
        Ok(output)
    }

    /// A file whose name peepsat chose, in a folder that other programs share. Every version of it
    /// holds `signature`. Its folder is made when it is written.
    pub(crate) fn signed_output(
        &mut self,
        flag: &'static str,
        path: &Path,
        signature: &str,
    ) -> Result<Output, Error> {
        let is_ours =
            path.is_file() && std::fs::read(path).is_ok_and(|it| it.contains_str(signature));
        if path.symlink_metadata().is_ok() && !is_ours {
            return Err(not_ours(flag, path));
        }
        Ok(self.output(flag, path)?.making_its_folder())
    }

    /// A SQLite file, and those that SQLite keeps beside it.
    pub(crate) fn store(&mut self, flag: &'static str, path: &Path) -> Result<(), Error> {
        let real = resolve(path);
        let beside = ["-journal", "-wal", "-shm"].map(|suffix| {
            let mut name = real.clone().into_os_string();
            name.push(suffix);
            PathBuf::from(name)
        });
        for path in [path].into_iter().chain(beside.iter().map(PathBuf::as_path)) {
            self.refuse_input(flag, path)?;
            self.claim(flag, path)?;
            self.id_to_flag.extend(FileId::of(path).map(|id| (id, flag)));
        }
        Ok(())
    }

    fn claim_output(&mut self, flag: &'static str, path: &Path) -> Result<Output, Error> {
        let file = file_behind(path);
        // A device or a pipe takes any number of writes, and loses none.
        if path == "-" || !path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir()) {
            self.claim(flag, file)?;
        }
        if store::is_store(file) {
            return Err(refusal(flag, path, "is a cache or a session, and would be replaced"));
        }
        self.id_to_flag.extend(FileId::of(file).map(|id| (id, flag)));
        Ok(Output::new(path))
    }

    pub(super) fn refuse_input(&self, flag: &str, path: &Path) -> Result<(), Error> {
        match FileId::of(path).and_then(|id| self.id_to_input.get(&id)) {
            None => Ok(()),
            Some(input) if input == path => {
                Err(refusal(flag, path, "is an input, and would be replaced"))
            }
            Some(input) => {
                let cause = format!("is an input (as {}), and would be replaced", input.display());
                Err(refusal(flag, path, &cause))
            }
        }
    }

    pub(super) fn refuse_output(&self, flag: &str, path: &Path) -> Result<(), Error> {
        let by_id = FileId::of(path).and_then(|id| self.id_to_flag.get(&id));
        match by_id.or_else(|| self.place_to_flag.get(&resolve(path))) {
            Some(other) => Err(refusal(flag, path, &format!("is also an output of {other}"))),
            None => Ok(()),
        }
    }

    pub(super) fn claim(&mut self, flag: &'static str, path: &Path) -> Result<(), Error> {
        self.refuse_output(flag, path)?;
        self.place_to_flag.insert(resolve(path), flag);
        Ok(())
    }

    /// Refuses the outputs so far that lie in `folder`, but for those of `except`.
    pub(super) fn reserve(&self, flag: &str, folder: &Path, except: &str) -> Result<(), Error> {
        let real = resolve(folder);
        let inside = self.place_to_flag.iter().filter(|it| it.0.starts_with(&real));
        match inside.filter(|it| *it.1 != except).min() {
            Some((path, other)) => Err(refusal(other, path, &format!("is in the state of {flag}"))),
            None => Ok(()),
        }
    }
}

fn file_behind(output: &Path) -> &Path {
    if output == "-" { Path::new("/dev/stdout") } else { output }
}

pub(super) fn not_ours(flag: &str, path: &Path) -> Error {
    let cause = "is not from an earlier run, or was edited since, and would be replaced: \
                 move it, or give another folder";
    refusal(flag, path, cause)
}

fn refusal(flag: &str, path: &Path, cause: &str) -> Error {
    Error::Usage(format!("{flag}: {} {cause}", path.display()))
}
