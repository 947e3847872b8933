//! `peepsat verify` on IR, through the command line.

mod answers;
mod invalid;
mod modules;
mod passes;
mod traps;
mod verdicts;

use std::path::PathBuf;

use assert_cmd::cargo::cargo_bin_cmd;

struct Run {
    status: i32,
    out: String,
    err: String,
}

impl Run {
    fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("no JSON: {}", self.err))
    }

    #[track_caller]
    fn expect(&self, status: i32, parts: &[&str]) {
        let text = format!("{}{}", self.out, self.err);
        assert_eq!(self.status, status, "{text}");
        for part in parts {
            assert!(text.contains(part), "`{part}` is not in:\n{text}");
        }
    }
}

/// Runs `peepsat verify` on files `0.ll`, `1.ll` and so on with the given texts.
fn verify(texts: &[&str], flags: &[&str]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let mut command = cargo_bin_cmd!("peepsat");
    command.current_dir(&folder).arg("verify").args(flags);
    for (index, text) in texts.iter().enumerate() {
        std::fs::write(folder.path().join(format!("{index}.ll")), text).unwrap();
        command.arg(format!("{index}.ll"));
    }
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    Run { status: output.status.code().unwrap(), out, err }
}

fn fixture(name: &str) -> String {
    let folder = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/verify");
    std::fs::read_to_string(folder.join(name)).unwrap()
}

/// `@src` and `@tgt` with one signature, in which `@` stands for the name.
fn pair(signature: &str, source: &str, target: &str) -> String {
    let define = |name, body: &str| {
        format!("define {} {{\n{}\n}}\n", signature.replace('@', name), body.replace("; ", "\n"))
    };
    define("@src", source) + &define("@tgt", target)
}

/// Two modules, which differ where the template has `{{before|after}}`.
fn sides(template: &str) -> [String; 2] {
    [0, 1].map(|side| {
        let mut parts = template.split("{{");
        let head = parts.next().unwrap().to_string();
        let text = parts.fold(head, |text, part| {
            let (choices, rest) = part.split_once("}}").unwrap();
            text + choices.split('|').nth(side).unwrap() + rest
        });
        text.replace("BODY", "{\nret void\n}") + "\ndefine void @main() {\nret void\n}"
    })
}
