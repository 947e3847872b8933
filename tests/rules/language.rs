//! What a rule file may hold, and what is said when it holds something else.

use crate::{assert_says, peepsat, verify};

#[test]
fn errors_have_line_column_and_cause() {
    for (rules, expected) in [
        ("(rule a (add ?x 0) => ?x", "2:1: this `(` is never closed"),
        ("(rule a (add ?x 0) => ?x))", "2:26: stray `)`"),
        ("(axiom a)", "2:2: expected `rule`, `identity` or `for`, found `axiom`"),
        ("(rule a (add ?x 0) -> ?x)", "2:20: expected LHS => RHS, found `->`"),
        ("(rule a (add ?x 0) => ?x unless true)", "2:26: expected `if`, `only` or `where`"),
        ("(rule a (add ?x 0) => ?x if)", "2:26: nothing follows `if`"),
        ("(rule a (plus ?x 0) => ?x)", "2:9: unknown operator `plus`"),
        ("(rule a (icmp add ?x 0) => ?x)", "2:9: unknown predicate `add`"),
        ("(rule a (add ?x) => ?x)", "2:9: `add` takes 2 operands"),
        ("(rule a (add exact ?x 0) => ?x)", "2:9: `add` takes no flag exact"),
        ("(rule a (add ?x y) => ?x)", "2:17: expected ?value, #constant or a number, found `y`"),
        ("(rule a (add ?x 0) => ?y)", "2:23: the left side does not bind `?y`"),
        ("(rule a (add ?x (not #c)) => ?x)", "2:17: `#c` is never an operand"),
        ("(rule a ?x => (add ?x 0))", "2:9: the left side must be an operation"),
        ("(rule a (or ?x 0) => ?x if (eq (freeze ?x) 0))", "2:32: a guard cannot hold `freeze`"),
        (
            "(rule a (or ?x 0) => ?x if (not-undef (not ?x)))",
            "2:28: `not-undef` takes one variable",
        ),
        ("(rule a (or ?x 0) => ?x if (not (not-poison ?x)))", "`not-poison` is a guard by itself"),
        ("(rule a (or ?x 0) => ?x if machine)", "2:28: expected ?value"),
        ("(rule a (zcast ?x) => ?x)", "2:9: the left side must be an operation"),
        ("(rule a (add ?x 0) => ?x if (eq (add nsw ?x 1) 0))", "2:33: guards and computed"),
        ("(rule a (eq (: ?x i8) 0) => ?x)", "2:29: widths clash in the two sides: i1 and i8"),
        ("(rule a (add (: ?x i8) 256) => ?x)", "2:24: this literal does not fit i8"),
        ("(rule a (zext ?x) => ?x)", "2:9: this `zext` would not change the width"),
        ("(rule a (bswap (: ?x i8)) => ?x)", "2:9: there is no `bswap` from i8 to i8"),
        ("(rule a (eq ?x 0) => (eq (zext ?x) 0))", "2:26: the left side does not fix this width"),
        ("(rule a (add (: ?x i129) 0) => ?x)", "2:14: expected a width: i1 to i128"),
        ("(rule a (add ?x 0) => K where (K (inc K)))", "too large, or defined by itself"),
        ("(rule a (add ?x 0) => K where (K K))", "too large, or defined by itself"),
        ("(for (A B) in ((add)) (rule a (A ?x 0) => ?x))", "2:16: expected a row of 2 values"),
        ("(for nothing (rule a (add ?x 0) => ?x))", "2:6: expected a table, found `nothing`"),
        ("(for signs (rule a (add ?x LT) => ?x))", "2:28: expected ?value"),
        ("(for signs (rule a (add (: ?x LT) 0) => ?x))", "2:25: expected a width"),
        ("(rule a (or ?x 0) => ?x)\n(rule a (or ?x ?x) => ?x)", "3:1: `a` is already defined at"),
    ] {
        assert_says(&verify(&[], rules), 2, expected);
    }
}

#[test]
fn the_version_comes_first() {
    let check = |text: &[u8]| peepsat(&["verify", "a.rules"], &[("a.rules", text)]);
    assert_says(&check(b""), 2, "a.rules:1:1: a rule file starts with (version 1)");
    assert_says(&check(b"(version 2)"), 2, "a.rules:1:10: expected version 1");
}

#[test]
fn only_comments_may_hold_other_bytes_than_utf8() {
    let check = |text: &[u8]| peepsat(&["verify", "a.rules"], &[("a.rules", text)]);
    assert_says(&check(b"(version 1) ; caf\xe9\n(rule a (or ?x 0) => ?x)"), 0, "1 proved");
    assert_says(&check(b"(version 1)\n(rule a (\xffr ?x 0) => ?x)"), 2, "2:9: unknown operator");
}

#[test]
fn line_ends_tabs_and_a_byte_order_mark_change_nothing() {
    let clean = "(version 1)\n;; Why.\n(rule a\n  (icmp ugt ?x ?y) => (ult ?y (add ?x 1)))\n";
    let odd = format!("\u{feff}{}", clean.replace('\n', "\r\n").replace(' ', "\t"));
    let [clean, odd] =
        [clean, &odd].map(|text| peepsat(&["verify", "a.rules"], &[("a.rules", text.as_bytes())]));
    assert_says(&odd, 1, "a.rules:3: a: refuted");
    assert_eq!(clean.stdout, odd.stdout);
}

#[test]
fn a_folder_gives_all_its_rule_files() {
    let files: [(&str, &[u8]); 3] = [
        ("d/a.rules", b"(version 1) (rule a (or ?x 0) => ?x)"),
        ("d/e/b.rules", b"(version 1) (rule b (or ?x ?x) => ?x)"),
        ("d/f/notes.txt", b"("),
    ];
    assert_says(&peepsat(&["verify", "d"], &files), 0, "2 rules: 2 proved");
    assert_says(&peepsat(&["verify", "d/f"], &files), 2, "d/f: no .rules file");
}

#[test]
fn the_examples_in_the_manual_are_proved() {
    let blocks = include_str!("../../docs/rules.md").split("```lisp\n").skip(1);
    let rules: String = blocks.map(|block| block.split("```").next().unwrap()).collect();
    let ran = verify(&[], &rules.replace("(version 1)", ""));
    assert_says(&ran, 0, "0 unknown, 0 refuted, 0 never fire");
    assert!(ran.stdout.contains("absorb-umin: proved") && !ran.stdout.contains("warning"));
}

#[test]
fn a_slip_gets_the_word_that_was_meant() {
    for (rules, expected) in [
        ("(rule a (add nws ?x 0) => ?x)", "2:9: unknown flag `nws`; did you mean `nsw`?"),
        ("(rule a (and ?x #c) => ?x if (is_mask #c))", "`is_mask`; did you mean `is-mask`?"),
        ("(rule a (lsrh ?x 0) => ?x)", "did you mean `lshr`?"),
        ("(rule a (icmp utl ?x 0) => false)", "did you mean `ult`?"),
        ("(rule a (smin ?x INTMAX) => ?x)", "did you mean `INT_MAX`?"),
        ("(rule a (add ?x #c) => (add ?x ?c))", "did you mean `#c`?"),
        ("(for sings (rule a (add ?x 0) => ?x))", "did you mean `signs`?"),
        ("(rule a (frobnicate ?x) => ?x)", "unknown operator `frobnicate`\n"),
    ] {
        assert_says(&verify(&[], rules), 2, expected);
    }
}

#[test]
fn a_rule_on_pointers_keeps_provenance_and_knows_when_a_step_wraps() {
    let narrow = |rule: &str| format!("(rule a {})", rule.replacen("?i", "(: ?i i8)", 1));
    for (rule, status, expected) in [
        ("(gep (gep ?p ?i 1) ?j 1) => (gep ?p (add ?i ?j) 1)", 0, "proved"),
        ("(ult (gep nusw ?p ?i 4) ?p) => (slt ?i 0)", 0, "proved"),
        ("(ult (gep nuw ?p ?i 4) ?p) => false", 0, "proved"),
        ("(ult (gep ?p ?i 4) ?p) => (slt ?i 0)", 1, "refuted"),
        ("(gep (gep nusw ?p ?i 1) ?j 1) => (gep nusw ?p (add ?i ?j) 1)", 1, "refuted"),
        ("(gep ?p (sub (ptrtoint ?q) (ptrtoint ?p)) 1) => ?q", 2, "from the same pointer"),
        ("(add (gep ?p ?i 1) 1) => ?i", 2, "pointers, integers and floats clash"),
        ("(eq ?p ?i) => (eq (gep ?p 1 1) (gep ?i 1 1))", 2, "needs a left side with `gep`"),
        ("(gep ?p ?i ?j) => ?p", 2, "must be a constant"),
        ("(gep inbounds ?p ?i 0) => ?p", 2, "`nusw` also matches"),
    ] {
        assert_says(&verify(&[], &narrow(rule)), status, expected);
    }
}
