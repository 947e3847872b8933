//! Rule files through the command line.

mod families;
mod language;
mod refinement;
mod verdicts;

use assert_cmd::cargo::cargo_bin_cmd;

struct Ran {
    status: i32,
    stdout: String,
    stderr: String,
}

/// Runs peepsat in a fresh folder that holds `files`.
fn peepsat(args: &[&str], files: &[(&str, &[u8])]) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    let output = cargo_bin_cmd!("peepsat").current_dir(&folder).args(args).output().unwrap();
    Ran {
        status: output.status.code().expect("peepsat is not killed by a signal"),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

/// Verifies a file whose rules start on line 2.
fn verify(flags: &[&str], rules: &str) -> Ran {
    let text = format!("(version 1)\n{rules}\n");
    peepsat(&[&["verify", "a.rules"], flags].concat(), &[("a.rules", text.as_bytes())])
}

#[track_caller]
fn assert_says(ran: &Ran, status: i32, expected: &str) {
    let all = format!("{}{}", ran.stdout, ran.stderr);
    assert!(all.contains(expected), "no `{expected}` in:\n{all}");
    assert_eq!(ran.status, status, "{all}");
}
