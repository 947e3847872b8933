//! Large functions, which get a brisker search than the small ones of the other tests.

use itertools::Itertools;

use crate::support::Folder;

/// One fold in each block. The constants differ, so no two regions are equal.
fn blocks(count: usize) -> String {
    let block = |at: usize| {
        let (constant, next) = (1001 + 2 * at, at + 1);
        format!(
            "b{at}:
  %x{at} = load volatile i32, ptr %p
  %m{at} = call i32 @llvm.umin.i32(i32 %x{at}, i32 {constant})
  %d{at} = sub i32 %x{at}, %m{at}
  %c{at} = call i1 @next(i32 %d{at})
  br i1 %c{at}, label %b{count}, label %b{next}"
        )
    };
    let body = (0..count).map(block).join("\n");
    format!("declare i1 @next(i32)\ndefine void @f(ptr %p) {{\n{body}\nb{count}:\n  ret void\n}}\n")
}

#[test]
fn a_fold_is_made_in_every_block_and_a_second_run_finds_nothing() {
    let folder = Folder::with(&[("in.ll", &blocks(300))]);
    folder.succeed("peepsat opt in.ll -o out.ll");
    folder.verify("out.ll");
    let output = folder.read("out.ll");
    assert_eq!(output.matches("call i32 @llvm.usub.sat").count(), 300);
    assert_eq!(folder.succeed("peepsat opt out.ll").stdout, output);
}

#[test]
fn the_regions_searched_grow_with_the_blocks_and_no_faster() {
    let regions = |count| {
        let folder = Folder::with(&[("in.ll", &blocks(count))]);
        folder.succeed("peepsat opt in.ll --report r.json");
        folder.json("r.json")["totals"]["regions"].as_u64().unwrap()
    };
    assert!(regions(400) <= 11 * regions(40));
}

#[test]
fn z3_proves_every_change_of_a_large_function_if_asked() {
    let folder = Folder::with(&[("in.ll", &blocks(8))]);
    folder.succeed("peepsat opt in.ll --prover z3 --report r.json");
    let report = folder.json("r.json");
    let changes = report["functions"][0]["changes"].as_array().unwrap();
    assert!(changes.len() >= 8 && changes.iter().all(|it| it["proved_by"] == "z3"), "{changes:?}");
}

#[test]
fn branches_on_an_operand_do_not_hinder_the_proof_of_a_fold() {
    let block = |at: usize| {
        let (constant, next) = (1001 + 2 * at, at + 1);
        format!(
            "b{at}:
  %x{at} = load volatile i32, ptr %p
  %a{at} = xor i32 %x{at}, {constant}
  %m{at} = call i32 @llvm.umin.i32(i32 %v{at}, i32 %a{at})
  %d{at} = sub i32 %v{at}, %m{at}
  %v{next} = call i32 @next(i32 %d{at})
  %c{at} = icmp ult i32 %v{next}, {constant}
  br i1 %c{at}, label %b20, label %b{next}\n"
        )
    };
    let body: String = (0..20).map(block).collect();
    let text = format!(
        "declare i32 @next(i32)\ndefine void @f(ptr %p, i32 %v0) {{\n{body}b20:\n  ret void\n}}\n"
    );
    let output = Folder::with(&[("in.ll", &text)]).succeed("peepsat opt in.ll").stdout;
    assert_eq!(output.matches("call i32 @llvm.usub.sat").count(), 20);
}

#[test]
fn float_arithmetic_is_searched_where_a_step_is_exact() {
    let stores = "  store volatile i8 0, ptr %p\n".repeat(40);
    let text = format!(
        "define float @f(ptr %p, float %x, float %y) {{\n{stores}  %a = fmul float %x, -1.0
  %b = fmul float %a, 7.0\n  store float %b, ptr %p
  %c = fmul float %y, 3.0\n  %d = fmul float %c, 5.0\n  ret float %d\n}}\n"
    );
    let output = Folder::with(&[("in.ll", &text)]).succeed("peepsat opt in.ll").stdout;
    assert!(
        output.contains("%b = fmul float %x, -7.0") && output.contains("float %c, 5.0"),
        "{output}"
    );
}
