//! Generalized rules read as a person would write them.

use crate::support::{Folder, assert_has};

/// `@src` and `@tgt` with this signature. Semicolons end the lines of a body, and `%r` is returned.
pub fn module(result: &str, parameters: &str, source: &str, target: &str) -> String {
    let function = |name: &str, body: &str| {
        let (lines, end) = body.rsplit_once("ret ").unwrap_or((body, "%r"));
        let lines = lines.replace("; ", "\n  ");
        format!("define {result} @{name}({parameters}) {{\n  {lines}\n  ret {result} {end}\n}}\n")
    };
    function("src", source) + &function("tgt", target)
}

/// The rules of a pair on one line, which `verify` passes, and the messages.
#[track_caller]
pub fn generalized(pair: &str) -> (String, String) {
    let folder = Folder::with(&[("pair.ll", pair)]);
    let run = folder.succeed("peepsat generalize pair.ll");
    folder.write("all.rules", &run.stdout);
    folder.succeed("peepsat verify all.rules");
    (run.stdout.split_whitespace().collect::<Vec<_>>().join(" "), run.stderr)
}

#[test]
fn constants_are_not_tied_by_chance() {
    let clamp =
        |of: &str| format!("%b = lshr i32 {of}, 3; %r = call i32 @llvm.umin.i32(i32 %b, i32 50)");
    let source = format!("%a = call i32 @llvm.umin.i32(i32 %x, i32 2040); {}", clamp("%a"));
    let (rule, notes) = generalized(&module("i32", "i32 %x", &source, &clamp("%x")));
    assert_has(&rule, "(umin (lshr (umin ?x #c1) #c2) #c3) => (umin (lshr ?x #c2) #c3)");
    assert_has(&rule, "if (ule #c3 (lshr #c1 #c2)))");
    assert_has(&notes, "its guard is the weakest at i");
}

#[test]
fn a_rule_holds_for_the_other_signs_and_orders() {
    let source = "%m = call i8 @llvm.smax.i8(i8 %x, i8 -20); %r = icmp sgt i8 %m, 9";
    let (rule, _) = generalized(&module("i1", "i8 %x", source, "%r = icmp sgt i8 %x, 9"));
    for row in
        ["(sgt smax sle)", "(ugt umax ule)", "(slt smin sge)", "(ult umin uge)", "(PRED2 #c1 #c2)"]
    {
        assert_has(&rule, row);
    }
    assert!(!rule.contains("(ult smin"), "{rule}");
}

#[test]
fn and_and_or_change_places() {
    let source = "%a = or i8 %x, %y; %c = and i8 %a, %z; %r = or i8 %c, %x";
    let target = "%c = and i8 %y, %z; %r = or i8 %c, %x";
    let (rule, _) = generalized(&module("i8", "i8 %x, i8 %y, i8 %z", source, target));
    assert_has(&rule, "in ((or and) (and or))");
}

#[test]
fn a_constant_is_rounded_as_llvm_would() {
    let source = "%s = shl i16 1, %x; %r = icmp ugt i16 %s, 64";
    let (rule, _) = generalized(&module("i1", "i16 %x", source, "%r = icmp ugt i16 %x, 6"));
    assert_has(&rule, "(shl 1 ?x) #c1)");
    assert_has(&rule, "?x (log2 #c1))");
}

#[test]
fn an_instruction_that_only_bounds_a_value_becomes_a_fact() {
    let source = "%a = lshr i32 %x, 4; %r = call i32 @llvm.smax.i32(i32 %a, i32 0)";
    let (rule, _) = generalized(&module("i32", "i32 %x", source, "%r = lshr i32 %x, 4"));
    assert!(!rule.contains("lshr"), "{rule}");
    assert_has(&rule, "=> ?x if (");
}

#[test]
fn a_rule_for_the_example_alone_has_status_3() {
    // 3 times 171 is 1 in eight bits, and -85 is no inverse at any other width.
    let source = "%a = mul i8 %x, 3; %r = icmp eq i8 %a, 1";
    let pair = module("i1", "i8 %x", source, "%r = icmp eq i8 %x, -85");
    let run = Folder::with(&[("pair.ll", &pair)]).run("peepsat generalize pair.ll");
    assert_eq!(run.status, Some(3), "{}", run.stdout);
    assert_has(&run.stderr, "only the example is proved");
    assert_has(&run.stdout, "(: ?x i8)");
}

#[test]
fn a_pair_may_have_symbolic_constants() {
    let source = "%ok = icmp ule i8 %C2, %C1; call void @llvm.assume(i1 %ok); \
        %a = call i8 @llvm.umin.i8(i8 %x, i8 %C1); %r = call i8 @llvm.umin.i8(i8 %a, i8 %C2)";
    let target = "%r = call i8 @llvm.umin.i8(i8 %x, i8 %C2)";
    let pair = module("i8", "i8 %x, i8 %C1, i8 %C2", source, target);
    let folder = Folder::with(&[("pair.ll", &pair)]);
    let rule = folder.succeed("peepsat generalize pair.ll --out pr").stdout;
    assert_has(&rule, "(umin ule)");
    assert_has(&rule, "(MINMAX ?x #c2) #c1)");
    assert_has(&rule, "if (PRED #c1 #c2)");
    assert_has(&folder.read("pr/patch.cpp"), "m_APInt(C2)");
    assert_has(&folder.read("pr/test.ll"), "@negative1(");
    folder.succeed("peepsat verify pr/proof.ll");
}
