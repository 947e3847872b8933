//! Reads a whole input, unless it is larger than its limit, and names its project.
//!
//! Invariant: a file that states a size past the limit is refused unread, and a stream is not
//! read far past it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::error::Error;

/// The offsets of tokens are 32 bits wide.
pub(crate) const MAX_MODULE_BYTES: usize = 1 << 31;
pub(crate) const MAX_RULE_FILE_BYTES: usize = 1 << 25;

pub(crate) fn read_file(path: &Path, limit: usize) -> Result<Vec<u8>, Error> {
    let read = |file: File| read_at_most(&file, file.metadata()?.len(), limit);
    File::open(path).and_then(read).map_err(Error::io(path))
}

/// `size` is what the source is expected to hold.
pub(crate) fn read_at_most(source: impl Read, size: u64, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if size <= limit as u64 {
        bytes.try_reserve_exact(size as usize)?;
        if source.take(limit as u64 + 1).read_to_end(&mut bytes)? <= limit {
            return Ok(bytes);
        }
    }
    Err(io::Error::other(format!("larger than the limit of {} MiB", limit >> 20)))
}

/// The name of a module's folder, but for those that only name a stage of its build.
pub(crate) fn project_of(module: &Path) -> String {
    let full = std::path::absolute(module).unwrap_or_else(|_| module.to_path_buf());
    let mut folders = full.ancestors().skip(1).filter_map(Path::file_name);
    let project = folders.find(|&name| name != "optimized" && name != "original");
    project.unwrap_or_default().to_string_lossy().into_owned()
}
