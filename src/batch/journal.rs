//! What `peepsat cc` did for each file that a build made, and what it has told the user.
//!
//! Invariant: the rows of an output are those of the last command that made it.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, Transaction, TransactionBehavior, params};

use super::cache::Gain;
use crate::error::Error;
use crate::files::store::Store;

const SCHEMA_VERSION: u32 = 1;
/// "peej" in ASCII.
const APPLICATION_ID: u32 = 0x7065_656a;
const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS units (output BLOB NOT NULL, command TEXT NOT NULL, skipped TEXT,
        changes INTEGER, instructions INTEGER, removed INTEGER, machine_removed INTEGER);
    CREATE INDEX IF NOT EXISTS units_by_output ON units (output);
    CREATE TABLE IF NOT EXISTS notes (folder BLOB NOT NULL, cause TEXT NOT NULL, time INTEGER)";
/// Older rows are dropped.
const MAX_UNITS: i64 = 200_000;
/// A build is taken to have ended when a cause has not come up for this many seconds.
const BUILD_PAUSE: i64 = 300;

pub(crate) struct Journal {
    path: PathBuf,
    store: Store,
}

/// The sums over the outputs in a folder.
#[derive(Default)]
pub(crate) struct Gains {
    pub(crate) modules: usize,
    pub(crate) changed: usize,
    pub(crate) gain: Gain,
    pub(crate) cause_to_skipped: BTreeMap<String, usize>,
}

impl Journal {
    pub(crate) fn open(path: &Path) -> Result<Journal, Error> {
        let store = Store::open(path, APPLICATION_ID, SCHEMA_VERSION).map_err(unusable(path))?;
        Ok(Journal { path: path.into(), store })
    }

    /// Notes what became of one module of `output`. `command` tells one run from another.
    pub(crate) fn add(
        &mut self,
        output: &Path,
        command: &str,
        outcome: Result<Gain, &str>,
    ) -> Result<(), Error> {
        let (output, gain) = (output.as_os_str().as_bytes(), outcome.unwrap_or_default());
        self.change(|it| {
            // A unit that is skipped in the end has kept none of its changes.
            it.execute(
                "DELETE FROM units WHERE output = ? AND (command != ? OR ?)",
                params![output, command, outcome.is_err()],
            )?;
            let Gain { changes, instructions, removed, machine_removed } = gain;
            it.execute(
                "INSERT INTO units VALUES (?, ?, ?, ?, ?, ?, ?)",
                params![
                    output,
                    command,
                    outcome.err(),
                    changes,
                    instructions,
                    removed,
                    machine_removed
                ],
            )?;
            it.execute("DELETE FROM units WHERE rowid <= ?", [it.last_insert_rowid() - MAX_UNITS])
        })
        .map(drop)
    }

    /// Whether the build that runs in `folder`, or in one above it, has yet to hear of `cause`.
    pub(crate) fn is_news(&mut self, folder: &Path, cause: &str) -> Result<bool, Error> {
        self.change(|it| {
            it.execute("DELETE FROM notes WHERE time < unixepoch() - ?", [BUILD_PAUSE])?;
            let renew = "UPDATE notes SET time = unixepoch() WHERE folder = ? AND cause = ?";
            for above in folder.ancestors() {
                if it.execute(renew, params![above.as_os_str().as_bytes(), cause])? > 0 {
                    return Ok(false);
                }
            }
            let note = params![folder.as_os_str().as_bytes(), cause];
            it.execute("INSERT INTO notes VALUES (?, ?, unixepoch())", note).map(|_| true)
        })
    }

    /// Outputs that are gone, such as the trials of `configure`, do not count.
    pub(crate) fn gains(&mut self, folder: &Path) -> Result<Gains, Error> {
        self.change(|it| {
            let (mut gains, mut query) = (Gains::default(), it.prepare("SELECT * FROM units")?);
            let mut rows = query.query([])?;
            while let Some(row) = rows.next()? {
                let output = Path::new(OsStr::from_bytes(row.get_ref("output")?.as_blob()?));
                if !output.starts_with(folder) || !output.exists() {
                    continue;
                } else if let Some(cause) = row.get("skipped")? {
                    *gains.cause_to_skipped.entry(cause).or_default() += 1;
                    continue;
                }
                let [changes, instructions, removed, machine_removed] =
                    ["changes", "instructions", "removed", "machine_removed"]
                        .map(|it| row.get::<_, i64>(it));
                let changes = changes?;
                gains.modules += 1;
                gains.changed += usize::from(changes > 0);
                gains.gain.changes += changes;
                gains.gain.instructions += instructions?;
                gains.gain.removed += removed?;
                gains.gain.machine_removed += machine_removed?;
            }
            Ok(gains)
        })
    }

    fn change<T>(
        &mut self,
        work: impl FnOnce(&Transaction) -> rusqlite::Result<T>,
    ) -> Result<T, Error> {
        let within = |connection: &mut Connection| {
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            transaction.execute_batch(SCHEMA)?;
            transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
            transaction.pragma_update(None, "user_version", SCHEMA_VERSION)?;
            let result = work(&transaction)?;
            transaction.commit().map(|()| result)
        };
        self.store.with(within).map_err(unusable(&self.path))
    }
}

fn unusable(path: &Path) -> impl Fn(rusqlite::Error) -> Error {
    move |error| Error::Usage(format!("{}: the journal cannot be used: {error}", path.display()))
}
