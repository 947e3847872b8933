//! The list of what peepsat wrote in an output folder.
//!
//! Each line holds the hashes of a file's name and of one version of its contents. Lines are only
//! added, each before its file appears, so a kill leaves no file of peepsat's unlisted. A line that
//! is cut short or damaged matches no file.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use blake3::{Hash, Hasher};
use bstr::ByteSlice;

const FILE_NAME: &str = ".peepsat-files";
const HASH_DIGITS: usize = 32;

pub(crate) struct Ledger {
    folder: PathBuf,
    lines: BTreeSet<String>,
    /// Those of `lines` that the file lacks.
    unsaved: Vec<String>,
}

impl Ledger {
    pub(crate) fn of(folder: &Path) -> Ledger {
        let text = std::fs::read(folder.join(FILE_NAME)).unwrap_or_default();
        let lines = text.lines().map(|it| it.to_str_lossy().into_owned()).collect();
        Ledger { folder: folder.to_path_buf(), lines, unsaved: Vec::new() }
    }

    pub(super) fn path(&self) -> PathBuf {
        self.folder.join(FILE_NAME)
    }

    /// Whether the folder's file `name` is as peepsat once wrote it.
    pub(crate) fn lists(&self, name: &Path) -> bool {
        self.contents(name).is_some_and(|it| self.lines.contains(&line(name, it)))
    }

    /// Like [`Ledger::lists`], but counts what other processes have written meanwhile.
    pub(super) fn lists_by_now(&self, name: &Path) -> bool {
        self.lists(name) || Ledger::of(&self.folder).lists(name)
    }

    /// The hash of the folder's regular file `name`. Peepsat makes no link.
    pub(super) fn contents(&self, name: &Path) -> Option<Hash> {
        let path = self.folder.join(name);
        path.symlink_metadata().ok().filter(|it| it.is_file())?;
        Some(Hasher::new().update_reader(File::open(path).ok()?).ok()?.finalize())
    }

    pub(super) fn add(&mut self, name: &Path, contents: Hash) {
        let line = line(name, contents);
        self.unsaved.extend(self.lines.insert(line.clone()).then_some(line));
    }

    /// Makes the folder and the list, if they are absent.
    pub(super) fn save(&mut self) -> io::Result<()> {
        std::fs::create_dir_all(&self.folder)?;
        // Each line starts with the line end, which closes one that a full disk cut short.
        let text: String = self.unsaved.iter().flat_map(|line| ["\n", line]).collect();
        File::options().append(true).create(true).open(self.path())?.write_all(text.as_bytes())?;
        self.unsaved.clear();
        Ok(())
    }
}

fn line(name: &Path, contents: Hash) -> String {
    let name = blake3::hash(name.as_os_str().as_encoded_bytes());
    format!("{} {}", &name.to_hex()[..HASH_DIGITS], &contents.to_hex()[..HASH_DIGITS])
}
