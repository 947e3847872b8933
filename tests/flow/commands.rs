//! What the report, `verify` and `discover` make of control flow.

use crate::support::{Folder, assert_has, in_project};

/// The length of `%x` in bits, by a loop that makes one trip even for zero.
const LOOP: &str = "\
define i8 @src(i8 %x) {
entry:
  br label %loop
loop:
  %bits = phi i8 [ %x, %entry ], [ %rest, %loop ]
  %n = phi i8 [ 0, %entry ], [ %more, %loop ]
  %rest = lshr i8 %bits, 1
  %more = add i8 %n, 1
  %again = icmp ne i8 %rest, 0
  br i1 %again, label %loop, label %out
out:
  ret i8 %more
}
";

fn verify(module: &str) -> (Option<i32>, String) {
    let run =
        Folder::with(&[("pair.ll", module)]).run("peepsat verify --disable-undef-input pair.ll");
    (run.status, run.stdout)
}

fn length_of(low_bit: u8) -> String {
    format!(
        "define i8 @tgt(i8 %x) {{\n  %y = or i8 %x, {low_bit}\n  \
         %zeros = call i8 @llvm.ctlz.i8(i8 %y, i1 false)\n  %r = sub i8 8, %zeros\n  ret i8 %r\n}}\n"
    )
}

#[test]
fn loop_is_proved_and_refuted_by_unrolling() {
    assert_eq!(verify(&(LOOP.to_string() + &length_of(1))).0, Some(0));
    let (status, said) = verify(&(LOOP.to_string() + &length_of(0)));
    assert_eq!(status, Some(1));
    assert_has(&said, "0x00 (0)");
}

#[test]
fn loop_that_may_not_end_is_not_proved() {
    let endless = LOOP.replace("lshr", "ashr");
    assert_eq!(verify(&(endless.clone() + &length_of(1))).0, Some(3));
    assert_eq!(verify(&(LOOP.to_string() + &endless.replace("@src", "@tgt"))).0, Some(3));
}

#[test]
fn branch_may_go_only_if_it_is_settled_or_idle() {
    let pair = |limit: u8, arm: &str, result: &str| {
        let head = "(ptr %p, i8 %x) {\nentry:\n  store i8 0, ptr %p\n  %y = and i8 %x, 7\n";
        verify(&format!(
            "define i8 @src{head}  %c = icmp ugt i8 %y, {limit}\n  br i1 %c, label %arm, label %join\n\
             arm:\n  {arm}\n  br label %join\n\
             join:\n  %r = phi i8 [ {limit}, %arm ], [ %y, %entry ]\n  ret i8 %r\n}}\n\
             define i8 @tgt{head}  br label %join\njoin:\n  %r = {result}\n  ret i8 %r\n}}\n"
        ))
        .0
    };
    let (store, minimum) = ("store i8 1, ptr %p", "call i8 @llvm.umin.i8(i8 %y, i8 6)");
    assert_eq!(pair(7, store, "add i8 %y, 0"), Some(0));
    assert_eq!(pair(6, "", minimum), Some(0));
    assert_eq!(pair(6, store, minimum), Some(1));
    assert_eq!(pair(6, "", "add i8 %y, 0"), Some(1));
}

#[test]
fn report_names_the_fold_and_the_peeling() {
    let folder = Folder::with(&[("loop.ll", LOOP)]);
    folder.succeed("peepsat opt loop.ll --report r.json");
    let change = &folder.json("r.json")["functions"][0]["changes"][0];
    assert_eq!([&change["found_by"], &change["rules"][0]], ["flow", "counting-loop"]);
    folder.write("peel.ll", std::fs::read(in_project("tests/opt/files/flow-peeling.ll")).unwrap());
    folder.succeed("peepsat opt peel.ll --report r.json");
    let advice = &folder.json("r.json")["functions"][0]["peeling"][0];
    assert_eq!([&advice["header"], &advice["result"]], ["%loop", "%i"]);
    assert_eq!(advice["iterations"], 2);
}

#[test]
fn discover_finds_a_fold_that_needs_its_branch() {
    let finds = |predicate: &str| {
        let module = format!(
            "define i8 @f(i8 %x, i8 %y) {{\nentry:\n  %c = icmp {predicate} i8 %x, %y\n  \
             br i1 %c, label %then, label %else\nthen:\n  %r = urem i8 %x, %y\n  ret i8 %r\n\
             else:\n  ret i8 1\n}}\n"
        );
        let folder = Folder::with(&[("a.ll", &module)]);
        folder.succeed("peepsat discover --no-builtin-rules --effort fast --session s a.ll");
        folder.read("s/found.rules").contains("urem")
    };
    assert!(finds("ult"));
    assert!(!finds("slt"));
}

/// The least of two values, by a branch that has an effect.
const MINIMUM: &str = "\
declare void @effect()
define i8 @f(i8 %x, i8 %y) {
entry:
  %less = icmp ult i8 %x, %y
  br i1 %less, label %then, label %join
then:
  call void @effect()
  br label %join
join:
  %p = phi i8 [ %x, %then ], [ %y, %entry ]
  %r = sub i8 %x, %p
  ret i8 %r
}
";

#[test]
fn rule_on_a_select_reaches_through_a_phi() {
    let rule = "(version 1)\n(rule mine (sub ?x (select (ult ?x ?y) ?x ?y)) => (usub.sat ?x ?y))\n";
    let shared = MINIMUM.replace("ret i8 %r", "%s = mul i8 %r, %p\n  ret i8 %s");
    let folder = Folder::with(&[("f.ll", MINIMUM), ("shared.ll", &shared), ("my.rules", rule)]);
    let flags = "--no-builtin-rules --rules my.rules";
    assert_has(&folder.succeed(&format!("peepsat opt f.ll {flags}")).stdout, "@llvm.usub.sat");
    let explain = |rest: &str| folder.succeed(&format!("peepsat explain {flags} {rest}")).stdout;
    assert_has(&explain("f.ll"), "diamond-as-select -> mine");
    assert_has(&explain("f.ll --rule mine"), "mine fired at %r");
    assert_has(&explain("f.ll --dot"), "select");
    assert_has(&explain("shared.ll --rule mine"), "mine matches at %s, but");
}

#[test]
fn report_names_the_check_that_ran() {
    let methods = |file: &str, prover: &str| {
        let folder = Folder::with(&[]);
        folder
            .write("f.ll", std::fs::read(in_project(&format!("tests/opt/files/{file}"))).unwrap());
        folder.succeed(&format!("peepsat opt f.ll --prover {prover} --report r.json"));
        let report = folder.json("r.json");
        let functions = report["functions"].as_array().unwrap().iter();
        let changes = functions.flat_map(|it| it["changes"].as_array().unwrap());
        changes.map(|it| it["proved_by"].as_str().unwrap().to_string()).collect::<Vec<_>>()
    };
    for file in ["flow-phis.ll", "flow-branches.ll"] {
        let [auto, z3] = ["auto", "z3"].map(|prover| methods(file, prover));
        assert!(auto.iter().any(|it| it == "structure"), "{auto:?}");
        assert_eq!(z3, vec!["z3"; auto.len()]);
    }
}
