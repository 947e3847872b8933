//! Optimizes random programs for every target, and compares them with the originals.
//!
//! `PEEPSAT_SEEDS=100..200 cargo test --test opt random -- --nocapture` tries other seeds, and
//! `PEEPSAT_FAMILY` keeps those of one family. The modules stay in `target/tmp/random`.

use std::ops::Range;
use std::path::Path;

use fastrand::Rng;

use crate::generate::{self, DECLARATIONS, FAMILIES, Family, Generated};
use crate::interpret::{Choices, End, Function, Type, Value};
use crate::refines::{self, Pair, Tally};
use crate::support::{Folder, in_project};

const FUNCTIONS: usize = 50;
const INPUTS_FOR_LLI: usize = 12;
const RUNTIME: &str = r#"
define void @use(...) { ret void }
define void @stop(i1) { ret void }
declare i32 @puts(ptr)
define void @expect(i1 %holds, ptr %message) {
  br i1 %holds, label %right, label %wrong
wrong:
  call i32 @puts(ptr %message)
  ret void
right:
  ret void
}
"#;

#[derive(Default)]
struct Totals {
    functions: usize,
    changed: usize,
    runs: Tally,
    under_lli: usize,
    faults: Vec<String>,
}

#[test]
fn optimized_programs_refine_their_originals() {
    let (wanted, mut faults) = (std::env::var("PEEPSAT_FAMILY").ok(), Vec::new());
    for (place, family) in (0..).zip(FAMILIES) {
        if wanted.as_ref().is_some_and(|name| name != family.name) {
            continue;
        }
        let mut totals = Totals::default();
        for seed in seeds().filter(|seed| seed % FAMILIES.len() as u64 == place) {
            check(seed, family, &mut totals);
        }
        let Totals { functions, changed, runs, under_lli, .. } = &totals;
        println!(
            "{}: {changed} of {functions} functions changed; runs: {} matched, {} undefined, {} \
             undecided, {under_lli} under lli",
            family.name, runs.matched, runs.undefined, runs.undecided
        );
        if changed * 20 < *functions || runs.matched < runs.undecided {
            faults.push(format!("{}: too little was compared to mean much", family.name));
        }
        faults.extend(totals.faults);
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn wrong_changes_are_seen_and_free_choices_are_not() {
    let refines = |ty: &str, old: &str, new: &str| {
        let [old, new] = [old, new].map(|body| {
            format!("define {ty} @f({ty} %x) {{\nentry:\n%r = {body}\nret {ty} %r\n}}")
        });
        let (old, new) = (Function::read(&old), Function::read(&new));
        let pair = Pair { old, new, is_big_endian: false, must_hang: true };
        pair.fault(&mut Rng::with_seed(0), &mut Tally::default()).is_none()
    };
    let shuffle =
        |lane| format!("shufflevector <2 x i8> %x, <2 x i8> poison, <2 x i32> <i32 0, i32 {lane}>");
    for (ty, loose, strict) in [
        ("i8", "add nsw i8 %x, 1", "add i8 %x, 1"),
        ("i2", "add i2 %x, 0", "freeze i2 %x"),
        ("half", "fmul half %x, 1.0", "bitcast half %x to half"),
        ("float", "fadd nsz float %x, 0.0", "fadd float %x, -0.0"),
        ("double", "fneg ninf double %x", "fneg double %x"),
        ("<2 x i8>", &shuffle("poison"), &shuffle("1")),
    ] {
        assert!(refines(ty, loose, strict) && !refines(ty, strict, loose), "{loose}");
    }
}

fn seeds() -> Range<u64> {
    let seeds = std::env::var("PEEPSAT_SEEDS").unwrap_or_else(|_| "0..12".to_string());
    let (start, end) = seeds.split_once("..").expect("PEEPSAT_SEEDS is START..END");
    start.parse().unwrap()..end.parse().unwrap()
}

/// A third of the modules count IR instructions. The others get any shipped target.
fn flags(rng: &mut Rng) -> String {
    let index = std::fs::read(in_project("src/target/tables/index.json")).unwrap();
    let targets: Vec<serde_json::Value> = serde_json::from_slice(&index).unwrap();
    let (target, cost) = (rng.choice(&targets).unwrap(), rng.choice(["ir", "size", "speed"]));
    let effort = if rng.u8(..60) == 0 { "max" } else { "fast" };
    let mut flags = format!("--cost {} --effort {effort}", cost.unwrap());
    for (flag, field) in [("mtriple", "triple"), ("mcpu", "cpu"), ("mattr", "features")] {
        if let Some(value) = target[field].as_str().filter(|value| !value.is_empty()) {
            flags += &format!(" --{flag}={value}");
        }
    }
    flags
}

fn check(seed: u64, family: Family, totals: &mut Totals) {
    let mut rng = Rng::with_seed(seed);
    let (flags, is_big_endian) = (flags(&mut rng), rng.u8(..8) == 0);
    let functions: Vec<Generated> =
        (0..FUNCTIONS).map(|at| generate::function(&format!("f{at}"), family, &mut rng)).collect();
    let layout = if is_big_endian { "target datalayout = \"E\"\n" } else { "" };
    let head = format!("; peepsat opt {flags}\n{layout}{DECLARATIONS}");
    let original = functions.iter().fold(head, |all, it| all + &it.text);
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join("random");
    std::fs::create_dir_all(&kept).unwrap();
    std::fs::write(kept.join(format!("{seed}.ll")), &original).unwrap();
    let mut fail = |fault: String| {
        println!("seed {seed}, {flags}: {fault}");
        totals.faults.push(format!("seed {seed}: {fault}"));
    };

    let folder = Folder::with(&[("in.ll", &original)]);
    let run = folder.run(&format!("peepsat opt in.ll -o out.ll --report r.json {flags}"));
    if run.status != Some(0) {
        return fail(run.stderr);
    }
    let (optimized, report) = (folder.read("out.ll"), folder.json("r.json"));
    std::fs::write(kept.join(format!("{seed}.out.ll")), &optimized).unwrap();
    let verifier = folder.run("llvm-as-22 out.ll -o out.bc");
    if verifier.status != Some(0) {
        return fail(verifier.stderr);
    }
    totals.functions += FUNCTIONS;

    let texts = optimized
        .match_indices("define ")
        .map(|(start, _)| &optimized[start..start + optimized[start..].find("\n}\n").unwrap() + 3]);
    let mut checks = Checks::default();
    // The first seeds and a sample of the others, since `lli` takes longer than all the rest.
    let uses_lli = !is_big_endian && !optimized.contains("@llvm.amdgcn.") && seed % 97 < 12;
    for (at, (function, text)) in functions.iter().zip(texts).enumerate() {
        totals.changed += usize::from(report["functions"][at]["counts"]["changes"] != 0);
        let (old, new) = (Function::read(&function.text), Function::read(text));
        // These flags let `lli` compute other numbers.
        if uses_lli && !["fast", "arcp"].iter().any(|flag| function.text.contains(flag)) {
            (0..INPUTS_FOR_LLI).for_each(|_| checks.add(&format!("f{at}"), &old, &mut rng));
        }
        let must_hang = !function.runs_long && !text.contains("mustprogress");
        let pair = Pair { old, new, is_big_endian, must_hang };
        if text != function.text
            && let Some(fault) = pair.fault(&mut rng, &mut totals.runs)
        {
            fail(format!("{fault}\n{}{text}", function.text));
        }
    }
    for (module, which) in [(&original, "original"), (&optimized, "optimized")] {
        if checks.count > 0 {
            let (messages, calls) = (&checks.messages, &checks.calls);
            let module = module.replace(DECLARATIONS, RUNTIME);
            folder.write(
                "run.ll",
                format!("{module}{messages}define i32 @main() {{\n{calls}ret i32 0 }}"),
            );
            let run = folder.run("lli-22 -O0 -mcpu=generic run.ll");
            if run.status.is_none() && which == "original" {
                return println!("seed {seed}: lli dies on the original");
            } else if run.status != Some(0) || !run.stdout.is_empty() {
                fail(format!("the {which} under lli:\n{}{}", run.stdout, run.stderr));
            }
        }
    }
    totals.under_lli += checks.count;
}

/// The text of calls that print a message if they give another result than the interpreter.
#[derive(Default)]
struct Checks {
    calls: String,
    messages: String,
    count: usize,
}

impl Checks {
    fn add(&mut self, name: &str, function: &Function, rng: &mut Rng) {
        let (inputs, mut choices) = (refines::inputs(function, rng), Choices::default());
        let (trace, ty) = (function.run(&inputs, false, &mut choices), function.result());
        if trace.end != End::Returned || choices.runs() > 1 || choices.is_unportable {
            return;
        }
        let result = &trace.effects[trace.effects.len() - ty.count() as usize..];
        if result.contains(&None) {
            return;
        }
        let argument = |(ty, input): (Type, &Value)| format!("{ty} {}", ty.spell(input));
        let args: Vec<String> = function.parameters().zip(&inputs).map(argument).collect();
        let (call, result) = (format!("@{name}({})", args.join(", ")), ty.spell(result));
        let (message, id, bits) = (format!("{call} is not {result}"), self.count, ty.bits());
        self.messages +=
            &format!("@m{id} = constant [{} x i8] c\"{message}\\00\"\n", message.len() + 1);
        self.calls += &format!(
            "%r{id} = call {ty} {call}\n%a{id} = bitcast {ty} %r{id} to i{bits}\n\
             %b{id} = bitcast {ty} {result} to i{bits}\n%same{id} = icmp eq i{bits} %a{id}, %b{id}\n\
             call void @expect(i1 %same{id}, ptr @m{id})\n"
        );
        self.count += 1;
    }
}
