//! The comparison by execution sees a miscompile of each kind, and accepts its repair.

use fastrand::Rng;

use crate::generate::DECLARATIONS;
use crate::interpret::{Function, Module};
use crate::refines::{Pair, Tally};

#[test]
fn miscompiles_of_memory_are_seen_and_their_repairs_are_not() {
    let cases = include_str!("traps.txt").split("\n# ").skip(1);
    let wrong: Vec<String> = cases.flat_map(misjudged).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// The versions of one case that get another verdict than their label.
fn misjudged(case: &str) -> Vec<String> {
    let mut sections = case.split("\n: ");
    let (title, head) = sections.next().unwrap().split_once('\n').unwrap();
    let (head, signature) = head.rsplit_once('\n').unwrap_or(("", head));
    let sections: Vec<(&str, &str)> = sections.map(|it| it.split_once('\n').unwrap()).collect();
    assert!(
        ["wrong", "right"].iter().all(|label| sections.iter().any(|it| it.0 == *label)),
        "{title}"
    );
    let define = |it: &(&str, &str)| format!("define {signature} {{\nentry:\n{}\n}}\n", it.1);
    let text = format!("{head}\n{DECLARATIONS}{}", sections.iter().map(define).collect::<String>());
    let module = Module::read(&text);
    let judge = |at: usize| {
        let [old, new] = [0, at].map(|at| Function::read(module.definitions[at], &module));
        let (pair, mut tally) = (Pair { old, new, must_hang: true }, Tally::default());
        let fault = (0..3).find_map(|seed| pair.fault(&mut Rng::with_seed(seed), &mut tally));
        match (sections[at].0, fault) {
            ("right", None) if tally.matched > 0 => None,
            ("wrong", Some(_)) => None,
            (label, fault) => Some(format!("{title}: version {at} is {label}: {fault:?}")),
        }
    };
    (1..sections.len()).filter_map(judge).collect()
}
