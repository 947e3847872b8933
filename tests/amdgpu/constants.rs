//! The meaning of each intrinsic on constants, against LLVM's folder, which shares no code with it.

use fastrand::Rng;
use itertools::Itertools;

use crate::support::{bodies, module, optimize, run};

const CASES: usize = 40;

/// Corners, and numbers near the range of a half.
fn float(rng: &mut Rng) -> String {
    const CORNERS: [f32; 10] =
        [0.0, 1.0, 0.5, 65504.0, 65520.0, 6.1e-5, 5.9e-8, 1e-45, f32::MAX, f32::INFINITY];
    let size = match rng.u8(..3) {
        0 => CORNERS[rng.usize(..CORNERS.len())],
        _ => f32::from_bits(rng.u32(100 << 23..150 << 23)),
    };
    format!("float 0x{:016X}", f64::from(if rng.bool() { size } else { -size }).to_bits())
}

#[test]
fn constants_fold_as_llvm_folds_them() {
    let mut rng = Rng::with_seed(7);
    let mut calls = Vec::new();
    for _ in 0..CASES {
        let [x, y, z] = [(); 3].map(|()| float(&mut rng));
        let double = format!("double 0x{:016X}", rng.u64(..) >> rng.u32(..16) & !(1 << 62));
        let half = format!("half 0xH{:04X}", rng.u16(..0x7c00) | rng.u16(..2) << 15);
        let field = format!("i32 {}, i32 {}", rng.u8(..80), rng.u8(..80));
        calls.extend([
            ("i32", format!("ubfe.i32(i32 {}, {field})", rng.i32(..))),
            ("i32", format!("sbfe.i32(i32 {}, {field})", rng.i32(..))),
            ("i64", format!("sbfe.i64(i64 {}, {field})", rng.i64(..))),
            ("float", format!("fmed3.f32({x}, {y}, {z})")),
            ("i1", format!("class.f32({x}, i32 {})", rng.u16(..))),
            ("float", format!("frexp.mant.f32({x})")),
            ("half", format!("frexp.mant.f16({half})")),
            ("i16", format!("frexp.exp.i16.f16({half})")),
            ("i32", format!("frexp.exp.i32.f32({y})")),
            ("i32", format!("frexp.exp.i32.f64({double})")),
            ("float", format!("fract.f32({z})")),
            ("double", format!("fract.f64({double})")),
            ("<2 x half>", format!("cvt.pkrtz({x}, {y})")),
            ("float", format!("fmul.legacy({y}, {z})")),
            ("float", format!("fma.legacy({x}, {y}, {z})")),
        ]);
    }
    let calls = calls
        .iter()
        .map(|(ty, call)| format!("%r = call {ty} @.{call}; ret {ty} %r"))
        .collect_vec();
    let input = module("", calls.iter().map(String::as_str));
    let ours = run("opt-22 -S", &optimize("--cost ir --mcpu gfx1030", &input)).0;
    let theirs = run("opt-22 -S -passes=instcombine -mcpu=gfx1030", &input).0;
    let results = calls.iter().zip_eq(bodies(&ours)).zip_eq(bodies(&theirs));
    let differences =
        results.filter(|((_, ours), theirs)| ours != theirs || !ours.starts_with("ret "));
    let differences = differences
        .map(|((call, ours), theirs)| format!("{call}\n  {ours}\n  {theirs}"))
        .join("\n");
    assert!(differences.is_empty(), "{differences}");
}
