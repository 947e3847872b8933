use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use serde_json::json;

use crate::support::{FOLDS, assert_has};
use crate::{BATCH, corpus};

fn sources(searched: usize, cached: usize, resumed: usize) -> String {
    format!("searched {searched}, from the cache {cached}, finished before {resumed}")
}

#[test]
fn the_tree_is_mirrored_with_what_opt_writes() {
    let folder = corpus(2);
    folder.succeed("llvm-as-22 in/two/m1.ll -o in/two/code.bc");
    folder.put("in/two/notes.txt", "no module");
    folder.succeed("peepsat batch in --out out --mtriple aarch64 --func folds* --report s.json");
    let names = folder.tree("out").into_keys().collect::<Vec<_>>();
    let modules = ["one/optimized/m0.ll", "two/code.bc", "two/m1.ll"];
    assert_eq!(names.len(), modules.len() + 3);
    for (name, row) in modules.iter().zip(folder.rows("out")) {
        let single = format!("single.{}", &name[name.len() - 2..]);
        let flags = "--mtriple aarch64 --func folds* --report r.json";
        folder.succeed(&format!("peepsat opt in/{name} -o {single} {flags}"));
        assert_eq!(folder.bytes(&format!("out/{name}")), folder.bytes(&single));
        let mut expected = folder.json("r.json")["functions"][0].clone();
        (expected["version"], expected["file"]) = (json!(1), json!(name));
        expected["project"] = json!(name[..3]);
        assert_eq!(row, expected);
    }
    assert_eq!(folder.read("s.json"), folder.read("out/summary.json"));
}

#[test]
fn the_summary_adds_up_the_rows() {
    let folder = corpus(3);
    folder.put("in/two/v.ll", "define i32 @v(ptr %p) {\n %i = va_arg ptr %p, i32\n ret i32 %i\n}");
    folder.succeed("peepsat batch in --out out");
    let summary = folder.json("out/summary.json");
    let counts = |it: &serde_json::Value| {
        json!([it["modules"], it["functions"], it["changed_functions"], it["totals"]["changes"]])
    };
    assert_eq!(counts(&summary), json!([4, 7, 3, 3]));
    assert_eq!(counts(&summary["projects"]["one"]), json!([2, 4, 2, 2]));
    assert_eq!(summary["totals"]["instructions_before"], 17);
    assert_eq!(summary["totals"]["instructions_after"], 14);
    assert_eq!(summary["totals"]["unmodelled"], json!({ "va_arg": 1 }));
    assert_eq!((&summary["version"], &summary["verdicts"]), (&json!(1), &json!({ "proved": 3 })));
    let rows = folder.rows("out");
    assert_eq!(summary["rules"][rows[0]["changes"][0]["rules"][0].as_str().unwrap()], 3);
}

#[test]
fn folders_globs_and_files_give_the_same_bytes_for_any_jobs() {
    let folder = corpus(3);
    folder.succeed(&format!("{BATCH} in --out a -j 1"));
    let files = "in/two/m1.ll in/one/optimized/m2.ll in/two/../one in/two";
    for (index, paths) in ["in/**/*.ll", "./in/*", files].iter().enumerate() {
        folder.succeed(&format!("{BATCH} {paths} --out {index} -j {}", index + 2));
        assert_eq!(folder.tree(&index.to_string()), folder.tree("a"), "{paths}");
    }
}

#[test]
fn a_dry_run_writes_only_the_reports() {
    let folder = corpus(2);
    folder.succeed(&format!("{BATCH} in --out out --dry-run"));
    let dry = folder.tree("out");
    assert_eq!(dry.keys().collect::<Vec<_>>(), ["report.html", "results.jsonl", "summary.json"]);
    assert_has(&folder.succeed(&format!("{BATCH} in --out out")).stderr, &sources(0, 2, 0));
    let mut real = folder.tree("out");
    real.retain(|name, _| name.extension().unwrap() != "ll");
    assert_eq!(real, dry);
}

#[test]
fn only_what_changed_is_done_again() {
    let folder = corpus(3);
    folder.put("mine/a.rules", "(version 1) (rule a (sub ?x ?x) => 0)");
    let run =
        |flags: &str| folder.succeed(&format!("{BATCH} in -o out --rules mine {flags}")).stderr;
    assert_has(&run(""), &sources(3, 0, 0));
    let first = folder.tree("out");
    assert_has(&run("--jobs 5"), &sources(0, 0, 3));
    folder.write("out/two/m1.ll", "spoiled");
    std::fs::remove_file(folder.path("out/one/optimized/m0.ll")).unwrap();
    assert_has(&run(""), &sources(0, 2, 1));
    assert_has(&run("--llvm-version 15"), &sources(3, 0, 0));
    assert_has(&run(""), &sources(0, 3, 0));
    assert_eq!(folder.tree("out"), first);
    folder.write("in/two/m1.ll", FOLDS);
    assert_has(&run(""), &sources(1, 0, 2));
    folder.write("mine/a.rules", "(version 1) (rule a (xor ?x ?x) => 0)");
    assert_has(&run(""), &sources(3, 0, 0));
}

#[test]
fn a_shared_cache_serves_a_new_folder() {
    let folder = corpus(2);
    folder.succeed("peepsat opt in/two/m1.ll --no-builtin-rules --cache c");
    assert_has(&folder.succeed(&format!("{BATCH} in -o a --cache c")).stderr, &sources(1, 1, 0));
    assert_has(&folder.succeed(&format!("{BATCH} in -o b --cache c")).stderr, &sources(0, 2, 0));
    assert_eq!(folder.tree("a"), folder.tree("b"));
}

#[test]
fn an_output_folder_among_the_inputs_is_not_read() {
    let folder = corpus(2);
    folder.succeed(&format!("{BATCH} in --out in/out"));
    for paths in ["in", "in/**/*.ll"] {
        let run = folder.succeed(&format!("{BATCH} {paths} --out in/out"));
        assert_has(&run.stderr, &sources(0, 0, 2));
    }
    assert_has(&folder.succeed(&format!("{BATCH} in/out --out again")).stderr, "modules 2");
}

#[test]
fn odd_names_and_links_are_mirrored() {
    let folder = corpus(1);
    let name = OsStr::from_bytes(b"a b \xc3\xa9 \xff [*].ll");
    std::fs::write(folder.path("in").join(name), FOLDS).unwrap();
    std::os::unix::fs::symlink("..", folder.path("in/one/loop")).unwrap();
    folder.succeed(&format!("{BATCH} in --out out"));
    folder.succeed("peepsat merge out --out joined");
    assert_has(&std::fs::read_to_string(folder.path("joined").join(name)).unwrap(), "usub.sat");
    assert_eq!(folder.json("joined/summary.json")["modules"], 2);
}

#[test]
fn mistakes_are_refused_before_anything_is_written() {
    let folder = corpus(2);
    folder.put("other/two/m1.ll", "the user's");
    folder.put("empty/readme", "");
    folder.write("wrong.rules", "(version 1) (rule wrong (add ?x ?x) => 0)");
    let before = folder.tree("");
    for (args, message) in [
        ("in --out in", "is an input"),
        ("in --out other", "is not from an earlier run"),
        ("absent --out out", "absent: No such file"),
        ("empty --out out", "empty: no .ll or .bc file"),
        ("in/*.bc --out out", "no .ll or .bc file"),
        ("in --out out --shard 0/2", "from 1 to N"),
        ("in --out out --rules wrong.rules", "rule `wrong` is wrong"),
        ("in --out out --func [", "--func"),
    ] {
        assert_has(&folder.refuse(&format!("{BATCH} {args}")), message);
    }
    assert_eq!(folder.tree(""), before);
    assert!(!folder.path("out").exists());
}
