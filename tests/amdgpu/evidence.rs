//! Axioms are told apart from proofs wherever a change shows.

use serde_json::Value;

use crate::support::{STAYS, check, check_with, module, run};

const PROVED: &str = "%r = call i32 @.ubfe.i32(i32 %a, i32 20, i32 12); ret i32 %r";
const ASSUMED: &str =
    "%r = call V4 @.image.sample.l.1d(i32 15, float %x, float 0.0, SAMPLER); ret V4 %r";

#[test]
fn reports_count_axioms_apart() {
    let folder = tempfile::TempDir::new().unwrap();
    let path = folder.path().join("report.json");
    let line = format!("peepsat opt - --cost ir --prover z3 --report {}", path.display());
    let summary = run(&line, &module("", [PROVED, ASSUMED])).1;
    assert!(summary.contains("1 proved change, 1 by axiom; 4 -> 4 instructions"), "{summary}");
    let report: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let evidence = |index: usize| {
        ["verdict", "proved_by"].map(|it| report["functions"][index]["changes"][0][it].clone())
    };
    assert_eq!([evidence(0), evidence(1)], [["proved", "z3"], ["axiom", "none"]]);
    assert_eq!([&report["totals"]["changes"], &report["totals"]["axioms"]], [1, 1]);
    assert_eq!(report["axioms"][0]["name"], report["functions"][1]["changes"][0]["rules"][0]);
    assert!(report["axioms"][0]["source"].as_str().unwrap().contains("IMAGE_SAMPLE_LZ"));
}

#[test]
fn explain_gives_the_source_of_an_axiom() {
    let text = run("peepsat explain -", &module("", [ASSUMED])).0;
    assert!(text.contains("verdict: axiom") && text.contains("source:  AMD"), "{text}");
    assert!(!text.replace("no proved change", "").contains("proved"), "{text}");
}

#[test]
fn proved_only_leaves_out_the_axioms() {
    check(
        "--cost ir --mcpu gfx1030 --proved-only",
        &[
            (PROVED, "lshr"),
            ("%r = call i32 @.icmp.i32.i32(i32 1, i32 1, i32 32); ret i32 %r", "exec_lo"),
            (
                "%r = call nsz float @.fma.legacy(float %x, float 3.0, float %z); ret float %r",
                "@llvm.fma",
            ),
            (ASSUMED, STAYS),
            ("%r = call i64 @.icmp.i64.i32(i32 1, i32 1, i32 32); ret i64 %r", STAYS),
            ("%r = call float @.fma.legacy(float %x, float 3.0, float %z); ret float %r", STAYS),
            ("%r = call float @.rcp.f32(float 2.0); ret float %r", STAYS),
            ("%r = call i1 @.is.shared(ptr null); ret i1 %r", STAYS),
        ],
    );
}

#[test]
fn z3_proves_every_change_when_asked() {
    let folder = tempfile::TempDir::new().unwrap();
    let path = folder.path().join("report.json");
    let cases = [
        "%r = call i32 @.readfirstlane.i32(i32 %uniform); ret i32 %r",
        "%r = call i32 @.update.dpp.i32(i32 %a, i32 %b, i32 273, i32 15, i32 15, i1 true); ret i32 %r",
        "%r = call i32 @.wavefrontsize(); ret i32 %r",
        "call void @.kill(i1 true); ret void",
        "%r = call <2 x half> @.cvt.pkrtz(float 1.0, float 2.0); ret <2 x half> %r",
        "%r = atomicrmw add ptr addrspace(3) null, i32 1 monotonic; ret i32 %r",
    ];
    let flags = "--cost ir --mcpu gfx1030 --amdgpu-atomics --prover z3";
    run(&format!("peepsat opt - {flags} --report {}", path.display()), &module("", cases));
    let report: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    for (index, case) in cases.iter().enumerate() {
        assert_eq!(report["functions"][index]["changes"][0]["proved_by"], "z3", "{case}");
    }
}

#[test]
fn optnone_functions_stay() {
    let atomic = "%r = atomicrmw add ptr addrspace(3) null, i32 1 monotonic; ret i32 %r";
    let cases = [PROVED, ASSUMED, atomic].map(|body| (body, STAYS));
    check_with("--cost ir --mcpu gfx1030 --amdgpu-atomics", "noinline optnone", &cases);
}
