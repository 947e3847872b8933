//! Runs the `; RUN:` lines of the file tests, as LLVM's `lit` would.

use std::path::Path;
use std::process::Command;

use crate::support::in_project;

/// Comments come back unchanged, and a `CHECK` line that reached FileCheck would match itself.
const PRELUDE: &str = r#"FileCheck() { grep -v '^;' | FileCheck-22 "$@"; }"#;

#[test]
fn file_tests_pass() {
    let entries = std::fs::read_dir(in_project("tests/opt/files")).unwrap();
    let paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    let failures: Vec<String> = paths.iter().flat_map(|path| failures_in(path)).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// Whatever else a test checks, LLVM must accept its output.
fn failures_in(path: &Path) -> Vec<String> {
    const VERIFY: &str = "%peepsat opt %s | opt-22 -passes=verify -disable-output";
    let text = std::fs::read_to_string(path).unwrap();
    let lines: Vec<&str> = text.lines().filter_map(|line| line.strip_prefix("; RUN: ")).collect();
    assert!(!lines.is_empty(), "{} has no RUN line", path.display());
    let failure = |line: &str| {
        let script = line.replace("%peepsat", r#""$0""#).replace("%s", r#""$1""#);
        let output = Command::new("bash")
            .args(["-o", "pipefail", "-c", &format!("{PRELUDE}; {script}")])
            .arg(env!("CARGO_BIN_EXE_peepsat"))
            .arg(path)
            .output()
            .unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        (!output.status.success()).then(|| format!("{}: {line}\n{stderr}", path.display()))
    };
    lines.into_iter().chain([VERIFY]).filter_map(failure).collect()
}
