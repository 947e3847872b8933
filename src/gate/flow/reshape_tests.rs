//! Proposers that lie about blocks and the code that they share.

use super::edit::{Cut, Edit};
use super::tests::{admits, cuts};

/// A branch on `%c` to `%one` and `%two`, which go on to `%join`.
fn arms(one: &str, two: &str, join: &str) -> String {
    format!(
        "br i1 %c, label %one, label %two; one:; {one}; br label %join; \
         two:; {two}; br label %join; join:; {join}; ret i8 0"
    )
}

fn shares(body: &str, length: usize) -> bool {
    admits(body, |it| Edit::Share { blocks: vec![it.block("%one"), it.block("%two")], length })
}

fn hoists(body: &str) -> bool {
    admits(body, |it| Edit::Hoist {
        twins: vec![it.inst("%a"), it.inst("%b")],
        to: it.block("%entry"),
    })
}

fn skips(body: &str, from: &str) -> bool {
    admits(body, |it| Edit::Skip { block: it.block("%one"), from: vec![it.block(from)] })
}

#[test]
fn block_joins_only_its_one_predecessor() {
    let absorbs = |body: &str, name| admits(body, |it| Edit::Absorb(it.block(name)));
    assert!(absorbs("br label %next; next:; ret i8 0", "%next"));
    assert!(!absorbs(&arms("", "", ""), "%join") && !absorbs(&arms("", "", ""), "%one"));
}

#[test]
fn only_a_block_without_work_is_skipped() {
    assert!(skips(&arms("", "", ""), "%entry"));
    assert!(!skips(&arms("call void @effect()", "", ""), "%entry"));
    assert!(!skips(&arms("", "", ""), "%two"));
    assert!(!skips(&arms("", "", "%w = call i8 @wave(i8 0)"), "%entry"));
}

#[test]
fn skipped_edge_keeps_its_own_input() {
    let triangle = |input| {
        format!(
            "br i1 %c, label %one, label %join; one:; br label %join; \
             join:; %p = phi i8 [ %x, %entry ], [ {input}, %one ]; ret i8 %p"
        )
    };
    assert!(skips(&triangle("%x"), "%entry") && !skips(&triangle("%y"), "%entry"));
}

#[test]
fn jump_is_threaded_only_if_its_way_is_known_and_no_value_is_lost() {
    let body = |result| {
        format!(
            "br i1 %c, label %two, label %one; two:; br label %one; \
             one:; %p = phi i1 [ true, %entry ], [ %d, %two ]; %q = phi i8 [ 1, %entry ], [ 2, %two ]; \
             br i1 %p, label %yes, label %no; yes:; ret i8 {result}; no:; ret i8 0"
        )
    };
    assert!(skips(&body("%x"), "%entry"));
    assert!(!skips(&body("%x"), "%two") && !skips(&body("%q"), "%entry"));
}

#[test]
fn shared_tails_do_the_same() {
    let calls = |two| shares(&arms("call i8 @use(i8 %x)", two, ""), 2);
    assert!(calls("call i8 @use(i8 %y)") && calls("call i8 @use(i8 7)"));
    assert!(!calls("call i8 @other(i8 %x)") && !calls("call i8 @use(i8 signext %x)"));
    assert!(!calls("call i8 @use(i8 %x); call void @effect()"));
    let both = |code| shares(&arms(code, code, ""), 2);
    assert!(both("store i8 1, ptr %m") && !both("store volatile i8 1, ptr %m"));
    assert!(!both("call i8 @wave(i8 %x)") && !both("call i8 @use(i8 %x) nomerge"));
    assert!(!both("call void asm \"nop\", \"\"()") && !both("call void @effect() [ \"deopt\"() ]"));
}

#[test]
fn shared_tails_pass_their_values_on_alike() {
    let one = "%a = call i8 @use(i8 %x); call i8 @other(i8 %a)";
    let passes = |argument, input| {
        let two = format!("%b = call i8 @use(i8 %y); call i8 @other(i8 {argument})");
        shares(&arms(one, &two, &format!("%p = phi i8 [ %a, %one ], [ {input}, %two ]")), 3)
    };
    assert!(passes("%b", "%b") && !passes("%y", "%b") && !passes("%b", "%y"));
}

#[test]
fn constant_that_must_stay_one_gets_no_phi() {
    let steps = |ty: &str| {
        let [one, two] = [0, 1].map(|at| format!("getelementptr {ty}, ptr %m, i32 0, i32 {at}"));
        shares(&arms(&one, &two, ""), 2)
    };
    assert!(steps("[2 x i8]") && !steps("{ i8, i8 }") && !steps("{ {}, i8 }"));
    let copies = |last: [&str; 2]| {
        let [one, two] = last.map(|it| format!("call void @llvm.memset.p0.i8(ptr %m, i8 0, {it})"));
        shares(&arms(&one, &two, ""), 2)
    };
    assert!(copies(["i8 %x, i1 false", "i8 %y, i1 false"]));
    assert!(!copies(["i8 %x, i1 false", "i8 %x, i1 true"]));
}

#[test]
fn shared_tails_go_to_the_same_blocks() {
    let ends = |last| {
        let body = format!(
            "br i1 %c, label %one, label %two; one:; br i1 %d, label %yes, label %no; \
             two:; br i1 %d, {last}; yes:; ret i8 1; no:; ret i8 0"
        );
        shares(&body, 1)
    };
    assert!(ends("label %yes, label %no") && !ends("label %no, label %yes"));
}

#[test]
fn hoisted_instructions_compute_the_same() {
    let sums = |two| hoists(&arms("%a = add nuw i8 %x, %y", two, ""));
    assert!(sums("%b = add i8 %x, %y"));
    assert!(!sums("%b = sub i8 %x, %y") && !sums("%b = add i8 %x, 1"));
    let late = "br label %split; split:; %v = load i8, ptr %m; ".to_string();
    assert!(!hoists(&(late + &arms("%a = add i8 %v, 1", "%b = add i8 %v, 1", ""))));
}

#[test]
fn effect_rises_only_if_it_is_next_on_every_way() {
    let behind = |first: &str, code: &str| {
        hoists(&arms(&format!("{first}; %a = {code}"), &format!("%b = {code}"), ""))
    };
    let (load, call, quotient) = ("load i8, ptr %m", "call i8 @use(i8 %x)", "udiv i8 %x, %y");
    assert!(behind("add i8 %x, 1", call) && !behind(load, call));
    assert!(behind(quotient, load) && !behind("store i8 0, ptr %m", load));
    assert!(behind(load, quotient) && !behind(call, quotient));
    let on_two_of_three = |code: &str| {
        hoists(&format!(
            "switch i8 %y, label %out [ i8 1, label %one i8 2, label %two ]; \
             one:; %a = {code}; ret i8 %a; two:; %b = {code}; ret i8 %b; out:; ret i8 0"
        ))
    };
    assert!(on_two_of_three("shl i8 %x, %y") && !on_two_of_three(quotient));
    assert!(!on_two_of_three(load) && !on_two_of_three("freeze i8 %x"));
    assert!(!on_two_of_three("call noundef i8 @llvm.abs.i8(i8 %x, i1 true)"));
}

#[test]
fn loop_is_left_only_if_no_first_trip_goes_round() {
    let leaves = |start: &str, other: &str, way| {
        let body = format!(
            "br label %loop; loop:; %i = phi i8 [ {start}, %entry ], [ %next, %latch ], [ 0, %side ]; \
             %next = add i8 %i, 1; br i1 %c, label %side, label %latch; side:; {other}; \
             latch:; %k = icmp ult i8 %next, 5; br i1 %k, label %loop, label %out; out:; ret i8 %i"
        );
        let body = if other.contains("%loop") { body } else { body.replace(", [ 0, %side ]", "") };
        cuts(&body, "%latch", |_| Cut::Leave(way))
    };
    let (onward, back) = ("br label %latch", "br label %loop");
    assert!(leaves("4", onward, 1));
    assert!(!leaves("4", onward, 0) && !leaves("3", onward, 1) && !leaves("%x", onward, 1));
    assert!(!leaves("4", back, 1));
}
