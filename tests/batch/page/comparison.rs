//! The page of `compare --html`.

use super::layout::assert_fits;
use super::{EVIL, MANGLED, assert_inert, folds, open};
use crate::sums::DEAD_BLOCKS;
use crate::support::{Folder, assert_has};

const RULE: &str = "(rule mine (sub ?x (umin ?x ?y)) => (usub.sat ?x ?y))";

/// Both runs change `@dead`. Only `a` changes the Rust function, and only `b` the two others.
fn runs() -> Folder {
    let folder = Folder::with(&[("my.rules", &format!("(version 1) {RULE}"))]);
    folder.put("in/one/a.ll", folds(MANGLED[0]) + DEAD_BLOCKS);
    folder.put("in/two/b.ll", folds(EVIL) + &folds("plain"));
    folder.succeed("peepsat batch in --out a");
    folder.succeed("peepsat batch in --out b --no-builtin-rules --rules my.rules");
    for (run, file) in [("a", "two/b.ll"), ("b", "one/a.ll")] {
        let undo = |mut row: serde_json::Value| {
            if row["file"] == file && row["name"] != "dead" {
                row["changes"] = serde_json::json!([]);
                row["counts"]["instructions_after"] = row["counts"]["instructions_before"].clone();
            }
            format!("{row}\n")
        };
        let rows: String = folder.rows(run).into_iter().map(undo).collect();
        folder.write(&format!("{run}/results.jsonl"), rows);
    }
    folder
}

#[test]
fn what_got_better_and_worse_is_listed_with_its_changes() {
    let folder = runs();
    assert_has(
        &folder.succeed("peepsat compare a b --html c.html").stdout,
        "2 won and 1 lost of 4",
    );
    let mut page = open(&folder, "c.html", "");
    assert_eq!(page.texts("#headline b"), ["4", "2", "1", "1"]);
    assert_eq!([page.column("project"), page.column("net gain")], [["two", "one"], ["2", "-1"]]);
    page.click("nav a", "Worse");
    assert_eq!(page.column("function"), ["chrono::format::parse::parse_internal"]);
    page.click(".row", "chrono");
    assert_eq!(page.texts(".detail h2"), ["Only in A: 1 change", "Only in B: 0 changes"]);
    assert_has(&page.copy("@src and @tgt"), "usub.sat");
    page.click("nav a", "Rules");
    assert_eq!([&page.column("meaning")[0], &page.column("in B")[0]], [RULE, "2"]);
    page.click(".row a", "mine");
    assert_eq!(page.column("function"), [EVIL, "plain"]);
    assert_eq!(page.search("@plain +mine"), "1 to 1 of 1");
    page.back();
    page.click(".row", EVIL);
    page.reload();
    assert_has(&page.text(".detail"), RULE);
    assert_inert(&mut page);
    page.resize(390);
    assert_fits(&mut page);
}

#[test]
fn the_page_replaces_no_input_and_can_be_printed() {
    let folder = runs();
    for input in ["a/results.jsonl", "b/summary.json"] {
        let text = folder.read(input);
        assert_has(&folder.refuse(&format!("peepsat compare a b --html {input}")), "--html");
        assert_eq!(folder.read(input), text);
    }
    let printed = folder.succeed("peepsat compare a b/results.jsonl --html -").stdout;
    assert!(printed.starts_with("<!doctype html>") && printed.ends_with("</html>\n"));
    folder.write("b/summary.json", "{\n oops");
    assert_has(&folder.refuse("peepsat compare a b --html c.html"), "summary.json:2:2");
}
