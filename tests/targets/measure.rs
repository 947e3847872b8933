//! `--measure`, and `explain --targets`.

use crate::{machine_instructions, optimize, peepsat};

/// With `popcnt` this is best as it is. Without, its rival is far shorter.
const TWO_BITS: &str = r#"target triple = "x86_64-linux-gnu"
define i32 @f(i32 noundef %x) #0 {
  %y = and i32 %x, 3
  %r = call i32 @llvm.ctpop.i32(i32 %y)
  ret i32 %r
}
attributes #0 = { "target-cpu"="x86-64-v3" }
"#;

/// A table that would have anything but `ctpop`, and a rule that spells it out for two bits.
fn with_wrong_table(flags: &str) -> String {
    misled(flags, TWO_BITS)
}

fn misled(flags: &str, module: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let (table, rules) = (folder.path().join("wrong.costs"), folder.path().join("my.rules"));
    let rows = "op 90 90 90 ctpop i32\nop 1 1 1 and i32\nop 1 1 1 lshr i32\nop 1 1 1 sub i32\nop 1 1 1 xor i32\nop 1 1 1 or i32";
    std::fs::write(&table, format!("peepsat-costs 2\n{rows}\nend\n")).unwrap();
    let rule = "(rule count (ctpop (and ?x 3)) => (sub (and ?x 3) (lshr (and ?x 3) 1)))";
    std::fs::write(&rules, format!("(version 1)\n{rule}\n")).unwrap();
    optimize(
        &format!("--cost-table {} --rules {} {flags}", table.display(), rules.display()),
        module,
    )
}

#[test]
fn a_change_that_llc_makes_larger_is_taken_back() {
    let [trusting, measured] = ["--no-measure", ""].map(with_wrong_table);
    assert!(!trusting.contains("ctpop") && measured.contains("ctpop"), "{trusting}{measured}");
    assert!(machine_instructions("", &measured) < machine_instructions("", &trusting));
}

#[test]
fn the_good_changes_of_a_function_stay_when_one_is_bad() {
    let good = "%z, ptr %p) #0 {\n %a = xor i32 %z, 5\n %b = xor i32 %a, %x\n %c = xor i32 %b, %x\n store i32 %c, ptr %p";
    let module = TWO_BITS.replace("%x) #0 {", &format!("%x, i32 {good}"));
    for cost in ["--cost size", "--cost speed"] {
        let after = misled(cost, &module);
        assert!(after.contains("ctpop") && after.matches("xor").count() == 1, "{after}");
    }
}

#[test]
fn a_back_end_that_fails_is_an_error_only_if_it_was_asked_for() {
    let run = |flags: &str| {
        peepsat(
            &format!("opt - --llc-args=--bogus {flags}"),
            &TWO_BITS.replace("ctpop.i32(i32 %y", "umin.i32(i32 %y, i32 9"),
        )
    };
    assert!(
        run("").stderr.contains("only the cost tables judged") && !run("").stdout.contains("umin")
    );
    assert_eq!(run("--measure").status, 2);
}

#[test]
fn heat_comes_from_weights_and_else_from_loops() {
    let heat = |weights: &str| {
        let module = format!(
            "define void @f(i32 %x, ptr %p) {{
            entry: br label %loop
            loop:
              %y = load volatile i32, ptr %p
              %a = xor i32 %y, %x
              %b = xor i32 %a, %x
              store volatile i32 %b, ptr %p
              %c = icmp eq i32 %y, 0
              br i1 %c, label %out, label %loop{weights}
            out: ret void
            }}
            !0 = !{{!\"branch_weights\", i32 1, i32 999}}"
        );
        let report = peepsat("opt - -o /dev/null --report -", &module).stdout;
        let report: serde_json::Value = serde_json::from_str(&report).unwrap();
        report["functions"][0]["changes"][0]["heat"].as_f64().unwrap().round()
    };
    assert_eq!([heat(""), heat(", !prof !0")], [8.0, 1000.0]);
}

#[test]
fn the_cpu_on_the_command_line_is_the_one_measured() {
    assert!(!with_wrong_table("--measure --mcpu=x86-64").contains("ctpop"));
}

#[test]
fn explain_shows_each_targets_program_and_cost() {
    let module = "define i32 @f(i32 noundef %x) {
      %r = call i32 @llvm.smin.i32(i32 %x, i32 0)
      ret i32 %r
    }";
    let table = peepsat("explain - --targets riscv64,riscv64-zbb", module).stdout;
    for part in
        ["size on riscv64 ", "size on riscv64-zbb", "%ps.0", "llvm.smin", "cost ", "no change"]
    {
        assert!(table.contains(part), "{part}\n{table}");
    }
}
