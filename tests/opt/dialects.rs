//! Modules as compilers write them. LLVM must accept the output, and it must run the same.

use serde_json::Value;

use crate::support::{Folder, assert_has, in_project};

fn with_program(name: &str) -> Folder {
    let source = std::fs::read_to_string(in_project("tests/opt/programs").join(name)).unwrap();
    Folder::with(&[(name, &source)])
}

/// What the changes were, without the places that only debug information gives.
fn decisions(folder: &Folder) -> Value {
    let mut report = folder.json("r.json");
    for function in report["functions"].as_array_mut().unwrap() {
        function["line"].take();
        for change in function["changes"].as_array_mut().unwrap() {
            change["source"].take();
        }
    }
    assert!(report["totals"]["changes"].as_u64() > Some(0));
    report
}

fn check_clang(level: &str, flags: &str) {
    let folder = with_program("mixed.c");
    let [plain, debug] = ["", "-g"].map(|debug| {
        folder.succeed(&format!("clang-22 {level} {debug} -fexceptions -S -emit-llvm mixed.c"));
        folder.succeed(&format!("peepsat opt mixed.ll -o out.ll --report r.json {flags}"));
        folder.verify("out.ll");
        for construct in ["blockaddress(", "invoke ", " asm "] {
            assert_has(&folder.read("out.ll"), construct);
        }
        decisions(&folder)
    });
    assert_eq!(plain, debug);
    let [old, new] = ["mixed.ll", "out.ll"].map(|it| folder.succeed(&format!("lli-22 -O0 {it}")));
    assert_eq!(old.stdout.lines().count(), 65);
    assert_eq!(old.stdout, new.stdout);
}

#[test]
fn clang_unoptimized() {
    check_clang("-O0 -Xclang -disable-O0-optnone", "--cost ir");
}

#[test]
fn clang_optimized() {
    check_clang("-O3", "");
}

#[test]
fn clang_renumbered_for_an_older_llvm() {
    check_clang("-O3", "--cost ir --llvm-version 18");
}

#[test]
fn rustc_with_debug_information() {
    let folder = with_program("mixed.rs");
    for level in ["0", "3"] {
        folder.succeed(&format!("rustc -g -Copt-level={level} --emit=llvm-ir mixed.rs"));
        folder.succeed("peepsat opt mixed.ll --cost ir -o out.ll --report r.json");
        folder.verify("out.ll");
        assert_has(&folder.read("r.json"), ".rs:");
    }
}

#[test]
fn version_comes_from_the_ident_the_syntax_or_the_flag() {
    let ident = |text: &str| format!("!llvm.ident = !{{!0}}\n!0 = !{{!\"{text}\"}}\n");
    let newer_syntax = ident("clang version 15.0.0") + "declare void @f() memory(none)\n";
    let cases = [
        (String::new(), "", 22),
        ("declare void @f(i8*)\n".to_string(), "", 14),
        (ident("Debian clang version 16.0.6 (15)"), "", 16),
        (ident("rustc version 1.82.0 (f6e511eec 2024-10-15)"), "", 17),
        (newer_syntax, "", 16),
        (ident("clang version 22.1.0"), "--llvm-version 17", 17),
    ];
    for (text, flags, version) in cases {
        let folder = Folder::with(&[("in.ll", &text)]);
        folder.succeed(&format!("peepsat opt in.ll --report r.json {flags}"));
        assert_eq!(folder.json("r.json")["llvm_version"], version, "{text}");
    }
}

#[test]
fn bitcode_that_is_too_new_for_its_llvm_gets_a_note() {
    let text = "!llvm.ident = !{!0}\n!0 = !{!\"clang version 15.0.7\"}\n";
    let folder = Folder::with(&[("in.ll", text)]);
    let newest = folder.succeed("llvm-config-22 --bindir").stdout;
    for files in ["in.ll -o out.bc", "out.bc -o out.ll"] {
        let run = folder.succeed(&format!("peepsat opt {files} --llvm-bin {newest}"));
        assert_has(&run.stderr, "so LLVM 15 may reject the output");
    }
}

#[test]
fn typed_pointers_and_debug_calls_are_kept_and_numbers_have_no_gaps() {
    let text = "\
define i32 @f(i32* %0) {
  %2 = load i32, i32* %0
  %3 = xor i32 %2, 5
  call void @llvm.dbg.value(metadata i32 %3, metadata !0, metadata !DIExpression())
  %4 = xor i32 %3, 6
  %5 = load volatile i32, i32* %0
  ret i32 %4
}
declare void @llvm.dbg.value(metadata, metadata, metadata)
!0 = !{}
";
    let expected = "\
define i32 @f(i32* %0) {
  %2 = load i32, i32* %0
  call void @llvm.dbg.value(metadata i32 poison, metadata !0, metadata !DIExpression())
  %3 = xor i32 %2, 3
  %4 = load volatile i32, i32* %0
  ret i32 %3
}";
    assert_has(&Folder::with(&[("in.ll", text)]).succeed("peepsat opt in.ll").stdout, expected);
}
