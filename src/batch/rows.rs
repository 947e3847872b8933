//! Looks into the rows of `results.jsonl`.

use itertools::Itertools;
use serde_json::Value;

pub(super) fn changes(row: &Value) -> &[Value] {
    row["changes"].as_array().map_or(&[], Vec::as_slice)
}

/// Each rule that took part in `change`, once.
pub(super) fn rules(change: &Value) -> impl Iterator<Item = &str> {
    texts(&change["rules"]).unique()
}

pub(super) fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}
