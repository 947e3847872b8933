//! Vectors in the reports, in the other commands, and as bad input.

use itertools::Itertools;

use crate::{run, succeed};

const MODULE: &str = "\
define <2 x i8> @mixed(<2 x i8> %x) {
  %min = call <2 x i8> @llvm.umin.v2i8(<2 x i8> %x, <2 x i8> <i8 5, i8 9>)
  %left = sub <2 x i8> %x, %min
  ret <2 x i8> %left
}
define i8 @moved(<2 x i8> %x) {
  %swapped = shufflevector <2 x i8> %x, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  %lane = extractelement <2 x i8> %swapped, i32 0
  ret i8 %lane
}
";

#[test]
fn explain_names_the_scalar_rule_and_the_lanes() {
    let folder = tempfile::tempdir().unwrap();
    let rules = folder.path().join("my.rules");
    let rule = "(version 1)\n(rule my-sub-umin (sub ?x (umin ?x ?y)) => (usub.sat ?x ?y))";
    std::fs::write(&rules, rule).unwrap();
    let explain = format!("peepsat explain - --no-builtin-rules --rules {}", rules.display());
    let shown = succeed(&explain, MODULE);
    for part in ["rules:   my-sub-umin", "<i8 5, i8 9>)", "rules:   regrouping of lanes"] {
        assert!(shown.contains(part), "`{part}` is not in:\n{shown}");
    }
    let shared = MODULE.replace("  ret <2", "  store <2 x i8> %min, ptr null\n  ret <2");
    let why = succeed(&format!("{explain} --func mixed --rule my-sub-umin"), &shared);
    assert!(why.contains("%min is also used by `store"), "{why}");
}

#[test]
fn each_change_has_a_pair_that_is_proved() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("r.json");
    succeed(&format!("peepsat opt - --report {}", path.display()), MODULE);
    let report: serde_json::Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let changes = report["functions"].as_array().unwrap().iter().map(|it| &it["changes"][0]);
    let changes = changes.collect_vec();
    assert_eq!(changes[1]["found_by"], "lanes");
    for change in changes {
        succeed("peepsat verify -", change["pair"].as_str().unwrap());
    }
}

#[test]
fn discover_finds_a_scalar_rule_in_vector_code() {
    let module = "\
define <4 x i8> @f(<4 x i8> %x, <4 x i8> %y) {
  %either = or <4 x i8> %x, %y
  %both = and <4 x i8> %x, %y
  %r = sub <4 x i8> %either, %both
  ret <4 x i8> %r
}
";
    let folder = tempfile::tempdir().unwrap();
    let (input, session) = (folder.path().join("in.ll"), folder.path().join("session"));
    std::fs::write(&input, module).unwrap();
    let flags = format!("--no-builtin-rules --effort fast --session {}", session.display());
    succeed(&format!("peepsat discover {flags} {}", input.display()), "");
    let files = walkdir::WalkDir::new(session).into_iter().map(|it| it.unwrap().into_path());
    let rules = files.filter(|it| it.extension().is_some_and(|it| it == "rules"));
    let rules = rules.map(|it| std::fs::read_to_string(it).unwrap()).join("");
    assert!(rules.contains("=> (xor "), "{rules}");
}

#[test]
fn a_counterexample_shows_each_lane() {
    let pair = "\
define <2 x i8> @src(<2 x i8> %x) { ret <2 x i8> <i8 1, i8 poison> }
define <2 x i8> @tgt(<2 x i8> %x) { ret <2 x i8> zeroinitializer }";
    let (status, shown) = run("peepsat verify -", pair);
    assert!(status == 1 && shown.contains("; <0x01 (1), poison>"), "{shown}");
}

#[test]
fn malformed_vectors_are_refused_with_their_place() {
    for (instruction, message) in [
        ("add <2 x i8> %x, <i8 1, i8 2, i8 3>", "2:25: this constant needs 2 lanes"),
        ("add <2 x i8> %x, <i8 1, i16 2>", "2:32: expected `i8`"),
        ("add <3 x i8> %x, %x", "`%x` is not of type <3 x i8>"),
        ("zext <2 x i8> %x to <3 x i16>", "these types do not fit `zext`"),
        ("insertelement <2 x i8> %x, i16 0, i32 0", "do not fit `insertelement`"),
        ("shufflevector <2 x i8> %x, <2 x i8> %x, <1 x i32> <i32 4>", "do not fit `shufflevector`"),
    ] {
        let module =
            format!("define void @f(<2 x i8> %x) {{\n  %r = {instruction}\n  ret void\n}}");
        let (status, error) = run("peepsat opt -", &module);
        assert!(status == 2 && error.contains(message), "{instruction}\n{error}");
    }
}
