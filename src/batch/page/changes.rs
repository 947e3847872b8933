//! Splits each change into a short row for the lists, and its code. `web/change.js` reads them.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::{Value, json};

use super::pattern::pattern;
use crate::batch::rows::texts;
use crate::page::Document;

/// The fields that a row or a kind holds. All others are in the detail.
const LISTED: [&str; 11] = [
    "root",
    "source",
    "result",
    "instructions_saved",
    "cost_before",
    "cost_after",
    "heat",
    "rules",
    "found_by",
    "verdict",
    "proved_by",
];

/// What many changes share.
#[derive(PartialEq, Eq, Hash, Serialize)]
struct Kind {
    pattern: String,
    rules: Value,
    found_by: Value,
    verdict: Value,
    proved_by: Value,
}

#[derive(Default)]
pub(super) struct Changes {
    kind_to_index: FxHashMap<Kind, usize>,
}

impl Changes {
    /// Puts the code of `change` into `document`, and returns its row.
    pub(super) fn add(&mut self, document: &mut Document, change: &Value) -> Value {
        let [rules, found_by, verdict, proved_by] =
            ["rules", "found_by", "verdict", "proved_by"].map(|field| change[field].clone());
        let kind = Kind { pattern: pattern(change), rules, found_by, verdict, proved_by };
        let next = self.kind_to_index.len();
        let kind = *self.kind_to_index.entry(kind).or_insert(next);
        // Release 0.1.0 gave no such figure.
        let shown =
            texts(&change["before"]).count() as i64 - texts(&change["after"]).count() as i64;
        let saved = change["instructions_saved"].as_i64().unwrap_or(shown);
        let [root, source, before, after, heat] =
            ["root", "source", "cost_before", "cost_after", "heat"].map(|field| &change[field]);
        json!([kind, root, source, saved, before, after, heat, document.detail(&detail(change))])
    }

    pub(super) fn finish(self, document: &mut Document, rule_texts: &BTreeMap<String, String>) {
        let kinds = self.kind_to_index.into_iter().sorted_by_key(|it| it.1).map(|it| it.0);
        document.block("kinds", &json!({ "kinds": kinds.collect_vec(), "ruleTexts": rule_texts }));
    }
}

/// Each field that is not empty, as the page prints it.
fn detail(change: &Value) -> BTreeMap<&str, String> {
    let names = change["root"].as_str().zip(change["result"].as_str());
    let alias = names.filter(|(root, result)| root != result);
    let alias = alias.map(|(root, result)| format!("; {root} becomes {result}"));
    let text = |name: &str, value: &Value| match (name, value) {
        ("before", _) => texts(value).join("\n"),
        ("after", _) => texts(value).chain(alias.as_deref()).join("\n"),
        (_, Value::Null) => String::new(),
        (_, Value::String(text)) => text.clone(),
        (_, Value::Array(items)) if items.iter().all(Value::is_string) => texts(value).join(", "),
        _ => value.to_string(),
    };
    let fields = change.as_object().into_iter().flatten();
    let fields = fields.filter(|(name, _)| !LISTED.contains(&name.as_str()));
    fields.map(|(name, it)| (name.as_str(), text(name, it))).filter(|it| !it.1.is_empty()).collect()
}
