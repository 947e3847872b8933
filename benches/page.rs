//! Times `report.html` in Chromium, with 100,000 changes or more, and prints the figures as Markdown.
//!
//! The run is of copies of the folder that `PEEPSAT_BENCH` names. The status is 1 if the page takes
//! longer than `GOAL` to be usable.

#[expect(dead_code, reason = "the driver is shared with the tests")]
#[path = "../tests/batch/browser.rs"]
mod browser;

use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use browser::Browser;

const CHANGES: u64 = 100_000;
const GOAL: Duration = Duration::from_secs(2);
const ROUNDS: usize = 5;
const PAINTED: &str = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))";

type Step = (&'static str, fn(&mut Browser));

const STEPS: [Step; 7] = [
    ("list the changes", |it| it.click("nav a", "Changes")),
    ("open a change", |it| it.click(".row", "")),
    ("sort by function", |it| it.click("th button", "function")),
    ("list the patterns", |it| it.click("nav a", "Patterns")),
    ("list the functions", |it| it.click("nav a", "Functions")),
    ("first search", |it| _ = it.search("xor i32")),
    ("next search", |it| _ = it.search("zext")),
];

fn run(command: &mut Command) {
    assert!(command.status().is_ok_and(|it| it.success()), "{command:?} failed");
}

/// Adds the copies `copies` of `corpus` to the run in `folder`, and returns how many changes it has.
fn grow(folder: &Path, corpus: &str, copies: std::ops::Range<u64>) -> u64 {
    for copy in copies {
        run(Command::new("cp").args(["-rL", corpus]).arg(folder.join(format!("in/{copy}"))));
    }
    let batch = "batch in --out out --dry-run --cost ir --effort fast".split(' ');
    run(Command::new(env!("CARGO_BIN_EXE_peepsat")).args(batch).current_dir(folder));
    let summary = std::fs::read(folder.join("out/summary.json")).unwrap();
    let summary: serde_json::Value = serde_json::from_slice(&summary).unwrap();
    summary["totals"]["changes"].as_u64().filter(|&it| it > 0).expect("the corpus has no change")
}

fn median(browser: &mut Browser, page: &Path) -> Vec<Duration> {
    let mut times = vec![Vec::new(); STEPS.len() + 1];
    for _ in 0..ROUNDS {
        for (at, own) in times.iter_mut().enumerate() {
            let started = Instant::now();
            match at.checked_sub(1) {
                None => browser.open(page, ""),
                Some(step) => STEPS[step].1(browser),
            }
            browser.eval(PAINTED);
            own.push(started.elapsed());
        }
    }
    times.iter_mut().map(|own| *own.select_nth_unstable(ROUNDS / 2).1).collect()
}

fn main() -> ExitCode {
    let corpus = std::env::var("PEEPSAT_BENCH").unwrap_or_else(|_| "tests/opt/files".into());
    let scratch = tempfile::tempdir().unwrap();
    let (folder, page) = (scratch.path(), scratch.path().join("out/report.html"));
    std::fs::create_dir(folder.join("in")).unwrap();
    let in_one = grow(folder, &corpus, 0..1);
    let changes = grow(folder, &corpus, 1..CHANGES.div_ceil(in_one));
    let times = median(&mut Browser::start(), &page);
    println!("{changes} changes, {:.1} MB\n", page.metadata().unwrap().len() as f64 / 1e6);
    println!("| step | milliseconds |\n|---|---|");
    for (name, time) in ["open the page"].into_iter().chain(STEPS.map(|it| it.0)).zip(&times) {
        println!("| {name} | {} |", time.as_millis());
    }
    ExitCode::from(u8::from(times[0] > GOAL))
}
