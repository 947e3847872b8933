//! `--cost-table`.

use crate::{Run, peepsat, shipped};

const TIMES_NINE: &str = "define i32 @f(i32 noundef %x) {\n  %r = mul i32 %x, 9\n  ret i32 %r\n}\n";

fn with_table(table: &str, flags: &str) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("my.costs");
    std::fs::write(&path, table).unwrap();
    peepsat(&format!("opt - --cost-table {} {flags}", path.display()), TIMES_NINE)
}

fn table(mul: &str) -> String {
    format!("peepsat-costs 2\nop {mul} mul i32\nop 1 1 1 add i32 # cheap\nop 1 1 1 shl i32\nend\n")
}

#[test]
fn the_users_numbers_decide() {
    assert_eq!(with_table(&table("1 1 1"), "").stdout, TIMES_NINE);
    assert!(with_table(&table("9 9 9"), "").stdout.contains("shl i32 %x, 3"));
}

#[test]
fn cycles_count_for_speed_and_not_for_size() {
    assert!(with_table(&table("1 20 20"), "--cost=speed").stdout.contains("shl"));
    assert_eq!(with_table(&table("1 20 20"), "--cost=size").stdout, TIMES_NINE);
}

#[test]
fn a_tile_makes_a_longer_program_cheaper() {
    let tiled = table("2 2 2").replace("end", "tile -1 add x: shl\nend");
    assert_eq!(with_table(&table("2 2 2"), "").stdout, TIMES_NINE);
    assert!(with_table(&tiled, "").stdout.contains("shl"));
}

#[test]
fn an_operator_without_a_row_is_never_emitted() {
    let no_shift = table("9 9 9").replace("op 1 1 1 shl i32\n", "");
    assert!(!with_table(&no_shift, "").stdout.contains("shl"));
}

#[test]
fn line_ends_tabs_and_a_byte_order_mark_change_nothing() {
    let odd = format!("\u{feff}{}", table("9 9 9").replace('\n', "\r\n").replace(' ', "\t"));
    assert_eq!(with_table(&odd, "").stdout, with_table(&table("9 9 9"), "").stdout);
}

#[test]
fn a_table_for_another_target_is_noted() {
    let done = with_table(&shipped("bpf-v4"), "--mtriple=aarch64");
    assert!(done.stderr.contains("made for `bpfel`"), "{}", done.stderr);
}

#[test]
fn a_malformed_table_gets_its_line_and_column() {
    let cases = [
        ("", "1:1: a cost table starts with"),
        ("peepsat-costs 3\nend", "1:15: this peepsat reads version 2 only"),
        ("peepsat-costs 1\nend", "1:15: this peepsat reads version 2 only"),
        ("peepsat-costs 2\nop 1 x 1 add i32\nend", "2:6: expected a number"),
        ("peepsat-costs 2\nop -1 1 1 add i32\nend", "2:4: expected a number from 0"),
        ("peepsat-costs 2\ntile NaN add\nend", "2:6: expected a number"),
        ("peepsat-costs 2\nop 1 1 1 plus i32\nend", "2:10: `plus` is not a word"),
        ("peepsat-costs 2\ntile 1\nend", "2:7: expected a pattern"),
        ("peepsat-costs 2\ntile 1 add\ntile 2 add\nend", "3:1: this row is given twice"),
        ("peepsat-costs 2\n  rows 3\nend", "2:3: `rows` starts no row"),
        ("peepsat-costs 2\ntile 1 add\n", "3:1: the table is cut short"),
        ("peepsat-costs 2\nend\ntile 1 add\n", "3:1: this follows `end`"),
    ];
    for (text, expected) in cases {
        let done = with_table(text, "");
        assert!(
            done.status == 2 && done.stderr.contains(&format!("my.costs:{expected}")),
            "{}",
            done.stderr
        );
    }
}
