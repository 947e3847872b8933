//! Runs the commands that the README and the manual show, and follows their links.

mod project;

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use project::Project;

/// These build or test this very checkout. `scripts/try-install` and `.ci/run` run them.
const RUN_ELSEWHERE: [&str; 2] = ["cargo install --locked --path .", "scripts/test"];

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(root().join("docs")).unwrap().map(|it| it.unwrap().path());
    let docs = docs.filter(|it| it.extension().is_some_and(|it| it == "md")).sorted();
    [root().join("README.md")].into_iter().chain(docs).collect()
}

/// The language and the text of each fenced block.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|it| it.split_once('\n').unwrap())
}

/// The blocks of a page run in order, in one folder.
fn run_page(path: &Path) -> usize {
    let (page, project) = (fs::read_to_string(path).unwrap(), Project::new());
    let mut count = 0;
    for (language, text) in blocks(&page) {
        if language == "sh" {
            for line in text.lines().filter(|it| !RUN_ELSEWHERE.iter().any(|c| it.starts_with(c))) {
                project.run(&line.replace("cargo run --release --", "peepsat"));
                count += 1;
            }
        } else if language == "console" {
            let (line, output) = text.strip_prefix("$ ").unwrap().split_once('\n').unwrap();
            assert_eq!(
                project.run(line).trim_end(),
                output.trim_end(),
                "{}: {line}",
                path.display()
            );
            count += 1;
        }
    }
    count
}

#[test]
fn every_command_succeeds_and_prints_what_is_shown() {
    let count: usize = std::thread::scope(|scope| {
        let runs = pages().into_iter().map(|it| scope.spawn(move || run_page(&it))).collect_vec();
        runs.into_iter().map(|it| it.join().unwrap()).sum()
    });
    assert!(count > 30, "only {count} commands were found");
}

#[test]
fn the_readme_shows_a_real_fold() {
    let page = fs::read_to_string(root().join("README.md")).unwrap();
    let fold = blocks(&page).find(|it| it.0 == "llvm").unwrap().1;
    let (before, after) = fold.split_once("; becomes\n").unwrap();
    let project = Project::new();
    let theirs = project.run("opt-22 -O3 -S examples/minmax.ll");
    assert!(theirs.contains("%other = xor"), "{theirs}");
    let input = project.run("cat examples/minmax.ll");
    assert!(before.lines().all(|line| input.contains(line)));
    assert!(project.run("peepsat opt examples/minmax.ll").contains(after));
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.replace(|it: char| !it.is_alphanumeric() && it != '-', "")
    };
    for path in pages() {
        let page = fs::read_to_string(&path).unwrap();
        for link in page.split("](").skip(1).map(|it| it.split_once(')').unwrap().0) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let text = fs::read(&target).unwrap_or_else(|_| panic!("{}: {link}", path.display()));
            let text = String::from_utf8_lossy(&text);
            let mut headings = text.lines().filter(|it| it.starts_with('#')).map(anchor);
            assert!(heading.is_empty() || headings.any(|it| it == heading), "{path:?}: {link}");
        }
    }
}
