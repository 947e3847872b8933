//! Writes the reports of a run from its records, holding one module at a time.
//!
//! Functions and changes pass through as JSON, so whatever a module's report says of them is kept.

use std::collections::BTreeMap;
use std::fmt;

use bstr::ByteSlice;
use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

use super::folder::{Manifest, PAGE, RESULTS, SUMMARY, VERSION};
use super::page::Page;
use super::rows::{changes, rules};
use super::rule_texts::{self, RuleTexts};
use super::writer::Writer;
use crate::error::Error;
use crate::optimize::report::Counts;

/// `summary.json`.
#[derive(Default, Serialize)]
pub(crate) struct Summary {
    version: u32,
    peepsat: String,
    pub(crate) shards: Vec<String>,
    #[serde(flatten)]
    all: Tally,
    projects: BTreeMap<String, Tally>,
    /// These three count changes.
    verdicts: BTreeMap<String, usize>,
    found_by: BTreeMap<String, usize>,
    rules: BTreeMap<String, usize>,
    /// What each of `rules` says.
    rule_texts: RuleTexts,
    /// Those that some change rests on.
    axioms: Vec<Value>,
    /// This one counts modules.
    pub(crate) notes: BTreeMap<String, usize>,
    pub(crate) failures: Vec<Failure>,
}

#[derive(Serialize)]
struct Tally {
    modules: usize,
    functions: usize,
    changed_functions: usize,
    totals: Value,
}

#[derive(Serialize)]
pub(crate) struct Failure {
    file: String,
    pub(crate) cause: String,
}

/// Writes the reports, and then the manifest, which marks the run as finished.
pub(super) fn conclude(writer: &Writer, manifest: &Manifest) -> Result<Summary, Error> {
    let Writer { folder, files, .. } = writer;
    let mut summary = Summary {
        version: VERSION,
        peepsat: manifest.peepsat.clone(),
        shards: manifest.shards.iter().map(ToString::to_string).collect(),
        ..Summary::default()
    };
    let mut results = files.stage(RESULTS)?;
    let mut page = Page::new(files.stage(PAGE)?, manifest.has_times);
    for input in &manifest.inputs {
        if let Some(cause) = &input.failure {
            if !manifest.is_dry {
                writer.forget(input)?;
            }
            summary.failures.push(Failure { file: input.file(), cause: cause.clone() });
            continue;
        }
        let lost = || {
            let (folder, file) = (folder.0.display(), input.file());
            Error::Usage(format!("{folder}: the result of {file} is lost; run the command again"))
        };
        let record = folder.record(input).ok_or_else(lost)?;
        let rows: Vec<Value> =
            record.rows.lines().map(serde_json::from_slice).try_collect().map_err(|_| lost())?;
        results.add(&record.rows)?;
        page.add(input, &rows, record.seconds)?;
        summary.add(&input.project, &rows);
        let axioms = summary.axioms.drain(..).chain(record.axioms);
        summary.axioms = axioms.sorted_by_key(Value::to_string).dedup().collect();
        record.notes.into_iter().for_each(|note| *summary.notes.entry(note).or_default() += 1);
    }
    results.commit()?;
    summary.rule_texts = rule_texts::of_names(summary.rules.keys(), &manifest.own_rules);
    page.end(&summary, &summary.rule_texts)?;
    files.write(SUMMARY, summary.text())?;
    writer.finish(manifest)?;
    Ok(summary)
}

impl Summary {
    pub(super) fn text(&self) -> String {
        serde_json::to_string_pretty(self).expect("a summary has only text as keys") + "\n"
    }

    fn add(&mut self, project: &str, rows: &[Value]) {
        self.all.add(rows);
        self.projects.entry(project.to_string()).or_default().add(rows);
        let count = |map: &mut BTreeMap<String, usize>, name: Option<&str>| {
            *map.entry(name.unwrap_or("unknown").to_string()).or_default() += 1;
        };
        for change in rows.iter().flat_map(changes) {
            count(&mut self.verdicts, change["verdict"].as_str());
            count(&mut self.found_by, change["found_by"].as_str());
            rules(change).for_each(|rule| count(&mut self.rules, Some(rule)));
        }
    }
}

impl Default for Tally {
    fn default() -> Tally {
        let totals = serde_json::to_value(Counts::default()).expect("counts have text as keys");
        Tally { modules: 0, functions: 0, changed_functions: 0, totals }
    }
}

impl Tally {
    fn add(&mut self, rows: &[Value]) {
        self.modules += 1;
        self.functions += rows.len();
        self.changed_functions += rows.iter().filter(|row| !changes(row).is_empty()).count();
        rows.iter().for_each(|row| add(&mut self.totals, &row["counts"]));
    }
}

/// Adds numbers, and maps of them. It recurses as deep as `Counts` nests.
fn add(sum: &mut Value, counts: &Value) {
    match counts {
        Value::Object(fields) => fields.iter().for_each(|(name, it)| add(&mut sum[name], it)),
        _ => *sum = (sum.as_i64().unwrap_or(0) + counts.as_i64().unwrap_or(0)).into(),
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Tally { modules, functions, changed_functions, totals } = &self.all;
        let verdicts = self.verdicts.iter().map(|(name, count)| format!("{count} {name}"));
        let verdicts = Some(verdicts.format(", ").to_string()).filter(|it| !it.is_empty());
        write!(
            f,
            "modules {modules}, failed {}; functions changed {changed_functions} of {functions}; \
             changes: {}; {} -> {} instructions",
            self.failures.len(),
            verdicts.as_deref().unwrap_or("none"),
            totals["instructions_before"],
            totals["instructions_after"],
        )
    }
}
