//! Proposers that lie about memory.

use crate::gate::Gate;
use crate::gate::memory::{Edit, Patch, Source};
use crate::ir::{Dialect, InstId, Module};
use crate::solve::Prover;

/// Whether the gate admits the edit, whose instructions are named by their position in `body`.
fn admits(body: &str, edit: impl Fn(&[InstId]) -> Edit) -> bool {
    let text = format!(
        "@k = constant i32 7\n@v = global i32 7\ndeclare void @g(ptr)
        define i32 @f(ptr %p, ptr %q, i32 %x) {{\n{}\nret i32 %r\n}}",
        body.replace(';', "\n")
    );
    let module = Module::parse("lie.ll", text.as_bytes()).unwrap();
    let mut function = module.function(&module.definitions[0]).unwrap();
    function.read_memory();
    let ids: Vec<InstId> = function.instructions(function.cfg.order()[0]).collect();
    Gate::new(function, Dialect::of(&module), Prover::Auto).admit_memory(&edit(&ids)).is_some()
}

#[test]
fn a_load_is_not_forwarded_past_what_may_write() {
    let forwards = |between: &str| {
        admits(&format!("store i32 %x, ptr %p; {between}; %r = load i32, ptr %p"), |it| {
            Edit::Derive(it[2])
        })
    };
    assert!(forwards("%y = load i32, ptr %q"));
    for write in ["store i8 0, ptr %q", "call void @g(ptr %q)", "fence seq_cst"] {
        assert!(!forwards(write), "{write}");
    }
}

#[test]
fn a_store_that_may_be_seen_stays() {
    let drops = |between: &str, last: &str| {
        let body =
            format!("store i32 %x, ptr %p; {between}; store {last} 0, ptr %p; %r = add i32 %x, 1");
        admits(&body, |it| Edit::Drop(it[0]))
    };
    assert!(drops("store i8 0, ptr %q", "i32"));
    assert!(!drops("store i8 0, ptr %q", "i16"));
    assert!(!drops("%y = load i8, ptr %q", "i32"));
    assert!(!drops("call void @g(ptr null) memory(none)", "i32"));
}

#[test]
fn an_equal_address_is_not_the_same_pointer() {
    let replaces = |base: &str| {
        let body = format!(
            "%a = getelementptr i8, ptr %p, i64 0; %i = ptrtoint ptr %p to i64; %j = ptrtoint ptr {base} to i64
            %d = sub i64 %i, %j; %b = getelementptr i8, ptr {base}, i64 %d; %r = load i32, ptr %b"
        );
        admits(&body, |it| Edit::Replace { root: it[4], patch: Patch::of(Source::from(it[0])) })
    };
    assert!(replaces("%p") && !replaces("%q"));
}

#[test]
fn only_a_copy_that_is_just_read_becomes_its_constant() {
    let becomes = |global: &str, then: &str| {
        let body = format!(
            "%a = alloca i32, align 1; call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr {global}, i64 4, i1 false)
            {then}; %r = load i32, ptr %a, align 1"
        );
        admits(&body, |it| Edit::Uncopy(it[0]))
    };
    assert!(becomes("@k", "") && !becomes("@v", ""));
    for user in [
        "store i8 0, ptr %a",
        "call void @g(ptr %a)",
        "%c = icmp eq ptr %a, @k",
        "store ptr %a, ptr %p",
    ] {
        assert!(!becomes("@k", user), "{user}");
    }
}
