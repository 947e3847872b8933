//! What a released peepsat stored opens whole.
//!
//! peepsat 0.1.0 wrote all in `v0.1.0/` but `corpus/` and `written.*`, which it read. Never make
//! these files again with a later one. The commands were:
//!
//! ```sh
//! peepsat batch corpus --out run --no-times
//! peepsat opt corpus/one/a.ll --cache cache.sqlite
//! peepsat discover corpus --no-builtin-rules --effort fast --session session --cache cache.sqlite
//! peepsat calibrate --mtriple bpfel --mcpu v4 --probes 100 -o bpf.costs
//! ```

#[expect(dead_code, reason = "the helpers are shared with the tests of `opt`")]
#[path = "../opt/support.rs"]
mod support;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use support::{Folder, assert_has, in_project};

const DISCOVER: &str = "peepsat discover corpus --no-builtin-rules --effort fast --session session";

fn stored() -> Folder {
    let (folder, root) = (Folder::with(&[]), in_project("tests/formats/v0.1.0"));
    for entry in walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap) {
        let name = entry.path().strip_prefix(&root).unwrap().to_str().unwrap();
        if entry.file_type().is_dir() {
            std::fs::create_dir_all(folder.path(name)).unwrap();
        } else {
            folder.write(name, std::fs::read(entry.path()).unwrap());
        }
    }
    folder
}

fn entries(folder: &Folder, cache: &str) -> BTreeSet<(Vec<u8>, Vec<u8>)> {
    let connection = rusqlite::Connection::open(folder.path(cache)).unwrap();
    let mut query = connection.prepare("SELECT key, value FROM entries").unwrap();
    query.query_map([], |row| row.try_into()).unwrap().map(Result::unwrap).collect()
}

/// What a catalogue says of each find that no later check would change.
fn finds(catalog: &Value) -> BTreeMap<String, [Value; 4]> {
    let find = |it: &Value| {
        let facts = ["family", "example", "project_to_hits", "places"].map(|key| it[key].clone());
        assert!(!facts.contains(&Value::Null), "{it}");
        (it["name"].to_string(), facts)
    };
    catalog["folds"].as_array().unwrap().iter().map(find).collect()
}

/// The rules that changed each function of `module`.
fn rules_used(folder: &Folder, module: &str, rules: &str) -> Vec<String> {
    let flags = "--no-builtin-rules --report r.json";
    folder.succeed(&format!("peepsat opt {module} --rules {rules} {flags}"));
    let functions = folder.json("r.json")["functions"].as_array().unwrap().clone();
    functions.iter().map(|it| it["changes"][0]["rules"].to_string()).collect()
}

#[test]
fn a_cache_keeps_its_entries_and_takes_more() {
    let folder = stored();
    let old = entries(&folder, "cache.sqlite");
    assert_eq!(old.len(), 7);
    folder.succeed("peepsat merge cache.sqlite --out joined");
    assert_eq!(entries(&folder, "joined"), old);
    let run = folder.succeed("peepsat opt corpus/two/b.ll --cache cache.sqlite");
    assert_has(&run.stdout, "usub.sat");
    let new = entries(&folder, "cache.sqlite");
    assert!(new.is_superset(&old) && new.len() > old.len());
}

#[test]
fn a_session_is_listed_merged_and_resumed() {
    let old = finds(&stored().json("session/catalog.json"));
    assert_eq!(old.len(), 2);
    let listed = stored().succeed("peepsat discover --session session --list --json").stdout;
    assert_eq!(finds(&serde_json::from_str(&listed).unwrap()), old);
    let folder = stored();
    folder.succeed("peepsat merge session --out joined");
    assert_eq!(finds(&folder.json("joined/catalog.json")), old);
    let folder = stored();
    folder.succeed(DISCOVER);
    assert_eq!(finds(&folder.json("session/catalog.json")), old);
    const HAS_LOG: usize = 18;
    let flag = |folder: &Folder| folder.bytes("session/session.sqlite")[HAS_LOG];
    assert_eq!([flag(&stored()), flag(&folder)], [2, 1]);
}

#[test]
fn rules_that_the_user_added_to_a_session_stay() {
    let folder = stored();
    let edited = folder.read("session/found.rules") + "(rule mine (sub ?x ?x) => 0)\n";
    folder.write("session/found.rules", &edited);
    assert_has(&folder.refuse(DISCOVER), "found.rules is not from an earlier run");
    assert_eq!(folder.read("session/found.rules"), edited);
}

#[test]
fn a_run_is_merged_compared_and_resumed() {
    let folder = stored();
    folder.succeed("peepsat merge run --out joined");
    for name in ["results.jsonl", "one/a.ll", "two/b.ll"] {
        assert_eq!(folder.read(&format!("joined/{name}")), folder.read(&format!("run/{name}")));
    }
    let summary = folder.json("joined/summary.json");
    for field in ["modules", "functions", "changed_functions", "verdicts", "rules", "failures"] {
        assert_eq!(summary[field], folder.json("run/summary.json")[field], "{field}");
    }
    folder.write("nothing.costs", "peepsat-costs 2\nend\n");
    folder.succeed("peepsat batch corpus --out idle --cost-table nothing.costs");
    let comparison = folder.succeed("peepsat compare idle run").stdout;
    ["flip", "excess"].iter().for_each(|name| assert_has(&comparison, name));
    assert_has(&folder.succeed("peepsat batch corpus --out run").stderr, "modules 2, failed 0");
    assert_has(&folder.succeed("peepsat batch corpus --out run").stderr, "finished before 2");
}

#[test]
fn a_report_that_the_user_put_in_a_run_stays() {
    let folder = stored();
    folder.write("run/report.html", "the user's");
    assert_has(&folder.refuse("peepsat batch corpus --out run"), "is not from an earlier run");
    assert_eq!(folder.read("run/report.html"), "the user's");
}

#[test]
fn rule_files_load_and_fire() {
    let folder = stored();
    let found = |module| rules_used(&folder, module, "session/found.rules").concat();
    assert_has(&found("corpus/one/a.ll"), "xor-and-to-xor-52c09");
    assert_has(&found("corpus/two/b.ll"), "sub-umin-to-usub.sat-249d6");
    let used = rules_used(&folder, "written.ll", "written.rules");
    let names = ["my-undo-shift-ashr", "my-merge-shifts", "my-logical", "my-double"];
    assert_eq!(used, names.map(|name| format!("[\"{name}\"]")));
}

#[test]
fn a_cost_table_is_used_and_keeps_its_rows() {
    let folder = stored();
    let run = folder.succeed("peepsat opt corpus/one/a.ll --cost-table bpf.costs");
    assert_has(&run.stdout, "or i32 %y, 8");
    folder.succeed("peepsat calibrate --mtriple bpfel --mcpu v4 --extend bpf.costs -o new.costs");
    let [old, new] = ["bpf.costs", "new.costs"].map(|name| folder.read(name));
    let rows: Vec<&str> = old.lines().filter(|it| it.starts_with("op ")).collect();
    assert_eq!(rows.len(), 635);
    rows.iter().for_each(|row| assert!(new.lines().any(|it| it == *row), "{row}"));
}
