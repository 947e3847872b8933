//! A scratch folder to run peepsat and LLVM's programs in.

use std::path::{Path, PathBuf};

use assert_cmd::Command;
use tempfile::TempDir;

/// Two instructions that become one `usub.sat`.
pub const FOLDS: &str = "\
define i8 @folds(i8 %x, i8 %y) {
  %min = call i8 @llvm.umin.i8(i8 %x, i8 %y)
  %left = sub i8 %x, %min
  ret i8 %left
}
";

/// Nothing to gain, and spelled as no printer would.
pub const STAYS: &str = "\
define   i8 @stays( i8 %x,i8 %y ) { ; a comment
\t%sum=add    i8 %x ,%y
      ret i8 %sum }
";

pub struct Folder(TempDir);

pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// Runs a command line of words without spaces. `peepsat` is the binary under test.
    pub fn run(&self, line: &str) -> Run {
        self.pipe(line, b"")
    }

    pub fn pipe(&self, line: &str, input: &[u8]) -> Run {
        let (program, args) = line.split_once(' ').unwrap_or((line, ""));
        let program = if program == "peepsat" { env!("CARGO_BIN_EXE_peepsat") } else { program };
        let mut command = Command::new(program);
        command.env("XDG_CACHE_HOME", concat!(env!("CARGO_TARGET_TMPDIR"), "/cache"));
        command.args(args.split_whitespace()).current_dir(self.0.path()).write_stdin(input);
        let output = command
            .output()
            .unwrap_or_else(|error| panic!("{program}: {error}; scripts/test installs it"));
        Run {
            status: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    /// Like `run`, for a command that must succeed.
    #[track_caller]
    pub fn succeed(&self, line: &str) -> Run {
        let run = self.run(line);
        assert_eq!(run.status, Some(0), "{line}\n{}", run.stderr);
        run
    }

    /// The message of a command that must be refused with status 2 and print nothing else.
    #[track_caller]
    pub fn refuse(&self, line: &str) -> String {
        let run = self.run(line);
        assert_eq!((run.status, run.stdout.as_str()), (Some(2), ""), "{line}\n{}", run.stderr);
        run.stderr
    }

    /// Checks `name` with LLVM's verifier, which only warns about bad debug information.
    #[track_caller]
    pub fn verify(&self, name: &str) {
        let run = self.succeed(&format!("opt-22 -passes=verify -disable-output {name}"));
        assert_eq!(run.stderr, "", "{name}");
    }
}

pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}
