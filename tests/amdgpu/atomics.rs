//! The atomics pass: its output is run on a wave beside its input, and compiled.

use fastrand::Rng;
use itertools::{Itertools, iproduct};

use crate::interpreter::{Start, execute, functions};
use crate::support::{TRIPLE, machine_code, optimize};

const OPERATIONS: [&str; 9] = ["add", "sub", "and", "or", "xor", "min", "max", "umin", "umax"];
const TRIALS: usize = 4;

fn function(index: usize, convention: &str, ty: &str, body: &str) -> String {
    format!(
        "define {convention} void @case{index}(ptr addrspace(1) inreg %cell, ptr addrspace(3) inreg %local, \
         ptr inreg %flat, ptr addrspace(8) inreg %buffer, {ty} inreg %uniform, {ty} %own, \
         ptr addrspace(1) %out, i32 %offset) {{\nentry:\n  {}\n  ret void\n}}\n",
        body.replace("; ", "\n  ")
    )
}

fn module(convention: &str, cases: &[(&str, String)]) -> String {
    let functions =
        cases.iter().enumerate().map(|(index, (ty, body))| function(index, convention, ty, body));
    "target triple = \"amdgcn-amd-amdpal\"\n".to_string() + &functions.collect::<String>()
}

/// Each operation at each width, on each kind of value, with and without a result. The kinds of
/// memory take turns.
fn cases() -> Vec<(&'static str, String)> {
    let all =
        iproduct!(OPERATIONS, ["i32", "i64"], ["%uniform", "%own", "1"], [true, false]).enumerate();
    let case = |(index, (operation, ty, value, is_read)): (
        usize,
        (&str, &'static str, &str, bool),
    )| {
        let name = if operation.starts_with('m') {
            format!("s{operation}")
        } else {
            operation.to_string()
        };
        let atomic = match (index / 2 + index / 6) % 3 {
            0 => format!(
                "atomicrmw {operation} ptr addrspace(1) %cell, {ty} {value} syncscope(\"agent\") acq_rel, align 8"
            ),
            1 => format!(
                "atomicrmw {operation} ptr addrspace(3) %local, {ty} {value} monotonic, align 8"
            ),
            _ => format!(
                "call {ty} @llvm.amdgcn.raw.ptr.buffer.atomic.{name}.{ty}({ty} {value}, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)"
            ),
        };
        let store = if is_read {
            format!("; store {ty} %old, ptr addrspace(1) %out")
        } else {
            String::new()
        };
        (ty, format!("%old = {atomic}{store}"))
    };
    all.map(case).collect()
}

fn start(rng: &mut Rng, size: usize, ty: &str, has_helpers: bool) -> Start {
    let lanes = u64::MAX >> (64 - size);
    let active = match rng.u8(..6) {
        0 => lanes,
        1 => 1 << rng.usize(..size),
        2 => lanes << (size / 2) & lanes & (rng.u64(..) | 1 << (size - 1)),
        _ => (rng.u64(..) | 1 << rng.usize(..size)) & lanes,
    };
    let helpers = if has_helpers { rng.u64(..) & active } else { 0 };
    // Mostly ones and mostly zeros keep `and` and `or` from settling at once.
    let style = rng.u8(..3);
    let mut word = || {
        [rng.u64(..), 1 << rng.u32(..64), !(1 << rng.u32(..64))][usize::from(style)]
            & if ty == "i32" { u32::MAX.into() } else { u64::MAX }
    };
    let own = (0..size).map(|_| Some(word())).collect();
    let arguments = [("%uniform".to_string(), vec![Some(word()); size]), ("%own".to_string(), own)];
    Start { size, active, helpers, memory: word(), arguments: arguments.into() }
}

/// Every lane that is no helper must get its serial result, from `count` atomics of one lane each.
fn compare(
    flags: &str,
    convention: &str,
    size: usize,
    cases: &[(&str, String)],
    count: usize,
) -> String {
    let input = module(convention, cases);
    let output = optimize(&format!("--amdgpu-atomics --cost ir {flags}"), &input);
    let mut rng = Rng::with_seed(size as u64);
    for ((before, after), (ty, _)) in
        functions(&input).into_iter().zip_eq(functions(&output)).zip(cases)
    {
        for _ in 0..TRIALS {
            let start = start(&mut rng, size, ty, convention == "amdgpu_ps");
            let (serial, combined) = (execute(before, &start), execute(after, &start));
            let expected = vec![1; if start.active == start.helpers { 0 } else { count }];
            assert_eq!(
                (combined.memory, combined.stores, combined.atomics),
                (serial.memory, serial.stores, expected),
                "{after}"
            );
        }
    }
    output
}

#[test]
fn each_lane_gets_its_serial_result_from_one_atomic() {
    let cases = cases();
    for (cpu, convention, size) in [
        ("gfx1030", "amdgpu_cs", 32),
        ("gfx90a", "amdgpu_cs", 64),
        ("gfx1030", "amdgpu_ps", 32),
        ("gfx900", "amdgpu_ps", 64),
    ] {
        let flags = format!("--mcpu={cpu}");
        let output = compare(&flags, convention, size, &cases, 1);
        assert_eq!(machine_code(&flags, &output).len(), cases.len());
        let count = |text: &str| text.matches("syncscope(\"agent\") acq_rel, align 8").count();
        assert_eq!(count(&output), count(&module(convention, &cases)));
    }
}

#[test]
fn an_unknown_wave_size_gets_code_for_both() {
    let cases = cases().into_iter().step_by(7).collect_vec();
    for size in [32, 64] {
        compare("", "amdgpu_cs", size, &cases, 1);
    }
}

#[test]
fn atomics_in_a_loop_and_in_one_block() {
    let body = "br label %loop; loop:; %turn = phi i32 [ 0, %entry ], [ %next, %loop ]; \
        %first = atomicrmw add ptr addrspace(1) %cell, i32 %own monotonic; \
        %second = atomicrmw xor ptr addrspace(1) %cell, i32 %turn monotonic; \
        store i32 %first, ptr addrspace(1) %out; %next = add i32 %turn, 1; %done = icmp eq i32 %next, 3; \
        br i1 %done, label %exit, label %loop; exit:; %last = phi i32 [ %second, %loop ]; store i32 %last, ptr addrspace(1) %out";
    let output = compare("--mcpu gfx90a", "amdgpu_cs", 64, &[("i32", body.to_string())], 6);
    assert_eq!(
        optimize("--amdgpu-atomics --cost ir --mcpu gfx90a", &output).matches("ballot").count(),
        output.matches("ballot").count()
    );
}

#[test]
fn other_atomics_stay() {
    let plain = "%old = atomicrmw add ptr addrspace(1) %cell, i32 1 monotonic";
    let buffer = |rest: &str| {
        format!(
            "%old = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.add.i32(i32 1, ptr addrspace(8) %buffer, {rest})"
        )
    };
    let bodies = [
        "%old = atomicrmw add ptr addrspace(1) %out, i32 1 monotonic",
        "%old = atomicrmw volatile add ptr addrspace(1) %cell, i32 1 monotonic",
        "%old = atomicrmw add ptr %flat, i32 1 monotonic",
        "%old = atomicrmw xchg ptr addrspace(1) %cell, i32 1 monotonic",
        "%old = atomicrmw nand ptr addrspace(1) %cell, i32 1 monotonic",
        "%old = atomicrmw add ptr addrspace(1) %cell, i16 1 monotonic",
        "%old = atomicrmw fmax ptr addrspace(1) %cell, float 1.0 monotonic",
        "%old = atomicrmw fmin ptr addrspace(3) %local, float 1.0 monotonic",
        &buffer("i32 %offset, i32 0, i32 0"),
        &buffer("i32 0, i32 0, i32 -2147483648"),
        &format!("{plain}; %slot = alloca i32, addrspace(5)"),
    ];
    let flags = "--amdgpu-atomics --mcpu gfx1030";
    for (flags, input) in [
        (flags, module("amdgpu_cs", &bodies.map(|it| ("i32", it.to_string())))),
        (flags, module("amdgpu_gfx", &[("i32", plain.to_string())])),
        (flags, module("", &[("i32", plain.to_string())])),
        ("--mcpu gfx1030", module("amdgpu_cs", &[("i32", plain.to_string())])),
        (
            "--amdgpu-atomics --proved-only",
            module("amdgpu_cs", &[("i32", buffer("i32 0, i32 0, i32 0"))]),
        ),
    ] {
        assert_eq!(optimize(flags, &input), input);
    }
    for convention in ["", "amdgpu_kernel"] {
        let input = TRIPLE.to_string()
            + &function(0, convention, "i32", plain)
                .replace(" inreg", if convention.is_empty() { " inreg" } else { "" });
        assert!(optimize("--amdgpu-atomics --proved-only", &input).contains("ballot"), "{input}");
    }
}
