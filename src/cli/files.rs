//! The files that a command reads, where `-` is standard input, and the JSON that it prints.

use std::path::Path;

use crate::error::Error;
use crate::files::input::{MAX_MODULE_BYTES, read_at_most, read_file};
pub(super) use crate::files::streams::{print, tell};
use crate::target::llvm::Tools;

/// The name of an input in messages.
pub(super) fn name_of(path: &Path) -> String {
    if path == "-" { "<stdin>".to_string() } else { path.display().to_string() }
}

/// The text of a module, which may be stored as bitcode.
pub(super) fn read_module(path: &Path, tools: &Tools) -> Result<Vec<u8>, Error> {
    Ok(tools.text_of(&name_of(path), read(path)?)?.0)
}

pub(super) fn read(path: &Path) -> Result<Vec<u8>, Error> {
    if path != "-" {
        return read_file(path, MAX_MODULE_BYTES);
    }
    read_at_most(std::io::stdin(), 0, MAX_MODULE_BYTES).map_err(Error::io(path))
}

pub(super) fn json(value: &impl serde::Serialize) -> Vec<u8> {
    let text = serde_json::to_string_pretty(value).expect("reports have only text as keys");
    (text + "\n").into_bytes()
}
