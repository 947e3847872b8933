//! What the targets in `fuzz/` run. It is no part of the library's interface.
//!
//! Invariant: no input makes these functions panic.

use std::hint::black_box;
use std::sync::LazyLock;
use std::time::Duration;

use indicatif::ProgressBar;

use crate::ir::{BlockId, Dialect, Edits, Module, write_module};
use crate::optimize::{Engine, Job, Options};
use crate::rules::RuleSet;
use crate::verify::{self, Names, Verdict, verify_pairs};

const VERIFY_TIME: Duration = Duration::from_millis(100);

/// Reads all that any command reads of a module, and writes it back.
pub fn ir(text: &[u8]) {
    let Ok(module) = Module::parse("fuzz.ll", text) else { return };
    let (dialect, mut edits) = (Dialect::of(&module), Vec::new());
    for definition in &module.definitions {
        let Ok(function) = module.function(definition) else { return };
        black_box(module.interface_of(definition));
        let blocks = (0..function.blocks.len() as u32).map(BlockId);
        for id in blocks.flat_map(|block| function.instructions(block)) {
            black_box((function.source_text(id), function.outline(id), function.source_place(id)));
        }
        edits.push(Edits::of(&function, dialect));
    }
    // Only missing declarations may be added.
    assert!(write_module(&module, edits).starts_with(module.text), "the text was changed");
}

/// Reads rules, and gives them widths as the matcher does.
pub fn rules(text: &[u8]) {
    let mut set = RuleSet::default();
    if set.read("fuzz.rules", text).is_err() {
        return;
    }
    for rule in set.rules().iter().take(8) {
        for free in [1, 8, 32, 128] {
            let widths: Vec<u32> = rule.classes.iter().map(|it| it.unwrap_or(free)).collect();
            black_box(rule.instantiate(&widths));
        }
    }
}

/// Optimizes a module. What comes out of a valid one must be readable again.
pub fn opt(text: &[u8]) {
    static ENGINE: LazyLock<Engine> =
        LazyLock::new(|| Engine::new(&Options::default()).expect("no file is read"));
    let Ok(module) = Module::parse("fuzz.ll", text) else { return };
    let Ok(job) = Job::new(&module, &ENGINE.options) else { return };
    ENGINE.make_room();
    let Ok(results) = job.run(&ENGINE, &ProgressBar::hidden()) else { return };
    let text = job.finish(results).text;
    let Ok(()) = module.validate() else { return };
    let module = Module::parse("output.ll", &text).expect("the output is a module");
    for definition in &module.definitions {
        module.function(definition).expect("the output has well-formed functions");
    }
}

/// Checks the last function of a valid module against the first. None may be refuted by itself.
pub fn verify(text: &[u8]) {
    let Ok(module) = Module::parse("fuzz.ll", text) else { return };
    let (Ok(()), [first, ..], [.., last]) =
        (module.validate(), &module.definitions[..], &module.definitions[..])
    else {
        return;
    };
    let names = Names { source: Some(&first.name), target: Some(&last.name) };
    let options = verify::Options { timeout: Some(VERIFY_TIME), ..Default::default() };
    let Ok(report) = verify_pairs(&module, names, options) else { return };
    let is_refuted = report.verdicts().any(|it| matches!(it, Verdict::Refuted { .. }));
    assert!(first.name != last.name || !is_refuted, "a function does not refine itself");
    black_box(report.to_string());
}
