//! No command loses a file that it reads, that it also writes, or that the user made.

use std::collections::BTreeMap;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use crate::support::{FOLDS, Folder, assert_has, in_project};
use crate::{BATCH, DISCOVER, corpus};

const OPT: &str = "peepsat opt --no-builtin-rules";
const INPUT: &str = "is an input";
const OUTPUT: &str = "is also an output";
const FOREIGN: &str = "is not from an earlier run";
const PAIR: &str = "\
define i8 @src(i8 %x, i8 %y) {
  %a = and i8 %y, -9
  %b = xor i8 %x, %a
  %r = xor i8 %b, 8
  ret i8 %r
}
define i8 @tgt(i8 %x, i8 %y) {
  %a = or i8 %y, 8
  %r = xor i8 %x, %a
  ret i8 %r
}
";

fn project() -> Folder {
    let folder = corpus(2);
    folder.write("a.ll", FOLDS);
    folder.write("pair.ll", PAIR);
    folder.put("rules/a.rules", "(version 1) (rule a (sub ?x ?x) => 0)");
    folder.write("t.costs", "peepsat-costs 2\nop 1 1 1 add i32\nend\n");
    folder.write("f.c", "int f(int x) { return x + 1; }\n");
    folder.write("db.json", r#"[{"directory": ".", "file": "f.c", "command": "cc -O2 -c f.c"}]"#);
    folder
}

/// Every file and folder, hidden ones too.
fn snapshot(folder: &Folder) -> BTreeMap<PathBuf, Option<blake3::Hash>> {
    let entries = walkdir::WalkDir::new(folder.path("")).into_iter().map(Result::unwrap);
    let hash = |path: &PathBuf| std::fs::read(path).ok().map(|it| blake3::hash(&it));
    entries.map(walkdir::DirEntry::into_path).map(|it| (it.clone(), hash(&it))).collect()
}

#[track_caller]
fn assert_refused_untouched(folder: &Folder, line: &str, message: &str) {
    let before = snapshot(folder);
    let run = folder.run(line);
    assert_eq!(run.status, Some(2), "{line}\n{}", run.stderr);
    assert_has(&run.stderr, message);
    assert_eq!(snapshot(folder), before, "{line}");
}

#[test]
fn an_input_is_not_replaced_under_any_name() {
    let folder = project();
    for (input, command) in [
        ("a.ll", format!("{OPT} a.ll --report")),
        ("a.ll", format!("{OPT} a.ll --cache")),
        ("rules/a.rules", format!("{OPT} a.ll --rules rules -o")),
        ("t.costs", format!("{OPT} a.ll --cost-table t.costs -o")),
        ("in/two/m1.ll", format!("{BATCH} in --out out --report")),
        ("rules/a.rules", format!("{BATCH} in --out out --rules rules --report")),
        ("pair.ll", "peepsat verify pair.ll --emit-smt".into()),
        ("a.ll", "peepsat verify in/two/m1.ll a.ll --emit-smt".into()),
        ("rules/a.rules", "peepsat verify rules --emit-smt".into()),
        ("f.c", "peepsat cc -O2 -c f.c -o".into()),
    ] {
        folder.succeed(&format!("ln -sf {input} soft"));
        folder.succeed(&format!("ln -f {input} hard"));
        for name in [input, &format!("in/../{input}"), "soft", "hard"] {
            assert_refused_untouched(&folder, &format!("{command} {name}"), INPUT);
        }
    }
}

#[test]
fn two_outputs_do_not_share_a_file() {
    let folder = project();
    symlink("new", folder.path("dangling")).unwrap();
    for line in [
        format!("{OPT} a.ll -o new --report ./new"),
        format!("{OPT} a.ll -o new --report dangling"),
        format!("{OPT} a.ll --cache new --report new-journal"),
        format!("{BATCH} in --out out --cache new --report new"),
        format!("{BATCH} in --out out --report out/results.jsonl"),
        format!("{BATCH} in --out out --report out/two/m1.ll"),
        format!("{BATCH} in --out out --cache out/report.html"),
        format!("{DISCOVER} in --session s --cache s/session.sqlite"),
        format!("{DISCOVER} in --session s --cache s/found.rules"),
    ] {
        assert_refused_untouched(&folder, &line, OUTPUT);
    }
    let line = format!("{BATCH} in --out out --report out/.peepsat/run.json");
    assert_refused_untouched(&folder, &line, "is in the state of --out");
}

#[test]
fn a_store_is_not_replaced_even_by_a_command_that_does_not_use_it() {
    let folder = project();
    folder.succeed(&format!("{OPT} a.ll --cache c"));
    folder.succeed(&format!("{DISCOVER} in --session s --budget 0s"));
    for store in ["c", "s/session.sqlite"] {
        for command in [
            &format!("{OPT} a.ll -o"),
            &format!("{BATCH} in --out out --report"),
            "peepsat verify pair.ll --emit-smt",
            "peepsat verify rules --emit-smt",
            "peepsat calibrate --mtriple bpfel -o",
        ] {
            let line = format!("{command} {store}");
            assert_refused_untouched(&folder, &line, "is a cache or a session");
        }
    }
    folder.write("empty", "");
    assert_refused_untouched(&folder, "peepsat merge c empty --out d", "this file is empty");
}

#[test]
fn the_users_file_in_an_output_folder_stays() {
    let folder = project();
    folder.succeed(&format!("{BATCH} in --out run"));
    folder.succeed(&format!("{DISCOVER} in --session session --budget 0s"));
    let reports = ["report.html", "summary.json", "results.jsonl", "two/m1.ll"];
    let summaries = ["found.rules", "catalog.md", "catalog.json", "catalog.html"];
    for (command, names) in [
        (format!("{BATCH} in --out"), &reports[..]),
        (format!("{BATCH} in --dry-run --out"), &reports[..3]),
        ("peepsat merge run --out".into(), &reports),
        (format!("{DISCOVER} in --session"), &summaries),
        ("peepsat merge session --out".into(), &summaries),
        ("peepsat generalize pair.ll --out".into(), &["README.md", "test.ll"]),
        ("peepsat harvest db.json --out".into(), &["f.ll"]),
        ("peepsat man --out".into(), &["peepsat-opt.1"]),
    ] {
        for name in names {
            folder.put(&format!("mine/{name}"), "the user's");
            assert_refused_untouched(&folder, &format!("{command} mine"), FOREIGN);
            folder.succeed("rm -r mine");
        }
        folder.put("mine/notes.txt", "the user's");
        folder.succeed(&format!("{command} mine"));
        folder.succeed(&format!("{command} mine"));
        assert_eq!(folder.read("mine/notes.txt"), "the user's");
        folder.succeed("rm -r mine");
    }
}

#[test]
fn a_file_that_the_user_adds_or_edits_later_stays() {
    let folder = project();
    for (command, name) in [
        (format!("{BATCH} in --out out"), "out/report.html"),
        (format!("{DISCOVER} in --session s"), "s/found.rules"),
        ("peepsat generalize pair.ll --out g".into(), "g/README.md"),
        ("peepsat harvest db.json --out h".into(), "h/f.ll"),
    ] {
        folder.succeed(&command);
        folder.write(name, folder.read(name) + "; a remark\n");
        assert_refused_untouched(&folder, &command, FOREIGN);
        folder.succeed(&format!("rm {name}"));
        folder.succeed(&command);
    }
    folder.write("in/two/late.ll", FOLDS);
    folder.write("out/two/late.ll", "the user's");
    assert_refused_untouched(&folder, &format!("{BATCH} in --out out"), FOREIGN);
}

#[test]
fn a_file_that_peepsat_made_is_replaced() {
    let folder = project();
    folder.succeed("peepsat harvest db.json --out h");
    folder.write("f.c", "int f(int x) { return x + 77; }\n");
    folder.succeed("peepsat harvest db.json --out h");
    assert_has(&folder.read("h/f.ll"), "77");
    folder.succeed(&format!("{DISCOVER} pair.ll --session s --budget 0s"));
    folder.succeed(&format!("{DISCOVER} pair.ll --session s"));
    assert_has(&folder.read("s/found.rules"), "(rule ");
}

#[test]
fn a_corpus_does_not_become_a_run() {
    let folder = project();
    assert_refused_untouched(&folder, &format!("{BATCH} in --out in --dry-run"), INPUT);
    // Reports may lie among modules, which are then neither skipped nor replaced.
    folder.succeed(&format!("{BATCH} a.ll --out in/two --dry-run"));
    assert_has(&folder.succeed(&format!("{BATCH} in --out out")).stderr, "modules 2");
    folder.write("m1.ll", FOLDS);
    assert_refused_untouched(&folder, &format!("{BATCH} m1.ll --out in/two"), FOREIGN);
}

#[test]
fn a_link_is_written_through_and_modes_are_ordinary() {
    let folder = project();
    let mode = |name: &str| folder.path(name).metadata().unwrap().permissions().mode();
    symlink("target.ll", folder.path("link")).unwrap();
    folder.succeed(&format!("{OPT} a.ll -o link"));
    assert!(folder.path("link").is_symlink());
    assert_has(&folder.read("target.ll"), "usub.sat");
    folder.succeed(&format!("{BATCH} in --out out"));
    assert_eq!(["target.ll", "out/two/m1.ll", "out/report.html"].map(mode), [mode("a.ll"); 3]);
    folder.succeed("chmod 640 a.ll");
    folder.succeed(&format!("{OPT} a.ll -o a.ll"));
    assert_has(&folder.read("a.ll"), "usub.sat");
    assert_eq!(mode("a.ll") & 0o777, 0o640);
}

#[test]
fn only_the_guards_folder_can_write() {
    let calls =
        ["fs::write", "fs::copy", "fs::rename", "fs::remove_", "create_dir", "File::create"];
    let others = ["File::options", "OpenOptions", "tempfile::", "AtomicWrite", "Connection::open"];
    let entries = walkdir::WalkDir::new(in_project("src")).into_iter().map(Result::unwrap);
    let paths = entries.map(walkdir::DirEntry::into_path);
    let sources = paths.filter(|it| it.extension().is_some_and(|it| it == "rs"));
    let writes = |path: &PathBuf| {
        let text = std::fs::read_to_string(path).unwrap();
        !path.ends_with("tests.rs") && calls.iter().chain(&others).any(|it| text.contains(it))
    };
    let (inside, outside): (Vec<_>, Vec<_>) =
        sources.filter(writes).partition(|it| it.starts_with(in_project("src/files")));
    assert!(!inside.is_empty() && outside.is_empty(), "{outside:?}");
}
