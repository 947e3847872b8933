//! What the rules of a run say.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::error::Error;
use crate::gate::axioms::Axiom;
use crate::rules::{Entry, RuleSet};

/// The steps that are no rule of a file. A line has one or more names, a colon, and a sentence.
const FOLDS: &str = include_str!("folds.txt");

/// By name.
pub(super) type RuleTexts = BTreeMap<String, String>;

/// Those in the files and folders `paths`.
pub(super) fn of_files(paths: &[PathBuf]) -> Result<RuleTexts, Error> {
    let mut texts = RuleTexts::new();
    for path in paths {
        let set = RuleSet::load(path)?;
        texts.extend(set.rules().iter().map(|it| (it.name.clone(), it.text.clone())));
    }
    Ok(texts)
}

/// Those of `names` that are `known` or built in.
pub(super) fn of_names<'a>(
    names: impl Iterator<Item = &'a String>,
    known: &RuleTexts,
) -> RuleTexts {
    let text =
        |name: &String| Some((name.clone(), known.get(name).cloned().or_else(|| builtin(name))?));
    names.filter_map(text).collect()
}

fn builtin(name: &str) -> Option<String> {
    let mut folds = FOLDS.lines().filter_map(|line| line.split_once(": "));
    let fold = folds.find(|(names, _)| names.split(' ').any(|it| it == name));
    fold.map(|(_, sentence)| sentence.to_string())
        .or_else(|| Axiom::named(name).map(|it| format!("{} ({})", it.statement, it.source)))
        .or_else(|| Entry::builtin().find(|it| it.name() == name).map(|it| it.rule().text.clone()))
}
