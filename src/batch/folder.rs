//! The folder of a run, as it is read: its outputs, and the state from which it resumes.

use std::ffi::OsStr;
use std::fs;
use std::path::{Component, Path, PathBuf};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::input::Input;
use super::rule_texts::RuleTexts;
use super::shard::Shard;
use crate::batch::cache::Key;
use crate::error::Error;
use crate::files::STATE;

pub(super) const RESULTS: &str = "results.jsonl";
pub(super) const SUMMARY: &str = "summary.json";
pub(crate) const PAGE: &str = "report.html";
/// In the state: the manifest, and the folder of records.
pub(super) const MANIFEST: &str = "run.json";
pub(super) const RECORDS: &str = "done";
/// Of `results.jsonl`, `summary.json` and the state.
pub(super) const VERSION: u32 = 1;

pub(super) struct Folder(pub(super) PathBuf);

/// What a run covered. Only a finished run has one.
#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    pub(super) version: u32,
    pub(super) peepsat: String,
    pub(super) settings: Key,
    /// Empty for a whole run.
    pub(super) shards: Vec<Shard>,
    pub(super) is_dry: bool,
    pub(super) has_times: bool,
    pub(super) inputs: Vec<Input>,
    /// Those of `--rules`.
    #[serde(default)]
    pub(super) own_rules: RuleTexts,
}

/// One finished module.
#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    /// Of the input, and all else that the result depends on.
    pub(super) key: Key,
    /// Of the output, if one was written.
    pub(super) output: Option<Key>,
    pub(super) notes: Vec<String>,
    /// Those of the module's report.
    pub(super) axioms: Vec<Value>,
    pub(super) seconds: Seconds,
    /// Its lines of `results.jsonl`.
    #[serde(skip)]
    pub(super) rows: Vec<u8>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Seconds {
    pub(super) read: f32,
    pub(super) search: f32,
    pub(super) cache: f32,
    pub(super) write: f32,
}

impl Folder {
    pub(super) fn is_run(&self) -> bool {
        self.state(RECORDS).is_dir()
    }

    pub(super) fn cache(&self) -> PathBuf {
        self.state("cache.sqlite")
    }

    pub(super) fn output(&self, input: &Input) -> PathBuf {
        self.0.join(&input.name)
    }

    /// `None` if it is absent or damaged.
    pub(super) fn manifest(&self) -> Result<Option<Manifest>, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let stays_inside = |it: &Manifest| {
            let mut parts = it.inputs.iter().flat_map(|input| Path::new(&input.name).components());
            parts.all(|part| matches!(part, Component::Normal(_)))
        };
        let text = fs::read(self.state(MANIFEST)).unwrap_or_default();
        match serde_json::from_slice(&text) {
            Ok(Versioned { version }) if version > VERSION => Err(too_new(&self.0, version)),
            _ => Ok(serde_json::from_slice(&text).ok().filter(stays_inside)),
        }
    }

    /// `None` if it is absent or damaged.
    pub(super) fn record(&self, input: &Input) -> Option<Record> {
        self.record_named(&input.name)
    }

    /// Whether the last result of the module `name` had an output, whatever became of that.
    pub(super) fn has_written(&self, name: &OsStr) -> bool {
        self.record_named(name).is_some_and(|record| record.output.is_some())
    }

    fn record_named(&self, name: &OsStr) -> Option<Record> {
        let bytes = fs::read(self.state(record_path(name))).ok()?;
        let (checksum, rest) = bytes.split_once_str("\n")?;
        let (head, rows) = rest.split_once_str("\n")?;
        let record = serde_json::from_slice(head).ok();
        let record = record.filter(|_| Key::of(rest).hex().as_bytes() == checksum)?;
        Some(Record { rows: rows.to_vec(), ..record })
    }

    /// Whether the output that `record` tells of is there, unchanged.
    pub(super) fn has_output(&self, input: &Input, record: &Record) -> bool {
        record.output.is_some()
            && record.output == Key::default().and_file(&self.output(input)).ok()
    }

    fn state(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.join(STATE).join(name)
    }
}

impl Record {
    /// A checksum, the record and its rows, with a line end between them.
    pub(super) fn encode(&self) -> Vec<u8> {
        let rest = [&json(self)[..], &self.rows].join(&b'\n');
        [Key::of(&rest).hex().into(), rest].join(&b'\n')
    }
}

/// Where in the state the record of the module `name` is.
pub(super) fn record_path(name: &OsStr) -> PathBuf {
    Path::new(RECORDS).join(&Key::of(name.as_encoded_bytes()).hex()[..32])
}

pub(super) fn too_new(path: &Path, version: u32) -> Error {
    Error::Usage(format!(
        "{}: this run has version {version}, and this peepsat reads up to {VERSION}: upgrade peepsat",
        path.display()
    ))
}

pub(super) fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("these types have only text as keys")
}
