use crate::support::{Folder, assert_has};
use crate::{FLIP, FLIPPED, function, pair};

/// Generalizes the pair at `i32`, and says whether the rule changes each of `bodies` at `i16`.
#[track_caller]
fn check(source: &str, target: &str, bodies: &[(&str, bool)]) {
    let folder = Folder::with(&[("pair.ll", &pair("i32", source, target))]);
    let rule = folder.succeed("peepsat generalize pair.ll").stdout;
    folder.write("one.rules", &rule);
    folder.succeed("peepsat verify one.rules");
    for &(body, fires) in bodies {
        folder.write("other.ll", function("f", "i16", body));
        folder.succeed("peepsat opt other.ll --no-builtin-rules --rules one.rules --report r.json");
        let changes = folder.json("r.json")["functions"][0]["changes"].to_string();
        // Each rule of a template ends in the same digest.
        let name = rule.split("(rule ").nth(1).unwrap().split(' ').next().unwrap();
        assert_eq!(changes.contains(&name[name.len() - 5..]), fires, "{rule}{body}\n{changes}");
    }
}

#[test]
fn a_constant_may_follow_from_another() {
    let other = "%a = and T %y, -98; %b = xor T %x, %a; %r = xor T %b, 97";
    let unrelated = "%a = and T %y, -98; %b = xor T %x, %a; %r = xor T %b, 98";
    check(FLIP, FLIPPED, &[(other, true), (unrelated, false)]);
}

#[test]
fn a_guard_is_learned() {
    let body = |c: i32, d: i32| {
        format!("%a = add nuw T %x, {c}; %b = udiv T %a, {d}; %r = sub T %b, {}", c / d)
    };
    check(&body(70, 7), "%r = udiv T %x, 7", &[(&body(33, 11), true), (&body(34, 11), false)]);
}

#[test]
fn a_constant_may_follow_from_the_width() {
    let body = |top: u32| format!("%s = ashr T %x, {top}; %a = add T %x, %s; %r = xor T %a, %s");
    check(
        &body(31),
        "%r = call T @llvm.abs.T(T %x, i1 false)",
        &[(&body(15), true), (&body(14), false)],
    );
}

#[test]
fn what_the_fold_does_not_need_is_dropped() {
    let source = "%m = mul nsw T %x, %y; %a = or T %m, %y; %b = and T %m, %y; %r = sub T %a, %b";
    let bare = "%a = or T %x, %y; %b = and T %x, %y; %r = sub T %a, %b";
    check(source, "%m = mul nsw T %x, %y; %r = xor T %m, %y", &[(bare, true)]);
}

#[test]
fn a_wrong_pair_gives_no_rule() {
    let folder = Folder::with(&[("pair.ll", &pair("i8", FLIP, "%r = xor T %x, %y"))]);
    let run = folder.run("peepsat generalize pair.ll");
    assert_eq!((run.status, run.stdout.as_str()), (Some(1), ""));
    assert_has(&run.stderr, "@src is not refined");
}

#[test]
fn a_pattern_with_an_alloca_is_refused_at_its_line() {
    let source = "%p = alloca T; %r = load T, ptr %p";
    let folder = Folder::with(&[("pair.ll", &pair("i8", source, FLIPPED))]);
    assert_has(&folder.refuse("peepsat generalize pair.ll"), "pair.ll:2:3: a pattern holds only");
}

#[test]
fn the_evidence_holds_up() {
    let folder = Folder::with(&[
        ("pair.ll", &pair("i32", FLIP, FLIPPED)),
        ("real.ll", &function("user", "i64", FLIP)),
    ]);
    folder.succeed("peepsat generalize pair.ll --out pr --corpus real.ll");
    let description = folder.read("pr/README.md");
    for part in
        ["Status: new to LLVM 22", "canonical", "real.ll:4: @user", "`example.ll`): `%and`, `%xor`"]
    {
        assert_has(&description, part);
    }
    assert_has(&folder.read("pr/proof.ll"), "noundef %C1");
    folder.succeed("peepsat verify pr/proof.ll");
    assert_has(&description, "it saves 1 IR and");
    assert_has(&folder.read("pr/patch.cpp"), "m_OneUse(m_And(m_Value(");
    // The lit test fails as long as LLVM lacks the fold.
    folder.succeed("opt-22 -S -passes=instcombine pr/test.ll -o theirs.ll");
    assert_eq!(folder.run("FileCheck-22 pr/test.ll --input-file theirs.ll").status, Some(1));
    assert_has(&folder.read("pr/test.ll"), "; CHECK-NEXT:    [[OR:%.*]] = or i32 [[");
    assert_has(&folder.read("pr/test.ll"), "@negative1(");
}
