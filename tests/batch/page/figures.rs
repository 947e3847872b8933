//! The lists and plots of a run agree with its JSON.

use itertools::Itertools;
use serde_json::Value;

use super::{many, open, report, sample};
use crate::BATCH;
use crate::support::{FOLDS, Folder, assert_has, in_project};

fn numbers(texts: Vec<String>) -> Vec<i64> {
    texts.iter().map(|it| it.replace(',', "").parse().unwrap()).collect()
}

fn saved(counts: &Value) -> i64 {
    counts["instructions_before"].as_i64().unwrap() - counts["instructions_after"].as_i64().unwrap()
}

#[test]
fn every_list_adds_up_to_the_total_and_each_plot_counts_a_change_once() {
    let folder = sample();
    let (totals, mut page) = (&folder.json("out/summary.json")["totals"], report(&folder, ""));
    let changes: usize =
        folder.rows("out").iter().map(|it| it["changes"].as_array().unwrap().len()).sum();
    for plot in ["origins", "rules", "gains"] {
        assert_eq!(
            numbers(page.texts(&format!("#{plot} .number"))).iter().sum::<i64>(),
            changes as i64
        );
    }
    assert_has(&page.text("#caption"), "and 1 more went that were unused in the input");
    for (tab, unused) in
        [("Projects", 0), ("Files", 0), ("Functions", 0), ("Changes", 1), ("Patterns", 1)]
    {
        page.click("nav a", tab);
        let mut gains = numbers(page.column("saved"));
        if page.eval("document.querySelector('#next').hidden") == false {
            page.click("#next", "");
            gains.extend(numbers(page.column("saved")));
        }
        assert!(gains.iter().rev().is_sorted(), "{tab}: {gains:?}");
        assert_eq!(gains.iter().sum::<i64>() + unused, saved(totals), "{tab}");
        assert_eq!(numbers(page.texts("tfoot [data-title=saved]")), [saved(totals) - unused]);
    }
}

#[test]
fn a_project_leads_to_its_files_functions_and_changes() {
    let folder = sample();
    let mut page = report(&folder, "");
    assert_eq!(page.column("project"), ["libmany", "lib", "names"]);
    page.click("th button", "project");
    assert_eq!(page.column("project"), ["lib", "libmany", "names"]);
    page.click("th button", "project");
    assert_eq!(page.column("project"), ["names", "libmany", "lib"]);
    page.click("th button", "project");
    page.click(".row", "lib");
    assert_eq!(page.column("file"), ["lib/dead.ll", "lib/guard.ll", "lib/gpu.ll"]);
    page.click(".row a", "dead.ll");
    let row = &folder.rows("out")[0];
    assert_eq!(page.column("function"), ["dead"]);
    assert_eq!(numbers(page.column("saved")), [saved(&row["counts"])]);
    page.click(".row", "dead");
    assert_eq!(page.column("rule").len(), row["changes"].as_array().unwrap().len());
    page.click(".row", "settled-branch");
    assert_has(&page.text("del"), "call void @use(i32 %only)");
    assert_has(&page.text("del"), "store i32 1, ptr %picked");
}

#[test]
fn changes_of_one_shape_are_one_pattern() {
    let folder = sample();
    let mut page = report(&folder, "#view=patterns");
    assert_eq!(page.column("pattern")[0], "sub(a, umin(a, b)) → usub.sat(a, b)");
    assert_eq!([&page.column("changes")[0], &page.column("projects")[0]], ["64", "2"]);
    page.click(".row", "umin");
    assert_has(&page.text("ins"), "usub.sat");
    page.click(".detail a", "List 64 changes");
    assert_eq!(page.text("[role=status]"), "1 to 50 of 64");
}

#[test]
fn a_measured_run_shows_machine_code_and_heat() {
    const LOOP: &str = r#"
target triple = "x86_64-unknown-linux-gnu"
define void @hot(ptr %p, i32 %y) {
entry:
  br label %loop
loop:
  %x = load volatile i32, ptr %p
  %cleared = and i32 %y, -9
  %mixed = xor i32 %x, %cleared
  %r = xor i32 %mixed, 8
  store volatile i32 %r, ptr %p
  %ends = icmp eq i32 %x, 0
  br i1 %ends, label %end, label %loop, !prof !0
end:
  ret void
}
!0 = !{!"branch_weights", i32 1, i32 99}
"#;
    let folder = Folder::with(&[("a.ll", LOOP)]);
    folder.succeed("peepsat batch a.ll --out out --measure");
    let (row, mut page) = (&folder.rows("out")[0], report(&folder, "#view=functions"));
    assert!(saved(&row["machine"]) > 0, "{row:#}");
    assert_eq!(numbers(page.column("machine saved")), [saved(&row["machine"])]);
    page.click(".row", "hot");
    assert_has(&page.text(".machine del"), "andl");
    assert_has(&page.text(".machine ins"), "orl");
    let heat: f64 = page.column("heat")[0].parse().unwrap();
    assert!(heat > 1.0 && (heat - row["changes"][0]["heat"].as_f64().unwrap()).abs() < 0.01);
    page.click(".row", "%r");
    assert_has(&page.text(".detail"), "cycles (speed on x86-64)");
}

#[test]
fn a_run_without_changes_and_one_of_the_first_release_have_their_lists() {
    let folder = Folder::with(&[("a.ll", FOLDS)]);
    folder.succeed("peepsat batch a.ll --out out --func none");
    let mut page = report(&folder, "");
    assert_eq!(page.column("saved"), ["0"]);
    page.click("nav a", "Patterns");
    assert_eq!(page.text("[role=status]"), "None");
    let old = in_project("tests/formats/v0.1.0/run");
    std::os::unix::fs::symlink(old, folder.path("old")).unwrap();
    folder.succeed("cp -rL old copy");
    folder.succeed("peepsat merge copy --out joined");
    let mut page = open(&folder, "joined/report.html", "#view=changes");
    assert_eq!(page.column("function").into_iter().sorted().collect_vec(), ["excess", "flip"]);
    assert_eq!(page.column("saved"), ["1", "1"]);
}

#[test]
fn a_hundred_thousand_changes_make_one_page_of_rows() {
    let (folder, module) = (Folder::with(&[]), many(500));
    (0..200).for_each(|index| folder.put(&format!("in/p{}/m{index}.ll", index % 7), &module));
    folder.succeed(&format!("{BATCH} in --out out --dry-run"));
    let mut page = report(&folder, "#view=changes");
    page.click("#next", "");
    assert_eq!(page.text("[role=status]"), "51 to 100 of 100,000");
    assert_eq!(page.eval("document.querySelectorAll('main *').length < 2000"), true);
    assert_eq!(page.search("f499_"), "1 to 50 of 200");
    assert_eq!(page.search("f499_ m199.ll"), "1 to 1 of 1");
    page.click(".row", "f499_");
    assert_has(&page.text(".copyable"), "@tgt(i32 %x1, i32 %y)");
}
