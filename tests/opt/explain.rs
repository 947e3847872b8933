//! `peepsat explain`, and the user's own rules.

use crate::support::{FOLDS, Folder, STAYS, assert_has};

const RULES: &str = "\
(version 1)
(rule my-sub-umin (sub ?x (umin ?x ?y)) => (usub.sat ?x ?y))
(rule my-needless-mask (and (or ?x #a) #b) => (and ?x #b) if (eq (and #a #b) 0))
(rule my-de-morgan (or (not ?x) (not ?y)) => (not (and ?x ?y)))
";
const OWN_RULES: &str = "in.ll --no-builtin-rules --rules my.rules";

fn why(module: &str, rule: &str) -> String {
    let folder = Folder::with(&[("in.ll", module), ("my.rules", RULES)]);
    folder.succeed(&format!("peepsat explain {OWN_RULES} --rule {rule}")).stdout
}

#[test]
fn change_comes_with_rules_costs_and_verdict() {
    let folder = Folder::with(&[("in.ll", &format!("{STAYS}{FOLDS}")), ("my.rules", RULES)]);
    let shown = folder.succeed(&format!("peepsat explain {OWN_RULES} --func folds")).stdout;
    let expected = "
%left
  before:  %min = call i8 @llvm.umin.i8(i8 %x, i8 %y)
           %left = sub i8 %x, %min
  after:   %left = call i8 @llvm.usub.sat.i8(i8 %x, i8 %y)
  rules:   my-sub-umin
  cost:    2 -> 1.004
  verdict: proved by ";
    assert!(shown.starts_with("@folds (cost: ir): 1 proved change"));
    assert_has(&shown, expected);
}

#[test]
fn unchanged_function_is_shown_only_when_asked_for() {
    let folder = Folder::with(&[("in.ll", &format!("{STAYS}{FOLDS}"))]);
    let all = folder.succeed("peepsat explain in.ll").stdout;
    assert!(all.contains("@folds") && !all.contains("@stays"), "{all}");
    assert_has(&all, "in.ll: 1 proved change");
    let one = folder.succeed("peepsat explain in.ll --func stays").stdout;
    assert_has(&one, "@stays (cost: ir): no proved change");
}

#[test]
fn dot_draws_both_forms_and_names_the_inputs() {
    let folder = Folder::with(&[("in.ll", &FOLDS.replace("%y", "%\"y z\""))]);
    let dot = folder.succeed("peepsat explain in.ll --func folds --dot").stdout;
    assert!(dot.starts_with("digraph") && dot.ends_with("}\n"), "{dot}");
    for label in [r#""%left in @folds""#, r#""sub i8""#, "usub.sat", "%x\"", r#"%\"y z\"""#] {
        assert_has(&dot, label);
    }
}

#[test]
fn rule_that_fired_says_where() {
    assert_eq!(
        why(&format!("{STAYS}{FOLDS}"), "my-sub-umin"),
        "@folds: my-sub-umin fired at %left\n"
    );
}

#[test]
fn rule_did_not_match() {
    assert_has(&why(STAYS, "my-sub-umin"), "no match");
}

#[test]
fn rule_names_the_guard_that_failed() {
    let module = "define i8 @f(i8 %x) {\n %a = or i8 %x, 6\n %r = and i8 %a, 12\n ret i8 %r\n}";
    assert_has(&why(module, "my-needless-mask"), "at %r, but the guard (eq (and #a #b) 0) failed");
}

#[test]
fn rule_names_the_user_that_made_it_a_loss() {
    let module = "define i8 @f(i8 %x, i8 %y, ptr %p, ptr %q) {
      %a = xor i8 %x, -1
      %b = xor i8 %y, -1
      store i8 %a, ptr %p
      store i8 %b, ptr %q
      %r = or i8 %a, %b
      ret i8 %r
    }";
    assert_has(&why(module, "my-de-morgan"), "a loss: %a is also used by `store i8 %a, ptr %p`");
}

#[test]
fn unknown_names_are_refused() {
    let folder = Folder::with(&[("in.ll", FOLDS)]);
    assert_has(&folder.refuse("peepsat explain in.ll --rule nope"), "no rule is called `nope`");
    assert_has(&folder.refuse("peepsat explain in.ll --func nope"), "no function matches");
}

#[test]
fn wrong_or_malformed_rule_is_refused_with_its_place() {
    let cases = [
        ("(rule halve (sdiv ?x 2) => (ashr ?x 1))", "my.rules:2:", "`halve` is wrong"),
        ("(rule typo (addd ?x 0) => ?x)", "my.rules:2:1", "addd"),
        ("(rule open (add ?x 0) => ?x", "my.rules:2:1", "("),
    ];
    for (rule, place, cause) in cases {
        let folder =
            Folder::with(&[("in.ll", FOLDS), ("my.rules", &format!("(version 1)\n{rule}"))]);
        let error = folder.refuse("peepsat opt in.ll --rules my.rules");
        assert_has(&error, place);
        assert_has(&error, cause);
    }
}
