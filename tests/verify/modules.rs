//! Two modules, with functions matched by name.

use crate::verify;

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
fn only_exact_checks_refute() {
    after("mul i32 %x, 8", "shl i32 %x, 4").expect(1, &["@pure: refuted"]);
    after("udiv i32 %v, 2", "ashr i32 %v, 1").expect(3, &["`call void @use(i32 %half)` was not"]);
}

#[test]
fn the_same_text_over_other_definitions_is_not_proved() {
    after("i32 1, i32 2", "i32 1, i32 3").expect(3, &["`@entry` differ"]);
    after("@use(i32)", "@use(i32 noundef)").expect(3, &["`@use` differ"]);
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
