//! Programs that peepsat makes for itself and keeps in its folder of caches.
//!
//! Invariant: such a file appears whole or not at all, and its name says what it was made from.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::error::Error;

/// Makes the program `path` of what `make` returns, unless it is there. The other jobs of a
/// parallel build wait for the first.
pub(crate) fn keep_program(
    path: &Path,
    make: impl FnOnce() -> Result<Vec<u8>, Error>,
) -> Result<(), Error> {
    let Some(folder) = path.parent().filter(|_| !path.exists()) else { return Ok(()) };
    let lock = fs::create_dir_all(folder).and_then(|()| File::open(folder));
    let _lock = lock.and_then(|it| it.lock().map(|()| it)).map_err(Error::io(folder))?;
    if path.exists() {
        return Ok(());
    }
    let bytes = make()?;
    let written = tempfile::NamedTempFile::new_in(folder).and_then(|draft| {
        fs::write(&draft, bytes)?;
        fs::set_permissions(&draft, PermissionsExt::from_mode(0o755))?;
        Ok(draft.into_temp_path().persist(path)?)
    });
    written.map_err(Error::io(path))
}
