//! Rules as refinements of LLVM IR: poison, undef, `freeze`, repairs and marks.

use serde_json::{Value, json};

use crate::{assert_says, peepsat, verify};

const LOGICAL_AND: &str = "(select (: ?a i1) (: ?b i1) false) => (and ?a ?b)";
const DOUBLING: &str = "(mul ?x 2) => (add ?x ?x)";

fn report(flags: &[&str], rule: &str) -> Value {
    let ran = verify(&[&["--json"], flags].concat(), rule);
    serde_json::from_str::<Value>(&ran.stdout).unwrap()["rules"][0].take()
}

#[test]
fn a_select_is_no_and() {
    let ran = verify(&[], &format!("(rule logical {LOGICAL_AND})"));
    for expected in [
        "the right side is poison for ?a = i1 0x0 (0), ?b = i1 poison",
        "repair: freeze ?b",
        "=> (and ?a (freeze ?b)))",
        "=> (and ?a ?b) if (not-poison ?b))",
        "write `identity` for `rule`",
    ] {
        assert_says(&ran, 1, expected);
    }
}

#[test]
fn each_kind_of_fault_is_found_and_its_repairs_are_proved() {
    for (rule, reason, changes) in [
        (LOGICAL_AND, "poison", &["freeze ?b", "require (not-poison ?b)"][..]),
        (DOUBLING, "undef", &["freeze ?x", "require (not-undef ?x)"]),
        // The arm that is not taken hides the poison of a flag, too.
        (
            "(select (eq ?x -1) 0 (add nuw ?x 1)) => (add nuw ?x 1)",
            "poison",
            &["drop nuw from (add nuw ?x 1)"],
        ),
        // A poison divisor is undefined behaviour, where the left side was only poison.
        (
            "(and ?x 0) => (udiv 0 (or ?x 1))",
            "undefined",
            &["freeze ?x", "require (not-poison ?x)"],
        ),
        ("(freeze ?x) => ?x", "poison", &["require (noundef ?x)"]),
    ] {
        let answer = report(&[], &format!("(rule a {rule})"));
        assert_eq!(answer["counterexample"]["reason"], reason, "{rule}");
        let repairs = answer["repairs"].as_array().unwrap();
        let found: Vec<_> = repairs.iter().map(|it| it["change"].as_str().unwrap()).collect();
        assert_eq!(found, changes, "{rule}");
        for repair in repairs {
            assert_says(&verify(&[], repair["text"].as_str().unwrap()), 0, "1 proved");
        }
    }
}

#[test]
fn wrong_bits_get_no_repair() {
    let answer = report(&[], "(rule a (select (bool ?a) ?b false) => (or ?a ?b))");
    assert_eq!(answer["counterexample"]["reason"], "value");
    assert_eq!((&answer["repairs"], &answer["holds_as_identity"]), (&json!([]), &json!(false)));
}

#[test]
fn reads_and_freezes_are_counted_as_in_llvm() {
    for (rule, status) in [
        ("(add ?x ?x) => (mul ?x 2)", 0),
        ("(sub ?x ?x) => 0", 0),
        // Two reads on the left can match two on the right, but only if they pair up.
        ("(sub ?x (and ?x ?y)) => (xor ?x (and ?x ?y))", 1),
        ("(and (or ?x ?y) (or ?x ?z)) => (and (or ?x ?z) (or ?y ?x))", 0),
        ("(freeze (freeze ?x)) => (freeze ?x)", 0),
        ("(freeze (add nsw ?x 1)) => (add (freeze ?x) 1)", 0),
        ("(freeze (add nsw ?x 1)) => (add nsw (freeze ?x) 1)", 1),
        ("(add (freeze ?x) 0) => ?x", 1),
        // A guard on a value says nothing of its poison, nor of what `freeze` makes of that.
        ("(urem ?x ?y) => (and ?x (dec ?y)) if (pow2 ?y)", 0),
        ("(select ?c ?x 0) => (and ?x 0) if (eq ?x 0)", 1),
        ("(select ?c ?x 0) => (freeze ?x) if (eq ?x 0)", 1),
        ("(select ?c ?x 0) => ?x if (eq ?x 0) (not-poison ?x)", 0),
        // Each promise covers only what it says.
        ("(mul ?x 2) => (add ?x ?x) if (not-poison ?x)", 1),
        ("(select (bool ?a) ?b false) => (and ?a ?b) if (not-undef ?b)", 1),
    ] {
        let ran = verify(&[], &format!("(rule a {rule})"));
        assert_eq!(ran.status, status, "{rule}\n{}{}", ran.stdout, ran.stderr);
    }
}

#[test]
fn a_needless_promise_gets_a_warning() {
    let ran = verify(&[], "(rule a (add ?x 0) => ?x if (noundef ?x))");
    assert_says(&ran, 0, "warning: the guard (noundef ?x) is not needed");
}

#[test]
fn an_identity_is_never_called_proved() {
    let identity = format!("(identity a {LOGICAL_AND})");
    let ran = verify(&[], &identity);
    assert_says(
        &ran,
        0,
        "a: an identity of values at its fixed widths; not checked as a refinement",
    );
    assert_says(&ran, 0, "1 rules: 0 proved, 0 proved but");
    let answer = report(&[], &identity);
    assert_eq!([&answer["claim"], &answer["outcome"]], ["identity"; 2]);
    assert_says(&verify(&[], "(identity a (sdiv ?x 2) => (ashr ?x 1))"), 1, "the values differ");
}

const CONJUNCTION: &[u8] = b"define i1 @f(i1 noundef %a, i1 noundef %b) {
  %not_b = xor i1 %b, true
  %nand = select i1 %a, i1 %not_b, i1 true
  %r = xor i1 %nand, true
  ret i1 %r
}
define i8 @g(i8 %x, i8 %y) {
  %min = call i8 @llvm.umin.i8(i8 %x, i8 %y)
  %r = sub i8 %x, %min
  ret i8 %r
}
";

fn explain(rules: &str, flags: &[&str]) -> String {
    let rules = format!("(version 1) {rules}");
    let args = ["explain", "a.ll", "--no-builtin-rules", "--rules", "a.rules"];
    let ran =
        peepsat(&[&args, flags].concat(), &[("a.ll", CONJUNCTION), ("a.rules", rules.as_bytes())]);
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    ran.stdout
}

#[test]
fn the_optimizer_takes_a_rule_however_it_treats_poison() {
    for rule in [
        "(rule a (not (select ?a (not ?b) true)) => (and ?a ?b))",
        "(identity a (not (select ?a (not ?b) true)) => (and ?a ?b))",
        "(rule a (not (select ?a (not ?b) true)) => (and ?a (freeze ?b)))",
        "(rule a (not (select ?a (not ?b) true)) => (and ?a ?b) if (not-poison ?b))",
    ] {
        let explained = explain(rule, &["--func", "f", "--rule", "a"]);
        assert!(explained.contains("a fired at"), "{rule}\n{explained}");
    }
}

#[test]
fn a_rule_says_itself_that_it_is_for_machines() {
    let rule = "(rule a (sub ?x (umin ?x ?y)) => (usub.sat ?x ?y) only machine)";
    let fires = |cost: &[&str]| {
        explain(rule, &[&["--func", "g", "--rule", "a"], cost].concat()).contains("a fired")
    };
    assert!(!fires(&["--cost", "ir"]));
    assert!(fires(&["--cost", "size", "--mtriple", "aarch64"]));
}

#[test]
fn a_rule_of_a_template_is_repaired_as_it_stands() {
    let rules = "(define (twice X) (add X X))
        (for (K OK) in ((2 _)) (rule a (mul ?x K) => SUM if OK where (SUM (twice ?x))))";
    let repairs = &report(&[], rules)["repairs"];
    let texts = [0, 1].map(|index| repairs[index]["text"].as_str().unwrap());
    assert!(texts[0].contains("=> (twice (freeze ?x))"), "{texts:?}");
    assert!(texts[1].contains("=> SUM if (not-undef ?x) where"), "{texts:?}");
}
