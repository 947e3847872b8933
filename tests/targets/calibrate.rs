//! `peepsat calibrate`.

use crate::{optimize, peepsat, shipped};

fn operator_rows(table: &str) -> Vec<&str> {
    table.lines().filter(|line| line.starts_with("op ")).collect()
}

/// Size, latency and throughput.
fn row(table: &str, pattern: &str) -> Option<Vec<f64>> {
    let line =
        operator_rows(table).into_iter().find(|line| line.ends_with(&format!(" {pattern}")))?;
    Some(line.split(' ').skip(1).take(3).map(|number| number.parse().unwrap()).collect())
}

#[test]
fn a_target_that_is_not_shipped_gets_a_working_table() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("z.costs");
    let target = "--mtriple=powerpc64le-linux-gnu --mcpu=pwr9";
    let done = peepsat(&format!("calibrate {target} --probes=400 -o {}", path.display()), "");
    assert_eq!(done.status, 0, "{}", done.stderr);
    let table = std::fs::read_to_string(&path).unwrap();
    let (add, divide) = (row(&table, "add i64").unwrap(), row(&table, "udiv i64").unwrap());
    assert!(add[0] == 1.0 && divide[1] > 5.0 * add[1], "{add:?} {divide:?}");

    let module = "define i8 @f(i8 %x, i8 %n) {
      %power = shl i8 1, %n
      %r = udiv i8 %x, %power
      ret i8 %r
    }";
    assert!(
        optimize(&format!("{target} --cost-table {}", path.display()), module).contains("lshr")
    );
}

#[test]
fn the_shipped_operator_rows_are_what_llc_gives() {
    let done = peepsat("calibrate --mtriple=bpfel --mcpu=v3 --probes=100", "");
    assert_eq!(operator_rows(&done.stdout), operator_rows(&shipped("bpf-v3")));
    assert!(done.stderr.contains("one cycle"), "{}", done.stderr);
    assert!(
        row(&done.stdout, "sdiv i32").is_none() && row(&shipped("bpf-v4"), "sdiv i32").is_some()
    );
}

#[test]
fn a_table_of_the_first_version_gets_floats_and_vectors() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("old.costs");
    std::fs::write(&path, "peepsat-costs 2\nop 7 7 7 add i32\ntile -1 add x: mul\nend\n").unwrap();
    let done =
        peepsat(&format!("calibrate --mtriple=aarch64-linux-gnu --extend {}", path.display()), "");
    assert_eq!(row(&done.stdout, "add i32"), Some(vec![7.0; 3]), "{}", done.stderr);
    assert!(done.stdout.contains("tile -1 add x: mul\n"));
    for pattern in ["fadd f64", "minnum f32 nnan nsz", "mul i16 x8", "reduce add i32 x4"] {
        assert!(row(&done.stdout, pattern).is_some_and(|it| it[0] >= 1.0), "{pattern}");
        assert_eq!(row(&done.stdout, pattern), row(&shipped("aarch64"), pattern));
    }
}

#[test]
fn a_target_that_llc_lacks_is_an_error() {
    let done = peepsat("calibrate --mtriple=nonsense", "");
    assert!(done.status == 2 && done.stderr.contains("nonsense"), "{}", done.stderr);
}
