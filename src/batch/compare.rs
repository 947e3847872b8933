//! What one run won and lost against another over the same modules.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use comfy_table::{Table, presets};
use itertools::{EitherOrBoth, Itertools};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::folder::{RESULTS, VERSION, too_new};
use super::rows::rules;
use crate::error::Error;

/// Thousandths of a cost only break ties.
const SMALLEST_GAIN: f64 = 0.05;

#[derive(Default)]
pub(crate) struct Comparison {
    pub(super) names: [String; 2],
    pub(super) project_to_tally: BTreeMap<String, Tally>,
    /// How many changes each rule took part in, and how many have each verdict.
    pub(super) rule_to_counts: BTreeMap<String, [usize; 2]>,
    pub(super) verdict_to_counts: BTreeMap<String, [usize; 2]>,
    differences: Vec<Difference>,
    /// Functions that the other run lacks, or read in another form.
    unmatched: [usize; 2],
    /// Whether some function was priced by two models.
    has_two_models: bool,
}

#[derive(Clone, Copy, Default, Serialize)]
pub(super) struct Tally {
    functions: usize,
    won: usize,
    lost: usize,
    instructions: [usize; 2],
}

pub(crate) struct Difference {
    file: String,
    function: String,
    pub(super) saved: [f64; 2],
    /// The rules that only one of the runs used there.
    pub(super) rules: String,
}

#[derive(Deserialize)]
pub(crate) struct Row {
    version: u32,
    pub(super) file: String,
    pub(super) project: String,
    pub(super) name: String,
    pub(super) line: usize,
    pub(super) cost_model: String,
    counts: Counts,
    pub(super) changes: Vec<Value>,
}

#[derive(Deserialize)]
struct Counts {
    instructions_before: usize,
    instructions_after: usize,
}

impl Row {
    /// Under `ir` the count of instructions is the cost, and is exact.
    fn saved(&self) -> f64 {
        if self.cost_model == "ir" {
            return self.counts.instructions_before as f64 - self.counts.instructions_after as f64;
        }
        let gain = |it: &Value| Some(it["cost_before"].as_f64()? - it["cost_after"].as_f64()?);
        self.changes.iter().filter_map(gain).fold(0.0, |sum, it| sum + it)
    }

    /// The rules of each change, or else what found it.
    fn causes(&self) -> impl Iterator<Item = String> {
        self.changes.iter().flat_map(|change| {
            let origin = change["found_by"].as_str().filter(|_| rules(change).next().is_none());
            rules(change).map(str::to_string).chain(origin.map(|it| format!("({it})")))
        })
    }
}

impl Comparison {
    /// Each run is its folder or its `results.jsonl`. Rows are in order, so neither is held whole:
    /// `visit` sees those of each function that was won or lost.
    pub(crate) fn of(
        runs: [&PathBuf; 2],
        mut visit: impl FnMut(&Difference, &[Row; 2]),
    ) -> Result<Comparison, Error> {
        let names = runs.map(|it| it.display().to_string());
        let mut comparison = Comparison { names, ..Comparison::default() };
        let (a, b) = (rows(runs[0])?, rows(runs[1])?);
        a.process_results(|a| {
            b.process_results(|b| {
                let order = |a: &Row, b: &Row| (&a.file, a.line).cmp(&(&b.file, b.line));
                a.merge_join_by(b, order).for_each(|rows| comparison.add(rows, &mut visit));
            })
        })??;
        if comparison.project_to_tally.is_empty() && comparison.unmatched != [0, 0] {
            let [a, b] = &comparison.names;
            return Err(Error::Usage(format!("{a} and {b} have no function in common")));
        }
        Ok(comparison)
    }

    fn add(
        &mut self,
        rows: EitherOrBoth<Row, Row>,
        visit: &mut impl FnMut(&Difference, &[Row; 2]),
    ) {
        let identity = |it: &Row| (it.name.clone(), it.counts.instructions_before);
        let rows = match rows {
            EitherOrBoth::Both(a, b) if identity(&a) == identity(&b) => [a, b],
            other => {
                self.unmatched[0] += usize::from(other.has_left());
                self.unmatched[1] += usize::from(other.has_right());
                return;
            }
        };
        let tally = self.project_to_tally.entry(rows[0].project.clone()).or_default();
        tally.functions += 1;
        self.has_two_models |= rows[0].cost_model != rows[1].cost_model;
        for (side, row) in rows.iter().enumerate() {
            tally.instructions[side] += row.counts.instructions_after;
            row.causes().for_each(|rule| self.rule_to_counts.entry(rule).or_default()[side] += 1);
            for verdict in row.changes.iter().filter_map(|it| it["verdict"].as_str()) {
                self.verdict_to_counts.entry(verdict.to_string()).or_default()[side] += 1;
            }
        }
        let saved = rows.each_ref().map(Row::saved);
        if (saved[1] - saved[0]).abs() < SMALLEST_GAIN {
            return;
        }
        *if saved[1] > saved[0] { &mut tally.won } else { &mut tally.lost } += 1;
        let [old, new] = rows.each_ref().map(|row| row.causes().unique().collect_vec());
        let added = new.iter().filter(|it| !old.contains(it)).map(|it| format!("+{it}"));
        let gone = old.iter().filter(|it| !new.contains(it)).map(|it| format!("-{it}"));
        let (file, function) = (rows[0].file.clone(), rows[0].name.clone());
        let difference = Difference { file, function, saved, rules: added.chain(gone).join(" ") };
        visit(&difference, &rows);
        self.differences.push(difference);
    }

    /// What the reader should know of the figures.
    pub(super) fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if self.has_two_models {
            notes.push("The cost models differ. Each run's saving is by its own model.".into());
        }
        if self.unmatched != [0, 0] {
            let [a, b] = self.unmatched;
            notes.push(format!("Left out, since the other run lacks them or read other code: {a} functions of A, {b} of B."));
        }
        notes
    }

    /// Lists at most `limit` wins, losses and rules.
    pub(crate) fn render(&self, is_markdown: bool, limit: usize) -> String {
        let mut text = Text { is_markdown, limit, text: String::new() };
        let sum =
            |part: fn(&Tally) -> usize| self.project_to_tally.values().map(part).sum::<usize>();
        let [a, b] = self.names.each_ref().map(|name| text.quoted(name));
        text.paragraph(&format!(
            "B ({b}) against A ({a}): {} won and {} lost of {} functions; instructions left: {} -> {}.",
            sum(|it| it.won),
            sum(|it| it.lost),
            sum(|it| it.functions),
            sum(|it| it.instructions[0]),
            sum(|it| it.instructions[1]),
        ));
        self.notes().iter().for_each(|note| text.paragraph(note));
        let project = |(name, it): (&String, &Tally)| {
            let counts = [it.won, it.lost].map(|count| count.to_string());
            [vec![text.quoted(name)], counts.into(), both(it.instructions)].concat()
        };
        let differing = |(_, it): &(&String, &Tally)| {
            it.won + it.lost > 0 || it.instructions[0] != it.instructions[1]
        };
        let projects = self.project_to_tally.iter().filter(differing).map(project).collect();
        text.table(
            "Projects",
            &["project", "won", "lost", "left in A", "left in B", "B - A"],
            projects,
        );
        for (title, sign) in [("Won", 1.0), ("Lost", -1.0)] {
            let gain = |it: &Difference| sign * (it.saved[1] - it.saved[0]);
            let row = |it: &Difference| {
                let [a, b] = it.saved.map(|saved| format!("{saved:.1}"));
                vec![text.quoted(&it.file), text.quoted(&it.function), a, b, text.quoted(&it.rules)]
            };
            let listed = self.differences.iter().filter(|it| gain(it) > 0.0);
            let rows = listed.sorted_by(|a, b| gain(b).total_cmp(&gain(a))).map(row).collect();
            text.table(title, &["file", "function", "A saved", "B saved", "rules"], rows);
        }
        for (title, name, counts) in [
            ("Rules", "rule", &self.rule_to_counts),
            ("Verdicts", "verdict", &self.verdict_to_counts),
        ] {
            let differing = counts.iter().filter(|(_, [a, b])| a != b);
            let sorted = differing.sorted_by_key(|(_, [a, b])| Reverse(a.abs_diff(*b)));
            let rows =
                sorted.map(|(name, it)| [vec![text.quoted(name)], both(*it)].concat()).collect();
            text.table(title, &[name, "changes in A", "in B", "B - A"], rows);
        }
        text.text.trim_end().to_string() + "\n"
    }
}

fn both([a, b]: [usize; 2]) -> Vec<String> {
    vec![a.to_string(), b.to_string(), format!("{:+}", b as i64 - a as i64)]
}

pub(super) fn results_of(run: &Path) -> PathBuf {
    if run.is_dir() { run.join(RESULTS) } else { run.to_path_buf() }
}

fn rows(run: &Path) -> Result<impl Iterator<Item = Result<Row, Error>>, Error> {
    let path = results_of(run);
    let lines = BufReader::new(File::open(&path).map_err(Error::io(&path))?).split(b'\n');
    let parse = move |(index, line): (usize, std::io::Result<Vec<u8>>)| {
        let line = line.map_err(Error::io(&path))?;
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        let row: Row =
            serde_json::from_slice(line).map_err(|it| Error::in_json(&path, index, &it))?;
        if row.version > VERSION { Err(too_new(&path, row.version)) } else { Ok(row) }
    };
    let is_blank =
        |line: &std::io::Result<Vec<u8>>| line.as_ref().is_ok_and(|it| it.trim_ascii().is_empty());
    Ok(lines.enumerate().filter(move |(_, line)| !is_blank(line)).map(parse))
}

struct Text {
    is_markdown: bool,
    limit: usize,
    text: String,
}

impl Text {
    /// A name, which in Markdown is code so that no character in it is markup.
    fn quoted(&self, name: &str) -> String {
        let name = name.replace(char::is_control, " ");
        if !self.is_markdown || name.is_empty() {
            return name;
        }
        let longest = name.split(|it| it != '`').map(str::len).max().unwrap_or(0);
        let (fence, gap) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
        format!("{fence}{gap}{}{gap}{fence}", name.replace('|', "\\|"))
    }

    fn paragraph(&mut self, text: &str) {
        self.text += &format!("{text}\n\n");
    }

    fn table(&mut self, title: &str, header: &[&str], rows: Vec<Vec<String>>) {
        let (count, limit) = (rows.len(), self.limit);
        if count == 0 {
            return;
        }
        let (mark, style) = if self.is_markdown {
            ("### ", presets::ASCII_MARKDOWN)
        } else {
            ("", presets::NOTHING)
        };
        let part = if count > limit { format!(" ({limit} of {count})") } else { String::new() };
        let mut table = Table::new();
        table.load_style(style).set_header(header).add_rows(rows.into_iter().take(limit));
        self.paragraph(&format!("{mark}{title}{part}\n\n{}", table.trim_fmt()));
    }
}
