//! Writes the page of `compare`. `web/compare.js` reads it.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::{Value, json};

use super::changes::Changes;
use crate::batch::compare::{Comparison, Difference, Row, results_of};
use crate::batch::folder::SUMMARY;
use crate::batch::rule_texts::{self, RuleTexts};
use crate::error::Error;
use crate::page::{Document, Subject, demangled};

/// The files that `comparison_page` reads.
pub(crate) fn compared_files(runs: [&PathBuf; 2]) -> impl Iterator<Item = PathBuf> {
    runs.into_iter().flat_map(|run| [results_of(run), summary_of(run)])
}

/// `Comparison::of`, and the text of its page.
pub(crate) fn comparison_page(runs: [&PathBuf; 2]) -> Result<(Comparison, String), Error> {
    let (mut document, mut changes) = (Document::new(Subject::Comparison), Changes::default());
    let mut is_by_machine = false;
    let comparison = Comparison::of(runs, |difference: &Difference, [a, b]: &[Row; 2]| {
        let own = [only_in(a, b), only_in(b, a)]
            .map(|own| own.into_iter().map(|it| changes.add(&mut document, it)).collect_vec());
        is_by_machine |= a.cost_model != "ir" || b.cost_model != "ir";
        let function = json!({
            "file": a.file,
            "project": a.project,
            "name": a.name,
            "label": demangled(&a.name),
            "line": a.line,
            "models": [&a.cost_model, &b.cost_model],
            "saved": difference.saved,
            "rules": difference.rules,
            "changes": own,
        });
        document.block("difference", &function);
    })?;
    let mut known = stored_rule_texts(runs[0])?;
    known.extend(stored_rule_texts(runs[1])?);
    changes.finish(&mut document, &rule_texts::of_names(comparison.rule_to_counts.keys(), &known));
    let whole = json!({
        "names": comparison.names,
        "notes": comparison.notes(),
        "unit": if is_by_machine { "the unit of each run's cost model" } else { "IR instructions" },
        "projects": comparison.project_to_tally,
        "rules": comparison.rule_to_counts,
        "verdicts": comparison.verdict_to_counts,
    });
    document.block("comparison", &whole);
    Ok((comparison, document.finish()))
}

/// The changes of `row` that `other` does not have as often.
fn only_in<'a>(row: &'a Row, other: &Row) -> Vec<&'a Value> {
    let mut unmatched: FxHashMap<_, usize> = FxHashMap::default();
    other.changes.iter().for_each(|it| *unmatched.entry(identity(it)).or_default() += 1);
    let is_own = |change: &&Value| {
        let left = unmatched.get_mut(&identity(change)).filter(|left| **left > 0);
        left.map(|left| *left -= 1).is_none()
    };
    row.changes.iter().filter(is_own).collect()
}

/// The code of `change` without the numbers of new values, which any earlier change shifts.
fn identity(change: &Value) -> String {
    let code =
        ["root", "before", "after", "result"].map(|field| change[field].to_string()).concat();
    code.split("%ps.").map(|it| it.trim_start_matches(char::is_numeric)).collect()
}

fn summary_of(run: &Path) -> PathBuf {
    results_of(run).with_file_name(SUMMARY)
}

/// A run may be given as a `results.jsonl` that stands alone.
fn stored_rule_texts(run: &Path) -> Result<RuleTexts, Error> {
    #[derive(Deserialize)]
    struct Summary {
        #[serde(default)]
        rule_texts: RuleTexts,
    }
    let path = summary_of(run);
    if !run.is_dir() || !path.exists() {
        return Ok(RuleTexts::new());
    }
    let text = std::fs::read(&path).map_err(Error::io(&path))?;
    let summary: Summary =
        serde_json::from_slice(&text).map_err(|it| Error::in_json(&path, 0, &it))?;
    Ok(summary.rule_texts)
}
