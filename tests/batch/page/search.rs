//! The search and the filters.

use itertools::Itertools;

use super::{MANGLED, report, sample};

#[test]
fn what_the_page_prints_of_a_change_is_found() {
    let folder = sample();
    let mut page = report(&folder, "#view=changes");
    for (text, functions) in [
        ("(flow) settled", &["dead"][..]),
        ("@guarded", &["guarded"]),
        ("GUARD.c:42", &["guarded"]),
        // Only the pair has these words.
        ("llvm.assume @tgt", &["guarded"]),
        ("\"store i32 1\"", &["dead"]),
        ("axiom", &["inverse"]),
        ("format::parse", &["chrono::format::parse::parse_internal"]),
        (MANGLED[0], &["chrono::format::parse::parse_internal"]),
        ("guarded (flow) [*", &[]),
    ] {
        page.search(text);
        assert_eq!(page.column("function").iter().unique().collect_vec(), functions, "{text}");
    }
    for function in ["@guarded", "@dead", "@f7_"] {
        page.search(function);
        page.click(".row", "");
        let row = page.eval("document.querySelector('.row').id");
        let printed = page.text(".row:first-child td:not(.number), .detail pre");
        let lines = printed.lines().map(str::trim).filter(|it| !["", "nothing"].contains(it));
        page.search(&lines.map(|line| format!("\"{line}\"")).join(" "));
        assert_eq!(
            page.eval(&format!("document.getElementById({row}) !== null")),
            true,
            "{printed}"
        );
    }
}

#[test]
fn a_filter_takes_its_whole_value_and_all_lists_follow_it() {
    let folder = sample();
    let mut page = report(&folder, "#view=files");
    page.choose("project", "lib");
    assert_eq!(page.column("file"), ["lib/dead.ll", "lib/guard.ll", "lib/gpu.ll"]);
    page.choose("evidence", "axiom");
    assert_eq!(page.column("file"), ["lib/gpu.ll"]);
    page.choose("evidence", "proved");
    assert_eq!(page.column("file"), ["lib/dead.ll", "lib/guard.ll"]);
    page.choose("rule", "settled-branch");
    assert_eq!([page.column("file"), page.column("changes")], [["lib/dead.ll"], ["2"]]);
    page.click("nav a", "Changes");
    assert_eq!(page.column("rule"), ["settled-branch (flow)"; 2]);
    page.choose("origin", "amdgpu");
    assert_eq!(page.text("[role=status]"), "None");
}
