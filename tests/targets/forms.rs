//! The forms that each target gets, judged by `llc`.

use crate::{machine_instructions, optimize};

const X86: &str = "--mtriple=x86_64-linux-gnu --mcpu=x86-64-v3";
const AARCH64: &str = "--mtriple=aarch64-linux-gnu";
const ARM32: &str = "--mtriple=armv7a-linux-gnueabihf --mcpu=cortex-a15";
const RISCV: &str = "--mtriple=riscv64-linux-gnu --mattr=+m";
const AMDGPU: &str = "--mtriple=amdgcn-amd-amdhsa --mcpu=gfx1030";
const BPF: &str = "--mtriple=bpfel --mcpu=v3";

/// `body` has `;` between its instructions, and computes `%r`.
fn function(signature: &str, body: &str) -> String {
    let (result, parameters) = signature.split_once(' ').unwrap();
    format!(
        "define {result} @f({parameters}) {{\n  {}\n  ret {result} %r\n}}\n",
        body.replace("; ", "\n  ")
    )
}

fn for_size(target: &str, module: &str) -> String {
    optimize(&format!("--cost=size {target}"), module)
}

#[test]
fn canonical_forms_give_way_to_shorter_machine_code() {
    let cases = [
        (X86, "i1 i5 %x", "%r = icmp ugt i5 %x, 7"),
        (AARCH64, "i1 i16 %x", "%r = icmp ugt i16 %x, 63"),
        (ARM32, "i8 i8 %x, i8 %y", "%r = call i8 @llvm.umax.i8(i8 %x, i8 %y)"),
        (RISCV, "i32 i32 %x", "%r = call i32 @llvm.smin.i32(i32 %x, i32 0)"),
        (RISCV, "i1 i16 %x", "%r = icmp slt i16 %x, 0"),
        (AMDGPU, "i32 i1 %c", "%r = select i1 %c, i32 1001, i32 1000"),
        (BPF, "i32 i16 %x", "%c = icmp sgt i16 %x, -1; %r = zext i1 %c to i32"),
    ];
    for (target, signature, body) in cases {
        let before = function(signature, body);
        let after = for_size(target, &before);
        let sizes = [&before, &after].map(|module| machine_instructions(target, module));
        assert!(sizes[1] < sizes[0], "{target}: {sizes:?}\n{after}");
        assert_eq!(optimize("--cost=ir", &before).lines().count(), before.lines().count());
    }
}

#[test]
fn an_extension_decides_between_the_intrinsic_and_its_expansion() {
    let module = function("i32 i32 %x", "%r = call i32 @llvm.smin.i32(i32 %x, i32 0)");
    assert!(!for_size(RISCV, &module).contains("call"));
    assert_eq!(for_size(&format!("{RISCV},+zbb"), &module), module);
}

#[test]
fn a_scale_goes_into_the_address() {
    let body = "%n = shl i64 %i, 2; %at = getelementptr i8, ptr %p, i64 %n; %r = load i32, ptr %at";
    let module = function("i32 ptr %p, i64 %i", body);
    for target in [X86, AARCH64] {
        assert!(for_size(target, &module).contains("getelementptr [4 x i8], ptr %p, i64 %i"));
    }
}

#[test]
fn bpf_compares_the_operands_of_an_extremum() {
    let bodies = [
        "%m = call i32 @llvm.smin.i32(i32 %x, i32 %y); %r = icmp slt i32 %m, %z",
        "%m = call i32 @llvm.umax.i32(i32 %x, i32 %y); %w = zext i32 %m to i64; %r = icmp ugt i64 %w, %l",
        "%m = call i32 @llvm.smax.i32(i32 %x, i32 %y); %w = sext i32 %m to i64; %r = icmp sle i64 %l, %w",
        "%m = call i32 @llvm.umin.i32(i32 %x, i32 %y); %w = zext i32 %m to i64; %r = icmp slt i64 %w, %l",
    ];
    for body in bodies {
        let module = function("i1 i32 %x, i32 %y, i32 %z, i64 %l", body);
        let after = for_size(BPF, &module);
        assert!(!after.contains("call") && after.matches("icmp").count() == 2, "{after}");
    }
}

#[test]
fn bpf_spreads_a_compare_in_another_order_or_of_a_chain() {
    let bodies = [
        "%m = call i32 @llvm.umin.i32(i32 %x, i32 %y); %r = icmp slt i32 %m, %z",
        "%m = call i32 @llvm.smax.i32(i32 %x, i32 %y); %w = zext i32 %m to i64; %r = icmp ult i64 %w, %l",
        "%m = call i32 @llvm.umax.i32(i32 %x, i32 %y); %w = sext i32 %m to i64; %r = icmp sgt i64 %w, 5",
        "%m = call i32 @llvm.umin.i32(i32 %x, i32 %y); %r = icmp ult i32 %m, 16",
        "%k = call i32 @llvm.smin.i32(i32 %x, i32 %y); %m = call i32 @llvm.smax.i32(i32 %k, i32 0); %r = icmp slt i32 %m, %z",
        "%c = icmp ult i32 %x, %y; %m = select i1 %c, i32 %x, i32 %y; %r = icmp ugt i32 %m, %z",
    ];
    let allowed = ["icmp", "and i1", "or i1", "or disjoint i1", "select i1", "ext ", "freeze"];
    for body in bodies {
        let after = for_size(BPF, &function("i1 i32 %x, i32 %y, i32 %z, i64 %l", body));
        let is_allowed =
            |line: &str| allowed.iter().any(|it| line.contains(it)) && !line.contains(", i32 ");
        assert!(after.lines().filter(|line| line.contains(" = ")).all(is_allowed), "{after}");
    }
}

#[test]
fn an_exact_quotient_does_not_become_another_division() {
    let module = function("i32 i32 %x", "%r = sdiv exact i32 %x, -8");
    let after = optimize(&format!("--cost=speed {X86}"), &module);
    assert!(after == module || !after.contains("sdiv"), "{after}");
}

#[test]
fn a_float_minimum_takes_the_form_that_is_cheap_there() {
    let before = function(
        "float float nofpclass(nan) %x, float nofpclass(nan zero) %y",
        "%r = call float @llvm.minimum.f32(float %x, float %y)",
    );
    let sizes = [&before, &for_size(X86, &before)].map(|it| machine_instructions(X86, it));
    assert!(sizes[1] < sizes[0], "{sizes:?}");
    assert_eq!(for_size(AARCH64, &before), before);
}

#[test]
fn bpf_gets_no_signed_division_before_v4() {
    let body = "%a = lshr i32 %x, 1; %b = lshr i32 %y, 1; %r = sdiv i32 %a, %b";
    let after = for_size(BPF, &function("i32 i32 %x, i32 %y", body));
    assert!(after.contains("udiv") && machine_instructions(BPF, &after) > 0, "{after}");
}
