//! The flags, streams and files of `peepsat opt`.

use serde_json::json;

use crate::support::{FOLDS, Folder, STAYS, assert_has, in_project};

const FOLDED: &str = "%left = call i8 @llvm.usub.sat.i8(i8 %x, i8 %y)";

#[test]
fn module_goes_to_stdout_and_summary_to_stderr() {
    let run = Folder::with(&[("in.ll", FOLDS)]).succeed("peepsat opt in.ll");
    let expected = format!(
        "define i8 @folds(i8 %x, i8 %y) {{\n  {FOLDED}\n  ret i8 %left\n}}\n\n\
         declare i8 @llvm.usub.sat.i8(i8, i8)\n"
    );
    assert_eq!(run.stdout, expected);
    assert!(run.stderr.starts_with("in.ll: 1 proved change; 3 -> 2 instructions\n"));
}

#[test]
fn example_has_folds_that_llvm_misses() {
    let example = std::fs::read_to_string(in_project("examples/minmax.ll")).unwrap();
    let folder = Folder::with(&[("in.ll", &example)]);
    folder.succeed("opt-22 -O3 -S in.ll -o llvm.ll");
    let [ours, llvm] = ["in.ll", "llvm.ll"].map(|input| {
        folder.succeed(&format!("peepsat opt {input} --report r.json"));
        folder.json("r.json")["totals"].take()
    });
    assert_eq!(llvm["instructions_before"], ours["instructions_before"]);
    assert_eq!([&ours["changes"], &ours["instructions_after"]], [2, 3]);
}

#[test]
fn dash_is_standard_input() {
    let run = Folder::with(&[]).pipe("peepsat opt -", FOLDS.as_bytes());
    assert_has(&run.stdout, FOLDED);
    assert_has(&run.stderr, "<stdin>: 1 proved change");
}

#[test]
fn output_may_replace_the_input() {
    let folder = Folder::with(&[("in.ll", FOLDS)]);
    assert_eq!(folder.succeed("peepsat opt in.ll -o in.ll").stdout, "");
    assert_has(&folder.read("in.ll"), FOLDED);
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 1);
}

#[test]
fn unchanged_text_comes_back_byte_for_byte() {
    let folder = Folder::with(&[]);
    let text = [b"; Latin-1: \xe9\n", STAYS.as_bytes()].concat();
    folder.write("in.ll", &text);
    folder.succeed("peepsat opt in.ll -o out.ll");
    assert_eq!(folder.bytes("out.ll"), text);
    folder.write("in.ll", [&text, FOLDS.as_bytes()].concat());
    folder.succeed("peepsat opt in.ll -o out.ll");
    assert!(folder.bytes("out.ll").starts_with(&text));
}

#[test]
fn summary_says_why_nothing_changed() {
    let text =
        format!("{STAYS}define fp128 @h(fp128 %x) {{\n %y = fneg fp128 %x\n ret fp128 %y\n}}");
    let run = Folder::with(&[("in.ll", &text)]).succeed("peepsat opt in.ll");
    assert_has(&run.stderr, "no proved change");
    assert_has(&run.stderr, "regions seen 1, candidates 0, refuted 0, out of budget 0, unmodelled");
}

#[test]
fn summary_owns_up_to_removing_unused_code() {
    let text = "define i8 @f(i8 %x) {\n  %unused = add i8 %x, 1\n  ret i8 %x\n}\n";
    let run = Folder::with(&[("in.ll", text)]).succeed("peepsat opt in.ll");
    assert_has(&run.stderr, "only unused code removed; 2 -> 1 instructions");
}

#[test]
fn line_ends_and_indents_are_kept_and_change_no_decision() {
    let names = std::fs::read_to_string(in_project("tests/opt/files/names.ll")).unwrap();
    let folder = Folder::with(&[("in.ll", &names)]);
    let clean = folder.succeed("peepsat opt in.ll").stdout;
    for (old, new) in [("\n", "\r\n"), ("\n", "\r"), ("\n  ", "\n\t")] {
        folder.write("in.ll", names.replace(old, new));
        assert_eq!(folder.succeed("peepsat opt in.ll").stdout, clean.replace(old, new), "{new:?}");
    }
}

#[test]
fn byte_order_mark_is_dropped_since_llvm_rejects_it() {
    let folder = Folder::with(&[("in.ll", &format!("\u{feff}{STAYS}"))]);
    assert_eq!(folder.run("opt-22 -disable-output in.ll").status, Some(1));
    assert_eq!(folder.succeed("peepsat opt in.ll").stdout, STAYS);
}

#[test]
fn bitcode_goes_in_and_out() {
    let folder = Folder::with(&[("in.ll", FOLDS)]);
    folder.succeed("llvm-as-22 in.ll -o in.bc");
    assert_has(&folder.pipe("peepsat opt -", &folder.bytes("in.bc")).stdout, FOLDED);
    folder.succeed("peepsat opt in.bc -o out.bc");
    assert_has(&folder.succeed("llvm-dis-22 out.bc -o -").stdout, FOLDED);
}

#[test]
fn text_needs_no_llvm_and_bitcode_says_what_it_lacks() {
    let folder = Folder::with(&[("in.ll", FOLDS)]);
    assert_has(&folder.succeed("peepsat opt in.ll --llvm-bin .").stdout, FOLDED);
    assert_has(&folder.refuse("peepsat opt in.ll --llvm-bin . -o out.bc"), "llvm-as");
}

#[test]
fn func_selects_by_glob_or_by_name() {
    let text = ["one", "two", "\"a[0]\""].map(|name| FOLDS.replace("folds", name)).concat();
    let folder = Folder::with(&[("in.ll", &text)]);
    let folds = |flags: &str| {
        folder.succeed(&format!("peepsat opt in.ll {flags}")).stdout.matches(FOLDED).count()
    };
    let counts = ["", "--func t*", "--func @one --func two", "--func a[0]"].map(folds);
    assert_eq!(counts, [3, 1, 2, 1]);
    let run = folder.succeed("peepsat opt in.ll --func three");
    assert_eq!(run.stdout, text);
    assert_has(&run.stderr, "no function matches --func three");
}

#[test]
fn cost_follows_the_target_and_the_function() {
    let small = FOLDS.replace("folds", "small").replace(") {", ") optsize {");
    let text = format!("{FOLDS}{small}");
    let with_triple = format!("target triple = \"aarch64-linux-gnu\"\n{text}");
    let folder = Folder::with(&[("none.ll", &text), ("arm.ll", &with_triple)]);
    let check = |args: &str, expected: [&[&str]; 2]| {
        folder.succeed(&format!("peepsat opt {args} --report r.json"));
        for (index, words) in expected.into_iter().enumerate() {
            let model = folder.json("r.json")["functions"][index]["cost_model"].to_string();
            words.iter().for_each(|word| assert_has(&model, word));
        }
    };
    check("none.ll", [&["\"ir\""]; 2]);
    check("arm.ll", [&["aarch64", "speed"], &["aarch64", "size"]]);
    check("arm.ll --cost ir", [&["\"ir\""]; 2]);
    check("arm.ll --cost size --mtriple x86_64 --mcpu x86-64-v3", [&["x86-64-v3", "size"]; 2]);
    check("arm.ll --mattr +cssc", [&["cssc"]; 2]);
}

#[test]
fn report_holds_each_change_with_its_evidence() {
    let folder = Folder::with(&[("in.ll", &format!("{STAYS}{FOLDS}"))]);
    folder.succeed("peepsat opt in.ll --report r.json --prover z3");
    let report = folder.json("r.json");
    assert_eq!([&report["version"], &report["file"]], [&json!(1), &json!("in.ll")]);
    assert_eq!(report["llvm_version"], 22);
    let totals = ["instructions_before", "instructions_after", "changes", "out_of_budget"];
    assert_eq!(totals.map(|field| report["totals"][field].clone()), [5, 4, 1, 0].map(|n| json!(n)));
    assert_eq!(report["functions"][0]["changes"], json!([]));
    let function = &report["functions"][1];
    assert_eq!([&function["name"], &function["line"]], [&json!("folds"), &json!(4)]);
    let rules = &function["changes"][0]["rules"];
    assert!(rules[0].is_string());
    let expected = json!([{
        "root": "%left",
        "source": null,
        "before": ["%min = call i8 @llvm.umin.i8(i8 %x, i8 %y)", "%left = sub i8 %x, %min"],
        "after": [FOLDED],
        "instructions_saved": 1,
        "heat": 1.0,
        "result": "%left",
        "pair": format!(
            "{}\ndefine i8 @tgt(i8 %x, i8 %y) {{\n  {FOLDED}\n  ret i8 %left\n}}\n",
            FOLDS.replace("@folds", "@src")
        ),
        "dropped_flags": [],
        "found_by": "rules",
        "rules": rules,
        "cost_before": 2.0,
        "cost_after": 1.004,
        "verdict": "proved",
        "proved_by": "z3",
    }]);
    assert_eq!(function["changes"], expected);
}

#[test]
fn report_and_output_give_new_values_the_same_names() {
    let folder = Folder::with(&[]);
    std::fs::copy(in_project("tests/opt/files/names.ll"), folder.path("in.ll")).unwrap();
    let output = folder.succeed("peepsat opt in.ll --func new_names* --report r.json").stdout;
    let report = folder.json("r.json");
    let after = report["functions"][0]["changes"][0]["after"].as_array().unwrap();
    assert_eq!(after.len(), 2);
    after.iter().for_each(|line| assert_has(&output, line.as_str().unwrap()));
}

#[test]
fn two_jobs_give_the_bytes_of_one() {
    let mut rng = fastrand::Rng::with_seed(7);
    let mut text = crate::generate::DECLARATIONS.to_string();
    for (n, family) in (0..40).zip(crate::generate::FAMILIES.into_iter().cycle()) {
        text +=
            &crate::generate::function(&format!("f{n}"), family, Default::default(), &mut rng).text;
    }
    let folder = Folder::with(&[("in.ll", &text)]);
    let [one, two] = [1, 2].map(|jobs| {
        let run = folder.succeed(&format!("peepsat opt in.ll -j{jobs} --report r.json"));
        (run.stdout, run.stderr, folder.read("r.json"))
    });
    assert_ne!(one.0, text);
    assert_eq!(one, two);
}

#[test]
fn library_call_does_the_same_job() {
    let run = Folder::with(&[("in.ll", FOLDS)]).succeed("peepsat opt in.ll");
    let optimized = peepsat::optimize("in.ll", FOLDS.as_bytes(), &Default::default()).unwrap();
    assert_eq!(optimized.text, run.stdout.as_bytes());
    assert_eq!(optimized.report.totals.changes, 1);
}

#[test]
fn closed_pipe_is_no_crash() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let folder = Folder::with(&[("in.ll", FOLDS)]);
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_peepsat"));
    command.args(["opt", "in.ll", "-o", "out.ll"]).current_dir(folder.path(""));
    assert_eq!(command.stderr(writer).status().unwrap().code(), Some(0));
}
