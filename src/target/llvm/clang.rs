//! Runs clang for the IR of a compile command.

use std::path::Path;
use std::process::Command;

use bstr::ByteSlice;
use itertools::Itertools;

use super::tools::Tools;
use crate::error::Error;

impl Tools {
    /// The optimized IR of the compile command `args`, and the flags that clang did not know.
    pub(crate) fn emit_llvm(
        &self,
        folder: &Path,
        args: &[String],
    ) -> Result<(Vec<u8>, Vec<String>), Error> {
        let clang = self.find("clang")?;
        let clang = std::path::absolute(&clang).map_err(Error::io(&clang))?;
        let mut unknown: Vec<String> = Vec::new();
        loop {
            let mut command = Command::new(&clang);
            command.args(["-S", "-emit-llvm", "-o", "-", "-w", "-fno-color-diagnostics"]);
            command.args(args.iter().filter(|arg| !unknown.contains(arg))).current_dir(folder);
            let output = command.output().map_err(Error::io(folder))?;
            let message = output.stderr.to_str_lossy();
            let is_unknown = |arg: &&String| {
                let spellings = ["unknown argument: ", "unknown argument ", "unsupported option "];
                spellings.iter().any(|it| message.contains(&format!("{it}'{arg}'")))
            };
            let more = args.iter().filter(|it| !unknown.contains(it)).filter(is_unknown).cloned();
            let more = more.collect_vec();
            if output.status.success() {
                return Ok((output.stdout, unknown));
            } else if more.is_empty() {
                let errors =
                    message.lines().filter(|line| line.contains("error: ")).take(3).join("; ");
                return Err(Error::Llvm(format!("clang failed ({}): {errors}", output.status)));
            }
            unknown.extend(more);
        }
    }
}
