//! Random guarded loops, run under `lli` on all their inputs before and after `opt`.
//!
//! Most are near misses of a counter with a bound or of a count of bits. They have no flags and
//! always end, so equal numbers are all that can be asked; `tests/opt` checks poison.

use fastrand::Rng;

use crate::support::Folder;

const FUNCTIONS: usize = 120;
/// Each is false for some value of its first operand, so that a loop with an odd step ends.
const STRICT: [&str; 5] = ["ult", "ugt", "slt", "sgt", "ne"];
const SWEEP: &str = r#"
@format = constant [4 x i8] c"%x\0A\00"
declare i32 @printf(ptr, ...)
define void @sweep(ptr %f) {
entry:
  br label %loop
loop:
  %input = phi i16 [ 0, %entry ], [ %next, %loop ]
  %hash = phi i32 [ 0, %entry ], [ %mixed, %loop ]
  %x = trunc i16 %input to i8
  %high = lshr i16 %input, 8
  %y = trunc i16 %high to i8
  %result = call i8 %f(i8 %x, i8 %y)
  %wide = zext i8 %result to i32
  %scaled = mul i32 %hash, 16777619
  %mixed = xor i32 %scaled, %wide
  %next = add i16 %input, 1
  %done = icmp eq i16 %next, 0
  br i1 %done, label %out, label %loop
out:
  call i32 (ptr, ...) @printf(ptr @format, i32 %mixed)
  ret void
}
"#;

#[test]
fn optimized_loops_compute_the_same() {
    let seed = std::env::var("PEEPSAT_SEED").map_or(0, |it| it.parse().unwrap());
    let rng = &mut Rng::with_seed(seed);
    let functions: String = (0..FUNCTIONS).map(|index| function(index, rng)).collect();
    let calls: String =
        (0..FUNCTIONS).map(|it| format!("  call void @sweep(ptr @f{it})\n")).collect();
    let module = format!("{functions}{SWEEP}define i32 @main() {{\n{calls}  ret i32 0\n}}\n");
    let folder = Folder::with(&[("in.ll", &module)]);
    folder.succeed("peepsat opt in.ll --func f* -o out.ll --report r.json");
    let [before, after] =
        ["in", "out"].map(|it| folder.succeed(&format!("lli-22 -O0 {it}.ll")).stdout);
    assert_eq!(before.lines().count(), FUNCTIONS);
    let wrong = before.lines().zip(after.lines()).position(|(old, new)| old != new);
    assert!(before == after, "seed {seed}: function {wrong:?} differs\n{module}");
    let report = folder.read("r.json");
    for fold in ["counting-loop", "settled-branch", "diamond-as-select", "phi-of-one-value"] {
        assert!(report.contains(fold), "no {fold}: the test means too little");
    }
}

fn pick(rng: &mut Rng, choices: &[&'static str]) -> &'static str {
    choices[rng.usize(..choices.len())]
}

fn function(index: usize, rng: &mut Rng) -> String {
    let (guard, body, start) = if rng.bool() { counter(rng) } else { bit_count(rng) };
    let skipped = pick(rng, &[start, start, "0", "%y"]);
    let last = pick(rng, &["add", "and", "sub", "lshr"]);
    format!(
        "define i8 @f{index}(i8 noundef %x, i8 %y) {{\nentry:\n  %enters = icmp {guard}\n  \
         br i1 %enters, label %loop, label %out\nloop:\n{body}\
         out:\n  %r = phi i8 [ {skipped}, %entry ], [ %more, %latch ]\n  \
         %s = {last} i8 %r, {}\n  ret i8 %s\n}}\n",
        rng.u8(..8)
    )
}

/// The guard, the loop, and the start of `%n`, which sums what a branch on the counter chooses.
fn counter(rng: &mut Rng) -> (String, String, &'static str) {
    let (start, limit) = (pick(rng, &["0", "1", "%x", "100"]), pick(rng, &["%y", "%y", "16", "0"]));
    let (order, step) = (pick(rng, &STRICT), pick(rng, &["1", "1", "-1", "3"]));
    let like = |rng: &mut Rng| if rng.u8(..3) > 0 { order } else { pick(rng, &STRICT) };
    let others = [limit, limit, start, "15", "-1"];
    let extremum = pick(rng, &["smin", "smax", "umin", "umax"]);
    let body = format!(
        "  %i = phi i8 [ {start}, %entry ], [ %next, %latch ]\n  \
         %n = phi i8 [ 0, %entry ], [ %more, %latch ]\n  %next = add i8 %i, {step}\n  \
         %c = icmp {} i8 {}, {}\n  br i1 %c, label %then, label %latch\n\
         then:\n  %m = call i8 @llvm.{extremum}.i8(i8 %i, i8 {})\n  br label %latch\n\
         latch:\n  %p = phi i8 [ %m, %then ], [ {}, %loop ]\n  %more = add i8 %n, %p\n  \
         %again = icmp {} i8 %next, {limit}\n  br i1 %again, label %loop, label %out\n",
        like(rng),
        pick(rng, &["%i", "%i", "%next"]),
        pick(rng, &others),
        pick(rng, &others),
        pick(rng, &["%i", limit, "7"]),
        like(rng),
    );
    (format!("{} i8 {start}, {limit}", like(rng)), body, "0")
}

/// Likewise, where `%n` counts the trips until few bits of `%x` are left.
fn bit_count(rng: &mut Rng) -> (String, String, &'static str) {
    let start = pick(rng, &["0", "8", "%y"]);
    let steps = ["lshr i8 %bits, 1", "shl i8 %bits, 1", "and i8 %bits, %less", "lshr i8 %bits, 2"];
    let tests = ["ne i8 %rest, 0", "ne i8 %bits, 0", "ugt i8 %bits, 1", "sgt i8 %rest, 0"];
    let body = format!(
        "  %bits = phi i8 [ %x, %entry ], [ %rest, %latch ]\n  \
         %n = phi i8 [ {start}, %entry ], [ %more, %latch ]\n  %less = add i8 %bits, -1\n  \
         %rest = {}\n  br label %latch\nlatch:\n  %more = add i8 %n, {}\n  \
         %again = icmp {}\n  br i1 %again, label %loop, label %out\n",
        pick(rng, &steps),
        pick(rng, &["1", "1", "-1", "3"]),
        pick(rng, &tests),
    );
    (
        pick(rng, &["ne i8 %x, 0", "sgt i8 %x, 0", "ugt i8 %x, 1", "ne i8 %y, 0"]).to_string(),
        body,
        start,
    )
}
