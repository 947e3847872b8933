//! The engine of `peepsat verify` on memory, calls and loops.
//!
//! Before each pair in these files stands a line `; expect:` with its verdict, and then the verdict
//! for undef inputs if that is another.

use assert_cmd::cargo::cargo_bin_cmd;
use itertools::Itertools;
use serde_json::Value;

fn results(text: &str, flag: &str) -> Vec<Value> {
    let mut command = cargo_bin_cmd!("peepsat");
    let output = command.args(["verify", "--json", flag, "-"]).write_stdin(text).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)));
    report["results"].as_array().unwrap().clone()
}

fn check(text: &str) {
    for (mode, flag) in ["--disable-undef-input", "--undef"].into_iter().enumerate() {
        let expectations = text.lines().filter_map(|line| line.strip_prefix("; expect: "));
        for (expected, result) in expectations.zip_eq(results(text, flag)) {
            let expected = expected.split(' ').take(mode + 1).last().unwrap();
            assert_eq!(result["verdict"], expected, "{flag}: {result:#}");
        }
    }
}

#[test]
fn memory_is_decided() {
    check(include_str!("memory.ll"));
}

#[test]
fn both_byte_orders_are_followed() {
    let text = include_str!("bytes.ll");
    let verdicts = |order: &str| {
        let module = format!("target datalayout = \"{order}-p:32:32\"\n{text}");
        results(&module, "--undef").iter().map(|it| it["verdict"].to_string()).join(" ")
    };
    assert_eq!(verdicts("e"), r#""proved" "refuted""#);
    assert_eq!(verdicts("E"), r#""refuted" "proved""#);
}

#[test]
fn calls_are_decided_by_their_attributes() {
    check(include_str!("calls.ll"));
}

#[test]
fn a_closed_list_of_arguments_is_a_position() {
    check(include_str!("lists.ll"));
}

#[test]
fn loops_are_proved_by_induction_and_refuted_by_unrolling() {
    check(include_str!("loops.ll"));
}

#[test]
fn a_counterexample_shows_blocks_and_the_bytes_that_differ() {
    let store = |name: &str, value: u32| {
        format!("define void @{name}(ptr %p) {{\n  store i16 {value}, ptr %p\n  ret void\n}}\n")
    };
    let example =
        &results(&(store("src", 0x107) + &store("tgt", 0x207)), "--undef")[0]["counterexample"];
    assert_eq!(example["differs"], "memory");
    assert_eq!(example["inputs"][0]["values"][0]["block"], "block 1");
    assert!(example["memory"][0]["text"].as_str().unwrap().starts_with("block 1: "));
    let bytes = example["differences"].as_array().unwrap().iter().map(|it| &it["values"][0]["hex"]);
    assert_eq!(bytes.collect_vec(), ["0x01", "0x02"]);
}

#[test]
fn a_counterexample_shows_what_was_read_of_a_global() {
    let text = "@g = global i8 0\n\
        define i8 @src() {\n  %v = load i8, ptr @g\n  ret i8 %v\n}\n\
        define i8 @tgt() {\n  %v = load i8, ptr @g\n  %low = and i8 %v, 127\n  ret i8 %low\n}\n";
    let example = &results(text, "--disable-undef-input")[0]["counterexample"];
    assert_eq!(example["memory"][1]["text"], "@g + 0");
    assert_eq!(example["memory"][1]["values"][0], example["source"][0]["values"][0]);
}

#[test]
fn unknown_names_the_instruction_and_its_line() {
    let text = "define i8 @src(ptr %p) {\n  %v = atomicrmw or ptr %p, i8 0 monotonic\n  ret i8 %v\n}\n\
        define i8 @tgt(ptr %p) {\n  %v = load atomic i8, ptr %p monotonic, align 1\n  ret i8 %v\n}\n";
    let reason = results(text, "--undef")[0]["reason"].to_string();
    assert!(
        reason.contains("`%v = atomicrmw or ptr %p, i8 0 monotonic` (line 2) is not modelled"),
        "{reason}"
    );
}
