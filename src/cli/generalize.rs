//! `peepsat generalize`.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::console::{Status, progress_bar, report_skipped};
use super::discover::add_effects;
use super::files;
use crate::discover::by_hand::{self, Rejection};
use crate::discover::corpus::Corpus;
use crate::discover::fold::{Fold, read_pairs};
use crate::discover::generalize::{General, generalize};
use crate::discover::occurrences;
use crate::discover::patch::plain_name;
use crate::discover::{Entry, Evidence, review, rule_file};
use crate::error::Error;
use crate::files::Guard;
use crate::files::streams::{print, tell};
use crate::ir::Module;
use crate::rules::{RuleSet, Verdict, is_rule_file, spell_widths};
use crate::target::Model;
use crate::target::llvm::Tools;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A file with @src and @tgt, - for standard input, or rules to be taken as they are
    #[arg(value_name = "PAIR.ll|RULES")]
    pair: PathBuf,
    /// Also write a general proof, a patch, a lit test and a description to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Look for occurrences in these files or folders
    #[arg(long, value_name = "PATH", num_args = 1.., requires = "out")]
    corpus: Vec<PathBuf>,
}

pub(super) fn run(args: Args, tools: &Tools) -> Result<Status, Error> {
    let guard = Guard::default().rules(std::slice::from_ref(&args.pair)).files(&args.corpus);
    let out = args.out.as_ref().map(|it| guard.folder("--out", it)).transpose()?;
    let (generals, mut status) = read_rules(&args.pair, tools)?;
    if generals.is_empty() {
        return Ok(status);
    }
    let corpus = Corpus::new(&args.corpus, |path| files::read_module(path, tools))?;
    print(rule_file(generals.iter().map(|(_, general)| &general.text)))?;
    let Some(out) = out else { return Ok(status) };
    let rules = generals.iter().flat_map(|(_, general)| general.rules()).cloned().collect_vec();
    let (mut name_to_places, skipped) = occurrences::find(&rules, &corpus, &progress_bar());
    status = worse(status, report_skipped(&skipped));
    let mut entries = Vec::new();
    for (fold, general) in &generals {
        let fold = fold.clone().or_else(|| by_hand::example(&general.rule));
        let Some(evidence) = fold.as_ref().and_then(|it| Evidence::of(it, general, &Model::ir()))
        else {
            let (cause, own) = match fold {
                Some(_) => ("its example is refuted", Status::Refuted),
                None => ("no example of it was found", Status::Unknown),
            };
            tell(format!("{}: {cause}, and it gets no evidence", general.rule.name));
            status = worse(status, own);
            continue;
        };
        let found = general.rules().filter_map(|it| name_to_places.remove(&it.name));
        let places = found.flat_map(|it| [it.single_use, it.multi_use]).flatten().collect_vec();
        let mut entry = Entry::new(evidence);
        entry.add_hits(
            places.iter().map(|it| it.project.clone()).counts().into_iter().collect(),
            places,
        );
        entries.push(entry);
    }
    review(tools, &mut entries)?;
    add_effects(entries.iter_mut().filter(|it| it.hits > 0).collect(), &corpus, tools)?;
    let mut written = Vec::new();
    for entry in &entries {
        let name = &entry.evidence.name;
        let folder =
            PathBuf::from(if generals.len() == 1 { String::new() } else { plain_name(name) });
        written.extend(entry.files().into_iter().map(|(name, text)| (folder.join(name), text)));
        if entry.novelty.as_ref().is_some_and(|it| it.is_undone) {
            tell(format!("warning: {name}: InstCombine turns @tgt back into @src"));
        }
        entry.objections().iter().for_each(|reason| tell(format!("warning: {name}: {reason}")));
    }
    out.write_all(&written)?;
    Ok(status)
}

pub(super) fn names_rules(path: &Path) -> bool {
    path.is_dir() || is_rule_file(path)
}

/// A refutation outweighs an unknown.
pub(super) fn worse(first: Status, second: Status) -> Status {
    if first == Status::Success || second == Status::Refuted { second } else { first }
}

/// A proved rule, with the smallest example if it was made from one.
type Proved = (Option<Fold>, General);

/// The rules of a file that are proved, or those of its pairs.
pub(super) fn read_rules(path: &Path, tools: &Tools) -> Result<(Vec<Proved>, Status), Error> {
    if names_rules(path) { written_rules(path) } else { generalized_pairs(path, tools) }
}

fn written_rules(path: &Path) -> Result<(Vec<Proved>, Status), Error> {
    let (set, mut generals, mut status) = (RuleSet::load(path)?, Vec::new(), Status::Success);
    for (rule, result) in set.rules().iter().zip(by_hand::proved(set.rules())) {
        let (file, line) = rule.location();
        match result {
            Ok(general) => {
                if !general.verdict.open.is_empty() {
                    tell(format!("{}: proved {}", rule.name, reach(&general)));
                }
                generals.push((None, general));
            }
            Err(Rejection { is_refuted, reason }) => {
                tell(format!("{file}:{line}: `{}` is left out: {reason}", rule.name));
                status = worse(status, if is_refuted { Status::Refuted } else { Status::Unknown });
            }
        }
    }
    Ok((generals, status))
}

fn generalized_pairs(path: &Path, tools: &Tools) -> Result<(Vec<Proved>, Status), Error> {
    let (file, text) = (files::name_of(path), files::read_module(path, tools)?);
    let (mut generals, mut status) = (Vec::<Proved>::new(), Status::Success);
    for (name, fold) in read_pairs(&Module::parse(&file, &text)?)? {
        if fold.holds() == Some(false) {
            tell(format!(
                "{file}: @{name} is not refined by its target; `peepsat verify` shows why"
            ));
            status = Status::Refuted;
            continue;
        }
        let is_symbolic = !fold.symbols.is_empty();
        let fold =
            if is_symbolic { fold.without_needless_facts() } else { fold.shrink(&Model::ir()) };
        let Some(general) = generalize(&fold) else {
            tell(format!("{file}: no rule for @{name} could be proved"));
            status = worse(status, Status::Unknown);
            continue;
        };
        let name = &general.rule.name;
        if let Some(change) = &general.repair {
            tell(format!("{name}: repaired for poison and undef: {change}"));
        }
        if general.is_only_example {
            tell(format!("{name}: only the example is proved, with its constants and widths"));
            status = worse(status, Status::Unknown);
        } else {
            tell(format!("{name}: proved {}", reach(&general)));
        }
        general.guard_note.iter().for_each(|note| tell(format!("{name}: {note}")));
        if generals.iter().all(|(_, other)| other.text != general.text) {
            generals.push(((!is_symbolic).then_some(fold), general));
        }
    }
    Ok((generals, status))
}

fn reach(general: &General) -> String {
    let Verdict { proved, open, .. } = &general.verdict;
    match (general.is_width_generic(), open.as_slice()) {
        (false, _) => "at its fixed widths".to_string(),
        (true, []) => format!("at widths {}", spell_widths(proved)),
        (true, open) => {
            format!("at widths {}; open at {}", spell_widths(proved), spell_widths(open))
        }
    }
}
