use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::process::{Command, Stdio};

use crate::support::{FOLDS, Folder, assert_has};
use crate::{FLIP, function};

/// Without the built-in rules, what counts as a find does not change as rules are added.
const DISCOVER: &str = "peepsat discover --no-builtin-rules --effort fast --session";

fn corpus() -> Folder {
    let folder = Folder::with(&[]);
    let other = FLIP.replace("-9", "-17").replace(", 8", ", 16");
    for (project, module) in
        [("one", function("f", "i32", FLIP) + FOLDS), ("two", function("g", "i64", &other))]
    {
        std::fs::create_dir_all(folder.path("all").join(project)).unwrap();
        folder.write(&format!("all/{project}/a.ll"), module);
    }
    folder
}

#[test]
fn finds_are_merged_ranked_and_ready_to_load() {
    let folder = corpus();
    let run = folder.succeed(&format!("{DISCOVER} s all"));
    assert_has(&run.stderr, "2 proved rules, 1 of them new to LLVM");
    let folds = &folder.json("s/catalog.json")["folds"];
    assert_eq!(folds[0]["project_to_hits"], serde_json::json!({ "one": 1, "two": 1 }));
    assert_eq!([0, 1].map(|rank| folds[rank]["novelty"]["is_new"] == true), [true, false]);
    let name = folds[0]["name"].as_str().unwrap();
    folder.succeed(&format!("peepsat verify s/folds/{name}/proof.ll"));
    let explained =
        folder.succeed("peepsat explain all/two/a.ll --no-builtin-rules --rules s/found.rules");
    assert_has(&explained.stdout, name);
    let again = folder.succeed(&format!("{DISCOVER} t all --rules s/found.rules"));
    assert_has(&again.stderr, " 0 proved rules");
}

#[test]
fn finds_are_ranked_by_their_effect_and_set_apart_with_a_reason() {
    let folder = corpus();
    // InstCombine turns `is.fpclass` back into the compare.
    let class = "define i1 @h(double %x) {\n  %a = call double @llvm.fabs.f64(double %x)\n  \
        %r = fcmp ueq double %a, 0x7FF0000000000000\n  ret i1 %r\n}\n";
    for project in ["one", "two"] {
        folder
            .write(&format!("all/{project}/b.ll"), class.to_string() + &class.replace("@h", "@i"));
    }
    folder.succeed(&format!("{DISCOVER} s all"));
    let folds = &folder.json("s/catalog.json")["folds"];
    assert_eq!([&folds[0]["hits"], &folds[1]["hits"]], [2, 4]);
    let effect = &folds[0]["effect"];
    assert_eq!([&effect["occurrences"], &effect["ir_saved"], &effect["regressions"]], [2, 2, 0]);
    assert_eq!(folds[0]["assembly"].as_array().unwrap().len(), 2);
    assert_has(folds[0]["patch"].as_str().unwrap(), "Builder.CreateOr(");
    let table = folder.read("s/catalog.md");
    assert_has(table.split_once("## Set apart").unwrap().1, "InstCombine rewrites its right side");
}

#[test]
fn a_session_is_listed_and_filtered() {
    let folder = corpus();
    folder.succeed(&format!("{DISCOVER} s all"));
    let rows = |flags: &str| {
        folder
            .succeed(&format!("peepsat discover --session s --list {flags}"))
            .stdout
            .lines()
            .count()
            - 2
    };
    let filters =
        ["", "--new", "--family minmax", "--project two", "--min-hits 3", "--only-ops and,xor"];
    assert_eq!(filters.map(rows), [2, 1, 1, 1, 0, 1]);
}

#[test]
fn a_spent_budget_resumes() {
    let folder = corpus();
    assert_has(
        &folder.succeed(&format!("{DISCOVER} s all --budget 0s")).stderr,
        "searches are left",
    );
    assert!(!folder.succeed(&format!("{DISCOVER} s all")).stderr.contains("are left"));
    let finished = folder.read("s/catalog.json");
    assert!(!folder.succeed(&format!("{DISCOVER} s all --budget 0s")).stderr.contains("are left"));
    assert_eq!(folder.read("s/catalog.json"), finished);
    assert_has(&finished, "\"hits\": 2");
}

#[test]
fn a_killed_run_keeps_its_finds() {
    let folder = corpus();
    // This `opt` kills the run when it is asked for `-O3`, which is after the search.
    let script = "#!/bin/sh\n[ \"$2\" = -O3 ] || exec opt-22 \"$@\"\nkill -9 $PPID\n";
    write_opt(&folder, script);
    let mut run = Command::new(env!("CARGO_BIN_EXE_peepsat"));
    run.args(format!("{DISCOVER} s all --llvm-bin bin").split(' ').skip(1))
        .current_dir(folder.path("."));
    assert_eq!(run.stderr(Stdio::null()).status().unwrap().code(), None);
    assert_eq!(
        folder.succeed("peepsat discover --session s --list").stdout.matches("unchecked").count(),
        2
    );
    assert_has(
        &folder.succeed(&format!("{DISCOVER} s all --budget 0s")).stderr,
        "2 proved rules, 1 of them new",
    );
}

#[test]
fn recheck_names_what_a_patched_llvm_folds() {
    let folder = corpus();
    folder.succeed(&format!("{DISCOVER} s all"));
    assert_has(
        &folder.succeed("peepsat discover --session s --recheck").stderr,
        "now folds 0 of the 1",
    );
    let patched = format!(
        "#!/bin/sh\n[ \"$1\" = --version ] && exec opt-22 --version\nexec '{}' opt -\n",
        env!("CARGO_BIN_EXE_peepsat")
    );
    write_opt(&folder, &patched);
    let run = folder.succeed("peepsat discover --session s --recheck --llvm-bin bin");
    assert_has(&run.stderr, "now folds 1 of the 1");
    assert_has(&run.stdout, "xor-and-to-xor");
}

#[test]
fn patterns_can_be_enumerated_and_measured() {
    let folder = Folder::with(&[]);
    folder.succeed(&format!("{DISCOVER} s --ops umin,umax --size 2 --measure --mtriple aarch64"));
    let best = &folder.json("s/catalog.json")["folds"][0];
    assert!(best["machine"]["instructions_saved"].as_i64().unwrap() > 0);
    assert_has(
        &folder.read(&format!("s/folds/{}/llc-test.ll", best["name"].as_str().unwrap())),
        "RUN: llc",
    );
    assert_has(&folder.refuse(&format!("{DISCOVER} s --ops umin")), "was searched with the cost");
    assert_has(
        &folder.refuse(&format!("{DISCOVER} t --ops load")),
        "`load` is not a modelled operator",
    );
}

#[test]
fn a_newer_or_damaged_store_is_left_alone() {
    let folder = corpus();
    folder.succeed(&format!("{DISCOVER} s all"));
    let mut newer = folder.bytes("s/session.sqlite");
    // SQLite keeps `user_version` in bytes 60 to 63.
    newer[63] += 1;
    for (bytes, message) in [(newer, "upgrade peepsat"), (vec![b'x'; 4096], "not a database")] {
        folder.write("s/session.sqlite", &bytes);
        assert_has(&folder.refuse(&format!("{DISCOVER} s all")), message);
        assert_eq!(folder.bytes("s/session.sqlite"), bytes);
    }
}

fn write_opt(folder: &Folder, script: &str) {
    std::fs::create_dir(folder.path("bin")).unwrap();
    let file = std::fs::File::options()
        .create_new(true)
        .write(true)
        .mode(0o755)
        .open(folder.path("bin/opt"));
    file.unwrap().write_all(script.as_bytes()).unwrap();
}

#[test]
fn a_fold_of_floats_becomes_a_rule_for_every_format() {
    let body = "%a = fneg T %x; %b = fmul T %a, 3.0; %r = fneg T %b";
    let folder = Folder::with(&[
        ("a.ll", &function("f", "float", body)),
        ("b.ll", &function("g", "double", body)),
    ]);
    folder.succeed(&format!("{DISCOVER} s a.ll"));
    let folds = &folder.json("s/catalog.json")["folds"];
    assert_eq!(folds[0]["family"], "floats");
    assert_eq!(folds[0]["proof_verdict"], "proved");
    folder.write("proof.ll", folds[0]["proof"].as_str().unwrap());
    folder.succeed("opt-22 -disable-output proof.ll");
    assert_has(&folder.succeed("peepsat match s/found.rules b.ll").stdout, "b.ll");
}
