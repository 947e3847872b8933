//! Turns bitcode into text and back, with the LLVM that wrote it where that is installed.

use super::tools::Tools;
use crate::error::Error;
use crate::ir::{Dialect, Module};

const MAGICS: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];

impl Tools {
    /// The text of the module `bytes`, which may be bitcode, with a note if the text is newer than
    /// the LLVM that wrote the bitcode.
    pub(crate) fn text_of(
        &self,
        name: &str,
        bytes: Vec<u8>,
    ) -> Result<(Vec<u8>, Option<String>), Error> {
        if !MAGICS.iter().any(|magic| bytes.starts_with(magic)) {
            return Ok((bytes, None));
        }
        let upgraded = self.run("llvm-dis", &[], &bytes).map_err(|error| {
            let message = error.to_string();
            Error::Llvm(format!("{name}: {}", too_new(&message).unwrap_or(message)))
        })?;
        let Some(writer) = Dialect::claimed(&Module::parse(name, &upgraded)?) else {
            return Ok((upgraded, None));
        };
        // The ident is only a hint: a newer LLVM may have written the bitcode since.
        let tools = self.preferring(writer);
        let text = if tools.find("llvm-dis")? == self.find("llvm-dis")? {
            upgraded
        } else {
            let Ok(text) = tools.run("llvm-dis", &[], &bytes) else { return Ok((upgraded, None)) };
            text
        };
        Ok((text, tools.note_if_newer("llvm-dis", writer)?))
    }

    /// Bitcode for LLVM `major`, with a note if only a newer one could write it.
    pub(crate) fn bitcode_of(
        &self,
        text: &[u8],
        major: u32,
    ) -> Result<(Vec<u8>, Option<String>), Error> {
        let tools = self.preferring(major);
        Ok((tools.run("llvm-as", &["-o", "-"], text)?, tools.note_if_newer("llvm-as", major)?))
    }

    fn note_if_newer(&self, program: &str, major: u32) -> Result<Option<String>, Error> {
        let version = self.version(program)?;
        let found = version.split('.').next().and_then(|found| found.parse().ok());
        Ok((found > Some(major)).then(|| {
            format!(
                "{program} is from LLVM {version}, so LLVM {major} may reject the output: \
                 install {program}-{major} or give --llvm-bin DIR"
            )
        }))
    }
}

/// What to install, if `message` ends as in `(Producer: 'LLVM23.0.0' Reader: 'LLVM 22.1.8')` with
/// a producer that is newer than the reader.
fn too_new(message: &str) -> Option<String> {
    let major_after = |label: &str| {
        let rest = message.split_once(label)?.1.trim_start();
        rest.split('.').next()?.parse::<u32>().ok()
    };
    let (writer, reader) = (major_after("Producer: 'LLVM")?, major_after("Reader: 'LLVM")?);
    (writer > reader).then(|| {
        format!(
            "this bitcode is from LLVM {writer}, and llvm-dis is from LLVM {reader}: install LLVM \
             {writer} (Debian: llvm-{writer}), or give its folder with --llvm-bin DIR"
        )
    })
}
