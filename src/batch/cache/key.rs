//! Names a result by everything that it depends on.

use std::path::Path;

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::error::Error;
use crate::optimize::Options;
use crate::rules::is_rule_file;
use crate::solve::solver_version;

/// A BLAKE3 hash of a sequence of byte strings. Each link has its own hash, so no two sequences
/// run together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Key([u8; 32]);

impl Key {
    pub(crate) fn of(bytes: impl AsRef<[u8]>) -> Key {
        Key::default().and(bytes)
    }

    pub(crate) fn and(self, bytes: impl AsRef<[u8]>) -> Key {
        Key(blake3::keyed_hash(&self.0, bytes.as_ref()).into())
    }

    /// The same as `and` of the file's contents, without holding them.
    pub(crate) fn and_file(self, path: &Path) -> std::io::Result<Key> {
        let mut hasher = blake3::Hasher::new_keyed(&self.0);
        Ok(Key(hasher.update_reader(std::fs::File::open(path)?)?.finalize().into()))
    }

    /// Covers peepsat's source with its built-in rules and tables, Z3, every option, and the
    /// contents of the files that options name. It parses none of them.
    pub(crate) fn of_options(options: &Options) -> Result<Key, Error> {
        let code = Key::of(env!("PEEPSAT_SOURCE_HASH")).and(solver_version());
        let mut key = code.and(format!("{options:?}"));
        for root in options.rules.iter().chain(&options.cost_table) {
            for entry in WalkDir::new(root).follow_links(true).sort_by_file_name() {
                let entry = entry.map_err(|error| Error::io(root)(error.into()))?;
                let (path, kind) = (entry.path(), entry.file_type());
                if kind.is_dir() || (entry.depth() > 0 && !is_rule_file(path)) {
                    continue;
                } else if !kind.is_file() {
                    let cause = "a cache needs to read this twice, so it must be a regular file";
                    return Err(Error::Usage(format!("{}: {cause}", path.display())));
                }
                key = key.and(path.as_os_str().as_encoded_bytes());
                key = key.and_file(path).map_err(Error::io(path))?;
            }
        }
        Ok(key)
    }

    pub(crate) fn bytes(self) -> [u8; 32] {
        self.0
    }

    pub(crate) fn hex(self) -> String {
        blake3::Hash::from(self.0).to_string()
    }
}

impl From<[u8; 32]> for Key {
    fn from(bytes: [u8; 32]) -> Key {
        Key(bytes)
    }
}
