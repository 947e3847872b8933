//! The folder of a run: its outputs, and the state from which it resumes.
//!
//! Invariant: a file appears whole or not at all, and a module's record is written after its
//! output and holds that output's hash. So nothing needs to wait for the disk: what a power cut
//! spoils is found and done again.

use std::fs::{self, File};
use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Component, Path, PathBuf};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::inputs::Input;
use super::shard::Shard;
use crate::batch::cache::Key;
use crate::error::Error;

/// The subfolder of all that is not a result.
pub(super) const STATE: &str = ".peepsat";
pub(super) const RESULTS: &str = "results.jsonl";
pub(super) const SUMMARY: &str = "summary.json";
pub(crate) const PAGE: &str = "report.html";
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

/// A file that takes its place when it is committed.
pub(super) struct Staged {
    file: BufWriter<File>,
    scratch: tempfile::TempPath,
    path: PathBuf,
}

impl Folder {
    pub(super) fn is_run(&self) -> bool {
        self.state("done").is_dir()
    }

    /// Makes the folder, and keeps other runs out of it for as long as the result lives.
    pub(super) fn claim(&self, tell: &dyn Fn(String)) -> Result<File, Error> {
        let (path, records) = (self.state("lock"), self.state("done"));
        fs::create_dir_all(&records).map_err(Error::io(&self.0))?;
        let lock = File::create(&path).map_err(Error::io(&path))?;
        if lock.try_lock().is_err() {
            tell(format!("waiting for another run in {}", self.0.display()));
            lock.lock().map_err(Error::io(&path))?;
        }
        self.manifest()?;
        let scratch = self.state("tmp");
        fs::create_dir_all(&scratch).map_err(Error::io(&scratch))?;
        for entry in fs::read_dir(&scratch).map_err(Error::io(&scratch))?.flatten() {
            remove(&entry.path())?;
        }
        Ok(lock)
    }

    /// Removes what says that the run is finished.
    pub(super) fn reopen(&self) -> Result<(), Error> {
        remove(&self.state("run.json"))?;
        [RESULTS, SUMMARY, PAGE].iter().try_for_each(|name| remove(&self.0.join(name)))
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
        let text = fs::read(self.state("run.json")).unwrap_or_default();
        match serde_json::from_slice(&text) {
            Ok(Versioned { version }) if version > VERSION => Err(too_new(&self.0, version)),
            _ => Ok(serde_json::from_slice(&text).ok().filter(stays_inside)),
        }
    }

    pub(super) fn finish(&self, manifest: &Manifest) -> Result<(), Error> {
        self.write(&self.state("run.json"), &json(manifest))
    }

    /// `None` if it is absent or damaged.
    pub(super) fn record(&self, input: &Input) -> Option<Record> {
        let bytes = fs::read(self.record_path(input)).ok()?;
        let (checksum, rest) = bytes.split_once_str("\n")?;
        let (head, rows) = rest.split_once_str("\n")?;
        let record = serde_json::from_slice(head).ok();
        let record = record.filter(|_| Key::of(rest).hex().as_bytes() == checksum)?;
        Some(Record { rows: rows.to_vec(), ..record })
    }

    pub(super) fn store(&self, input: &Input, record: &Record) -> Result<(), Error> {
        let rest = [&json(record)[..], &record.rows].join(&b'\n');
        self.write(&self.record_path(input), &[Key::of(&rest).hex().into(), rest].join(&b'\n'))
    }

    /// Whether the output that `record` tells of is there, unchanged.
    pub(super) fn has_output(&self, input: &Input, record: &Record) -> bool {
        record.output.is_some()
            && record.output == Key::default().and_file(&self.output(input)).ok()
    }

    /// Removes an earlier result, which would be taken for that of the module as it is now.
    pub(super) fn forget(&self, input: &Input) -> Result<(), Error> {
        if self.record(input).is_some_and(|record| self.has_output(input, &record)) {
            remove(&self.output(input))?;
        }
        remove(&self.record_path(input))
    }

    pub(super) fn write(&self, path: &Path, bytes: &[u8]) -> Result<(), Error> {
        let mut staged = self.stage(path)?;
        staged.add(bytes)?;
        staged.commit()
    }

    pub(super) fn stage(&self, path: &Path) -> Result<Staged, Error> {
        let scratch =
            tempfile::Builder::new().make_in(self.state("tmp"), |it| File::create_new(it));
        let (file, scratch) = scratch.map_err(Error::io(path))?.into_parts();
        Ok(Staged { file: BufWriter::new(file), scratch, path: path.to_path_buf() })
    }

    fn record_path(&self, input: &Input) -> PathBuf {
        self.state("done").join(&Key::of(input.name.as_encoded_bytes()).hex()[..32])
    }

    fn state(&self, name: &str) -> PathBuf {
        self.0.join(STATE).join(name)
    }
}

impl Staged {
    pub(super) fn add(&mut self, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
        self.file.write_all(bytes.as_ref()).map_err(Error::io(&self.path))
    }

    pub(super) fn commit(mut self) -> Result<(), Error> {
        self.file.flush().map_err(Error::io(&self.path))?;
        if let Some(folder) = self.path.parent() {
            fs::create_dir_all(folder).map_err(Error::io(folder))?;
        }
        self.scratch.persist(&self.path).map_err(|it| Error::io(&self.path)(it.error))
    }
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

fn remove(path: &Path) -> Result<(), Error> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::io(path)(error)),
        _ => Ok(()),
    }
}
