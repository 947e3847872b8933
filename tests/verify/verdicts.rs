//! The pairs in `pairs/`, each with the verdicts that its `; expect:` line gives.

use itertools::Itertools;

use crate::{fixture, verify};

const FILES: [&str; 6] = ["calls", "choices", "control", "floats", "lockstep", "vectors"];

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
    let emit = |file| verify(&[&fixture(&format!("pairs/{file}.ll"))], &["--emit-smt", "-"]).out;
    let scripts = FILES.map(emit);
    let mut confirmed = 0;
    for script in scripts.iter().flat_map(|it| it.split("(reset)")) {
        let expected = script.lines().find_map(|it| it.strip_prefix("; expected: ")).unwrap();
        let solver = duct::cmd!("cvc5", "--lang=smt2", "--rlimit-per=20000").stdin_bytes(script);
        // At its limit cvc5 says "unknown" or aborts.
        let answer = solver.stderr_null().unchecked().read().expect("cvc5 is on PATH");
        if answer == "sat" || answer == "unsat" {
            assert_eq!(answer, expected, "{script}");
            confirmed += 1;
        }
    }
    assert!(confirmed >= 70, "cvc5 confirmed only {confirmed} queries");
}
