//! Says when two paths mean one file, whatever their spelling and whether or not it exists.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

/// Where Linux gives up on a chain of links.
const MAX_LINKS: usize = 40;

/// An existing regular file, under any of its names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct FileId {
    device: u64,
    inode: u64,
}

impl FileId {
    pub(super) fn of(path: &Path) -> Option<FileId> {
        let metadata = path.metadata().ok().filter(Metadata::is_file)?;
        Some(FileId { device: metadata.dev(), inode: metadata.ino() })
    }
}

pub(crate) fn is_same_file(a: &Path, b: &Path) -> bool {
    FileId::of(a).is_some_and(|a| Some(a) == FileId::of(b))
}

/// The full path without links at which a write to `path` ends up. Unlike `canonicalize`, it
/// follows dangling links and passes through folders that are still to be made.
pub(super) fn resolve(path: &Path) -> PathBuf {
    let start = if path.is_relative() { std::env::current_dir().ok() } else { None };
    follow(start.unwrap_or_default(), path, &mut { MAX_LINKS })
}

fn follow(mut real: PathBuf, path: &Path, links_left: &mut usize) -> PathBuf {
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => _ = real.pop(),
            _ => real.push(part),
        }
        if let (Ok(target), 1..) = (real.read_link(), *links_left) {
            *links_left -= 1;
            real.pop();
            real = follow(real, &target, links_left);
        }
    }
    real
}
