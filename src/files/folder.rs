//! A folder in which peepsat chooses the names, and which may hold the user's files too.
//!
//! Invariant: a file appears whole or not at all, and replaces only one that the ledger lists.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use super::guard::{Guard, not_ours};
use super::ledger::Ledger;
use super::state::{STATE, State, scratch_file};
use crate::error::Error;

pub(crate) struct OutputFolder {
    flag: &'static str,
    path: PathBuf,
    guard: Guard,
    ledger: Mutex<Ledger>,
    /// Where files are written before they take their place.
    scratch: PathBuf,
}

/// A file that takes its place when it is committed.
pub(crate) struct Staged<'a> {
    folder: &'a OutputFolder,
    name: PathBuf,
    file: BufWriter<File>,
    scratch: tempfile::TempPath,
    hasher: blake3::Hasher,
}

impl Guard {
    /// The folder that the user named with `flag`. It is the last output to be asked for, and is
    /// not made before it is written to.
    pub(crate) fn folder(mut self, flag: &'static str, path: &Path) -> Result<OutputFolder, Error> {
        let ledger = Ledger::of(path);
        self.claim(flag, path)?;
        self.claim(flag, &ledger.path())?;
        let (path, scratch) = (path.to_path_buf(), path.to_path_buf());
        Ok(OutputFolder { flag, path, guard: self, ledger: Mutex::new(ledger), scratch })
    }
}

impl OutputFolder {
    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The subfolder that is all peepsat's own, for a folder that resumes. It may hold the store
    /// that `store_flag` names, and no other output.
    pub(crate) fn state(&mut self, store_flag: &str) -> Result<State, Error> {
        self.guard.reserve(self.flag, &self.path.join(STATE), store_flag)?;
        let state = State::of(&self.path);
        self.scratch = state.scratch();
        Ok(state)
    }

    pub(crate) fn has_ledger(&self) -> bool {
        self.ledger().path().exists()
    }

    /// Takes in what other processes have written meanwhile, and forgets unsaved adoptions.
    pub(crate) fn refresh(&self) {
        *self.ledger() = Ledger::of(&self.path);
    }

    /// Counts `name`, as it is now, as peepsat's. The caller has other evidence that it is.
    pub(crate) fn adopt(&self, name: impl AsRef<Path>) {
        let mut ledger = self.ledger();
        if let Some(contents) = ledger.contents(name.as_ref()) {
            ledger.add(name.as_ref(), contents);
        }
    }

    /// Refuses `name` unless anything may be written there.
    pub(crate) fn check(&self, name: impl AsRef<Path>) -> Result<(), Error> {
        let path = self.path.join(&name);
        self.check_against_command(&name)?;
        if path.symlink_metadata().is_ok() && !self.ledger().lists_by_now(name.as_ref()) {
            return Err(not_ours(self.flag, &path));
        }
        Ok(())
    }

    /// Refuses `name` if it is an input or another output.
    pub(crate) fn check_against_command(&self, name: impl AsRef<Path>) -> Result<(), Error> {
        let path = self.path.join(name);
        self.guard.refuse_input(self.flag, &path)?;
        self.guard.refuse_output(self.flag, &path)
    }

    /// Whether `name` holds `bytes` already, so that writing them needs no leave.
    pub(crate) fn holds(&self, name: impl AsRef<Path>, bytes: &[u8]) -> bool {
        let old = self.ledger().contents(name.as_ref());
        old.is_some_and(|it| it == blake3::hash(bytes))
    }

    /// Makes the folder and its ledger. Call it once all checks have passed.
    pub(crate) fn create(&self) -> Result<(), Error> {
        self.ledger().save().map_err(Error::io(&self.path))
    }

    pub(crate) fn write(
        &self,
        name: impl AsRef<Path>,
        bytes: impl AsRef<[u8]>,
    ) -> Result<(), Error> {
        self.write_all(&[(name, bytes)])
    }

    /// Writes none of `files` if one is refused.
    pub(crate) fn write_all(
        &self,
        files: &[(impl AsRef<Path>, impl AsRef<[u8]>)],
    ) -> Result<(), Error> {
        let (same, changed): (Vec<_>, Vec<_>) =
            files.iter().partition(|(name, bytes)| self.holds(name, bytes.as_ref()));
        changed.iter().try_for_each(|(name, _)| self.check(name))?;
        same.iter().for_each(|(name, _)| self.adopt(name));
        self.create()?;
        changed.into_iter().try_for_each(|(name, bytes)| {
            let mut staged = self.stage(name)?;
            staged.add(bytes)?;
            staged.commit()
        })
    }

    /// For a file too large to hold. The folder must exist.
    pub(crate) fn stage(&self, name: impl AsRef<Path>) -> Result<Staged<'_>, Error> {
        let (name, hasher) = (name.as_ref().to_path_buf(), blake3::Hasher::new());
        let scratch = scratch_file(&self.scratch).map_err(Error::io(&self.path.join(&name)))?;
        let (file, scratch) = scratch.into_parts();
        Ok(Staged { folder: self, name, file: BufWriter::new(file), scratch, hasher })
    }

    /// Removes `name` if it is peepsat's to replace, and otherwise leaves it.
    pub(crate) fn remove(&self, name: impl AsRef<Path>) -> Result<(), Error> {
        let path = self.path.join(&name);
        if path.exists() && self.check(name).is_ok() {
            fs::remove_file(&path).map_err(Error::io(&path))?;
        }
        Ok(())
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().expect("no thread panics while it holds the lock")
    }
}

impl Staged<'_> {
    pub(crate) fn add(&mut self, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
        self.hasher.update(bytes.as_ref());
        let written = self.file.write_all(bytes.as_ref());
        written.map_err(|error| Error::io(&self.folder.path.join(&self.name))(error))
    }

    pub(crate) fn commit(mut self) -> Result<(), Error> {
        let path = self.folder.path.join(&self.name);
        self.file.flush().map_err(Error::io(&path))?;
        self.folder.check(&self.name)?;
        self.folder.ledger().add(&self.name, self.hasher.finalize());
        self.folder.create()?;
        if let Some(parent) = path.parent() {
            fs::create_dir_all(parent).map_err(Error::io(parent))?;
        }
        self.scratch.persist(&path).map_err(|it| Error::io(&path)(it.error))
    }
}
