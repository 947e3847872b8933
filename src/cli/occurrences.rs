//! `peepsat match`.

use std::fmt::Write;
use std::path::PathBuf;

use itertools::Itertools;

use super::console::{Status, progress_bar, report_skipped};
use super::files;
use super::generalize::{names_rules, read_rules};
use crate::discover::corpus::{Corpus, Place};
use crate::discover::occurrences::{Occurrences, find};
use crate::error::Error;
use crate::files::streams::{print, tell};
use crate::rules::RuleSet;
use crate::target::llvm::Tools;

const FORMAT_VERSION: u32 = 1;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A rule file, a folder of them, or a file with @src and @tgt, which is generalized first
    #[arg(value_name = "RULES|PAIR.ll")]
    patterns: PathBuf,
    /// .ll and .bc files, or folders of them
    #[arg(required = true)]
    corpus: Vec<PathBuf>,
    /// Print the occurrences as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args, tools: &Tools) -> Result<Status, Error> {
    let corpus = Corpus::new(&args.corpus, |path| files::read_module(path, tools))?;
    let (rules, status) = if names_rules(&args.patterns) {
        (RuleSet::load(&args.patterns)?.rules().to_vec(), Status::Success)
    } else {
        let (generals, status) = read_rules(&args.patterns, tools)?;
        generals.iter().for_each(|(_, general)| tell(&general.text));
        (generals.iter().flat_map(|(_, general)| general.rules()).cloned().collect(), status)
    };
    let (name_to_places, skipped) = find(&rules, &corpus, &progress_bar());
    if args.json {
        print(files::json(
            &serde_json::json!({ "version": FORMAT_VERSION, "rules": name_to_places }),
        ))?;
    } else {
        name_to_places.iter().try_for_each(|(name, places)| print(listing(name, places)))?;
    }
    Ok(if skipped.is_empty() { status } else { report_skipped(&skipped) })
}

fn listing(name: &str, found: &Occurrences) -> String {
    let plain = |places: &'_ [Place]| {
        places.iter().map(|place| (place.project.clone(), place.to_string())).collect_vec()
    };
    let blocked = found
        .guard_failed
        .iter()
        .map(|it| (it.place.project.clone(), format!("{}: {}", it.place, it.reason)))
        .collect_vec();
    let kinds = [
        ("single-use", plain(&found.single_use)),
        ("multi-use", plain(&found.multi_use)),
        ("guard failed", blocked),
    ];
    let mut text = format!(
        "{name}: {}\n",
        kinds.iter().map(|(kind, lines)| format!("{} {kind}", lines.len())).join(", ")
    );
    for (kind, lines) in kinds {
        for (project, lines) in lines.into_iter().into_group_map().into_iter().sorted() {
            let _ = writeln!(
                text,
                "  {kind} in {project}: {}\n    {}",
                lines.len(),
                lines.join("\n    ")
            );
        }
    }
    text
}
