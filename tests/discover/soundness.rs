//! Nothing that is handed over is wrong for poison or undef inputs.

use serde_json::{Value, json};

use crate::support::{Folder, assert_has};
use crate::{function, pair};

const DISCOVER: &str = "peepsat discover --no-builtin-rules --effort fast --session";

/// Right on values, but a false `%a` hides the poison of `%y`.
const HIDDEN: &str = "%a = icmp eq T %x, 0; %b = icmp eq T %y, 0; \
    %c = select i1 %a, i1 %b, i1 false; %r = sext i1 %c to T";
const EXPOSED: &str = "%a = or T %x, %y; %c = icmp eq T %a, 0; %r = sext i1 %c to T";

/// Each file that states the fold passes `verify`, which takes inputs to be poison and undef too.
#[track_caller]
fn assert_sound(folder: &Folder, evidence: &str) {
    for name in ["fold.rules", "proof.ll", "example.ll"] {
        folder.succeed(&format!("peepsat verify {evidence}/{name}"));
    }
}

#[test]
fn generalize_adds_the_guard_that_a_fold_needs() {
    let (doubled, summed) = ("%a = mul T %x, -2; %r = sub T 0, %a", "%r = add T %x, %x");
    for (source, target, guard) in
        [(HIDDEN, EXPOSED, "(not-poison ?y)"), (doubled, summed, "(not-undef ?x)")]
    {
        let folder = Folder::with(&[("pair.ll", &pair("i8", source, target))]);
        assert_eq!(folder.run("peepsat verify pair.ll").status, Some(1));
        let run = folder.succeed("peepsat generalize pair.ll --out pr");
        assert_has(&run.stdout, guard);
        assert_has(&run.stderr, "repaired for poison and undef");
        assert_has(
            &folder.read("pr/test.ll"),
            &format!("noundef %{}", &guard[guard.len() - 2..][..1]),
        );
        assert_sound(&folder, "pr");
    }
}

#[test]
fn a_fold_that_adds_undefined_behaviour_gives_no_rule() {
    let source = "%a = mul nsw T %x, 2; %b = mul nsw T %y, 2; %r = sdiv T %a, %b";
    let folder = Folder::with(&[("pair.ll", &pair("i8", source, "%r = sdiv T %x, %y"))]);
    let run = folder.run("peepsat generalize pair.ll");
    assert_eq!((run.status, run.stdout.as_str()), (Some(1), ""));
}

/// Writes `rule` and `example` over the only find of a session, as release 0.1.0 would have
/// stored them.
fn old_session(rule: &str, example: &str) -> (Folder, String) {
    let folder = Folder::with(&[("a.ll", &function("f", "i32", crate::FLIP))]);
    folder.succeed(&format!("{DISCOVER} s a.ll"));
    let store = rusqlite::Connection::open(folder.path("s/session.sqlite")).unwrap();
    let text: String = store.query_row("SELECT evidence FROM rules", [], |it| it.get(0)).unwrap();
    let mut evidence: Value = serde_json::from_str(&text).unwrap();
    let name = evidence["name"].as_str().unwrap().to_string();
    evidence["rule"] = json!(format!("(rule {name} {rule})"));
    evidence["example"] = json!(example);
    evidence.as_object_mut().unwrap().remove("is_refinement").unwrap();
    store.execute("UPDATE rules SET evidence = ?", [evidence.to_string()]).unwrap();
    (folder, name)
}

#[test]
fn a_wrong_find_of_an_old_session_is_repaired_once() {
    let rule = "(sext (select (eq ?x 0) (eq (: ?y ?x) 0) false))\n  => (sext (eq (or ?x ?y) 0))";
    for (command, session) in [
        ("peepsat discover --session s --list", "s"),
        (&format!("{DISCOVER} s a.ll"), "s"),
        ("peepsat merge s --out t", "t"),
    ] {
        let (folder, name) = old_session(rule, &pair("i8", HIDDEN, EXPOSED));
        assert_has(&folder.succeed(command).stderr, "repaired: require (not-poison ?y)");
        assert_has(&folder.read(&format!("{session}/found.rules")), "if (not-poison ?y)");
        assert_sound(&folder, &format!("{session}/folds/{name}"));
        let find = &folder.json(&format!("{session}/catalog.json"))["folds"][0];
        assert_eq!((&find["proof_verdict"], &find["hits"]), (&json!("proved"), &json!(1)));
        assert_eq!(
            folder.succeed(&format!("peepsat discover --session {session} --list")).stderr,
            ""
        );
    }
}

#[test]
fn a_find_that_cannot_be_repaired_is_dropped_and_searched_again() {
    let rule = "(sdiv (mul nsw ?x ?z) (mul nsw ?y ?z))\n  => (sdiv ?x ?y)";
    let (folder, name) = old_session(rule, &pair("i8", HIDDEN, EXPOSED));
    assert_has(&folder.succeed("peepsat discover --session s --list").stderr, "dropped");
    assert!(!folder.read("s/found.rules").contains("(rule"));
    assert!(!folder.path(&format!("s/folds/{name}/proof.ll")).exists());
    assert_has(&folder.succeed(&format!("{DISCOVER} s a.ll")).stderr, "1 proved rules");
}

#[test]
fn every_find_of_a_session_passes_verify() {
    let implied = "%a = mul T %x, %y; %b = icmp eq T %a, 0; %c = icmp eq T %y, 0; \
        %d = select i1 %b, i1 %c, i1 false; %r = sext i1 %d to T";
    let module = [("f", HIDDEN), ("g", implied)].map(|it| function(it.0, "i8", it.1)).concat();
    let folder = Folder::with(&[("a.ll", &module)]);
    folder.succeed(&format!("{DISCOVER} s a.ll"));
    folder.succeed("peepsat verify s/found.rules");
    assert_has(&folder.read("s/found.rules"), "(select ");
    for find in folder.json("s/catalog.json")["folds"].as_array().unwrap() {
        assert_eq!(find["proof_verdict"], "proved", "{}", find["rule"]);
    }
}
