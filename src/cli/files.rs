//! The files that a command reads and writes. `-` is standard input or output.

use std::io::Write;
use std::path::Path;

use crate::error::Error;
use crate::files::input::{MAX_MODULE_BYTES, read_at_most, read_file};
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

/// Whether two outputs, or an output and an input, would take each other's place.
pub(super) fn is_same(a: &Path, b: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    let is_device = a.exists() && !a.is_file();
    !is_device && real(a) == real(b)
}

/// Writes `bytes` so that a failure leaves an existing file as it was.
pub(super) fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    if path == "-" {
        return print(bytes);
    }
    // Renaming would replace a link, a pipe or a device instead of writing to it.
    let real = path.canonicalize().unwrap_or_else(|_| path.to_path_buf());
    if real.exists() && !real.is_file() {
        return std::fs::write(path, bytes).map_err(Error::io(path));
    }
    let mut file = atomic_write_file::AtomicWriteFile::open(&real).map_err(Error::io(path))?;
    file.write_all(bytes).and_then(|()| file.commit()).map_err(Error::io(path))
}

/// Writes to standard output. Unlike `print!`, it does not panic on a closed pipe.
pub(super) fn print(bytes: impl AsRef<[u8]>) -> Result<(), Error> {
    let mut stdout = std::io::stdout();
    stdout
        .write_all(bytes.as_ref())
        .and_then(|()| stdout.flush())
        .map_err(Error::io(Path::new("<stdout>")))
}

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic on a closed pipe.
pub(super) fn tell(line: impl std::fmt::Display) {
    // There is nowhere left to report a failure.
    let _ = writeln!(std::io::stderr(), "{line}");
}

pub(super) fn json(value: &impl serde::Serialize) -> Vec<u8> {
    let text = serde_json::to_string_pretty(value).expect("reports have only text as keys");
    (text + "\n").into_bytes()
}
