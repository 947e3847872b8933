//! Cost tables and their file format.
//!
//! Invariant: reading what `Display` wrote gives the same table.

use std::fmt;
use std::path::Path;

use bstr::ByteSlice;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::pattern::Pattern;
use crate::error::{Error, Fault};

const MAGIC: &str = "peepsat-costs";
const VERSION: &str = "2";

/// The largest number in a table, which keeps sums far from overflow.
const MAX_NUMBER: f64 = 10_000.0;

/// What one operator costs alone, in thousandths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Row {
    /// Instructions.
    pub(super) size: i32,
    /// Cycles from the operands to the result.
    pub(super) latency: i32,
    /// Cycles between the starts of two independent ones.
    pub(super) throughput: i32,
}

/// The costs of one target.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Table {
    pub(super) triple: String,
    pub(super) cpu: String,
    pub(super) features: String,
    /// The CPU whose scheduling model gave the cycles. Without one, they repeat the sizes.
    pub(super) timing: String,
    /// The version of `llc`.
    pub(super) llvm: String,
    /// The target cannot select an operator that has no row.
    pub(super) operator_to_row: FxHashMap<Pattern, Row>,
    /// Thousandths of an instruction to add for each occurrence.
    pub(super) tile_to_size: FxHashMap<Pattern, i32>,
}

impl Table {
    pub(crate) fn load(path: &Path) -> Result<Table, Error> {
        Table::parse(&path.display().to_string(), &std::fs::read(path).map_err(Error::io(path))?)
    }

    pub(super) fn parse(file: &str, text: &[u8]) -> Result<Table, Error> {
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let read = || match text.to_str() {
            Ok(text) => Table::read(text),
            Err(error) => Err(Fault::new(error.valid_up_to(), "this is not UTF-8")),
        };
        read().map_err(|fault| fault.located(file, text))
    }

    fn read(text: &str) -> Result<Table, Fault> {
        let lines = text.lines().map(|line| Line::new(text, line));
        let mut lines = lines.filter(|line| line.words.clone().next().is_some());
        let no_table = || Fault::new(0, format!("a cost table starts with `{MAGIC} {VERSION}`"));
        let mut first = lines.next().ok_or_else(no_table)?;
        if first.words.next() != Some(MAGIC) {
            return Err(no_table());
        }
        let version = first.word("a version")?;
        if version != VERSION {
            return Err(first.fault(version, format!("this peepsat reads version {VERSION} only")));
        }
        let mut table = Table::default();
        while let Some(mut line) = lines.next() {
            let keyword = line.word("a keyword")?;
            let is_new = match keyword {
                "op" => {
                    let [size, latency, throughput] = [(); 3].map(|()| line.number(0.0));
                    let row = Row { size: size?, latency: latency?, throughput: throughput? };
                    table.operator_to_row.insert(line.pattern()?, row).is_none()
                }
                "tile" => {
                    let size = line.number(-MAX_NUMBER)?;
                    table.tile_to_size.insert(line.pattern()?, size).is_none()
                }
                "end" => {
                    let after_end = |line: Line| line.fault(line.text, "this follows `end`");
                    return lines.next().map(after_end).map_or(Ok(table), Err);
                }
                _ => {
                    let unknown = || line.fault(keyword, format!("`{keyword}` starts no row"));
                    let field = table.field(keyword).ok_or_else(unknown)?;
                    std::mem::replace(field, line.words.by_ref().join(" ")).is_empty()
                }
            };
            if !is_new {
                return Err(line.fault(keyword, "this row is given twice"));
            }
        }
        Err(Fault::new(text.len(), "the table is cut short: expected `end`"))
    }

    fn field(&mut self, keyword: &str) -> Option<&mut String> {
        match keyword {
            "triple" => Some(&mut self.triple),
            "cpu" => Some(&mut self.cpu),
            "features" => Some(&mut self.features),
            "timing" => Some(&mut self.timing),
            "llvm" => Some(&mut self.llvm),
            _ => None,
        }
    }

    pub(super) fn tile_size(&self, tile: Pattern) -> i64 {
        self.tile_to_size.get(&tile).map_or(0, |&size| size.into())
    }

    /// The numbers of operator rows and of tile rows.
    pub(crate) fn row_counts(&self) -> (usize, usize) {
        (self.operator_to_row.len(), self.tile_to_size.len())
    }
}

/// One line, without its comment.
struct Line<'a> {
    file: &'a str,
    text: &'a str,
    words: std::str::SplitAsciiWhitespace<'a>,
}

impl<'a> Line<'a> {
    fn new(file: &'a str, line: &'a str) -> Line<'a> {
        let text = line.split_once('#').map_or(line, |(text, _)| text).trim_ascii_end();
        Line { file, text, words: text.split_ascii_whitespace() }
    }

    /// `place` is a part of this line.
    fn fault(&self, place: &str, cause: impl Into<String>) -> Fault {
        Fault::new(place.as_ptr().addr() - self.file.as_ptr().addr(), cause)
    }

    fn word(&mut self, what: &str) -> Result<&'a str, Fault> {
        let end = &self.text[self.text.len()..];
        self.words.next().ok_or_else(|| self.fault(end, format!("expected {what}")))
    }

    fn number(&mut self, least: f64) -> Result<i32, Fault> {
        let word = self.word("a number")?;
        let number = word.parse().ok().filter(|number| (least..=MAX_NUMBER).contains(number));
        let wrong = || self.fault(word, format!("expected a number from {least} to {MAX_NUMBER}"));
        Ok((number.ok_or_else(wrong)? * 1000.0).round() as i32)
    }

    fn pattern(&mut self) -> Result<Pattern, Fault> {
        let mut pattern = Pattern::default();
        let mut next = Some(self.word("a pattern")?);
        while let Some(word) = next {
            if pattern.words() == Pattern::MAX_WORDS {
                return Err(self.fault(word, "a pattern has at most 16 words"));
            }
            let unknown = || self.fault(word, format!("`{word}` is not a word of patterns"));
            pattern = pattern.then(Pattern::from_word(word).ok_or_else(unknown)?);
            next = self.words.next();
        }
        Ok(pattern)
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{MAGIC} {VERSION}\n# Made by `peepsat calibrate`.")?;
        let values = [&self.triple, &self.cpu, &self.features, &self.timing, &self.llvm];
        let fields = ["triple", "cpu", "features", "timing", "llvm"].into_iter().zip(values);
        for (keyword, value) in fields.filter(|(_, value)| !value.is_empty()) {
            writeln!(f, "{keyword} {value}")?;
        }
        let units = |thousandths: i32| f64::from(thousandths) / 1000.0;
        writeln!(f, "\n# op SIZE LATENCY THROUGHPUT OPERATOR TYPE")?;
        let rows = self.operator_to_row.iter().map(|(pattern, row)| (pattern.to_string(), row));
        for (pattern, row) in rows.sorted_by(|a, b| a.0.cmp(&b.0)) {
            let numbers = [row.size, row.latency, row.throughput].map(units);
            writeln!(f, "op {} {pattern}", numbers.iter().format(" "))?;
        }
        writeln!(f, "\n# tile SIZE PATTERN")?;
        let tiles = self.tile_to_size.iter().map(|(pattern, &size)| (pattern.to_string(), size));
        for (pattern, size) in tiles.sorted() {
            writeln!(f, "tile {} {pattern}", units(size))?;
        }
        writeln!(f, "end")
    }
}
