//! Writes `report.html`: a fixed page, the run as JSON, and a script that draws it.
//!
//! Invariant: text from modules enters the page only as JSON in which `<` is escaped, and the script
//! sets it only as text.

use bstr::ByteSlice;
use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};

use super::folder::{self, Seconds};
use super::input::Input;
use super::rows::changes;
use crate::error::Error;
use crate::files::Staged;

pub(super) struct Page<'a> {
    file: Staged<'a>,
    /// For each module, if the page shows times.
    seconds: Option<Vec<Seconds>>,
}

impl<'a> Page<'a> {
    pub(super) fn begin(mut file: Staged<'a>, has_times: bool) -> Result<Page<'a>, Error> {
        let style = include_str!("page/style.css");
        file.add(include_str!("page/page.html").replacen("/* style */", style, 1))?;
        Ok(Page { file, seconds: has_times.then(Vec::new) })
    }

    /// The pairs are most of the bytes, so they stand apart, and the script reads them on demand.
    pub(super) fn add(
        &mut self,
        input: &Input,
        rows: &[Value],
        seconds: Seconds,
    ) -> Result<(), Error> {
        let mut pairs = Vec::new();
        let mut without_pair = |change: &Value| {
            let mut change = change.clone();
            pairs.push(change.as_object_mut().and_then(|fields| fields.remove("pair")));
            change
        };
        let function = |row: &Value| {
            let changes = changes(row).iter().map(&mut without_pair).collect_vec();
            let (name, line, model) = (&row["name"], &row["line"], &row["cost_model"]);
            json!({ "name": name, "line": line, "cost_model": model, "changes": changes })
        };
        let functions =
            rows.iter().filter(|it| !changes(it).is_empty()).map(function).collect_vec();
        let regions: u64 = rows.iter().filter_map(|row| row["counts"]["regions"].as_u64()).sum();
        let module = json!({
            "file": input.file(), "project": input.project, "regions": regions, "functions": functions,
        });
        self.seconds.iter_mut().for_each(|all| all.push(seconds));
        self.data("module", &module)?;
        self.data("pairs", &pairs)
    }

    pub(super) fn end(mut self, summary: &impl Serialize) -> Result<(), Error> {
        self.data("summary", summary)?;
        let seconds = self.seconds.take();
        self.data("seconds", &seconds)?;
        let scripts = [include_str!("page/overview.js"), include_str!("page/changes.js")];
        self.file.add(format!("<script>\n{}</script>\n</body>\n</html>\n", scripts.join("\n")))?;
        self.file.commit()
    }

    fn data(&mut self, class: &str, value: &impl Serialize) -> Result<(), Error> {
        self.file.add(format!("<script type=\"application/json\" class=\"{class}\">"))?;
        self.file.add(folder::json(value).replace("<", "\\u003c"))?;
        self.file.add("</script>\n")
    }
}
