//! Errors that reach the user.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

/// Why a job could not be done.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A module or a rule file is malformed.
    #[error("{file}:{line}:{column}: {cause}")]
    #[non_exhaustive]
    Syntax {
        /// The name under which the text was given.
        file: String,
        /// Counted from 1.
        line: usize,
        /// In characters, counted from 1.
        column: usize,
        /// What is wrong there.
        cause: String,
    },
    /// A file could not be read or written.
    #[error("{}: {source}", path.display())]
    #[non_exhaustive]
    Io {
        /// The file.
        path: PathBuf,
        /// The operating system's reason.
        source: std::io::Error,
    },
    /// An option has no meaning for this input.
    #[error("{0}")]
    Usage(String),
    /// One of LLVM's programs is missing or failed.
    #[error("{0}")]
    Llvm(String),
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl FnOnce(std::io::Error) -> Error {
        move |source| Error::Io { path: path.to_path_buf(), source }
    }

    /// For JSON that starts after `lines_before` lines of `path`.
    pub(crate) fn in_json(path: &Path, lines_before: usize, error: &serde_json::Error) -> Error {
        Error::Syntax {
            file: path.display().to_string(),
            line: lines_before + error.line().max(1),
            column: error.column().max(1),
            cause: error.to_string().split(" at line ").take(1).collect(),
        }
    }
}

/// Something wrong at a byte offset of a text.
#[derive(Debug)]
pub(crate) struct Fault {
    pub(crate) offset: usize,
    pub(crate) cause: String,
}

impl Fault {
    pub(crate) fn new(offset: usize, cause: impl Into<String>) -> Fault {
        Fault { offset, cause: cause.into() }
    }

    pub(crate) fn located(self, file: &str, text: &[u8]) -> Error {
        let (line, column) = line_and_column(text, self.offset);
        Error::Syntax { file: file.to_string(), line, column, cause: self.cause }
    }
}

pub(crate) fn line_and_column(text: &[u8], offset: usize) -> (usize, usize) {
    let before = &text[..offset];
    let line_start = before.rfind_byte(b'\n').map_or(0, |at| at + 1);
    (before.find_iter("\n").count() + 1, before[line_start..].chars().count() + 1)
}
