//! Writes the folder of a run.
//!
//! Invariant: a module's record is written after its output and holds that output's hash. So
//! nothing needs to wait for the disk: what a power cut spoils is found.

use std::fs::File;
use std::path::Path;

use bstr::ByteSlice;

use super::folder::{
    Folder, MANIFEST, Manifest, PAGE, RECORDS, RESULTS, Record, SUMMARY, json, record_path,
};
use super::input::Input;
use crate::error::Error;
use crate::files::{Guard, OutputFolder, State};

const REPORTS: [&str; 3] = [RESULTS, SUMMARY, PAGE];

pub(super) struct Writer {
    pub(super) folder: Folder,
    pub(super) files: OutputFolder,
    state: State,
}

impl Writer {
    pub(super) fn new(guard: Guard, path: &Path) -> Result<Writer, Error> {
        let mut files = guard.folder("--out", path)?;
        Ok(Writer { folder: Folder(path.to_path_buf()), state: files.state("--cache")?, files })
    }

    /// Refuses, with nothing written, a run that would lose a file. A dry run is refused where its
    /// modules would replace inputs, since the same command without the flag could never resume it.
    pub(super) fn check(&self, inputs: &[Input], is_dry: bool) -> Result<(), Error> {
        inputs.iter().try_for_each(|it| self.files.check_against_command(&it.name))?;
        let modules = inputs.iter().filter(|_| !is_dry).map(|it| Path::new(&it.name));
        let mut names = modules.chain(REPORTS.map(Path::new));
        // Where a run is, even one that has just begun, its files are told apart under the lock.
        if self.folder.is_run() {
            return Ok(());
        }
        let checked = names.try_for_each(|name| self.files.check(name));
        if self.folder.is_run() { Ok(()) } else { checked }
    }

    /// Makes the folder, and keeps other runs out of it for as long as the result lives.
    pub(super) fn claim(&self, inputs: &[Input]) -> Result<File, Error> {
        let lock = self.state.lock()?;
        let manifest = self.folder.manifest()?;
        self.files.refresh();
        if self.folder.is_run() && !self.files.has_ledger() {
            self.adopt_modules(inputs.iter().chain(manifest.iter().flat_map(|it| &it.inputs)));
            REPORTS.iter().filter(|it| self.is_report(it)).for_each(|it| self.files.adopt(it));
        }
        self.state.make_folder(RECORDS)?;
        REPORTS.iter().try_for_each(|name| self.files.check(name))?;
        self.files.create()?;
        Ok(lock)
    }

    /// Makes sure that the outputs of `inputs` may be written. One that was edited may be.
    pub(super) fn make_way(&self, inputs: &[&Input]) -> Result<(), Error> {
        self.adopt_modules(inputs.iter().copied());
        inputs.iter().try_for_each(|it| self.files.check(&it.name))?;
        self.files.create()
    }

    /// Removes what says that the run is finished.
    pub(super) fn reopen(&self) -> Result<(), Error> {
        self.state.remove(MANIFEST)?;
        REPORTS.iter().try_for_each(|name| self.files.remove(name))
    }

    pub(super) fn store(&self, input: &Input, record: &Record) -> Result<(), Error> {
        self.state.write(record_path(&input.name), &record.encode())
    }

    /// Removes an earlier result, which would be taken for that of the module as it is now.
    pub(super) fn forget(&self, input: &Input) -> Result<(), Error> {
        if self.folder.record(input).is_some_and(|it| self.folder.has_output(input, &it)) {
            self.files.adopt(&input.name);
            self.files.remove(&input.name)?;
        }
        self.state.remove(record_path(&input.name))
    }

    pub(super) fn finish(&self, manifest: &Manifest) -> Result<(), Error> {
        self.state.write(MANIFEST, &json(manifest))
    }

    fn adopt_modules<'a>(&self, inputs: impl Iterator<Item = &'a Input>) {
        let written = inputs.filter(|it| self.folder.has_written(&it.name));
        written.for_each(|it| self.files.adopt(&it.name));
    }

    /// Without a ledger, only its text shows that a report is peepsat's.
    fn is_report(&self, name: &str) -> bool {
        let text = std::fs::read(self.folder.0.join(name)).unwrap_or_default();
        match name {
            RESULTS => text.lines().all(|row| row.starts_with(br#"{"version":1,"file":"#)),
            SUMMARY => text.starts_with(b"{\n  \"version\": 1,\n  \"peepsat\": "),
            _ => text.contains_str(r#"<script type="application/json" class="summary">"#),
        }
    }
}
