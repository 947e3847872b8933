//! Writes `report.html`, holding one module at a time.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};

use super::changes::Changes;
use crate::batch::folder::Seconds;
use crate::batch::input::Input;
use crate::batch::rows::changes;
use crate::error::Error;
use crate::files::Staged;
use crate::page::{Document, Subject, demangled};

pub(in crate::batch) struct Page<'a> {
    file: Staged<'a>,
    document: Document,
    changes: Changes,
    /// For each module, if the page shows times.
    seconds: Option<Vec<Seconds>>,
}

impl<'a> Page<'a> {
    pub(in crate::batch) fn new(file: Staged<'a>, has_times: bool) -> Page<'a> {
        let (document, seconds) = (Document::new(Subject::Run), has_times.then(Vec::new));
        Page { file, document, changes: Changes::default(), seconds }
    }

    pub(in crate::batch) fn add(
        &mut self,
        input: &Input,
        rows: &[Value],
        seconds: Seconds,
    ) -> Result<(), Error> {
        let is_changed = |row: &&Value| {
            !changes(row).is_empty()
                || row["counts"]["instructions_before"] != row["counts"]["instructions_after"]
        };
        let functions = rows.iter().filter(is_changed).map(|it| self.function(it)).collect_vec();
        let sum = |count| rows.iter().filter_map(|it| it["counts"][count].as_u64()).sum::<u64>();
        let module = json!({
            "file": input.file(),
            "project": input.project,
            "instructions": sum("instructions_before"),
            "regions": sum("regions"),
            "functions": functions,
        });
        self.seconds.iter_mut().for_each(|all| all.push(seconds));
        self.document.block("module", &module);
        self.file.add(self.document.take())
    }

    pub(in crate::batch) fn end(
        mut self,
        summary: &impl Serialize,
        rule_texts: &BTreeMap<String, String>,
    ) -> Result<(), Error> {
        self.changes.finish(&mut self.document, rule_texts);
        self.document.block("summary", summary);
        self.document.block("seconds", &self.seconds);
        self.file.add(self.document.finish())?;
        self.file.commit()
    }

    fn function(&mut self, row: &Value) -> Value {
        let (counts, machine) = (&row["counts"], &row["machine"]);
        let changes = changes(row).iter().map(|it| self.changes.add(&mut self.document, it));
        let mut function = json!({
            "name": row["name"],
            "label": row["name"].as_str().and_then(demangled),
            "line": row["line"],
            "model": row["cost_model"],
            "before": counts["instructions_before"],
            "after": counts["instructions_after"],
            "outOfBudget": counts["out_of_budget"],
            "changes": changes.collect_vec(),
        });
        if machine.is_object() {
            function["machine"] =
                json!([machine["instructions_before"], machine["instructions_after"]]);
            function["diff"] = self.document.detail(&json!({ "diff": machine["diff"] })).into();
        }
        function
    }
}
