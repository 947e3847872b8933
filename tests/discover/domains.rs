//! Floats, vectors, pointers, loads and facts, in `generalize`, `match` and `discover`.

use crate::support::{Folder, assert_has};
use crate::wording::{generalized, module};

/// How many uses `rules` have in the `@src` of each module.
#[track_caller]
fn uses<const N: usize>(rules: &str, modules: [String; N]) -> [usize; N] {
    modules.map(|module| {
        let source = &module[..module.rfind("define ").unwrap()];
        let folder = Folder::with(&[("a.rules", rules), ("a.ll", source)]);
        folder.write("m.json", folder.succeed("peepsat match --json a.rules a.ll").stdout);
        let found = folder.json("m.json")["rules"].as_object().unwrap().clone();
        let lists = found.values().flat_map(|it| [&it["single_use"], &it["multi_use"]]);
        lists.map(|it| it.as_array().unwrap().len()).sum()
    })
}

#[test]
fn a_float_constant_becomes_a_symbol() {
    let pair = |ty: &str, predicate: &str, constant: &str| {
        let source = format!("%n = fneg {ty} %x; %r = fcmp {predicate} {ty} %n, {constant}");
        module("i1", &format!("{ty} %x"), &source, &format!("%r = fcmp ole {ty} %x, -3.0"))
    };
    let (rules, _) = generalized(&pair("float", "oge", "3.0"));
    assert_has(&rules, "?x (fneg #c1))");
    assert_eq!(uses(&rules, [pair("double", "ugt", "0.25"), pair("half", "oeq", "8.0")]), [1, 1]);
}

#[test]
fn a_step_of_any_size_is_matched_only_with_its_flag() {
    let pair = |flag: &str, ty: &str| {
        let source =
            format!("%a = getelementptr {flag} {ty}, ptr %p, i64 %i; %r = icmp eq ptr %a, %p");
        module("i1", "ptr %p, i64 %i", &source, "%r = icmp eq i64 %i, 0")
    };
    let (rules, _) = generalized(&pair("inbounds", "i8"));
    assert_has(&rules, "(gep nusw ?x ?y #c1)");
    assert_eq!(
        uses(&rules, [pair("inbounds", "i32"), pair("", "[3 x i8]"), pair("", "i32")])
            .map(|it| it > 0),
        [true, true, false]
    );
}

#[test]
fn a_pointer_is_not_replaced_by_one_with_the_same_address() {
    let source = "%a = ptrtoint ptr %p to i64; %b = ptrtoint ptr %q to i64; %d = sub i64 %b, %a; \
        %r = getelementptr i8, ptr %p, i64 %d";
    let folder = Folder::with(&[("pair.ll", &module("ptr", "ptr %p, ptr %q", source, "ret %q"))]);
    let run = folder.run("peepsat generalize pair.ll");
    assert_eq!((run.status, run.stdout.as_str()), (Some(1), ""));
}

#[test]
fn discover_sees_through_addresses() {
    let source = "%a = getelementptr inbounds i32, ptr %p, i64 %i; %b = ptrtoint ptr %a to i64; \
        %c = ptrtoint ptr %p to i64; %d = sub i64 %b, %c; %r = ashr exact i64 %d, 2";
    let folder = Folder::with(&[("a.ll", &module("i64", "ptr %p, i64 %i", source, "ret 0"))]);
    folder.succeed("peepsat discover --no-builtin-rules --effort fast --session s a.ll");
    let find = &folder.json("s/catalog.json")["folds"][0];
    assert_eq!(find["family"], "pointers");
    folder.write("proof.ll", find["proof"].as_str().unwrap());
    folder.succeed("peepsat verify proof.ll");
}

#[test]
fn an_attribute_becomes_the_weakest_fact_and_match_proves_it() {
    let pair = |attribute: &str, first: &str| {
        let source = format!("{first}%r = sext i8 %x to i32");
        module("i32", &format!("i8 {attribute} %x"), &source, "%r = zext i8 %x to i32")
    };
    let (rules, _) = generalized(&pair("range(i8 3, 40)", ""));
    assert_has(&rules, "if (nonnegative ?x))");
    let assumed =
        |bound| pair("", &format!("%c = icmp ult i8 %x, {bound}; call void @llvm.assume(i1 %c); "));
    assert_eq!(uses(&rules, [assumed(-128), assumed(-127), pair("", "")]), [1, 0, 0]);
}

#[test]
fn a_guard_that_fails_on_one_input_is_no_use() {
    let rules = "(version 1) (rule r (umin ?x #c) => ?x if (ule ?x #c))";
    let pair = |mask: u32| {
        let source = format!(
            "%m = xor i32 %x, 1234567; %a = and i32 %m, {mask}; %r = call i32 @llvm.umin.i32(i32 %a, i32 16777214)"
        );
        module("i32", "i32 %x", &source, "ret 0")
    };
    assert_eq!(uses(rules, [pair(0xff_fffe), pair(0xff_ffff)]), [1, 0]);
}

#[test]
fn a_branch_becomes_a_fact() {
    let source = "%c = icmp ult i8 %x, %y; br i1 %c, label %then, label %join; then:; \
        %m = urem i8 %x, %y; br label %join; join:; %r = phi i8 [ %m, %then ], [ 0, %0 ]";
    let target = "%c = icmp ult i8 %x, %y; %r = select i1 %c, i8 %x, i8 0";
    let (rules, _) = generalized(&module("i8", "i8 %x, i8 %y", source, target));
    assert_has(&rules, "(urem ?x ?y) => ?x if (ult ?x ?y))");
}

#[test]
fn two_loads_of_one_address_are_one_value() {
    let source =
        "%a = load i8, ptr %p; %b = load i8, ptr %p; %c = or i8 %a, %y; %r = and i8 %c, %b";
    let (rules, _) = generalized(&module("i8", "ptr %p, i8 %y", source, "%r = load i8, ptr %p"));
    assert_has(&rules, "?x ?y) ?x) => ?x)");
}

#[test]
fn a_freeze_may_stand_on_the_right() {
    let source = "%r = select i1 %x, i1 true, i1 %y";
    let (rules, _) =
        generalized(&module("i1", "i1 %x, i1 %y", source, "%f = freeze i1 %y; %r = or i1 %x, %f"));
    assert_has(&rules, "?x (freeze ?y))");
}

#[test]
fn a_fold_across_lanes_keeps_its_lanes_and_frees_its_width() {
    let pair = |ty: &str| {
        let source = "%a = extractelement <2 x T> %v, i64 0; %b = extractelement <2 x T> %v, i64 1; %r = and T %a, %b";
        module("T", "<2 x T> %v", source, "%r = call T @llvm.vector.reduce.and.v2T(<2 x T> %v)")
            .replace('T', ty)
    };
    let (rules, _) = generalized(&pair("i16"));
    assert_has(&rules, "if (eq (lanes ?x) 2))");
    assert_eq!(uses(&rules, [pair("i64"), pair("i64").replace("<2 x", "<4 x")]), [1, 0]);
}
