//! Words are explained, names are readable and stay text, and code can be copied.

use super::{EVIL, assert_inert, folds, report, sample};
use crate::support::{Folder, assert_has};

#[test]
fn each_word_of_the_report_has_a_meaning_and_each_rule_its_text() {
    let folder = sample();
    let (summary, mut page) = (folder.json("out/summary.json"), report(&folder, ""));
    assert_eq!(
        page.eval("document.querySelector('th:last-child abbr').title.includes('given up')"),
        true
    );
    page.click("nav a", "Glossary");
    let words = page.texts("dt");
    for word in
        ["lanes", "flow", "memory", "exhaustive", "structure", "axiom", "out of budget", "cost"]
    {
        assert!(words.iter().any(|it| it == word), "{word}");
    }
    page.click("nav a", "Rules");
    assert!(page.column("what it does").iter().all(|it| it.len() > 20));
    page.search("@f0_");
    page.click(".row a", "");
    page.click(".row", "f0_");
    let rule = page.column("rule").remove(0);
    for part in [
        &format!("(rule {}", rule.split(' ').next().unwrap()),
        "2 → 1 IR instructions",
        "on all inputs",
    ] {
        assert_has(&page.text(".detail"), part);
    }
    page.open(&folder.path("out/report.html"), "#view=changes&evidence=axiom");
    page.click(".row", "inverse");
    assert_has(&page.text(".detail"), summary["axioms"][0]["statement"].as_str().unwrap());
    assert_eq!(page.search("@inverse proved"), "None");
}

#[test]
fn a_rule_of_the_user_has_its_text_after_a_merge_too() {
    let rule = "(rule mine (sub ?x (umin ?x ?y)) => (usub.sat ?x ?y))";
    let folder =
        Folder::with(&[("a.ll", &folds("f")), ("my.rules", &format!("(version 1) {rule}"))]);
    folder.succeed("peepsat batch a.ll --out part --no-builtin-rules --rules my.rules");
    std::fs::remove_file(folder.path("my.rules")).unwrap();
    folder.succeed("peepsat merge part --out out");
    assert_eq!(report(&folder, "#view=rules").column("what it does"), [rule]);
}

#[test]
fn names_are_demangled_whole_and_told_apart() {
    let folder = sample();
    let mut page = report(&folder, "#view=functions&project=names&sort=function");
    let method = "a_namespace_with_a_long_name::and_a_class_of_like_size::and_a_method";
    let rust = "chrono::format::parse::parse_internal";
    assert_eq!(
        page.texts(".row td:first-child"),
        [
            format!("{method}(char const*, unsigned long, double)\nnames/mangled.ll:16"),
            format!("{method}(char const*, unsigned long, int)\nnames/mangled.ll:11"),
            format!("{rust}\nnames/mangled.ll:1"),
            format!("{rust}\nnames/mangled.ll:6"),
        ]
    );
}

#[test]
fn names_that_hold_html_stay_text() {
    let folder = Folder::with(&[]);
    let text = folds(EVIL).replace("%left", &format!("%\"{EVIL}\""));
    folder.put("in/<img src=x>/<img>.ll", text);
    folder.put("in/__proto__/<img>bad.ll", "define");
    folder.put("in/__proto__/good.ll", folds("constructor"));
    assert_eq!(folder.run("peepsat batch in --out out").status, Some(1));
    let mut page = report(&folder, "");
    assert_has(&page.text("#failures"), "__proto__/<img>bad.ll");
    assert_eq!(page.column("project"), ["<img src=x>", "__proto__"]);
    for text in ["<img src=x>", "<img>.ll", EVIL, EVIL] {
        page.click(".row", text);
        assert_inert(&mut page);
    }
    page.reload();
    assert_eq!(page.text(".panel h2"), EVIL);
    assert_has(&page.text("ins"), EVIL);
    assert_eq!(page.search(EVIL), "1 to 1 of 1");
    assert_inert(&mut page);
}

#[test]
fn copy_puts_a_pair_that_verifies_on_the_clipboard() {
    let folder = sample();
    let mut page = report(&folder, "#view=changes&q=guard.c:42");
    page.click(".row", "guarded");
    folder.write("pair.ll", page.copy("@src and @tgt"));
    assert_has(&folder.read("pair.ll"), "llvm.assume");
    folder.verify("pair.ll");
    folder.succeed("peepsat verify pair.ll");
}
