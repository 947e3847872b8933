//! One module of a run.

use std::ffi::OsString;
use std::path::Path;

use serde::{Deserialize, Serialize};

/// One module. Paths are `OsString`s because JSON holds those even if they are not UTF-8.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Input {
    /// As the user spelled it.
    pub(super) path: OsString,
    /// From the deepest folder that holds all that the user named.
    pub(super) name: OsString,
    pub(super) project: String,
    pub(super) size: u64,
    /// Why the module has no result.
    pub(super) failure: Option<String>,
}

impl Input {
    pub(super) fn path(&self) -> &Path {
        Path::new(&self.path)
    }

    /// The name in reports, and the order of their rows.
    pub(super) fn file(&self) -> String {
        self.name.to_string_lossy().into_owned()
    }

    pub(super) fn is_bitcode(&self) -> bool {
        self.path().extension().is_some_and(|it| it == "bc")
    }
}
