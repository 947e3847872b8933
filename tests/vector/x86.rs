//! The meaning that `verify` gives to the intrinsics of x86, against the processor.

use fastrand::Rng;
use itertools::Itertools;

use crate::succeed;

/// The name after `llvm.x86.`, and the lanes and width of the result and then of each operand.
const INTRINSICS: [(&str, &[(usize, u32)]); 22] = [
    ("avx2.psll.w", &[(16, 16), (16, 16), (8, 16)]),
    ("sse2.psrai.d", &[(4, 32), (4, 32), (1, 32)]),
    ("avx2.psrlv.q.256", &[(4, 64); 3]),
    ("avx2.psrav.d", &[(4, 32); 3]),
    ("sse2.pavg.b", &[(16, 8); 3]),
    ("avx2.psign.w", &[(16, 16); 3]),
    ("avx2.pshuf.b", &[(32, 8); 3]),
    ("sse41.pblendvb", &[(16, 8); 4]),
    ("avx2.phadd.sw", &[(16, 16); 3]),
    ("avx2.phsub.d", &[(8, 32); 3]),
    ("ssse3.phsub.sw.128", &[(8, 16); 3]),
    ("sse2.pmulh.w", &[(8, 16); 3]),
    ("sse2.pmulhu.w", &[(8, 16); 3]),
    ("avx2.pmul.hr.sw", &[(16, 16); 3]),
    ("avx2.pmadd.wd", &[(8, 32), (16, 16), (16, 16)]),
    ("avx2.pmadd.ub.sw", &[(16, 16), (32, 8), (32, 8)]),
    ("avx2.packsswb", &[(32, 8), (16, 16), (16, 16)]),
    ("sse2.packuswb.128", &[(16, 8), (8, 16), (8, 16)]),
    ("sse2.packssdw.128", &[(8, 16), (4, 32), (4, 32)]),
    ("avx2.packusdw", &[(16, 16), (8, 32), (8, 32)]),
    ("avx2.psad.bw", &[(4, 64), (32, 8), (32, 8)]),
    ("sse41.phminposuw", &[(8, 16); 2]),
];
const ROUNDS: usize = 4;

#[test]
fn intrinsics_give_what_the_processor_gives() {
    if !is_x86_feature_detected!("avx2") {
        return eprintln!("skipped: this processor has no AVX2");
    }
    let mut rng = Rng::with_seed(0);
    let call = |(name, types): &(&str, &[(usize, u32)])| {
        let args = types[1..].iter().map(|&it| constant(it, &mut rng)).join(", ");
        (types[0], format!("call <{} x i{}> @llvm.x86.{name}({args})", types[0].0, types[0].1))
    };
    let calls = INTRINSICS.iter().cycle().take(ROUNDS * INTRINSICS.len()).map(call).collect_vec();
    let mut body = String::new();
    for (at, ((lanes, width), call)) in calls.iter().enumerate() {
        body += &format!(
            "%r{at} = {call}\n%w{at} = {} <{lanes} x i{width}> %r{at} to <{lanes} x i64>\n",
            if *width == 64 { "bitcast" } else { "zext" }
        );
        for lane in 0..*lanes {
            body += &format!("%l{at}.{lane} = extractelement <{lanes} x i64> %w{at}, i32 {lane}\n");
            body += &format!("call i32 (ptr, ...) @printf(ptr @format, i64 %l{at}.{lane})\n");
        }
    }
    let head = "@format = constant [6 x i8] c\"%lld\\0A\\00\"\ndeclare i32 @printf(ptr, ...)";
    let printed =
        succeed("lli-22 -O0", &format!("{head}\ndefine i32 @main() {{\n{body}ret i32 0\n}}"));
    let mut numbers = printed.lines();
    let pair = |(at, ((lanes, width), call)): (usize, &((usize, u32), String))| {
        let ty = format!("<{lanes} x i{width}>");
        let result = numbers.by_ref().take(*lanes).map(|it| format!("i{width} {it}")).join(", ");
        format!(
            "define {ty} @src_{at}() {{\n%r = {call}\nret {ty} %r\n}}\n\
             define {ty} @tgt_{at}() {{\nret {ty} <{result}>\n}}\n"
        )
    };
    let answers = succeed("peepsat verify -", &calls.iter().enumerate().map(pair).join(""));
    assert!(answers.contains(&format!("{} proved, 0 refuted, 0 unknown", calls.len())));
}

/// Some have small lanes, to be amounts of shifts.
fn constant((lanes, width): (usize, u32), rng: &mut Rng) -> String {
    let is_small = rng.u8(..3) == 0;
    let mut lane = |at: usize| {
        let number = match (is_small, rng.u8(..8)) {
            (true, _) if (1..4).contains(&at) => 0,
            (true, _) => rng.u128(..20),
            (_, 0) => 1 << (width - 1),
            _ => rng.u128(..),
        };
        format!("i{width} {}", number & (u128::MAX >> (128 - width)))
    };
    if lanes == 1 {
        lane(0)
    } else {
        format!("<{lanes} x i{width}> <{}>", (0..lanes).map(lane).join(", "))
    }
}
