//! A user's rules on the intrinsics, and `verify` on functions that call them.

use assert_cmd::Command;
use tempfile::TempDir;

use crate::support::{bodies, module, run};

/// A field of a field is one field.
const NESTED: &str = "(rule nested-fields (amdgcn.ubfe (amdgcn.ubfe (: ?x i32) 4 16) 8 4) \
    => (amdgcn.ubfe ?x OFFSET 4))";
const FIELDS: &str = "%v = call i32 @.ubfe.i32(i32 %a, i32 4, i32 16); \
    %r = call i32 @.ubfe.i32(i32 %v, i32 8, i32 4); ret i32 %r";

/// Writes `text` into a file called `name`, and gives its path.
fn file(folder: &TempDir, name: &str, text: &str) -> String {
    let path = folder.path().join(name);
    std::fs::write(&path, text).unwrap();
    path.display().to_string()
}

fn status(args: &[&str]) -> (Option<i32>, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_peepsat")).args(args).output().unwrap();
    (output.status.code(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
}

#[test]
fn a_rule_on_an_intrinsic_verifies_and_fires() {
    let folder = TempDir::new().unwrap();
    let rules = |offset| {
        file(&folder, "my.rules", &format!("(version 1) {}", NESTED.replace("OFFSET", offset)))
    };
    assert_eq!(status(&["verify", &rules("8")]).0, Some(1));
    let (rules, input) = (rules("12"), module("", [FIELDS]));
    assert!(run(&format!("peepsat verify {rules}"), "").0.contains("nested-fields: proved"));
    let optimized =
        |flags: &str| bodies(&run(&format!("peepsat opt - --cost ir {flags}"), &input).0);
    assert!(!optimized("")[0].contains("(i32 %a, i32 12, i32 4)"));
    assert!(optimized(&format!("--rules {rules}"))[0].contains("ubfe.i32(i32 %a, i32 12, i32 4)"));
    let explained = run(&format!("peepsat explain - --cost ir --rules {rules}"), &input).0;
    assert!(explained.contains("nested-fields"), "{explained}");
    let found = run(&format!("peepsat match {rules} {}", file(&folder, "in.ll", &input)), "").0;
    assert!(found.contains("nested-fields") && found.contains("case0"), "{found}");
}

#[test]
fn a_rule_on_the_wave_is_checked_under_every_mask_and_size() {
    let folder = TempDir::new().unwrap();
    let rules = |rule: &str| file(&folder, "my.rules", &format!("(version 1) (rule mine {rule})"));
    for wrong in ["(amdgcn.readfirstlane (: ?x i32)) => ?x", "(amdgcn.mbcnt.hi ?m ?x) => ?x"] {
        let (code, text) = status(&["verify", &rules(wrong)]);
        assert_eq!(code, Some(1), "{text}");
    }
    let (code, text) = status(&["verify", &rules("(amdgcn.kill ?x) => ?x")]);
    assert!(code == Some(2) && text.contains("a rule cannot name"), "{text}");
    let rules = rules("(amdgcn.readlane (: ?x i32) (or ?i 64)) => (amdgcn.readlane ?x ?i)");
    assert!(run(&format!("peepsat verify {rules}"), "").0.contains("mine: proved"));
    let body = "%i = or i32 %uniform, 64; %r = call i32 @.readlane.i32(i32 %a, i32 %i); ret i32 %r";
    let output = run(&format!("peepsat opt - --cost ir --rules {rules}"), &module("", [body])).0;
    assert!(output.contains("(i32 %a, i32 %uniform)"), "{output}");
}

#[test]
fn no_other_target_gets_an_intrinsic() {
    let input = "define i32 @f(i32 %x, i32 %o, i32 %s) {
      %v = lshr i32 %x, %o
      %w = shl i32 1, %s
      %m = add i32 %w, -1
      %r = and i32 %v, %m
      ret i32 %r
    }";
    let output = |triple: &str| run(&format!("peepsat opt - --mtriple {triple}"), input).0;
    assert!(output("amdgcn").contains("amdgcn.ubfe") && !output("x86_64").contains("amdgcn"));
}

#[test]
fn verify_knows_the_operators_as_the_processor_has_them() {
    let folder = TempDir::new().unwrap();
    let field = "%r = call i32 @.ubfe.i32(i32 %a, i32 20, i32 12); ret i32 %r";
    let median = "%r = call float @.fmed3.f32(float SNAN, float %x, float 2.0); ret float %r";
    let pack = "%r = call <2 x i16> @.cvt.pk.u16(i32 70000, i32 7); ret <2 x i16> %r";
    let ieee = "\"target-cpu\"=\"gfx1030\"";
    for (attributes, before, after, code) in [
        ("", field, "%r = lshr i32 %a, 20; ret i32 %r", 0),
        ("", field, "%r = ashr i32 %a, 20; ret i32 %r", 1),
        (
            "",
            pack,
            "%r = insertelement <2 x i16> splat (i16 -1), i16 7, i32 1; ret <2 x i16> %r",
            0,
        ),
        (ieee, median, "ret float 2.0", 0),
        ("\"target-cpu\"=\"gfx1200\"", median, "ret float 2.0", 1),
    ] {
        let text = |body: &str| module(attributes, [body]);
        let [before, after] =
            [("a.ll", before), ("b.ll", after)].map(|it| file(&folder, it.0, &text(it.1)));
        let (status, text) = status(&["verify", &before, &after]);
        assert_eq!(status, Some(code), "{text}");
    }
}
