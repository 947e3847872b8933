//! Optimizes random programs and compares them with the originals, also under `lli`.
//!
//! `PEEPSAT_SEEDS=100..200 cargo test --test opt random` tries other seeds. The modules stay in
//! `target/tmp/random`.

use std::ops::Range;
use std::path::Path;

use fastrand::Rng;

use crate::generate::{self, Generated};
use crate::interpret::{Function, Value, signed};
use crate::support::Folder;

const FUNCTIONS: usize = 50;
const INPUTS: usize = 400;
const INPUTS_FOR_LLI: usize = 12;
const COSTS: [&str; 4] =
    ["--cost ir", "--mtriple x86_64 --cost speed", "--cost ir", "--mtriple aarch64 --cost size"];
const RUNTIME: &str = r#"
@sink = global i128 0
@format = constant [17 x i8] c"%016llx%016llx\0A\00\00"
declare i32 @printf(ptr, ...)
define void @show(i128 %number) {
  %top = lshr i128 %number, 64
  %high = trunc i128 %top to i64
  %low = trunc i128 %number to i64
  call i32 (ptr, ...) @printf(ptr @format, i64 %high, i64 %low)
  ret void
}
"#;

#[test]
fn optimized_programs_refine_their_originals() {
    let changed: Vec<usize> = seeds().map(check).collect();
    let (sum, functions) = (changed.iter().sum::<usize>(), changed.len() * FUNCTIONS);
    println!("{sum} of {functions} functions changed");
    assert!(sum * 4 > functions, "too few functions changed for the test to mean much");
}

#[test]
fn new_poison_is_seen_though_the_numbers_agree() {
    let module = "define i8 @f(i8 %x) {\nentry:\n  %r = add i8 %x, 1\n  ret i8 %r\n}";
    let flagged = module.replace("add", "add nsw");
    let (plain, flagged) = (Function::find(module, "f"), Function::find(&flagged, "f"));
    assert!(refines(&flagged, &plain, &[Some(127)]));
    assert!(!refines(&plain, &flagged, &[Some(127)]));
}

fn seeds() -> Range<u64> {
    let seeds = std::env::var("PEEPSAT_SEEDS").unwrap_or_else(|_| "0..4".to_string());
    let (start, end) = seeds.split_once("..").expect("PEEPSAT_SEEDS is START..END");
    start.parse().unwrap()..end.parse().unwrap()
}

/// Returns how many functions had a proved change.
fn check(seed: u64) -> usize {
    let mut rng = Rng::with_seed(seed);
    let functions: Vec<Generated> =
        (0..FUNCTIONS).map(|index| generate::function(&format!("f{index}"), &mut rng)).collect();
    let original = functions.iter().fold(RUNTIME.to_string(), |all, it| all + &it.text);
    let folder = Folder::with(&[("in.ll", &original)]);
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join("random");
    std::fs::create_dir_all(&kept).unwrap();
    std::fs::write(kept.join(format!("{seed}.ll")), &original).unwrap();
    let cost = COSTS[seed as usize % COSTS.len()];
    let optimized = folder.succeed(&format!("peepsat opt in.ll --report r.json {cost}")).stdout;
    std::fs::write(kept.join(format!("{seed}.out.ll")), &optimized).unwrap();

    let (mut calls, mut expected) = (String::new(), String::new());
    for (index, function) in functions.iter().enumerate() {
        let name = format!("f{index}");
        let (old, new) = (Function::find(&original, &name), Function::find(&optimized, &name));
        let mut wanted = INPUTS_FOR_LLI;
        for _ in 0..INPUTS {
            let inputs = inputs(function, &mut rng);
            assert!(refines(&old, &new, &inputs), "seed {seed}, {cost}: @{name}{inputs:?}");
            let trace = old.run(&inputs).ok().filter(|trace| !trace.chose && wanted > 0);
            if let Some(result) = trace.and_then(|trace| *trace.effects.last()?) {
                wanted -= 1;
                calls += &call(&name, function, &inputs, wanted);
                expected += &format!("{result:032x}\n");
            }
        }
    }
    for (module, which) in [(&original, "original"), (&optimized, "optimized")] {
        folder.write("run.ll", format!("{module}define i32 @main() {{\n{calls}  ret i32 0\n}}\n"));
        let printed = folder.succeed("lli-22 -O0 run.ll").stdout;
        let mut lines = printed.lines().zip(expected.lines()).zip(calls.lines());
        let wrong = lines.find(|((printed, expected), _)| printed != expected);
        assert!(printed == expected, "seed {seed}, {cost}, {which} under lli: {wrong:?}");
    }
    let report = folder.json("r.json");
    report["functions"].as_array().unwrap().iter().filter(|it| it["counts"]["changes"] != 0).count()
}

fn inputs(function: &Generated, rng: &mut Rng) -> Vec<Value> {
    let mut known = function.constants.clone();
    let input = |&width: &u32| {
        known.push(generate::number(rng, width, &known));
        known.last().copied().filter(|_| rng.u8(..16) > 0)
    };
    function.parameters.iter().map(input).collect()
}

fn refines(old: &Function, new: &Function, inputs: &[Value]) -> bool {
    let Some(old) = old.run(inputs).ok().filter(|trace| !trace.chose) else { return true };
    new.run(inputs).is_ok_and(|new| {
        old.effects.len() == new.effects.len()
            && old.effects.iter().zip(&new.effects).all(|(old, new)| old.is_none() || old == new)
    })
}

/// One line that calls the function and prints its result.
fn call(name: &str, function: &Generated, inputs: &[Value], serial: usize) -> String {
    let argument = |(&width, input): (&u32, &Value)| match input {
        Some(number) => format!("i{width} {}", signed(width, *number)),
        None => format!("i{width} poison"),
    };
    let args: Vec<String> = function.parameters.iter().zip(inputs).map(argument).collect();
    let (width, args, result) = (function.width, args.join(", "), format!("%{name}.{serial}"));
    let cast = if width == 128 { "bitcast" } else { "zext" };
    format!(
        "  {result} = call i{width} @{name}({args})  {result}.wide = {cast} i{width} {result} to i128  \
         call void @show(i128 {result}.wide)\n"
    )
}
