//! The files that a command reads and writes. `-` is standard input or output.

use std::io::{Read, Write};
use std::path::Path;

use crate::error::Error;
use crate::ir::{Dialect, Module};
use crate::llvm::Tools;

const BITCODE_MAGICS: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];

/// The name of an input in messages.
pub(super) fn name_of(path: &Path) -> String {
    if path == "-" { "<stdin>".to_string() } else { path.display().to_string() }
}

/// The text of a module, which may be stored as bitcode.
pub(super) fn read_module(path: &Path, tools: &Tools) -> Result<Vec<u8>, Error> {
    Ok(read_in_its_dialect(path, tools)?.0)
}

/// Like `read_module`, with a note if the text is newer than the LLVM that wrote the bitcode.
pub(super) fn read_in_its_dialect(
    path: &Path,
    tools: &Tools,
) -> Result<(Vec<u8>, Option<String>), Error> {
    let mut bytes = Vec::new();
    if path == "-" {
        std::io::stdin().read_to_end(&mut bytes).map_err(Error::io(path))?;
    } else {
        bytes = std::fs::read(path).map_err(Error::io(path))?;
    }
    if !BITCODE_MAGICS.iter().any(|magic| bytes.starts_with(magic)) {
        return Ok((bytes, None));
    }
    let name = name_of(path);
    let upgraded = tools.run("llvm-dis", &[], &bytes);
    let upgraded = upgraded.map_err(|error| Error::Llvm(format!("{name}: {error}")))?;
    let Some(writer) = Dialect::claimed(&Module::parse(&name, &upgraded)?) else {
        return Ok((upgraded, None));
    };
    // The ident is only a hint: a newer LLVM may have written the bitcode since.
    let tools = tools.preferring(writer);
    match tools.run("llvm-dis", &[], &bytes) {
        Ok(text) => Ok((text, note_if_newer(&tools, "llvm-dis", writer)?)),
        Err(_) => Ok((upgraded, None)),
    }
}

/// Bitcode for LLVM `major`, with a note if only a newer one could write it.
pub(super) fn assemble(
    text: &[u8],
    tools: &Tools,
    major: u32,
) -> Result<(Vec<u8>, Option<String>), Error> {
    let tools = tools.preferring(major);
    Ok((tools.run("llvm-as", &["-o", "-"], text)?, note_if_newer(&tools, "llvm-as", major)?))
}

fn note_if_newer(tools: &Tools, program: &str, major: u32) -> Result<Option<String>, Error> {
    let version = tools.version(program)?;
    let found = version.split('.').next().and_then(|found| found.parse().ok());
    Ok((found > Some(major)).then(|| {
        format!(
            "{program} is from LLVM {version}, so LLVM {major} may reject the output: \
             install {program}-{major} or give --llvm-bin DIR"
        )
    }))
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
