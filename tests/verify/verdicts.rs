//! The pairs in `pairs/`, each with the verdicts that its `; expect:` line gives.

use std::io::Write;
use std::process::{Command, Stdio};

use itertools::Itertools;

use crate::{fixture, verify};

const FILES: [&str; 4] = ["calls", "choices", "control", "lockstep"];

#[test]
fn every_pair_gets_its_verdict() {
    for (file, (mode, flag)) in
        FILES.iter().cartesian_product(["--disable-undef-input", "--undef"].iter().enumerate())
    {
        let text = fixture(&format!("pairs/{file}.ll"));
        let expectations = text.lines().filter_map(|line| line.strip_prefix("; expect: "));
        let report = verify(&[&text], &["--json", flag]).json();
        for (expected, result) in expectations.zip_eq(report["results"].as_array().unwrap()) {
            let expected = expected.split(' ').nth(mode).unwrap();
            assert_eq!(result["verdict"], expected, "{file} {flag}: {result:#}");
        }
    }
}

#[test]
fn output_is_the_same_for_any_number_of_threads() {
    let text = fixture("pairs/choices.ll");
    assert_eq!(verify(&[&text], &["-j1"]).out, verify(&[&text], &["-j4"]).out);
}

#[test]
fn cvc5_agrees_with_the_emitted_queries() {
    for file in FILES {
        let scripts = verify(&[&fixture(&format!("pairs/{file}.ll"))], &["--emit-smt", "-"]).out;
        let expected =
            scripts.lines().filter_map(|it| it.strip_prefix("; expected: ")).collect_vec();
        assert!(expected.len() > 5, "{file}");
        let solver = Command::new("cvc5")
            .args(["--lang", "smt2"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn();
        let mut solver = solver.expect("this test needs cvc5 on PATH");
        solver.stdin.take().unwrap().write_all(scripts.as_bytes()).unwrap();
        let answers = String::from_utf8(solver.wait_with_output().unwrap().stdout).unwrap();
        assert_eq!(answers.lines().collect_vec(), expected, "{file}");
    }
}
