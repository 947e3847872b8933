//! `verify --passes`, with LLVM's `opt` and with one that has a fault.

use std::os::unix::fs::PermissionsExt;

use tempfile::TempDir;

use crate::{Run, verify};

const MODULE: &str = r#"@count = global i32 0
declare void @note(i32)

define i32 @other(i32 %x) {
  %y = add i32 %x, 0
  ret i32 %y
}

define i32 @mixed(i32 noundef %a, i32 noundef %b, i1 noundef %c) nounwind {
entry:
  %sum = add i32 %a, %b
  call void @note(i32 %sum)
  br i1 %c, label %halve, label %done
halve:
  %mask = xor i32 %sum, 85
  %half = udiv i32 %mask, 4
  %more = mul i32 %half, %b
  br label %done
done:
  %result = phi i32 [ %more, %halve ], [ %sum, %entry ]
  ret i32 %result
}
"#;

/// A folder with an `opt` whose output goes through `sed` when its arguments match `pattern`.
fn faulty_opt(pattern: &str, edit: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    let script = format!(
        "#!/bin/sh\ncase \"$*\" in\n{pattern}) opt-22 \"$@\" | sed '{edit}';;\n\
         *) exec opt-22 \"$@\";;\nesac\n"
    );
    // Another thread's child could inherit a file that is open for writing, and make it busy.
    let path = folder.path().join("opt");
    duct::cmd!("tee", &path).stdin_bytes(script).stdout_null().run().unwrap();
    std::fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
    folder
}

fn with_opt(folder: &TempDir, flags: &[&str]) -> Run {
    verify(&[MODULE], &[&["--llvm-bin", folder.path().to_str().unwrap()], flags].concat())
}

#[test]
fn each_pass_of_a_right_pipeline_is_proved() {
    let pipeline =
        "--passes=function(instsimplify,loop-mssa(licm),instcombine<no-verify-fixpoint>)";
    let run = verify(&[MODULE], &[pipeline]);
    run.expect(0, &["pass 1, instsimplify: 1 proved", "pass 3, instcombine: 1 proved", "3 passes"]);
    let report = verify(&[MODULE], &[pipeline, "--json", "--func=mixed"]).json();
    assert_eq!(report["passes"][1]["pipeline"], "function(loop-mssa(licm))");
    assert_eq!(report["results"].as_array().unwrap().len(), 1);
    assert_eq!(report["results"][0]["pass"], 2);
}

#[test]
fn a_preset_is_split_into_its_passes() {
    let module = "define i8 @f(i8 %x) {\n%y = mul i8 %x, 4\nret i8 %y\n}";
    let run = verify(&[module], &["--passes=default<O1>"]);
    assert!(
        run.out.contains(", instcombine: 1 proved") && run.out.contains("0 refuted"),
        "{}",
        run.out
    );
}

#[test]
fn the_first_wrong_pass_is_named_and_its_function_cut_down() {
    let opt = faulty_opt("*instcombine*", "s/= lshr/= ashr/");
    let pipeline = "--passes=instsimplify,instcombine<no-verify-fixpoint>,simplifycfg";
    let run = with_opt(&opt, &[pipeline, "--emit-pair=-"]);
    run.expect(1, &["Pass 2, instcombine, is the first to go wrong, in @mixed.", "2 passes"]);
    let bodies: Vec<_> = run.out.lines().filter(|it| it.starts_with("  ")).collect();
    assert!(
        bodies.len() == 4 && bodies[0].contains("udiv") && bodies[2].contains("ashr"),
        "{bodies:?}"
    );
    assert!(!run.out.contains("@note") && !run.out.contains("@other"), "{}", run.out);
    verify(&[&run.out], &[]).expect(1, &["@src => @tgt: refuted"]);
    let culprit = &with_opt(&opt, &[pipeline, "--json"]).json()["culprit"];
    assert_eq!((&culprit["pass"], &culprit["result"]["verdict"]), (&1.into(), &"refuted".into()));
}

#[test]
fn a_fault_that_needs_the_passes_together_is_found() {
    let opt = faulty_opt("*instsimplify,instcombine*", "s/= lshr/= ashr/");
    let run = with_opt(&opt, &["--passes=instsimplify,instcombine<no-verify-fixpoint>"]);
    run.expect(
        1,
        &["pass 2, instcombine: 1 proved", "the whole pipeline, is the first to go wrong"],
    );
}

#[test]
fn a_pass_that_knows_all_callers_is_not_blamed() {
    let module = "define internal i8 @next(i8 %x) {\n%y = add i8 %x, 1\nret i8 %y\n}\n\
                  define i8 @main() {\n%r = call i8 @next(i8 3)\nret i8 %r\n}";
    verify(&[module], &["--passes=ipsccp"]).expect(3, &["@next: unknown", "0 refuted"]);
}

#[test]
fn bad_usage_is_status_two() {
    verify(&[MODULE], &["--passes=instcombin"]).expect(2, &["unknown pass name 'instcombin'"]);
    verify(&[MODULE, MODULE], &["--passes=dce"]).expect(2, &["--passes takes one module"]);
    verify(&[MODULE], &["--passes=dce", "--func=gone"]).expect(2, &["does not define `@gone`"]);
    verify(&[MODULE], &["--passes=dce", "--emit-pair=0.ll"]).expect(2, &["is an input"]);
}
