use bstr::ByteSlice;
use rusqlite::Connection;

use crate::support::{FOLDS, Folder, STAYS, assert_has};
use crate::{BATCH, corpus};

const OPT: &str = "peepsat opt --no-builtin-rules";

/// Those of whole modules, and not those of functions.
pub fn entries(folder: &Folder, name: &str) -> i64 {
    let connection = Connection::open(folder.path(name)).unwrap();
    let query = r#"SELECT count(*) FROM entries WHERE instr(value, CAST('{"sites"' AS BLOB)) = 0"#;
    connection.query_row(query, [], |row| row.get(0)).unwrap()
}

#[test]
fn a_hit_gives_the_bytes_of_a_search() {
    let folder = Folder::with(&[]);
    let text = format!(
        "\u{feff}target triple = \"m68k\"\n{STAYS}{FOLDS}{}; ",
        STAYS.replace("stays", "end")
    );
    let text = [text.replace('\n', "\r\n").as_bytes(), b"\xff"].concat();
    ["a.ll", "\"b\".ll"].iter().for_each(|name| folder.write(name, &text));
    let run = |args: &str| {
        let run = folder.succeed(&format!("{OPT} {args} -o out.ll --report r.json"));
        (run.stderr, folder.bytes("out.ll"), folder.read("r.json"))
    };
    assert_eq!(run("a.ll --cache new/c"), run("a.ll"));
    assert_eq!(run("\"b\".ll --cache new/c"), run("\"b\".ll"));
    assert_eq!(entries(&folder, "new/c"), 1);
    let report = folder.json("r.json");
    assert_eq!(report["file"], "\"b\".ll");
    assert_has(report["notes"][0].as_str().unwrap(), "no cost table for `m68k`");
}

#[test]
fn after_an_edit_the_back_end_judges_only_the_edited_function() {
    let module = |edited: &str| {
        let functions = FOLDS.replace("folds", "kept") + &FOLDS.replace("i8", edited);
        format!("target triple = \"x86_64-linux-gnu\"\n{functions}")
    };
    let folder = Folder::with(&[("a.ll", &module("i16"))]);
    folder.script("bin/llc", r#"llc-22 "$@" | tee -a compiled"#);
    let run = |flags: &str| {
        folder.write("compiled", "");
        let line = format!("{OPT} a.ll --cost size --llvm-bin bin --report r.json {flags}");
        (folder.succeed(&line).stdout, folder.read("r.json"))
    };
    run("--cache c");
    // Only `@kept` works on bytes.
    assert_has(&folder.read("compiled"), "subb");
    folder.write("a.ll", module("i32"));
    let cached = run("--cache c");
    let compiled = folder.read("compiled");
    assert!(compiled.contains("subl") && !compiled.contains("subb"), "{compiled}");
    assert_eq!(cached, run(""));
}

#[test]
fn a_recalled_function_reuses_what_it_does_not_change() {
    let kept = "target triple = \"x86_64-linux-gnu\"
define void @kept(ptr %p, i8 %x, i8 %y) {
  %a = udiv i8 %x, %y\n  store volatile i8 %a, ptr %p
  %b = udiv i8 %x, %y\n  store volatile i8 %b, ptr %p\n  ret void\n}\n";
    let folder = Folder::with(&[("a.ll", kept), ("b.ll", &format!("{kept}; edited\n"))]);
    folder.script("bin/llc", r#"llc-22 "$@" | tee -a compiled"#);
    let run = |file: &str| {
        folder.write("compiled", "");
        let output = folder.succeed(&format!("{OPT} {file} --cost size --llvm-bin bin --cache c"));
        (output.stdout.matches("udiv").count(), folder.read("compiled").contains("kept:"))
    };
    assert_eq!([run("a.ll"), run("b.ll")], [(1, true), (1, false)]);
}

#[test]
fn a_function_is_searched_again_when_what_it_names_changes() {
    let module = |(global, range, effects): (&str, &str, &str)| {
        format!(
            "@g = {global}\ndeclare void @call() #0
define i8 @table() {{\n  %v = load i8, ptr @g\n  ret i8 %v\n}}
define i1 @ranged(ptr %p) {{
  %v = load i8, ptr %p, !range !0\n  %c = icmp ult i8 %v, 9\n  ret i1 %c\n}}
define i8 @across(ptr %p) {{
  store i8 1, ptr %p\n  call void @call()\n  %v = load i8, ptr %p\n  ret i8 %v\n}}
attributes #0 = {{ {effects} }}\n!0 = !{{i8 0, i8 {range}}}\n"
        )
    };
    let folder = Folder::with(&[]);
    let outputs = [
        ("global i8 5", "20", "nounwind"),
        ("constant i8 5", "4", "memory(read)"),
        ("constant i8 6", "30", "cold"),
    ]
    .map(|parts| {
        folder.write("a.ll", module(parts));
        let cached = folder.succeed("peepsat opt a.ll --cache c").stdout;
        assert_eq!(cached, folder.succeed("peepsat opt a.ll").stdout);
        cached
    });
    for fold in ["ret i8 5", "ret i1 true", "ret i8 1"] {
        assert_eq!(outputs.each_ref().map(|it| it.contains(fold)), [false, true, false], "{fold}");
    }
}

#[test]
fn whatever_a_result_depends_on_is_in_its_key() {
    let folder = Folder::with(&[("a.ll", FOLDS), ("r.rules", "(version 1)")]);
    let table = std::fs::read_dir(crate::support::in_project("src/target/tables")).unwrap();
    let table = table.map(|it| it.unwrap().path()).filter(|it| it.extension().unwrap() == "costs");
    let mut tables = table.map(|path| std::fs::read(path).unwrap());
    folder.write("t.costs", tables.next().unwrap());
    let mut count = 0;
    let mut misses = |flags: &str| {
        for _ in 0..2 {
            folder.succeed(&format!("{OPT} a.ll --cache c {flags}"));
        }
        count += 1;
        assert_eq!(entries(&folder, "c"), count, "{flags}");
    };
    ["", "--effort max", "--func f*", "--rules r.rules", "--cost-table t.costs"]
        .into_iter()
        .for_each(&mut misses);
    ["--measure", "--measure --llc-args -O1"].into_iter().for_each(&mut misses);
    folder.write("r.rules", "(version 1) (rule a (sub ?x ?x) => 0)");
    misses("--rules r.rules");
    folder.write("t.costs", tables.next().unwrap());
    misses("--cost-table t.costs");
    folder.write("a.ll", STAYS);
    misses("");
}

#[test]
fn a_result_is_not_stored_if_the_rules_change_under_it() {
    let folder = Folder::with(&[("a.ll", FOLDS), ("r.rules", "(version 1)")]);
    folder.script("bin/llc", r#"[[ $1 == --version ]] || echo ";" >> r.rules; exec llc-22 "$@""#);
    let flags = "--rules r.rules --measure --llvm-bin bin --cache c";
    assert_has(&folder.refuse(&format!("{OPT} a.ll {flags}")), "changed during the run");
    assert_eq!(entries(&folder, "c"), 0);
}

#[test]
fn many_processes_share_a_cache_that_none_has_made() {
    let folder = corpus(8);
    let files = (0..8).map(|it| format!("in/{}/m{it}.ll", ["one/optimized", "two"][it % 2]));
    let lines = files.map(|file| format!("{OPT} {file}")).chain([format!("{BATCH} in -o out")]);
    let start = |line| folder.command(&format!("{line} --cache c")).spawn().unwrap();
    for child in lines.map(start).collect::<Vec<_>>() {
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "{}", output.stderr.as_bstr());
    }
    assert_eq!(entries(&folder, "c"), 8);
}

#[test]
fn a_damaged_foreign_or_newer_cache_is_refused_and_kept() {
    let folder = Folder::with(&[("a.ll", FOLDS)]);
    folder.succeed(&format!("{OPT} a.ll --cache good"));
    let good = folder.bytes("good");
    let altered = |sql: &str| {
        folder.write("altered", &good);
        Connection::open(folder.path("altered")).unwrap().execute_batch(sql).unwrap();
        folder.bytes("altered")
    };
    for (bytes, message) in [
        (good.replace("usub", "uadd"), "damaged (an entry has a wrong checksum)"),
        (good[..good.len() - 4096].to_vec(), "damaged"),
        ([&good[..4096], &vec![0xa5; good.len() - 4096]].concat(), "damaged"),
        (altered("DROP TABLE entries"), "damaged"),
        (altered("PRAGMA user_version = 2"), "version 2, and this peepsat reads up to 1"),
        (altered("PRAGMA application_id = 7"), "not a peepsat cache"),
        (FOLDS.repeat(9).into_bytes(), "not a peepsat cache"),
        (b"x".to_vec(), "not a peepsat cache"),
    ] {
        folder.write("c", &bytes);
        assert_has(&folder.refuse(&format!("{OPT} a.ll --cache c")), message);
        assert_has(&folder.refuse(&format!("{BATCH} a.ll -o out --cache c")), message);
        assert_has(&folder.refuse("peepsat merge c --out joined"), message);
        assert_eq!(folder.bytes("c"), bytes);
    }
    assert_has(&folder.refuse(&format!("{OPT} a.ll --cache good -o good")), "is a cache");
    assert_eq!(folder.bytes("good"), good);
}

#[test]
fn merged_caches_hold_every_entry_once() {
    let folder = Folder::with(&[("a.ll", FOLDS), ("b.ll", STAYS)]);
    for args in ["a.ll --cache a", "a.ll --cache b", "b.ll --cache b"] {
        folder.succeed(&format!("{OPT} {args}"));
    }
    folder.succeed("peepsat merge a b --out a");
    assert_eq!(entries(&folder, "a"), 2);
    assert_has(&folder.succeed(&format!("{BATCH} . -o out --cache a")).stderr, "from the cache 2");
}
