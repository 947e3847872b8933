//! Random graphs of blocks that are made of a few snippets, run under `lli` before and after `opt`.
//!
//! Every effect goes into one hash, so a run that does anything else, or in another order, shows.

use std::fmt::Write;

use fastrand::Rng;

use crate::support::Folder;

const FUNCTIONS: usize = 150;
/// `@more` is true for three of four calls, so each loop ends.
const PRELUDE: &str = r#"
@format = constant [4 x i8] c"%x\0A\00"
@hash = global i32 1
@cells = global [2 x i32] zeroinitializer
declare i32 @printf(ptr, ...)
define i32 @note(i32 %x) {
  %old = load i32, ptr @hash
  %scaled = mul i32 %old, 1664525
  %sum = add i32 %scaled, %x
  %high = lshr i32 %sum, 15
  %new = xor i32 %sum, %high
  store i32 %new, ptr @hash
  ret i32 %high
}
define i1 @more() {
  %any = call i32 @note(i32 12345)
  %low = and i32 %any, 3
  %more = icmp ne i32 %low, 0
  ret i1 %more
}
define void @sweep(ptr %f) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %y = call i32 @note(i32 %i)
  %result = call i32 %f(i32 %i, i32 %y, ptr @cells)
  %both = load i64, ptr @cells, align 4
  %rest = urem i64 %both, 1000003
  %cells = trunc i64 %rest to i32
  call i32 @note(i32 %result)
  call i32 @note(i32 %cells)
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, 200
  br i1 %done, label %out, label %loop
out:
  %hash = load i32, ptr @hash
  call i32 (ptr, ...) @printf(ptr @format, i32 %hash)
  ret void
}
"#;
/// `$` is the result, and `A` and `B` are values at hand.
const SNIPPETS: [&str; 7] = [
    "$ = call i32 @note(i32 A)",
    "$ = call i32 @note(i32 A)",
    "$ = load i32, ptr %m",
    "store i32 A, ptr %m\n  $ = sub i32 A, B",
    "$ = mul i32 A, B",
    "$.i = and i32 A, 1\n  $.p = getelementptr i32, ptr %m, i32 $.i\n  $ = load i32, ptr $.p\n  store i32 B, ptr $.p",
    "$.d = or i32 B, 1\n  $ = udiv i32 A, $.d",
];

#[test]
fn reshaped_functions_do_the_same() {
    let seed = std::env::var("PEEPSAT_SEED").map_or(0, |it| it.parse().unwrap());
    let rng = &mut Rng::with_seed(seed);
    let functions: String = (0..FUNCTIONS).map(|index| function(index, rng)).collect();
    let calls: String =
        (0..FUNCTIONS).map(|it| format!("  call void @sweep(ptr @f{it})\n")).collect();
    let module = format!("{functions}{PRELUDE}define i32 @main() {{\n{calls}  ret i32 0\n}}\n");
    let folder = Folder::with(&[("named.ll", &module)]);
    // Numbered values must also stay in order.
    folder.succeed("opt-22 -S -passes=strip-nondebug named.ll -o numbered.ll");
    let before = folder.succeed("lli-22 -O0 named.ll").stdout;
    assert_eq!(before.lines().count(), FUNCTIONS);
    for input in ["named.ll", "numbered.ll --llvm-version 22"] {
        folder
            .succeed(&format!("peepsat opt {input} --cost ir --func f* -o out.ll --report r.json"));
        folder.verify("out.ll");
        let after = folder.succeed("lli-22 -O0 out.ll").stdout;
        let wrong = before.lines().zip(after.lines()).position(|(old, new)| old != new);
        assert!(before == after, "seed {seed}: function {wrong:?} of {input} differs");
        let report = folder.read("r.json");
        for fold in [
            "shared-tail",
            "shared-head",
            "computed-once",
            "merged-blocks",
            "empty-block",
            "threaded-jump",
        ] {
            assert!(report.contains(fold), "no {fold}: the test means too little");
        }
    }
}

fn function(index: usize, rng: &mut Rng) -> String {
    let count = rng.usize(4..12);
    let ways: Vec<Vec<usize>> = (0..count).map(|block| successors(block, count, rng)).collect();
    // Blocks with one plan begin or end alike.
    let plans = [rng.u64(..), rng.u64(..)];
    let mut blocks: Vec<String> = Vec::new();
    for (block, to) in ways.iter().enumerate() {
        let (mut text, mut last) = (format!("b{block}:\n"), "%x".to_string());
        let from =
            (0..count).flat_map(|it| ways[it].iter().filter(|&&to| to == block).map(move |_| it));
        let input = |from: usize| match (from + block) % 3 {
            0 => format!("[ {}, %b{from} ]", from % 2),
            _ => format!("[ %out{from}, %b{from} ]"),
        };
        let inputs: Vec<String> = from.map(input).collect();
        if !inputs.is_empty() && rng.bool() {
            last = format!("%in{block}");
            writeln!(text, "  {last} = phi i32 {}", inputs.join(", ")).unwrap();
        }
        for part in 0..[0, 0, 0, 1, 1, 2, 2][rng.usize(..7)] {
            let plan = &mut Rng::with_seed(plans[rng.usize(..2)]);
            for step in 0..plan.usize(1..4) {
                let mut pick = |plan: &mut Rng| {
                    let planned = plan.usize(..6);
                    [&*last, &last, &last, "%x", "%y", "5"]
                        [if rng.u8(..6) == 0 { rng.usize(..6) } else { planned }]
                };
                let (a, b, name) = (pick(plan), pick(plan), format!("%v{block}.{part}.{step}"));
                let snippet = SNIPPETS[plan.usize(..SNIPPETS.len())];
                writeln!(text, "  {}", snippet.replace('A', a).replace('B', b).replace('$', &name))
                    .unwrap();
                last = name;
            }
        }
        writeln!(text, "  %out{block} = or i32 {last}, 0\n  {}", end(block, to, &last)).unwrap();
        blocks.push(text);
    }
    rng.shuffle(&mut blocks[1..]);
    format!("define i32 @f{index}(i32 %x, i32 %y, ptr %m) {{\n{}}}\n", blocks.join("\n"))
}

/// Only the first of two ways may lead back.
fn successors(block: usize, count: usize, rng: &mut Rng) -> Vec<usize> {
    if block + 1 == count {
        return Vec::new();
    }
    let (next, any) = (block + 1, rng.usize(block + 1..count));
    match rng.u8(..10) {
        0 if block > 0 => vec![rng.usize(1..=block), any],
        1 if block > 0 => Vec::new(),
        2 => vec![next, any, rng.usize(next..count)],
        3..6 => vec![next, (block + 2).min(count - 1)],
        6..8 if block > 0 => vec![any],
        _ if block > 0 => vec![count - 1],
        _ => vec![next, any],
    }
}

fn end(block: usize, to: &[usize], last: &str) -> String {
    match *to {
        [] => format!("ret i32 {last}"),
        [only] => format!("br label %b{only}"),
        [yes, no] if yes <= block => {
            format!("%k{block} = call i1 @more()\n  br i1 %k{block}, label %b{yes}, label %b{no}")
        }
        [yes, no] if block % 2 == 1 => {
            format!("switch i32 {last}, label %b{no} [ i32 1, label %b{yes} ]")
        }
        [yes, no] => format!(
            "%k{block} = trunc i32 {last} to i1\n  br i1 %k{block}, label %b{yes}, label %b{no}"
        ),
        [other, zero, one, ..] => format!(
            "switch i32 {last}, label %b{other} [ i32 0, label %b{zero} i32 1, label %b{one} ]"
        ),
    }
}
