//! The files that a command reads and writes. `-` is standard input or output.

use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::files::input::{MAX_MODULE_BYTES, read_at_most, read_file};
pub(super) use crate::files::streams::{print, tell};
use crate::files::{Guard, OutputFolder};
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

/// Writes `bytes` so that a failure leaves an existing file as it was.
pub(super) fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    Guard::default().output("output", path)?.write(bytes)
}

/// The folder of a session of `discover`, checked for all that a session is sure to write.
/// Call `create` on it before the session's store is made.
pub(super) fn session_folder(
    mut guard: Guard,
    flag: &'static str,
    path: &Path,
) -> Result<OutputFolder, Error> {
    const STORE: &str = "session.sqlite";
    const SUMMARIES: [&str; 3] = ["found.rules", "catalog.md", "catalog.json"];
    guard.store(flag, &path.join(STORE))?;
    let folder = guard.folder(flag, path)?;
    // A session without a ledger has written the files of the folds in its catalogue.
    if !folder.has_ledger() && path.join(STORE).exists() {
        let catalog = std::fs::read(path.join("catalog.json")).unwrap_or_default();
        let catalog: serde_json::Value = serde_json::from_slice(&catalog).unwrap_or_default();
        if let Some(folds) = catalog["folds"].as_array() {
            SUMMARIES.iter().for_each(|name| folder.adopt(name));
            for name in folds.iter().filter_map(|it| it["name"].as_str()) {
                let fold = PathBuf::from_iter(["folds", name]);
                let files = std::fs::read_dir(path.join(&fold)).into_iter().flatten().flatten();
                files.for_each(|file| folder.adopt(fold.join(file.file_name())));
            }
        }
    }
    SUMMARIES.iter().try_for_each(|name| folder.check(name))?;
    Ok(folder)
}

pub(super) fn json(value: &impl serde::Serialize) -> Vec<u8> {
    let text = serde_json::to_string_pretty(value).expect("reports have only text as keys");
    (text + "\n").into_bytes()
}
