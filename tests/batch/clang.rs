//! `harvest` and `cc`.

use serde_json::json;

use crate::support::{Folder, assert_has};
use crate::{BATCH, PEEPSAT};

/// LLVM leaves an instruction too many in `flip`.
const FLIP: &str = "int flip(int x, int y) { return (x ^ (y & -9)) ^ 8; }\n";
const MAIN: &str = r#"#include <stdio.h>
#include "flip.h"
int main(int count, char **words) { printf("%s %d\n", GREETING, flip(count, 77)); }
"#;

fn project() -> Folder {
    let folder = Folder::with(&[("main.c", MAIN), ("flip.c", FLIP)]);
    folder.put("my include/flip.h", "int flip(int, int);\n");
    folder
}

#[test]
fn a_build_becomes_a_corpus_and_is_not_touched() {
    let folder = project();
    folder.put(
        "sub/flip.c",
        "template <class T> T id(T x) { return x; }\nint f() { return id(1); }\n",
    );
    folder.write("bad.c", "int broken(\n");
    let entry =
        |file: &str, command: &str| json!({ "directory": ".", "file": file, "command": command });
    let main = r#"ccache gcc -O2 '-DGREETING="a; touch b $(touch c)"' -I "my include" -MD -MF m.d -fconserve-stack -c main.c -o main.o"#;
    let entries = json!([
        entry("main.c", main),
        entry("main.c", &main.replace("main.o", "again.o")),
        entry("flip.c", "aarch64-linux-gnu-gcc-12 -O2 -flto -c flip.c -oflip.o"),
        { "directory": folder.path("sub"), "file": "flip.c", "arguments": ["c++", "-c", "flip.c"] },
        entry("bad.c", "cc -O2 -c bad.c"),
        entry("start.S", "cc -c start.S"),
    ]);
    folder.write("compile_commands.json", format!("\u{feff}{entries:#}").replace('\n', "\r\n"));
    let before = folder.tree("");
    let run = folder.run("peepsat harvest compile_commands.json --out corpus/demo -- -g");
    assert_eq!(run.status, Some(1), "{}", run.stderr);
    for part in
        ["bad.c:1:", "-fconserve-stack", "1 commands do not", "modules 3, failed 1, not C or C++ 1"]
    {
        assert_has(&run.stderr, part);
    }
    let mut after = folder.tree("");
    after.retain(|name, _| !name.starts_with("corpus"));
    assert_eq!(after, before);
    assert_has(&folder.read("corpus/demo/main.ll"), "a; touch b $(touch c)");
    let modules = folder
        .tree("corpus")
        .into_keys()
        .map(|it| folder.read(&format!("corpus/{}", it.display())));
    assert_eq!(modules.filter(|it| it.contains("triple = \"aarch64")).count(), 1);
    folder.succeed(&format!("{BATCH} corpus --out out --cost ir"));
    let rows = folder.rows("out");
    let flip = rows.iter().find(|row| row["name"] == "flip").unwrap();
    assert_eq!(json!([flip["project"], flip["changes"][0]["source"]]), json!(["demo", "flip.c:1"]));
}

#[test]
fn a_malformed_database_is_refused_with_its_place() {
    let folder = project();
    for (text, message) in [
        ("[\n{\"file\": 3}]", "c.json:2:10: invalid type"),
        ("[]", "no command compiles C or C++"),
        (r#"[{"directory": ".", "file": "a.c", "command": "cc 'a.c"}]"#, "balanced quotes"),
    ] {
        folder.write("c.json", text);
        assert_has(&folder.refuse("peepsat harvest c.json --out corpus"), message);
    }
}

#[test]
fn cc_builds_what_clang_builds_with_the_folds() {
    let folder = project();
    folder.script("cc", &format!("PEEPSAT_FLAGS='--verbose --cost ir' exec '{PEEPSAT}' cc \"$@\""));
    folder.script(
        "build",
        r#""$@" -O2 -g -MD -I'my include' '-DGREETING="$hi \"x\""' main.c flip.c -o prog"#,
    );
    let run = |compiler: &str| {
        let messages = folder.succeed(&format!("bash build {compiler}")).stderr;
        (messages, folder.succeed("env ./prog").stdout, folder.read("prog.d"))
    };
    let (ours, theirs) = (run("./cc"), run("clang-22"));
    assert_has(&ours.0, "flip.c: 1 proved change");
    assert_eq!((ours.1.as_str(), &ours.2), ("$hi \"x\" 76\n", &theirs.2));
    assert_eq!(ours.1, theirs.1);
    let assembly = |compiler: &str| {
        let line = format!("{compiler} --target=aarch64 -O2 -S -x c - -o -");
        folder.pipe(&line, FLIP.as_bytes()).stdout.matches("\teor\t").count()
    };
    assert_eq!([assembly("bash cc"), assembly("clang-22")], [1, 2]);
}

#[test]
fn cc_answers_as_clang_where_there_is_nothing_to_optimize() {
    let folder = project();
    folder.write("bad.c", "int broken(\n");
    let lines = [
        "--version",
        "-E flip.c",
        "-S -o - flip.c",
        "-O2 -c bad.c",
        "-O2 -c absent.c",
        "-O2 -fbogus -c flip.c",
        "-O2 -c flip.c -lm",
    ];
    for args in lines {
        let [ours, theirs] =
            ["peepsat cc", "clang-22"].map(|it| folder.run(&format!("{it} {args}")));
        assert_eq!(
            (ours.status, ours.stdout, ours.stderr),
            (theirs.status, theirs.stdout, theirs.stderr)
        );
    }
    let run = folder.refuse(&format!("env PEEPSAT_FLAGS=--bogus {PEEPSAT} cc -c flip.c"));
    assert_has(&run, "PEEPSAT_FLAGS: unexpected argument '--bogus'");
}
