//! Optimizes random programs for every target, and compares them with the originals.
//!
//! `PEEPSAT_SEEDS=100..200 cargo test --test opt random -- --nocapture` tries other seeds, and
//! `PEEPSAT_FAMILY` keeps those of the families whose names start with it. The modules stay in `target/tmp/random`.

use std::ops::Range;
use std::path::Path;

use fastrand::Rng;

use crate::generate::{self, DECLARATIONS, FAMILIES, Family, Generated};
use crate::inputs::inputs;
use crate::interpret::{Choices, Effect, End, Function, Held, Lane, Module, Side, Type};
use crate::refines::{Pair, Tally};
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
        if wanted.as_ref().is_some_and(|name| !family.name.starts_with(name)) {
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
        let [old, new] = [&old, &new].map(|text| Function::read(text, &Module::default()));
        let pair = Pair { old, new, must_hang: true };
        pair.fault(&mut Rng::with_seed(0), &mut Tally::default()).is_none()
    };
    let shuffle =
        |lane| format!("shufflevector <2 x i8> %x, <2 x i8> poison, <2 x i32> <i32 0, i32 {lane}>");
    for (ty, loose, strict) in [
        ("i8", "add nsw i8 %x, 1", "add i8 %x, 1"),
        ("i2", "add i2 %x, 0", "freeze i2 %x"),
        ("i8", "or i8 %x, undef", "or i8 %x, 1"),
        ("half", "fmul half %x, 1.0", "bitcast half %x to half"),
        ("float", "fadd nsz float %x, 0.0", "fadd float %x, -0.0"),
        ("double", "fneg ninf double %x", "fneg double %x"),
        ("<2 x i8>", &shuffle("poison"), &shuffle("1")),
    ] {
        assert!(refines(ty, loose, strict) && !refines(ty, strict, loose), "{loose}");
    }
}

/// An objection to one of these passes would be a fault of the interpreter. GVN is not among them,
/// as it spreads poison when it forwards a part of a load, nor SROA, which drops atomic stores.
#[test]
fn changes_of_memory_by_llvm_are_accepted() {
    const PASSES: &str = "early-cse<memssa>,mldst-motion,dse,gvn-hoist,adce";
    let mut totals = Totals::default();
    for seed in seeds().filter(|seed| FAMILIES[*seed as usize % FAMILIES.len()].memory) {
        let mut rng = Rng::with_seed(seed);
        let (original, mut functions) = module(FAMILIES[seed as usize % FAMILIES.len()], &mut rng);
        let folder = Folder::with(&[("in.ll", &original)]);
        let optimized = folder.succeed(&format!("opt-22 -S -passes={PASSES} in.ll")).stdout;
        // LLVM drops a store that only an endless loop exposes.
        functions.iter_mut().for_each(|it| it.runs_long = true);
        let faults = compare([&original, &optimized], &functions, &mut rng, &mut totals);
        // It also drops a round trip through an integer, and overlooks that `ptrmask` moves.
        // And it merges a volatile store into an earlier, wider one.
        let is_new = |fault: &&String| {
            let is_merged =
                fault.contains("was Event(\"store\")") && fault.contains("store volatile");
            !fault.contains("inttoptr") && !fault.contains("ptrmask") && !is_merged
        };
        totals
            .faults
            .extend(faults.iter().filter(is_new).map(|fault| format!("seed {seed}: {fault}")));
    }
    assert!(totals.faults.is_empty(), "{}", totals.faults.join("\n\n"));
    assert!(totals.runs.matched > totals.runs.undecided + totals.runs.undefined / 4);
}

fn seeds() -> Range<u64> {
    let seeds = std::env::var("PEEPSAT_SEEDS").unwrap_or_else(|_| "0..16".to_string());
    let (start, end) = seeds.split_once("..").expect("PEEPSAT_SEEDS is START..END");
    start.parse().unwrap()..end.parse().unwrap()
}

/// A third of the modules count IR instructions. The others get any shipped target. Runs are
/// compared bit for bit, which a fold over the reals does not promise.
fn flags(rng: &mut Rng) -> String {
    let index = std::fs::read(in_project("src/target/tables/index.json")).unwrap();
    let targets: Vec<serde_json::Value> = serde_json::from_slice(&index).unwrap();
    let (target, cost) = (rng.choice(&targets).unwrap(), rng.choice(["ir", "size", "speed"]));
    let effort = if rng.u8(..60) == 0 { "max" } else { "fast" };
    let mut flags = format!("--bit-exact --cost {} --effort {effort}", cost.unwrap());
    for (flag, field) in [("mtriple", "triple"), ("mcpu", "cpu"), ("mattr", "features")] {
        if let Some(value) = target[field].as_str().filter(|value| !value.is_empty()) {
            flags += &format!(" --{flag}={value}");
        }
    }
    flags
}

/// One module in eight is big-endian. With memory, one in three is, and some have short pointers.
fn module(family: Family, rng: &mut Rng) -> (String, Vec<Generated>) {
    let is_big_endian = rng.u8(..if family.memory { 3 } else { 8 }) == 0;
    let mut head = match (family.memory, if is_big_endian { 'E' } else { 'e' }) {
        (false, 'e') => String::new(),
        (false, _) => "target datalayout = \"E\"\n".to_string(),
        (true, order) => {
            let sizes = rng.choice(["i64:64-n8:16:32:64", "i64:64-n32:64", "p:32:32-i64:64-n32"]);
            format!("target datalayout = \"{order}-{}\"\n", sizes.unwrap())
        }
    };
    let layout = Module::read(&head).layout;
    let function = |at| generate::function(&format!("f{at}"), family, layout, rng);
    let functions: Vec<Generated> = (0..FUNCTIONS).map(function).collect();
    head += DECLARATIONS;
    (functions.iter().fold(head, |all, it| all + &it.text), functions)
}

/// The faults of the functions that differ between two modules.
fn compare(
    modules: [&str; 2],
    functions: &[Generated],
    rng: &mut Rng,
    totals: &mut Totals,
) -> Vec<String> {
    let ([old, new], mut faults) = (modules.map(Module::read), Vec::new());
    assert_eq!(new.definitions.len(), functions.len());
    for ((before, after), function) in old.definitions.iter().zip(&new.definitions).zip(functions) {
        totals.functions += 1;
        if before != after {
            totals.changed += 1;
            let must_hang = !function.runs_long && !before.contains("mustprogress");
            let (old, new) = (Function::read(before, &old), Function::read(after, &new));
            let fault = Pair { old, new, must_hang }.fault(rng, &mut totals.runs);
            faults.extend(fault.map(|fault| format!("{fault}\n{}{after}\n", function.text)));
        }
    }
    faults
}

fn check(seed: u64, family: Family, totals: &mut Totals) {
    let mut rng = Rng::with_seed(seed);
    let (flags, (original, functions)) = (flags(&mut rng), module(family, &mut rng));
    let original = format!("; peepsat opt {flags}\n{original}");
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join("random");
    std::fs::create_dir_all(&kept).unwrap();
    std::fs::write(kept.join(format!("{seed}.ll")), &original).unwrap();
    let fail = |totals: &mut Totals, fault: String| {
        println!("seed {seed}, {flags}: {fault}");
        totals.faults.push(format!("seed {seed}: {fault}"));
    };

    let folder = Folder::with(&[("in.ll", &original)]);
    let run = folder.run(&format!("peepsat opt in.ll -o out.ll --report r.json {flags}"));
    if run.status != Some(0) {
        return fail(totals, run.stderr);
    }
    let optimized = folder.read("out.ll");
    std::fs::write(kept.join(format!("{seed}.out.ll")), &optimized).unwrap();
    let verifier = folder.run("llvm-as-22 out.ll -o out.bc");
    if verifier.status != Some(0) {
        return fail(totals, verifier.stderr);
    }
    for fault in compare([&original, &optimized], &functions, &mut rng, totals) {
        fail(totals, fault);
    }

    let (module, mut checks) = (Module::read(&original), Checks::default());
    let is_portable = !module.layout.is_big_endian && !optimized.contains("@llvm.amdgcn.");
    // The first seeds and a sample of the others, since `lli` takes longer than all the rest.
    let uses_lli = is_portable && !family.memory && seed % 97 < 16;
    for (at, text) in module.definitions.iter().enumerate() {
        // These flags let `lli` compute other numbers.
        if uses_lli && !["fast", "arcp"].iter().any(|flag| text.contains(flag)) {
            let old = Function::read(text, &module);
            (0..INPUTS_FOR_LLI).for_each(|_| checks.add(&format!("f{at}"), &old, &mut rng));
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
                fail(totals, format!("the {which} under lli:\n{}{}", run.stdout, run.stderr));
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
        let (inputs, mut choices) = (inputs(function, function, rng), Choices::default());
        let (trace, ty) = (function.run(Side::Old, &inputs, &mut choices), function.result());
        let is_open = choices.runs() > 1 || trace.is_widened || choices.is_unportable;
        if trace.end != End::Returned || is_open || !inputs.arguments.iter().all(Held::is_plain) {
            return;
        }
        let number = |effect: &Effect| match *effect {
            Effect::Number(lane, 0) => lane.map(Some),
            _ => None,
        };
        let lanes = &trace.effects[trace.effects.len() - ty.count() as usize..];
        let Some(result) = lanes.iter().map(number).collect::<Option<Vec<Lane>>>() else { return };
        let argument = |(ty, input): (Type, &Held)| format!("{ty} {}", ty.spell(&input.lanes));
        let args: Vec<String> =
            function.parameters().zip(&inputs.arguments).map(argument).collect();
        let (call, result) = (format!("@{name}({})", args.join(", ")), ty.spell(&result));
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
