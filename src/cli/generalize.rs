//! `peepsat generalize`.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::console::{Status, progress_bar, report_skipped};
use super::discover::ask_opt;
use super::files;
use crate::discover::corpus::Corpus;
use crate::discover::fold::{Fold, read_pairs};
use crate::discover::generalize::{General, generalize};
use crate::discover::occurrences;
use crate::discover::{Entry, Evidence, rule_file};
use crate::error::Error;
use crate::files::Guard;
use crate::files::streams::{print, tell};
use crate::ir::Module;
use crate::rules::spell_widths;
use crate::target::Model;
use crate::target::llvm::Tools;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A file with @src and @tgt, or - for standard input
    #[arg(value_name = "PAIR.ll")]
    pair: PathBuf,
    /// Also write a general proof, a lit test and a description to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Look for occurrences in these files or folders
    #[arg(long, value_name = "PATH", num_args = 1.., requires = "out")]
    corpus: Vec<PathBuf>,
}

pub(super) fn run(args: Args, tools: &Tools) -> Result<Status, Error> {
    let guard = Guard::default().files([&args.pair]).files(&args.corpus);
    let out = args.out.as_ref().map(|it| guard.folder("--out", it)).transpose()?;
    let (generals, mut status) = read_rules(&args.pair, tools)?;
    if generals.is_empty() {
        return Ok(status);
    }
    let corpus = Corpus::new(&args.corpus, |path| files::read_module(path, tools))?;
    print(rule_file(generals.iter().map(|(_, general)| &general.text)))?;
    let Some(out) = out else { return Ok(status) };
    let rules = generals.iter().map(|(_, general)| general.rule.clone()).collect_vec();
    let (mut name_to_places, skipped) = occurrences::find(&rules, &corpus, &progress_bar());
    status = if skipped.is_empty() { status } else { report_skipped(&skipped) };
    let mut entries = Vec::new();
    for (fold, general) in &generals {
        let evidence = Evidence::of(fold, general, &Model::ir());
        if evidence.is_none() {
            tell(format!("{}: its example is refuted, and gets no evidence", general.rule.name));
            status = Status::Refuted;
        }
        entries.extend(evidence.map(Entry::new));
    }
    let mut written = Vec::new();
    ask_opt(&mut entries, tools)?;
    for mut entry in entries {
        let found = name_to_places.remove(&entry.evidence.name).unwrap_or_default();
        let places = [found.single_use, found.multi_use].concat();
        entry.add_hits(
            places.iter().map(|place| place.project.clone()).counts().into_iter().collect(),
            places,
        );
        let folder = Path::new(if generals.len() == 1 { "" } else { &entry.evidence.name });
        written.extend(entry.files().into_iter().map(|(name, text)| (folder.join(name), text)));
        if entry.novelty.is_some_and(|it| it.is_undone) {
            tell(format!(
                "warning: {}: InstCombine turns @tgt back into @src",
                entry.evidence.name
            ));
        }
    }
    out.write_all(&written)?;
    Ok(status)
}

/// The smallest example and the rule of each pair in a file that has a proved one.
pub(super) fn read_rules(
    path: &Path,
    tools: &Tools,
) -> Result<(Vec<(Fold, General)>, Status), Error> {
    let (file, text) = (files::name_of(path), files::read_module(path, tools)?);
    let (mut generals, mut status) = (Vec::<(Fold, General)>::new(), Status::Success);
    for (name, fold) in read_pairs(&Module::parse(&file, &text)?)? {
        if fold.holds() == Some(false) {
            tell(format!(
                "{file}: @{name} is not refined by its target; `peepsat verify` shows why"
            ));
            status = Status::Refuted;
            continue;
        }
        let fold = fold.shrink(&Model::ir());
        let Some(general) = generalize(&fold) else {
            tell(format!("{file}: no rule for @{name} could be proved"));
            status = if status == Status::Success { Status::Unknown } else { status };
            continue;
        };
        let reach = match (general.is_width_generic(), general.verdict.open.as_slice()) {
            (false, _) => "only at the example's widths".to_string(),
            (true, []) => format!("at widths {}", spell_widths(&general.verdict.proved)),
            (true, open) => format!(
                "at widths {}; open at {}",
                spell_widths(&general.verdict.proved),
                spell_widths(open)
            ),
        };
        if let Some(change) = &general.repair {
            tell(format!("{}: repaired for poison and undef: {change}", general.rule.name));
        }
        tell(format!("{}: proved {reach}", general.rule.name));
        generals.extend(
            generals.iter().all(|(_, other)| other.text != general.text).then_some((fold, general)),
        );
    }
    Ok((generals, status))
}
