//! The subfolder of an output folder from which a run resumes. All of it is peepsat's.
//!
//! Invariant: a file appears whole or not at all. Nothing waits for the disk.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::streams::{WAITING, tell};
use crate::error::Error;

pub(crate) const STATE: &str = ".peepsat";

pub(crate) struct State {
    folder: PathBuf,
}

impl State {
    pub(super) fn of(folder: &Path) -> State {
        State { folder: folder.to_path_buf() }
    }

    pub(super) fn scratch(&self) -> PathBuf {
        self.path("tmp")
    }

    /// Makes the state, and keeps other runs out of it for as long as the result lives.
    pub(crate) fn lock(&self) -> Result<File, Error> {
        let (path, scratch) = (self.path("lock"), self.scratch());
        fs::create_dir_all(&scratch).map_err(Error::io(&self.folder))?;
        let lock = File::options().append(true).create(true).open(&path);
        let lock = lock.map_err(Error::io(&path))?;
        if lock.try_lock().is_err() {
            tell(format!("{WAITING} run in {}", self.folder.display()));
            lock.lock().map_err(Error::io(&path))?;
        }
        for entry in fs::read_dir(&scratch).map_err(Error::io(&scratch))?.flatten() {
            self.remove(Path::new("tmp").join(entry.file_name()))?;
        }
        Ok(lock)
    }

    pub(crate) fn make_folder(&self, name: &str) -> Result<(), Error> {
        fs::create_dir_all(self.path(name)).map_err(Error::io(&self.path(name)))
    }

    pub(crate) fn write(&self, name: impl AsRef<Path>, bytes: &[u8]) -> Result<(), Error> {
        let path = self.path(name);
        let written = scratch_file(&self.scratch()).and_then(|mut file| {
            file.as_file_mut().write_all(bytes)?;
            Ok(file.persist(&path)?)
        });
        written.map(drop).map_err(Error::io(&path))
    }

    pub(crate) fn remove(&self, name: impl AsRef<Path>) -> Result<(), Error> {
        let path = self.path(name);
        match fs::remove_file(&path) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::io(&path)(error)),
            _ => Ok(()),
        }
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.join(STATE).join(name)
    }
}

/// A file to be renamed, and so with the mode of any other new file.
pub(super) fn scratch_file(folder: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().make_in(folder, |it| File::create_new(it))
}
