//! What `verify` says about rules, and what `--rules` accepts.

use serde_json::{Value, json};

use crate::{assert_says, peepsat, verify};

const HARD: &str = "(rule a (udiv (udiv ?x #a) #b) => (udiv (udiv ?x #b) #a))";

#[test]
fn widths_are_listed_exactly() {
    for (rule, expected) in [
        ("(rule a (sub ?x (umin ?x ?y)) => (usub.sat ?x ?y))", "a: proved at 1-8, 16, 32, 64\n"),
        ("(rule a (urem ?x 32) => (and ?x 31))", "a: proved at 6-8, 16, 32, 64\n"),
        ("(rule a (bswap (bswap ?x)) => ?x)", "a: proved at 16, 32, 64\n"),
        ("(rule a (add (bool ?x) ?y) => (xor ?x ?y))", "a: proved at its fixed widths\n"),
        ("(rule a (or ?x 0) => ?x only (eq (width ?x) 100))", "a: proved at 100\n"),
        ("(rule a (trunc (zext ?x)) => ?x)", "a: proved at 1/2-8, 1/16, 1/32, 1/64, 2/3-8, 3/4-8"),
        ("(rule a (trunc (zext ?x)) => ?x only (eq (width ?x) 24))", "a: proved at 24/25"),
        (HARD, "a: proved at 1-8; open at 16, 32, 64\n"),
    ] {
        assert_says(&verify(&[], rule), 0, expected);
    }
}

#[test]
fn all_widths_finds_a_fault_at_an_odd_width() {
    let rule = "(rule a (or ?x 0) => (select (eq (width ?x) 37) 0 ?x))";
    assert_says(&verify(&[], rule), 0, "1 proved");
    assert_says(&verify(&["--all-widths"], rule), 1, "refuted at 37");
    assert_says(&verify(&["--all-widths"], "(rule a (or ?x 0) => ?x)"), 0, "at 1-64, 128\n");
}

#[test]
fn a_refutation_names_its_reason() {
    for (rule, expected) in [
        ("(rule a (sdiv ?x 2) => (ashr ?x 1))", "the values differ for ?x = i2"),
        ("(rule a (add ?x ?y) => (add nsw ?y ?x))", "the right side is poison"),
        ("(rule a (sub ?x ?x) => (urem 0 ?x))", "undefined behaviour for ?x = i1 0x0 (0)"),
        // A flag in the arm that is not taken promises nothing.
        (
            "(rule a (select ?c (add nuw ?x 1) 1) => (select (eq ?x -1) 0 (select ?c (inc ?x) 1)))",
            "differ",
        ),
        ("(rule a (or ?x 0) => (select (eq ?x 0x123456789) 0 ?x))", "refuted at 64"),
    ] {
        assert_says(&verify(&[], rule), 1, expected);
    }
}

#[test]
fn computed_constants_are_total_and_values_are_not() {
    assert_says(&verify(&[], "(rule a (and ?x #c) => (and ?x (or #c (shl 0 #c))))"), 0, "1 proved");
    assert_says(&verify(&[], "(rule a (and ?x ?c) => (and ?x (or ?c (shl 0 ?c))))"), 1, "poison");
}

#[test]
fn rules_that_never_fire_fail() {
    for (rule, expected) in [
        ("(rule a (or ?x #c) => ?x if (ult #c 0))", "the guard (ult #c 0) never holds"),
        (
            "(rule a (shl ?x #c) => 0 if (uge #c WIDTH))",
            "never hold where the left side is defined",
        ),
        ("(rule a (zext (zext ?x)) => 0 if (ult (width ?x) 0))", "allow none of the widths"),
        ("(rule a (ugt ?x ?y) => (ult ?y ?x))", "its two sides are the same"),
    ] {
        assert_says(&verify(&[], rule), 1, expected);
    }
}

#[test]
fn needless_guards_get_a_warning() {
    let ran = verify(&[], "(rule a (udiv ?x #c) => (lshr ?x (log2 #c)) if (pow2 #c) (ne #c 0))");
    assert_says(&ran, 0, "warning: the guard (ne #c 0) is not needed");
    assert_eq!(ran.stdout.matches("warning").count(), 1);
    for rules in [
        "(rule a (add ?x #c) => (sub ?x (neg #c)) only (negative #c))",
        "(for OP in (udiv sdiv) (rule a (OP ?x #c) => (udiv ?x (add #c 0)) if (nonnegative (or ?x #c))))",
    ] {
        let ran = verify(&[], rules);
        assert!(ran.status == 0 && !ran.stdout.contains("warning"), "{}", ran.stdout);
    }
}

#[test]
fn json_holds_the_same() {
    let ran = verify(&["--json"], "(rule a (bswap (bswap ?x)) => ?x)\n(rule b (add ?x ?x) => ?x)");
    let report: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!((ran.status, &report["version"]), (1, &json!(1)));
    assert_eq!(report["rules"][0]["proved"], json!([[16], [32], [64]]));
    let wrong = &report["rules"][1];
    assert_eq!((&wrong["outcome"], &wrong["line"]), (&json!("refuted"), &json!(3)));
    let step = json!({"expression": "(add ?x ?x)", "width": 1, "value": "0x0"});
    assert_eq!(wrong["counterexample"]["left"], json!([step]));
}

#[test]
fn there_is_a_query_for_each_width() {
    let ran = verify(&["--emit-smt", "-"], "(rule a (sub ?x (umin ?x ?y)) => (usub.sat ?x ?y))");
    assert_eq!(ran.stdout.matches("(check-sat)\n(reset)\n").count(), 11);
    assert!(
        ran.stdout.starts_with("; a at 1\n(set-logic QF_BV)") && ran.stdout.contains("BitVec 64")
    );
}

#[test]
fn opt_rejects_a_refuted_rule_and_accepts_an_open_one() {
    let opt = |rule: &str| {
        let rules = format!("(version 1)\n{rule}");
        let module = b"define i8 @f(i8 %x) {\n  ret i8 %x\n}\n";
        peepsat(
            &["opt", "a.ll", "--rules", "a.rules"],
            &[("a.ll", module), ("a.rules", rules.as_bytes())],
        )
    };
    assert_says(&opt("(rule a (sdiv ?x 2) => (ashr ?x 1))"), 2, "a.rules:2:1: rule `a` is wrong");
    assert_says(&opt(HARD), 0, "ret i8 %x");
}

#[test]
fn float_rules_answer_for_nans_and_zeros() {
    for (rule, status, expected) in [
        ("(rule a (fsub -0.0 ?x) => (fneg ?x))", 0, "a: proved at 16, 32, 64\n"),
        ("(rule a (fneg ?x) => (fsub -0.0 ?x))", 1, "refuted at 16"),
        ("(rule a (fsub 0.0 ?x) => (fneg ?x))", 1, "refuted at 16"),
        ("(rule a (fcmp ogt ?x 1.0e10) => (fcmp olt 1.0e10 (fabs ?x)))", 1, "refuted at 32"),
        ("(define (floor X) (and X -2)) (rule a (floor (floor ?x)) => (floor ?x))", 0, "at 2-8"),
    ] {
        assert_says(&verify(&[], rule), status, expected);
    }
}
