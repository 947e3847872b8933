//! Proposers that lie about what a loop carries.

use super::edit::Edit;
use super::tests::{Names, admits};
use crate::semantics::Op;

#[test]
fn phis_are_widened_only_by_an_extension_of_plain_inputs() {
    let widens = |start: &str, name: &str, op, width| {
        let body = format!(
            "br label %loop; loop:; %p = phi i8 [ {start}, %entry ], [ %n, %loop ]; \
             %w = sext i8 %p to i16; %t = trunc i16 %w to i8; %n = call i8 @use(i8 %t); \
             br i1 %c, label %loop, label %out; out:; ret i8 %p"
        );
        admits(&body, |it: &Names| Edit::Widen { phis: vec![it.inst(name)], op, width })
    };
    assert!(widens("%x", "%p", Op::SExt, 16));
    assert!(widens("-3", "%p", Op::ZExt, 16));
    assert!(!widens("undef", "%p", Op::SExt, 16));
    assert!(!widens("%x", "%n", Op::SExt, 16));
    assert!(!widens("%x", "%p", Op::SExt, 8));
    assert!(!widens("%x", "%p", Op::Freeze, 16));
}

#[test]
fn a_phi_keeps_its_value_only_after_an_edge_that_equates_the_two() {
    let keeps = |test: &str, from: &str| {
        let body = format!(
            "br label %loop; loop:; %p = phi i8 [ %x, %entry ], [ %v, %join ]; \
             %v = call i8 @use(i8 %p); %k = icmp {test}; br i1 %k, label %join, label %slow; \
             slow:; br label %join; join:; %q = phi i8 [ 0, %loop ], [ 1, %slow ]; \
             br i1 %c, label %loop, label %out; out:; ret i8 %q"
        );
        admits(&body, |it: &Names| Edit::Keep {
            phi: it.inst("%p"),
            value: it.inst("%v"),
            edge: (it.block(from), it.block("%join")),
        })
    };
    assert!(keeps("eq i8 %v, %p", "%loop"));
    assert!(keeps("ne i8 %v, %p", "%slow"));
    assert!(!keeps("eq i8 %v, %p", "%slow"));
    assert!(!keeps("ule i8 %v, %p", "%loop"));
    assert!(!keeps("eq i8 %v, %y", "%loop"));
    assert!(!keeps("eq i8 %v, %p", "%entry"));
}
