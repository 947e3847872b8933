//! Random programs full of ladders, blends and chains of lanes, through `opt` and `verify`.

mod generate;

use fastrand::Rng;
use itertools::Itertools;

use self::generate::Elements;
use crate::generate::DECLARATIONS;
use crate::interpret::{Function, Module};
use crate::refines::{Pair, Tally};
use crate::support::Folder;

const FUNCTIONS: usize = 50;

#[test]
fn optimized_programs_refine_their_originals() {
    for (seed, (elements, cost)) in (0..).zip([
        (Elements::Integers, "--cost ir"),
        (Elements::Floats, "--cost ir"),
        (Elements::Integers, "--cost size --mtriple x86_64"),
        (Elements::Integers, "--cost speed --mtriple aarch64"),
    ]) {
        let (folder, mut rng) = optimized(seed, elements, cost);
        let [old, new] = ["in.ll", "out.ll"].map(|name| functions(&folder.read(name)));
        let changed = old.iter().zip_eq(&new).filter(|(old, new)| old != new).collect_vec();
        assert!(changed.len() * 4 > FUNCTIONS, "{cost}: only {} changed", changed.len());
        for (old, new) in changed {
            assert_eq!(fault(old, new, &mut rng), None, "{cost}\n{old}{new}");
        }
    }
}

/// Many of the targets are broken by a small edit.
#[test]
fn verify_proves_no_pair_that_differs_when_run() {
    const EDITS: [(&str, &str); 6] = [
        ("i32 1,", "i32 0,"),
        ("i32 0,", "i32 poison,"),
        ("%p0", "%p1"),
        ("= add <", "= add nuw <"),
        ("i64 0", "i64 1"),
        ("%p2", "%p3"),
    ];
    let (folder, mut rng) = optimized(4, Elements::Nibbles, "--cost ir");
    let edit = |line: &str| {
        let (old, new) = EDITS[rng.usize(..EDITS.len())];
        if line.starts_with("  ") { line.replacen(old, new, 1) } else { line.to_string() }
    };
    folder.write("edited.ll", folder.read("out.ll").lines().map(edit).join("\n") + "\n");
    let [old, new, edited] = ["in.ll", "out.ll", "edited.ll"].map(|it| functions(&folder.read(it)));
    let report = folder.run("peepsat verify --json in.ll edited.ll").stdout;
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    let results = report["results"].as_array().unwrap();
    for result in results {
        let at: usize = result["source"].as_str().unwrap()[1..].parse().unwrap();
        let (verdict, fault) = (&result["verdict"], fault(&old[at], &edited[at], &mut rng));
        assert!(verdict != "proved" || fault.is_none(), "{}{}{fault:?}", old[at], edited[at]);
        assert!(verdict != "refuted" || edited[at] != new[at], "{}{}", old[at], new[at]);
    }
    let counts = results.iter().map(|it| it["verdict"].as_str().unwrap()).counts();
    assert!(counts["proved"] >= 15 && counts["refuted"] >= 5, "{counts:?}");
}

/// A folder with `in.ll` and `out.ll`.
fn optimized(seed: u64, elements: Elements, cost: &str) -> (Folder, Rng) {
    let mut rng = Rng::with_seed(seed);
    let texts = (0..FUNCTIONS).map(|at| generate::function(&format!("f{at}"), &mut rng, elements));
    let folder = Folder::with(&[("in.ll", &format!("{DECLARATIONS}{}", { texts }.join("")))]);
    folder.succeed(&format!("peepsat opt in.ll -o out.ll {cost}"));
    folder.verify("out.ll");
    (folder, rng)
}

fn functions(module: &str) -> Vec<String> {
    let text = |rest: &str| format!("define {}\n}}\n", rest.split_once("\n}").unwrap().0);
    module.split("define ").skip(1).map(text).collect()
}

fn fault(old: &str, new: &str, rng: &mut Rng) -> Option<String> {
    let [old, new] = [old, new].map(|text| Function::read(text, &Module::default()));
    Pair { old, new, must_hang: true }.fault(rng, &mut Tally::default())
}
