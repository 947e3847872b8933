//! The figures of changes add up to those of functions, projects and the run.

use serde_json::{Value, json};

use crate::support::{Folder, in_project};

/// The first two branches are settled in one step. Each cuts off blocks of its own, and the first
/// leaves `%only` and the counter without a use.
pub(crate) const DEAD_BLOCKS: &str = r#"
declare void @use(i32)
define ptr @dead(i32 %x, i32 %y, ptr %p, ptr %q) {
entry:
  %never = add i32 %x, 1
  %only = mul i32 %x, %y
  br i1 false, label %first, label %middle
first:
  call void @use(i32 %only)
  br label %deeper
deeper:
  %picked = phi ptr [ %p, %first ]
  store i32 1, ptr %picked
  br label %middle
middle:
  br i1 true, label %loop, label %second
second:
  call void @use(i32 2)
  br label %loop
loop:
  %where = phi ptr [ %p, %middle ], [ %q, %second ], [ %next, %loop ]
  %count = phi i32 [ 0, %middle ], [ 0, %second ], [ %more, %loop ]
  %more = add i32 %count, 1
  %next = load volatile ptr, ptr %where
  %ends = icmp eq ptr %next, null
  br i1 %ends, label %end, label %loop
end:
  ret ptr %where
}
"#;

fn number(value: &Value) -> i64 {
    value.as_i64().unwrap_or_else(|| panic!("{value} is no count"))
}

fn saved(counts: &Value) -> i64 {
    number(&counts["instructions_before"]) - number(&counts["instructions_after"])
}

fn changes(row: &Value) -> &[Value] {
    row["changes"].as_array().unwrap()
}

/// Returns the rows of the run `out`.
fn check_sums(folder: &Folder) -> Vec<Value> {
    let (rows, summary) = (folder.rows("out"), folder.json("out/summary.json"));
    for row in &rows {
        for change in changes(row) {
            let is_code = |line: &&Value| !line.as_str().unwrap().contains(" becomes ");
            let shown =
                |side: &str| change[side].as_array().unwrap().iter().filter(is_code).count();
            let credited = number(&change["instructions_saved"]);
            assert_eq!(shown("before") as i64 - shown("after") as i64, credited, "{change:#}");
            let cost = |side: &str| change[side].as_f64().unwrap().floor() as i64;
            if row["cost_model"] == "ir" {
                assert_eq!(cost("cost_before") - cost("cost_after"), credited, "{change:#}");
            }
        }
        let credited: i64 = changes(row).iter().map(|it| number(&it["instructions_saved"])).sum();
        assert_eq!(credited + number(&row["counts"]["unused"]), saved(&row["counts"]), "{row:#}");
    }
    let projects = summary["projects"].as_object().unwrap();
    for (name, project) in projects {
        let own = rows.iter().filter(|row| row["project"] == **name);
        assert_eq!(own.map(|row| saved(&row["counts"])).sum::<i64>(), saved(&project["totals"]));
    }
    let total: i64 = projects.values().map(|it| saved(&it["totals"])).sum();
    assert_eq!(total, saved(&summary["totals"]));
    rows
}

#[test]
fn a_branch_is_credited_with_the_blocks_that_it_cuts_off() {
    let folder = Folder::with(&[("a.ll", DEAD_BLOCKS)]);
    folder.succeed("peepsat batch a.ll --out out");
    let row = &check_sums(&folder)[0];
    assert_eq!(row["counts"]["unused"], 1);
    let with_rule = |rule: &str| -> Vec<_> {
        changes(row).iter().filter(|it| it["rules"][0] == rule).map(|it| &it["before"]).collect()
    };
    let [first, second] = with_rule("settled-branch")[..] else { panic!("{row:#}") };
    let shows = |lines: &Value, part: &str| lines.to_string().contains(part);
    assert!(shows(first, "%only = mul") && shows(first, "call void @use(i32 %only)"), "{first}");
    assert!(shows(first, "store i32 1") && !shows(first, "@use(i32 2)"), "{first}");
    let cut_off =
        ["br i1 true, label %loop, label %second", "call void @use(i32 2)", "br label %loop"];
    assert_eq!(*second, json!(cut_off));
    assert!(shows(with_rule("unused-cycle")[0], "%more = add"));
}

/// Real programs at two levels of optimization, and every file test.
fn programs() -> Folder {
    let folder = Folder::with(&[]);
    for name in ["mixed.c", "mixed.rs"] {
        folder.put(name, std::fs::read(in_project("tests/opt/programs").join(name)).unwrap());
    }
    folder.succeed("mkdir -p in/c in/rust");
    for level in ["-O1", "-O3"] {
        folder
            .succeed(&format!("clang-22 {level} -g -S -emit-llvm mixed.c -o in/c/mixed{level}.ll"));
    }
    folder.succeed("rustc -O --emit llvm-ir mixed.rs -o in/rust/mixed.ll");
    for entry in std::fs::read_dir(in_project("tests/opt/files")).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if name.ends_with(".ll") {
            folder.put(&format!("in/files/{name}"), std::fs::read(entry.path()).unwrap());
        }
    }
    folder
}

#[test]
fn changes_sum_to_functions_projects_and_the_total_on_real_programs() {
    let folder = programs();
    for flags in ["--cost ir", "--amdgpu-atomics"] {
        folder.succeed(&format!("peepsat batch in --out out --dry-run --effort fast {flags}"));
        let rows = check_sums(&folder);
        for project in ["c", "rust", "files"] {
            assert!(rows.iter().any(|it| it["project"] == project && !changes(it).is_empty()));
        }
        let summary = folder.json("out/summary.json");
        for rule in summary["rules"].as_object().unwrap().keys() {
            assert!(summary["rule_texts"][rule].is_string(), "src/batch/folds.txt lacks {rule}");
        }
        let found_by = &summary["found_by"];
        for origin in ["rules", "flow", "memory"] {
            assert!(number(&found_by[origin]) > 0);
        }
    }
}
