//! Two modules, with functions matched by name.

use crate::{sides, verify};

const BEFORE: &str = r#"%pair = type { i32, i32 }
@table = constant [2 x i32] [i32 1, i32 2]
@entry = constant ptr @table
declare void @use(i32)

define i32 @pure(i32 %x) {
  %r = mul i32 %x, 8
  ret i32 %r
}

define void @sum(ptr %p, i32 %n) #0 {
start:
  %base = load ptr, ptr @entry, align 8
  br label %loop
loop:
  %i = phi i32 [ 0, %start ], [ %next, %loop ]
  %at = getelementptr %pair, ptr %p, i32 %i
  %v = load i32, ptr %at, align 4, !tbaa !0
  %half = udiv i32 %v, 2
  call void @use(i32 %half)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

attributes #0 = { nounwind }
!0 = !{!1, !1, i64 0}
!1 = !{!"int", !2, i64 0}
!2 = !{!"root"}
"#;

fn after(old: &str, new: &str) -> crate::Run {
    assert!(BEFORE.contains(old));
    verify(&[BEFORE, &BEFORE.replace(old, new)], &[])
}

#[test]
fn numbers_of_metadata_and_attribute_groups_do_not_matter() {
    after("!0", "!7").expect(0, &["2 unchanged"]);
    after("#0", "#3").expect(0, &["2 unchanged"]);
}

#[test]
fn right_changes_are_proved() {
    after("mul i32 %x, 8", "shl i32 %x, 3").expect(0, &["@pure: proved", "1 unchanged"]);
    after("udiv i32 %v, 2", "lshr i32 %v, 1").expect(0, &["@sum: proved in lockstep"]);
    after(", !tbaa !0", "").expect(0, &["@sum: proved in lockstep"]);
}

#[test]
fn a_wrong_change_is_refuted_unless_a_promise_may_excuse_it() {
    after("mul i32 %x, 8", "shl i32 %x, 4").expect(1, &["@pure: refuted"]);
    after("udiv i32 %v, 2", "ashr i32 %v, 1").expect(3, &["the metadata of `%v = load"]);
    let plain = BEFORE.replace(", !tbaa !0", "");
    verify(&[&plain, &plain.replace("udiv i32 %v, 2", "ashr i32 %v, 1")], &[])
        .expect(1, &["@sum: refuted"]);
}

#[test]
fn the_same_text_over_other_definitions_is_not_proved() {
    after("i32 1, i32 2", "i32 1, i32 3").expect(3, &["@table: unknown: the initializers differ"]);
    after("@use(i32)", "@use(i32 noundef)")
        .expect(3, &["@use: unknown: only 1.ll has `noundef` on parameter 1"]);
    after("type { i32, i32 }", "type { i32 }").expect(3, &["named types differ"]);
    after("\"int\"", "\"long\"").expect(3, &["the metadata of"]);
    after("{ nounwind }", "{ nounwind willreturn }").expect(3, &["`willreturn`"]);
}

#[test]
fn a_lost_function_is_unknown_unless_it_was_internal() {
    after("@pure", "@other").expect(3, &["@pure: unknown: 1.ll does not define it"]);
    let with_helper = format!("{BEFORE}define internal void @helper() {{\n  ret void\n}}\n");
    verify(&[&with_helper, BEFORE], &[]).expect(0, &["2 unchanged"]);
    verify(&[BEFORE, ""], &[]).expect(2, &["no function of the same name"]);
}

#[test]
fn a_long_function_is_proved_piece_by_piece() {
    let function = |operation: &str| {
        let step = |n: u32| {
            let (next, inverted) = (n + 1, operation.replace("%M", &format!("%v{n}")));
            format!(
                "%l{n} = load i64, ptr %p\n%v{next} = mul i64 %v{n}, %l{n}\n\
                 %i{n} = {inverted}\nstore i64 %i{n}, ptr %p\n"
            )
        };
        let body: String = (0..300).map(step).collect();
        format!("define i64 @f(ptr %p, i64 %v0) {{\n{body}ret i64 %v300\n}}")
    };
    let run = verify(&[&function("sub i64 -1, %M"), &function("xor i64 %M, -1")], &[]);
    run.expect(0, &["proved in lockstep"]);
}

fn verify_sides(template: &str) -> crate::Run {
    let [before, after] = sides(template);
    verify(&[&before, &after], &[])
}

#[test]
fn whatever_differs_outside_the_bodies_is_unknown() {
    let constructors = "@llvm.global_ctors = appending global";
    let dropped_constructor = format!(
        "{constructors} {{{{[1 x {{ i32, ptr, ptr }}] [{{ i32, ptr, ptr }} \
         {{ i32 1, ptr @main, ptr null }}]|[0 x {{ i32, ptr, ptr }}] zeroinitializer}}}}"
    );
    for (template, reason) in [
        (&*dropped_constructor, "@llvm.global_ctors: unknown: the types differ"),
        ("@g = constant i32 {{1|2}}", "@g: unknown: the initializers differ"),
        ("@g = global [2 x i8] {{c\"ab\"|[i8 97, i8 99]}}", "the initializers differ"),
        ("@g = global float {{0.0|-0.0}}", "the initializers differ"),
        ("@g = global [1 x i8] {{zeroinitializer|undef}}", "the initializers differ"),
        ("@g = {{global|constant}} i32 1", "only 1.ll has `constant`"),
        ("@g = {{|thread_local}} global i32 1", "`thread_local`"),
        ("@g = {{|internal}} global i32 1", "its linkage goes from external to internal"),
        ("@g = {{|hidden}} global i32 1", "`hidden`"),
        ("@g = {{|unnamed_addr}} global i32 1", "its address means nothing"),
        ("@g = global i32 1, align {{8|4}}", "the alignments differ"),
        ("@g = weak global i32 1, align {{4|8}}", "the alignments differ"),
        ("@g = global i32 1, section {{\"a\"|\"b\"}}", "`section \"b\"`"),
        ("@g = global i8 1, !type !0\n!0 = !{i64 {{0|8}}, !\"t\"}", "the metadata differs"),
        ("{{@g = global i32 1|}}", "@g: unknown: 1.ll does not define it"),
        ("{{|@g = global i32 1}}", "@g: unknown: 0.ll does not define it"),
        ("@g = {{global i32 1|external global i32}}", "1.ll does not define it"),
        ("{{|@g = internal global ptr @main, section \".init_array\"}}", "0.ll does not"),
        ("{{@g = internal global ptr @main, section \".init_array\"|}}", "1.ll does not"),
        ("@g = global i8 0\n@a = alias i8, ptr {{@g|@main}}", "the targets differ"),
        ("@a = {{alias|ifunc}} void (), ptr @main", "`ifunc`"),
        ("$c = comdat {{any|largest}}\n@g = global i8 0, comdat($c)", "the comdats differ"),
        (
            "$c = comdat any\n@c = global i8 0, comdat\n{{@g = linkonce global i8 0, comdat($c)|}}",
            "@g: unknown: 1.ll does not define it",
        ),
        ("module asm \"{{nop|ud2}}\"", "module asm: unknown"),
        ("module asm \"call f\"\n{{define internal void @f() BODY|}}", "@f: unknown"),
        ("target triple = \"{{x86_64|aarch64}}\"", "target: unknown"),
        ("target triple = \"x86_64\"\n{{|target datalayout = \"E\"}}", "target: unknown"),
        (
            "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"wchar_size\", i32 {{4|2}}}",
            "module flag \"wchar_size\": unknown",
        ),
        ("{{!llvm.linker.options = !{!0}|}}\n!0 = !{!\"-lm\"}", "only 0.ll has it"),
        ("{{|define void @f() BODY}}", "@f: unknown: 0.ll does not define it"),
        ("{{|define internal void @memcpy() BODY}}", "0.ll does not define it"),
        ("{{define weak void @f() BODY|}}", "1.ll does not define it"),
        ("define {{|internal}} void @f() BODY", "its linkage"),
        ("define {{|fastcc}} void @f() BODY", "`fastcc`"),
        ("define void @f(i8 {{zeroext|signext}} %x) BODY", "`signext` on parameter 1"),
        ("define void @f(ptr byval(i64) {{align 8|}} %x) BODY", "only 0.ll has `align 8`"),
        ("define void @f() \"target-features\"=\"{{-|+}}avx\" BODY", "`\"target-features\""),
        ("define void @f() {{sspreq|}} BODY", "only 0.ll has `sspreq`"),
        ("define void @f() prefix i32 {{1|2}} BODY", "`prefix i32 2`"),
        ("define void @f() {{|personality ptr @main}} BODY", "`personality ptr @main`"),
        ("define weak void @f() {{|nounwind}} BODY", "only 1.ll has `nounwind`"),
        ("declare void @f() #0\n@p = global ptr @f\nattributes #0 = { {{cold|noreturn}} }", "@f:"),
        ("declare void @f() {{\"readnone\"|readnone}}\n@p = global ptr @f", "@f: unknown"),
        ("declare {{extern_weak|}} void @f()\n@p = global ptr @f", "its linkage"),
        ("@\"\\FF\" = global i8 {{1|2}}\n@\"\\FE\" = global i8 1", "@\\FF: unknown"),
        ("{{@0|@\"0\"}} = global i8 1", "@0: unknown"),
    ] {
        verify_sides(template).expect(3, &[reason]);
    }
}

#[test]
fn what_passes_and_printers_do_gives_no_result() {
    for template in [
        "{{declare void @f()|declare i8 @g(i8)}}",
        "declare void @unused() {{|nounwind}}",
        "declare void @f() {{nounwind|}}\n@p = global ptr @f",
        "declare void @f(ptr {{nocapture) readonly|captures(none)) memory(read)}}\n@p = global ptr @f",
        "{{define internal void @f() BODY\n@g = private constant ptr @f|}}",
        "{{$f = comdat any\ndefine linkonce_odr void @f() comdat BODY|}}",
        "{{define available_externally void @f() BODY|declare void @f()}}",
        "{{|@table = private unnamed_addr constant [1 x i8] c\"a\"}}",
        "@g = global i32 1, align {{4|16}}",
        "@g = {{internal dso_local|internal unnamed_addr}} global i8 {{255|-1}}",
        "@g = global [2 x i8] {{[i8 97, i8 0]|c\"a\\00\"}}",
        "@g = global { ptr, float } {{{ ptr null, float 0.0 } |zeroinitializer}}",
        "@g = global <2 x i8> {{<i8 1, i8 1>|splat (i8 1)}}",
        "@{{\"\\67\"|g}} = global ptr @{{\"g\"|g}}",
        "$g = comdat any\n@g = global i8 0, comdat{{($g)|}}",
        "module asm \"a{{\\0A|\"\nmodule asm \"}}b\"",
        "source_filename = \"{{a|b}}.c\"",
        "!llvm.module.flags = !{ {{!0, !1, !2|!2, !0}} }\n!0 = !{i32 1, !\"a\", i32 4}\n\
         !1 = !{i32 2, !\"Dwarf Version\", i32 5}\n!2 = !{i32 1, !\"b\", i32 4}",
        "define void @f() {{!dbg !0|}} {\nret void{{, !dbg !1|}}\n}\n\
         !0 = distinct !DISubprogram()\n!1 = !DILocation(line: 1, scope: !0)",
    ] {
        let [before, after] = sides(template);
        let run = verify(&[&before, &after], &["--json"]);
        assert_eq!((run.status, &run.json()["results"]), (0, &serde_json::json!([])), "{template}");
    }
}

#[test]
fn the_layout_that_llvm_fills_in_is_no_change() {
    let before = format!("target triple = \"aarch64-unknown-linux-gnu\"\n{BEFORE}");
    let after = duct::cmd!("opt-22", "-S").stdin_bytes(before.clone()).read().unwrap();
    assert!(after.contains("target datalayout"));
    verify(&[&before, &after], &[]).expect(0, &[]);
}

#[test]
fn names_that_are_not_utf8_stay_apart() {
    let run = verify_sides(
        "define i8 @\"\\FF\"() {\nret i8 {{1|2}}\n}\ndefine i8 @\"\\FE\"() {\nret i8 1\n}",
    );
    run.expect(1, &["@\\FF: refuted"]);
}

#[test]
fn one_function_can_be_checked_alone() {
    let after = BEFORE.replace("mul i32 %x, 8", "shl i32 %x, 3").replace("udiv", "sdiv");
    let run = verify(&[BEFORE, &after], &["--func=pure"]);
    assert!(run.status == 0 && run.out.starts_with("@pure: proved"), "{}", run.out);
    verify(&[BEFORE], &["--func=pure"]).expect(2, &["--func needs two modules"]);
}

#[test]
fn a_declaration_means_what_its_keywords_say() {
    let drops_call = "define void @f() {\n{{call void @g()|}}\nret void\n}";
    let keywords = ["readnone", "willreturn", "nounwind"];
    let strings = keywords.map(|it| format!("\"{it}\"")).join(" ");
    verify_sides(&format!("declare void @g() {strings}\n{drops_call}")).expect(1, &["@f: refuted"]);
    verify_sides(&format!("declare void @g() {}\n{drops_call}", keywords.join(" "))).expect(0, &[]);
    let run = verify_sides(
        "declare void @g(i8 range(i8 1, 9))\ndefine void @f(ptr %p) {\nstore i8 1, ptr %p\n\
         call void @g(i8 {{|noundef}} 0)\nret void\n}",
    );
    run.expect(1, &["@f: refuted"]);
}

#[test]
fn a_caller_relies_on_what_its_callee_is_proved_to_promise() {
    let module = |callee: &str, promise: &str, result: &str| {
        format!(
            "define {promise} i8 @callee(i8 %x) {{\n  %r = {callee}\n  ret i8 %r\n}}\n\
             define i1 @caller(i8 %x) {{\n  %v = call i8 @callee(i8 %x)\n  \
             %small = icmp ult i8 %v, 4\n  ret i1 {result}\n}}\n"
        )
    };
    let change = |callee| {
        verify(&[&module(callee, "", "%small"), &module(callee, "range(i8 0, 4)", "true")], &[])
    };
    change("and i8 %x, 3").expect(0, &["@caller: proved"]);
    change("and i8 %x, 7").expect(1, &["@callee: refuted"]);
}
