//! `batch`, the cache, `compare`, `merge`, `harvest`, `cc`, the write guard and installation, as a user
//! runs them.

mod browser;
mod builds;
mod cache;
mod cc;
mod clang;
mod compare;
mod faults;
mod guard;
mod install;
mod interrupt;
mod locks;
mod page;
mod pairs;
mod run;
mod shards;
mod sums;
#[path = "../opt/support.rs"]
mod support;

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use support::{FOLDS, Folder, STAYS};

const PEEPSAT: &str = env!("CARGO_BIN_EXE_peepsat");
/// Synthesis alone finds the folds of these tests, and starts sooner.
const BATCH: &str = "peepsat batch --no-builtin-rules --no-times";
const DISCOVER: &str = "peepsat discover --no-builtin-rules --effort fast";

/// `in/one/optimized/` and `in/two/`, with `count` distinct modules that each have one fold.
fn corpus(count: usize) -> Folder {
    let folder = Folder::with(&[]);
    for index in 0..count {
        let project = ["one/optimized", "two"][index % 2];
        let text = FOLDS.replace("@folds", &format!("@folds{index}")) + STAYS;
        folder.put(&format!("in/{project}/m{index}.ll"), text);
    }
    folder
}

impl Folder {
    /// Like `write`, and makes the folders on the way.
    fn put(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        self.write(name, bytes);
    }

    fn script(&self, name: &str, body: &str) {
        // A file that this process has open for writing could not be run by another test's child.
        self.put(&format!("{name}.text"), format!("#!/bin/bash\n{body}\n"));
        self.succeed(&format!("cp {name}.text {name}"));
        std::fs::set_permissions(self.path(name), PermissionsExt::from_mode(0o755)).unwrap();
    }

    /// The outputs and reports of a run.
    fn tree(&self, name: &str) -> BTreeMap<PathBuf, String> {
        let root = self.path(name);
        let entries = walkdir::WalkDir::new(&root).into_iter();
        let is_state = |it: &walkdir::DirEntry| it.file_name().as_bytes().starts_with(b".peepsat");
        let entries = entries.filter_entry(|it| !is_state(it)).map(Result::unwrap);
        let read = |it: walkdir::DirEntry| {
            let hash = blake3::hash(&std::fs::read(it.path()).unwrap());
            (it.path().strip_prefix(&root).unwrap().into(), hash.to_string())
        };
        entries.filter(|it| it.file_type().is_file()).map(read).collect()
    }

    fn rows(&self, run: &str) -> Vec<serde_json::Value> {
        let text = self.read(&format!("{run}/results.jsonl"));
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Like `run`, for a command that the test starts itself.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(PEEPSAT);
        command.args(line.split_whitespace().skip(1)).current_dir(self.path(""));
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }
}
