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
    let folder = tempfile::tempdir().unwrap();
    let (table, rules) = (folder.path().join("wrong.costs"), folder.path().join("my.rules"));
    let rows = "op 90 90 90 ctpop i32\nop 1 1 1 and i32\nop 1 1 1 lshr i32\nop 1 1 1 sub i32";
    std::fs::write(&table, format!("peepsat-costs 2\n{rows}\nend\n")).unwrap();
    let rule = "(rule count (ctpop (and ?x 3)) => (sub (and ?x 3) (lshr (and ?x 3) 1)))";
    std::fs::write(&rules, format!("(version 1)\n{rule}\n")).unwrap();
    optimize(
        &format!("--cost-table {} --rules {} {flags}", table.display(), rules.display()),
        TWO_BITS,
    )
}

#[test]
fn a_change_that_llc_makes_larger_is_taken_back() {
    let [trusting, measured] = ["", "--measure"].map(with_wrong_table);
    assert!(!trusting.contains("ctpop") && measured.contains("ctpop"), "{trusting}{measured}");
    assert!(machine_instructions("", &measured) < machine_instructions("", &trusting));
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
