//! Opens the SQLite files: caches and sessions.
//!
//! They keep SQLite's rollback journal. A write-ahead log needs memory that all users share, and so
//! fails on a network file system. A store that another process has locked is waited for, without
//! a limit, and the user is told once.

use std::cell::RefCell;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, ffi};

use super::streams::{WAITING, tell};

/// The first three bytes of each store's application id.
const ID_PREFIX: &[u8] = b"pee";
const HEADER_BYTES: usize = 100;
const PAUSE: Duration = Duration::from_millis(20);
/// Shorter waits are the ordinary turns of processes that share a store.
const SILENT_PAUSES: i32 = 50;

thread_local! {
    /// The store in use on this thread, until the user is told of a wait for it. SQLite's callback
    /// takes no argument that could name it.
    static UNANNOUNCED: RefCell<Option<PathBuf>> = const { RefCell::new(None) };
}

pub(crate) struct Store {
    connection: Connection,
    unannounced: Option<PathBuf>,
}

impl Store {
    /// Opens `path`, and makes it and its folder if they are absent. If it is an intact store with
    /// `application_id` and at most `version`, a write-ahead log is folded into it.
    pub(crate) fn open(path: &Path, application_id: u32, version: u32) -> rusqlite::Result<Store> {
        let failure = |code, cause: String| {
            rusqlite::Error::SqliteFailure(ffi::Error::new(code), Some(cause))
        };
        let unopenable = |error: std::io::Error| failure(ffi::SQLITE_CANTOPEN, error.to_string());
        // SQLite gives `:memory:` and `file:` names a meaning of their own.
        let full = std::path::absolute(path).map_err(unopenable)?;
        full.parent().map(std::fs::create_dir_all).transpose().map_err(unopenable)?;
        // It takes some files that are shorter than a header for empty databases.
        let is_short = |length| (1..HEADER_BYTES as u64).contains(&length);
        if full.metadata().is_ok_and(|it| !it.is_file() || is_short(it.len())) {
            return Err(failure(ffi::SQLITE_NOTADB, "file is not a database".into()));
        }
        UNANNOUNCED.set(Some(path.to_path_buf()));
        let has_log = |it: Header| it.has_log && it.id == application_id && it.version <= version;
        let mut pauses = 0;
        while Header::of(&full).is_some_and(has_log) {
            match fold_log(&full) {
                Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {
                    wait(pauses);
                    pauses = pauses.saturating_add(1);
                }
                result => {
                    result?;
                    break;
                }
            }
        }
        let connection = Connection::open(full)?;
        connection.busy_handler(Some(wait))?;
        connection.pragma_update(None, "synchronous", "NORMAL")?;
        Ok(Store { connection, unannounced: UNANNOUNCED.take() })
    }

    pub(crate) fn with<T>(&mut self, work: impl FnOnce(&mut Connection) -> T) -> T {
        let outer = UNANNOUNCED.replace(self.unannounced.take());
        let result = work(&mut self.connection);
        self.unannounced = UNANNOUNCED.replace(outer);
        result
    }
}

pub(super) fn is_store(path: &Path) -> bool {
    Header::of(path).is_some_and(|it| it.id.to_be_bytes().starts_with(ID_PREFIX))
}

/// With an exclusive lock, SQLite reads a log without shared memory. Such a connection keeps each
/// lock that it gets, so it must not wait: two of them would wait for each other.
fn fold_log(path: &Path) -> rusqlite::Result<()> {
    let connection = Connection::open(path)?;
    connection.busy_handler(None)?;
    connection.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
    if connection.pragma_query_value(None, "quick_check", |row| row.get::<_, String>(0))? == "ok" {
        connection.pragma_update(None, "journal_mode", "DELETE")?;
    }
    Ok(())
}

fn wait(pauses_so_far: i32) -> bool {
    if pauses_so_far >= SILENT_PAUSES
        && let Some(path) = UNANNOUNCED.take()
    {
        tell(format!("{WAITING} process, which has locked {}", path.display()));
    }
    std::thread::sleep(PAUSE);
    true
}

/// What the first bytes of a SQLite file say. Reading them changes nothing and needs no lock.
struct Header {
    has_log: bool,
    version: u32,
    id: u32,
}

impl Header {
    /// Closing a file drops the process's locks on it, so no transaction may be open on `path`.
    fn of(path: &Path) -> Option<Header> {
        let mut bytes = [0; HEADER_BYTES];
        File::open(path.is_file().then_some(path)?).ok()?.read_exact(&mut bytes).ok()?;
        let word = |at: usize| bytes[at..].first_chunk().copied().map(u32::from_be_bytes);
        let header = Header { has_log: bytes[18] == 2, version: word(60)?, id: word(68)? };
        bytes.starts_with(b"SQLite format 3\0").then_some(header)
    }
}
