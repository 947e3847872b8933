//! The intrinsics that see across lanes, and their guards on the wave.

use crate::support::{STAYS, check, check_with};

const WAVE32: &str = "--cost ir --mcpu gfx1030";
const WAVE64: &str = "--cost ir --mcpu gfx90a";
const HIGH_COUNT: &str = "%r = call i32 @.mbcnt.hi(i32 %a, i32 %b); ret i32 %r";

#[test]
fn the_wave_size_guards_folds() {
    let swap = "%r = call i32 @.permlane64.i32(i32 %a); ret i32 %r";
    let far_lane = "%r = call i32 @.readlane.i32(i32 %a, i32 35); ret i32 %r";
    let low_votes = "%v = call i64 @.ballot.i64(i1 %p); %w = icmp ne i64 %v, 0; ret i1 %w";
    let size = "%r = call i32 @.wavefrontsize(); ret i32 %r";
    check(
        WAVE32,
        &[
            (HIGH_COUNT, "ret i32 %b"),
            (swap, "ret i32 %a"),
            (far_lane, "(i32 %a, i32 3)"),
            (low_votes, "@.ballot.i32(i1 %p)"),
            (size, "ret i32 32"),
            ("%r = call i32 @.mbcnt.lo(i32 %a, i32 %b); ret i32 %r", STAYS),
        ],
    );
    let in_wave64 = [
        (HIGH_COUNT, STAYS),
        (swap, STAYS),
        (far_lane, STAYS),
        (low_votes, STAYS),
        (size, "ret i32 64"),
    ];
    check(WAVE64, &in_wave64);
    check("--cost ir --mcpu gfx1030 --mattr +wavefrontsize64", &in_wave64);
    check_with(WAVE32, "\"target-features\"=\"+wavefrontsize64\"", &in_wave64);
    check_with("--cost ir", "\"target-cpu\"=\"gfx1100\"", &[(HIGH_COUNT, "ret i32 %b")]);
    // With no processor, or two that differ, the size is open.
    check(
        "--cost ir",
        &[
            (HIGH_COUNT, STAYS),
            (size, STAYS),
            ("%r = call i32 @.mbcnt.hi(i32 0, i32 %b); ret i32 %r", "ret i32 %b"),
        ],
    );
    check_with(WAVE32, "\"target-cpu\"=\"gfx90a\"", &[(HIGH_COUNT, STAYS), (size, STAYS)]);
}

#[test]
fn votes_and_compares() {
    let of_compare = |compare: &str, extension: &str, rest: &str| {
        format!(
            "%c = {compare}; %w = {extension} i1 %c to i32; %r = call i64 @.icmp.i64.i32(i32 %w, {rest}); ret i64 %r"
        )
    };
    let of_halves = of_compare("fcmp olt half %h, %g", "zext", "i32 0, i32 32");
    check(
        WAVE64,
        &[
            ("%r = call i64 @.ballot.i64(i1 false); ret i64 %r", "ret i64 0"),
            ("%r = call i64 @.ballot.i64(i1 true); ret i64 %r", STAYS),
            ("%r = call i64 @.fcmp.i64.f32(float 1.0, float QNAN, i32 4); ret i64 %r", "ret i64 0"),
            (
                "%r = call i64 @.icmp.i64.i32(i32 -1, i32 2, i32 40); ret i64 %r",
                "@llvm.read_register.i64(metadata !{!\"exec\"}) convergent",
            ),
            ("%r = call i64 @.icmp.i64.i32(i32 1, i32 2, i32 7); ret i64 %r", STAYS),
            (
                &of_compare("icmp slt i32 %a, %b", "zext", "i32 0, i32 33"),
                "(i32 %a, i32 %b, i32 40)",
            ),
            (
                &of_compare("icmp slt i32 %a, %b", "sext", "i32 -1, i32 33"),
                "(i32 %a, i32 %b, i32 39)",
            ),
            (
                &of_compare("icmp ugt i64 %l, 9", "zext", "i32 1, i32 32"),
                "@.icmp.i64.i64(i64 %l, i64 9, i32 34)",
            ),
            (&of_compare("icmp sgt i8 %u, -3", "zext", "i32 0, i32 33"), "i16 -3, i32 38)"),
            (&of_halves, "@.fcmp.i64.f16(half %h, half %g, i32 11)"),
            // A zero-extended truth value is never -1.
            (&of_compare("icmp slt i32 %a, %b", "zext", "i32 -1, i32 32"), STAYS),
            ("%r = call i1 @.wqm.vote(i1 false); ret i1 %r", "ret i1 false"),
            (
                "%c = icmp eq i32 %uniform, 3; %r = call i1 @.wqm.vote(i1 %c); ret i1 %r",
                "ret i1 %c",
            ),
            ("%r = call i1 @.wqm.vote(i1 %p); ret i1 %r", STAYS),
            ("call void @.kill(i1 true); ret void", "ret void"),
            ("call void @.kill(i1 false); ret void", STAYS),
            ("call void @.kill(i1 %p); ret void", STAYS),
        ],
    );
    check("--cost ir --mcpu gfx700", &[(&of_halves, STAYS)]);
}

#[test]
fn reads_of_a_lane() {
    check(
        WAVE32,
        &[
            (
                "%r = call double @.readlane.f64(double 2.5, i32 %a); ret double %r",
                "ret double 2.5",
            ),
            (
                "%r = call ptr addrspace(8) @.readfirstlane.p8(BUFFER); ret ptr addrspace(8) %r",
                "ret ptr addrspace(8) %buffer",
            ),
            (
                "%v = call i32 @.readlane.i32(i32 %a, i32 7); %w = mul i32 %v, %uniform; %r = call i32 @.readfirstlane.i32(i32 %w); ret i32 %r",
                "ret i32 %w",
            ),
            (
                "%m = and i32 %uniform, 31; %r = call i32 @.readlane.i32(i32 %a, i32 %m); ret i32 %r",
                "(i32 %a, i32 %uniform)",
            ),
            (
                "%m = and i32 %uniform, 15; %r = call i32 @.readlane.i32(i32 %a, i32 %m); ret i32 %r",
                STAYS,
            ),
            ("%r = call i32 @.readfirstlane.i32(i32 %a); ret i32 %r", STAYS),
            ("%r = call i32 @.readfirstlane.i32(i32 undef); ret i32 %r", STAYS),
            (
                "%v = call i32 @.mbcnt.lo(i32 -1, i32 0); %r = call i32 @.readlane.i32(i32 %v, i32 2); ret i32 %r",
                STAYS,
            ),
            // The same call under another mask has another result.
            (
                "%v = call i32 @.ballot.i32(i1 true); br i1 %p, label %then, label %else; then:; %w = call i32 @.ballot.i32(i1 true); \
          ret i32 %w; else:; ret i32 %v",
                STAYS,
            ),
        ],
    );
}

#[test]
fn unread_old_values() {
    let dpp = |rest: &str| {
        format!("%r = call float @.update.dpp.f32(float %x, float %y, {rest}); ret float %r")
    };
    let permute = |name: &str, rest: &str| {
        format!("%r = call i32 @.{name}(i32 %a, i32 %b, {rest}); ret i32 %r")
    };
    let two_rows = dpp("i32 273, i32 3, i32 15, i1 true");
    check(
        WAVE32,
        &[
            (&dpp("i32 273, i32 15, i32 15, i1 true"), "(float poison, float %y"),
            (&two_rows, "(float poison, float %y"),
            (&dpp("i32 273, i32 15, i32 15, i1 false"), STAYS),
            (&dpp("i32 273, i32 15, i32 7, i1 true"), STAYS),
            (
                &permute("permlane16.i32", "i32 %uniform, i32 5, i1 true, i1 false"),
                "(i32 poison, i32 %b",
            ),
            (
                &permute("permlanex16.i32", "i32 %uniform, i32 5, i1 false, i1 true"),
                "(i32 poison, i32 %b",
            ),
            (&permute("permlane16.var", "i32 %a, i1 false, i1 true"), "(i32 poison, i32 %b"),
            (&permute("permlanex16.i32", "i32 %uniform, i32 5, i1 false, i1 false"), STAYS),
        ],
    );
    check(WAVE64, &[(&two_rows, STAYS), (&dpp("i32 322, i32 15, i32 15, i1 true"), STAYS)]);
}
