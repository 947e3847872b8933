//! Which table and goal a function gets.

use crate::peepsat;

/// The name of the cost model, and the notes.
fn model(triple: &str, attributes: &str, flags: &str) -> (String, String) {
    let header =
        if triple.is_empty() { String::new() } else { format!("target triple = \"{triple}\"") };
    let module = format!("{header}\ndefine i32 @f(i32 %x) {attributes} {{\n  ret i32 %x\n}}\n");
    let done = peepsat(&format!("opt - -o /dev/null --report - {flags}"), &module);
    assert_eq!(done.status, 0, "{}", done.stderr);
    let name = done.stdout.split_once(r#""cost_model": ""#).unwrap().1.split_once('"').unwrap().0;
    (name.to_string(), done.stderr.lines().filter(|line| line.contains("note:")).collect())
}

const X86: &str = "x86_64-pc-linux-gnu";
const HASWELL: &str = r#""target-cpu"="haswell" "target-features"="+bmi,+popcnt""#;

#[test]
fn the_module_and_the_function_give_the_defaults() {
    let cases = [
        ("", "", "ir"),
        (X86, "", "speed on x86-64"),
        (X86, "optsize", "size on x86-64"),
        (X86, "minsize", "size on x86-64"),
        (X86, HASWELL, "speed on x86-64-v3"),
        (X86, r#""target-features"="+sse4.2,+popcnt""#, "speed on x86-64-v2"),
        ("arm64-apple-macosx14.0.0", r#""target-features"="+cssc""#, "speed on aarch64-cssc"),
        ("armv7-unknown-linux-gnueabihf", r#""target-cpu"="cortex-a7""#, "speed on arm32-hwdiv"),
        ("riscv64", r#""target-features"="+zbb,-zicond""#, "speed on riscv64-zbb"),
        ("amdgcn-amd-amdhsa", r#""target-cpu"="gfx1100""#, "speed on gfx1030"),
        ("bpfel", r#""target-cpu"="v4""#, "speed on bpf-v4"),
    ];
    for (triple, attributes, expected) in cases {
        assert_eq!(model(triple, attributes, ""), (expected.to_string(), String::new()));
    }
}

#[test]
fn flags_override_the_function() {
    let cases = [
        ("--mcpu=x86-64", "speed on x86-64"),
        ("--mtriple=x86_64", "speed on x86-64"),
        ("--mattr=-bmi", "speed on x86-64-v2"),
        ("--mtriple=riscv64 --mattr=+zicond,+zbb --cost=size", "size on riscv64-zbb-zicond"),
        ("--cost=ir", "ir"),
    ];
    for (flags, expected) in cases {
        assert_eq!(model(X86, HASWELL, flags).0, expected, "{flags}");
    }
}

#[test]
fn what_has_no_table_is_said() {
    let cases = [
        ("sparc-linux", "", "ir", "no cost table for `sparc-linux`"),
        ("", "--cost=size", "ir", "names no target"),
        (X86, "--mcpu=bogus", "speed on x86-64", "`bogus` is not a known CPU"),
    ];
    for (triple, flags, expected, note) in cases {
        let (name, notes) = model(triple, "", flags);
        assert!(name == expected && notes.contains(note), "{name}: {notes}");
    }
}

#[test]
fn every_listed_target_is_chosen_by_its_own_flags() {
    let listing = peepsat("targets", "").stdout;
    let rows: Vec<Vec<&str>> =
        listing.lines().skip(1).map(|row| row.split_whitespace().collect()).collect();
    assert_eq!(rows.len(), 15);
    for row in rows {
        let flag = |value: &&str| {
            format!(" --{}={value}", if value.starts_with('+') { "mattr" } else { "mcpu" })
        };
        let flags: String = row[2..].iter().map(flag).collect();
        assert_eq!(model(row[1], "", &flags).0, format!("speed on {}", row[0]));
    }
}
