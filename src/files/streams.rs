//! Standard output and standard error. Unlike `print!`, nothing here panics on a closed pipe.

use std::io::Write;
use std::path::Path;

use crate::error::Error;

/// How each line starts that says why nothing happens.
pub(crate) const WAITING: &str = "waiting for another";

pub(crate) fn print(bytes: impl AsRef<[u8]>) -> Result<(), Error> {
    let mut stdout = std::io::stdout();
    stdout
        .write_all(bytes.as_ref())
        .and_then(|()| stdout.flush())
        .map_err(Error::io(Path::new("<stdout>")))
}

/// Writes a line to standard error, in one piece.
pub(crate) fn tell(line: impl std::fmt::Display) {
    // There is nowhere left to report a failure.
    let _ = std::io::stderr().write_all(format!("{line}\n").as_bytes());
}
