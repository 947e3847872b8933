//! Rules that cross lanes: they are checked, they fire, and they are explained.

use crate::{run, succeed};

const TWICE: &str = "\
define <2 x i8> @f(<2 x i8> %x) {
  %once = shufflevector <2 x i8> %x, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  %twice = shufflevector <2 x i8> %once, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  ret <2 x i8> %twice
}
";

/// Runs `test` with the path of a file that holds `rule`.
fn with_rule(rule: &str, test: impl FnOnce(&str)) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("my.rules");
    std::fs::write(&path, format!("(version 1)\n{rule}\n")).unwrap();
    test(path.to_str().unwrap());
}

#[test]
fn a_rule_on_a_shuffle_verifies_and_fires() {
    let swap = |of: &str| format!("(shufflevector {of} poison (vector 1 0))");
    with_rule(&format!("(rule swap-back {} => ?v)", swap(&swap("?v"))), |path| {
        let verdict = succeed(&format!("peepsat verify {path}"), "");
        assert!(verdict.contains("proved"), "{verdict}");
        let shown = succeed(&format!("peepsat explain - --no-builtin-rules --rules {path}"), TWICE);
        assert!(
            shown.contains("rules:   swap-back") && shown.contains("%twice becomes %x"),
            "{shown}"
        );
        let module = std::path::Path::new(path).with_file_name("f.ll");
        std::fs::write(&module, TWICE).unwrap();
        let found = succeed(&format!("peepsat match {path} {}", module.display()), "");
        assert!(found.contains("f.ll:3: @f"), "{found}");
    });
}

#[test]
fn a_rule_finds_what_no_cover_does() {
    let module = "\
define i8 @f(<4 x i8> %v, i8 %x, i32 noundef %i) {
  %set = insertelement <4 x i8> %v, i8 %x, i32 %i
  %got = extractelement <4 x i8> %set, i32 %i
  ret i8 %got
}
";
    with_rule("(rule get-set (extractelement (insertelement ?v ?x ?i) ?i) => ?x)", |path| {
        let shown =
            succeed(&format!("peepsat explain - --no-builtin-rules --rules {path}"), module);
        assert!(shown.contains("rules:   get-set") && shown.contains("%got becomes %x"), "{shown}");
    });
}

#[test]
fn wrong_rules_on_vectors_are_refuted() {
    for (rule, reason) in [
        ("(shufflevector ?v poison (vector 1 0)) => ?v", "the values differ for ?v[0]"),
        ("(shufflevector ?a ?b #m) => (shufflevector ?a poison #m)", "the right side is poison"),
        // The other lanes would be divided too.
        (
            "(udiv (extractelement ?a #i) (extractelement ?b #i)) => (extractelement (udiv ?a ?b) #i)",
            "undefined behaviour",
        ),
        ("(reduce.add (mul ?v 2)) => (reduce.add (add ?v ?v))", "undef"),
    ] {
        with_rule(&format!("(rule wrong {rule})"), |path| {
            let (status, shown) = run(&format!("peepsat verify {path}"), "");
            assert!(status == 1 && shown.contains(reason), "{rule}: {shown}");
        });
    }
}

#[test]
fn an_index_that_may_be_undef_is_not_proved_to_be_read_twice() {
    let rule = "(rule split (extractelement (add ?a ?b) ?i) => (add (extractelement ?a ?i) (extractelement ?b ?i))";
    for (guard, status) in [("", 3), (" if (not-undef ?i)", 0)] {
        with_rule(&format!("{rule}{guard})"), |path| {
            let (own, shown) = run(&format!("peepsat verify {path}"), "");
            assert_eq!(own, status, "{shown}");
        });
    }
}

#[test]
fn ill_formed_rules_on_vectors_say_why() {
    for (rule, cause) in [
        ("(shufflevector ?a ?b ?m) => ?a", "a mask must be a constant"),
        ("(extractelement ?v 0) => ?v", "the numbers of lanes clash"),
        ("(add ?x 0) => poison", "an operator that crosses lanes"),
        ("(insertelement ?v ?x 0) => (vector ?x ?x)", "must be constants"),
    ] {
        with_rule(&format!("(rule odd {rule})"), |path| {
            let (status, shown) = run(&format!("peepsat verify {path}"), "");
            assert!(
                status == 2 && shown.contains("my.rules:2") && shown.contains(cause),
                "{rule}: {shown}"
            );
        });
    }
}
