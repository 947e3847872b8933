//! The C++ of rules, built against LLVM and run.

use crate::support::{Folder, assert_has};
use crate::{FLIP, function};

/// Each kind of pattern, guard and right side that the writer knows.
const RULES: &str = r#"(version 1)
(rule flip (xor (xor ?x (and ?y (not #c))) #c) => (xor ?x (or ?y #c)))
(rule either-way (sub (add (umax ?x ?y) (umin ?x ?y)) ?x) => ?y)
(rule shared (add (and ?x #m) (shl nuw (and ?x #m) 1)) => (mul (and ?x #m) 3))
(rule words (urem (and ?x #m) #c) => (and ?x (and #m (dec #c))) if (pow2 #c) (not (is-mask #m)))
(rule narrow (trunc (lshr (sext (: ?x iA)) #c)) => (ashr ?x (trunc #c))
  if (ult #c (width ?x)) (ule (add #c (width ?x)) WIDTH))
(rule known-power (urem ?x ?y) => (and ?x (dec ?y)) if (pow2 ?y))
(rule known-order (udiv ?x ?y) => 0 if (ult ?x ?y))
(rule promised (select ?a ?b false) => (and ?a ?b) if (not-poison ?b))
(rule arm (select (eq ?x 0) ?y (umax ?x ?y)) => (umax ?x ?y))
(rule step (eq (gep nusw ?p ?i #c) ?p) => (eq ?i 0) if (ne #c 0))
(rule converted (fcmp oeq (: (uitofp (: ?x i8)) i16) #c) => (eq ?x (fptoui #c))
  if (survives fptoui uitofp #c ?x))
(rule ../"*/odd\ (fcmp olt (fneg ?x) #c) => (fcmp ogt ?x (fneg #c)))
"#;

/// The range of `%sum` is harmless only while the `select` stands.
const ARM: &str = "define i8 @arm(i8 %x, i8 %y) {
  %zero = icmp eq i8 %x, 0
  %sum = call range(i8 1, 0) i8 @llvm.umax.i8(i8 %x, i8 %y)
  %r = select i1 %zero, i8 %y, i8 %sum
  ret i8 %r
}
define <2 x i1> @one_condition(i1 %a, <2 x i1> noundef %b) {
  %r = select i1 %a, <2 x i1> %b, <2 x i1> zeroinitializer
  ret <2 x i1> %r
}
";

#[test]
fn a_plugin_builds_passes_its_tests_and_changes_only_what_verify_proves() {
    let folder = Folder::with(&[("a.rules", RULES), ("a.ll", &(function("f", "i32", FLIP) + ARM))]);
    assert_has(&folder.succeed("peepsat emit a.rules --out p").stderr, "12 rules");
    let flags = folder.succeed("llvm-config-22 --cxxflags").stdout;
    folder.succeed(&format!("clang++-22 -shared -fPIC {flags} p/plugin.cpp -o p/plugin.so"));
    let files = std::fs::read_dir(folder.path("p")).unwrap().map(|it| it.unwrap().file_name());
    let tests: Vec<_> =
        files.map(|it| it.into_string().unwrap()).filter(|it| it.ends_with(".ll")).collect();
    assert_eq!(tests.len(), 12);
    for test in tests {
        let passes = folder.read(&format!("p/{test}")).split('\'').nth(1).unwrap().to_string();
        folder.succeed(&format!(
            "opt-22 -load-pass-plugin=p/plugin.so -passes={passes} -S p/{test} -o out.ll"
        ));
        folder.succeed(&format!("FileCheck-22 p/{test} --input-file out.ll"));
    }
    folder.succeed("opt-22 -passes=instcombine -S p/flip.ll -o out.ll");
    assert_eq!(folder.run("FileCheck-22 p/flip.ll --input-file out.ll").status, Some(1));
    for case in ["@commuted1(", "@splat1(", "@multi_use2(", "@negative1("] {
        assert_has(&folder.read("p/flip.ll"), case);
    }
    folder.succeed("opt-22 -load-pass-plugin=p/plugin.so -passes=peepsat -S a.ll -o b.ll");
    let changed = folder.read("b.ll");
    assert!(changed.contains("or i32 %y, 8") && !changed.contains("select i1 %zero"), "{changed}");
    folder.succeed("peepsat verify a.ll b.ll");
    assert_has(
        &folder.succeed("opt-22 -load-pass-plugin=p/plugin.so -O3 -S a.ll").stdout,
        "or i32 %y, 8",
    );
}

#[test]
fn only_what_is_proved_as_a_refinement_is_written() {
    let rules = "(version 1)\n(identity logical (select ?a ?b false) => (and ?a ?b))\n(rule fine (sub ?x ?x) => 0)";
    let run = Folder::with(&[("a.rules", rules)]).run("peepsat emit a.rules");
    assert_eq!(run.status, Some(1));
    assert_has(&run.stderr, "a.rules:2: `logical` is left out");
    assert!(run.stdout.contains("foldFine(") && !run.stdout.contains("Logical"), "{}", run.stdout);
}

#[test]
fn a_rule_that_has_no_cpp_is_named() {
    let rules = "(version 1)\n(rule lane (extractelement (insertelement ?v ?x 0) 0) => ?x)";
    let run = Folder::with(&[("a.rules", rules)]).run("peepsat emit a.rules");
    assert_eq!((run.status, run.stdout.as_str()), (Some(3), ""));
    assert_has(
        &run.stderr,
        "a.rules:2: `lane` is left out: there is no C++ for an operator that crosses",
    );
}

#[test]
fn a_rule_corrected_by_hand_gets_the_evidence_of_a_find() {
    let rules = "(version 1) (define (others C) (not C))
        (rule mine (xor (xor ?a (and ?b (others #bit))) #bit) => (xor ?a (or ?b #bit)) only (pow2 #bit))";
    let folder = Folder::with(&[("a.rules", rules), ("real.ll", &function("user", "i64", FLIP))]);
    folder.succeed("peepsat generalize a.rules --out pr --corpus real.ll");
    for name in ["fold.rules", "proof.ll", "example.ll"] {
        folder.succeed(&format!("peepsat verify pr/{name}"));
    }
    assert_has(&folder.read("pr/patch.cpp"), "C1->isPowerOf2()");
    assert_has(&folder.read("pr/test.ll"), "; (pow2 #bit) does not hold.");
    assert_has(&folder.read("pr/README.md"), "real.ll:4: @user");
}
