//! A private folder for the files that pass between peepsat and another program.

use std::path::Path;

use crate::error::Error;

/// It is removed when it is dropped.
pub(crate) struct Scratch(tempfile::TempDir);

impl Scratch {
    pub(crate) fn new() -> Result<Scratch, Error> {
        tempfile::tempdir().map(Scratch).map_err(Error::io(&std::env::temp_dir()))
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn write(&self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        let path = self.path().join(name);
        std::fs::write(&path, bytes).map_err(Error::io(&path))
    }

    pub(crate) fn read(&self, name: &str) -> Result<Vec<u8>, Error> {
        let path = self.path().join(name);
        std::fs::read(&path).map_err(Error::io(&path))
    }
}
