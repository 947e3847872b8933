//! Reads and adds the entries of a cache's file.
//!
//! Invariant: a value is given out only if it has the checksum that it was stored with, and a file
//! that is not a cache of this version is never written to.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rusqlite::{Connection, ErrorCode, OptionalExtension, TransactionBehavior, params};

use super::key::Key;
use crate::error::Error;
use crate::files::is_same_file;
use crate::files::store::Store;

const SCHEMA_VERSION: u32 = 1;
/// "peec" in ASCII.
const APPLICATION_ID: u32 = 0x7065_6563;
const SCHEMA: &str =
    "CREATE TABLE entries (key BLOB PRIMARY KEY, checksum BLOB NOT NULL, value BLOB NOT NULL)";

pub(crate) struct Cache {
    path: PathBuf,
    store: Mutex<Store>,
}

/// Why a cache cannot be used.
enum Objection {
    Sqlite(rusqlite::Error),
    Foreign,
    Newer(u32),
    WrongChecksum,
}

impl From<rusqlite::Error> for Objection {
    fn from(error: rusqlite::Error) -> Objection {
        Objection::Sqlite(error)
    }
}

impl Cache {
    /// Opens the cache, and makes it if it is absent.
    pub(crate) fn open(path: &Path) -> Result<Cache, Error> {
        let store = Store::open(path, APPLICATION_ID, SCHEMA_VERSION);
        let store = store.map_err(|it| Objection::from(it).about(path))?;
        let cache = Cache { path: path.to_path_buf(), store: Mutex::new(store) };
        cache.with(prepare)?;
        Ok(cache)
    }

    pub(crate) fn get(&self, key: Key) -> Result<Option<Vec<u8>>, Error> {
        self.with(|connection| {
            let mut query = connection
                .prepare_cached("SELECT key, checksum, value FROM entries WHERE key = ?")?;
            let entry = query.query_row([key.bytes()], Entry::read).optional()?;
            entry.map(|it| Ok(it.checked_as(key)?.value)).transpose()
        })
    }

    /// Stores all of `entries` or none.
    pub(crate) fn put(&self, entries: Vec<(Key, Vec<u8>)>) -> Result<(), Error> {
        if entries.is_empty() {
            return Ok(());
        }
        let entry = |(key, value): (Key, Vec<u8>)| {
            Ok(Entry { key: key.bytes(), checksum: key.and(&value).bytes(), value })
        };
        self.insert(entries.into_iter().map(entry))
    }

    /// Drops the oldest entries until the rest take at most `bytes`. Later ones reuse their room.
    pub(crate) fn shrink_to(&self, bytes: i64) -> Result<(), Error> {
        const USED: &str = "SELECT (page_count - freelist_count) * page_size
            FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        const DROP: &str = "DELETE FROM entries WHERE rowid IN (SELECT rowid FROM entries
            ORDER BY rowid LIMIT (SELECT count(*) / 8 + 1 FROM entries))";
        self.with(|connection| {
            while connection.query_row(USED, [], |row| row.get::<_, i64>(0))? > bytes
                && connection.execute(DROP, [])? > 0
            {}
            Ok(())
        })
    }

    /// Adds every entry of `other`, or none if one of them is damaged.
    pub(crate) fn absorb(&self, other: &Cache) -> Result<(), Error> {
        if is_same_file(&self.path, &other.path) {
            return Ok(());
        }
        other.with(|connection| {
            let mut query = connection.prepare("SELECT key, checksum, value FROM entries")?;
            let checked = |entry: rusqlite::Result<Entry>| {
                let entry = entry?;
                let key = Key::from(entry.key);
                entry.checked_as(key)
            };
            let entries = query.query_map([], Entry::read)?.map(checked);
            Ok(self.insert(entries.map(|entry| entry.map_err(|it| it.about(&other.path)))))
        })?
    }

    fn insert(&self, entries: impl Iterator<Item = Result<Entry, Error>>) -> Result<(), Error> {
        self.with(|connection| {
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            for entry in entries {
                let Entry { key, checksum, value } = match entry {
                    Ok(entry) => entry,
                    Err(error) => return Ok(Err(error)),
                };
                transaction
                    .prepare_cached("INSERT OR IGNORE INTO entries VALUES (?, ?, ?)")?
                    .execute(params![key, checksum, value])?;
            }
            Ok(Ok(transaction.commit()?))
        })?
    }

    fn with<T>(
        &self,
        work: impl FnOnce(&mut Connection) -> Result<T, Objection>,
    ) -> Result<T, Error> {
        let mut store = self.store.lock().expect("no thread panics while it holds the lock");
        store.with(work).map_err(|objection| objection.about(&self.path))
    }
}

struct Entry {
    key: [u8; 32],
    checksum: [u8; 32],
    value: Vec<u8>,
}

impl Entry {
    fn read(row: &rusqlite::Row) -> rusqlite::Result<Entry> {
        Ok(Entry { key: row.get(0)?, checksum: row.get(1)?, value: row.get(2)? })
    }

    /// The checksum covers the key, so a damaged index cannot pass off another key's value.
    fn checked_as(self, key: Key) -> Result<Entry, Objection> {
        let is_intact = key.and(&self.value).bytes() == self.checksum;
        if is_intact { Ok(self) } else { Err(Objection::WrongChecksum) }
    }
}

/// Makes the table of an empty file, and checks that any other is a cache of this version.
fn prepare(connection: &mut Connection) -> Result<(), Objection> {
    let pragma = |connection: &Connection, name: &str| {
        connection.pragma_query_value(None, name, |row| row.get::<_, i32>(0).map(|it| it as u32))
    };
    if pragma(connection, "page_count")? == 0 {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        // Another process may have got the lock first.
        if pragma(&transaction, "schema_version")? == 0 {
            transaction.execute_batch(SCHEMA)?;
            transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
            transaction.pragma_update(None, "user_version", SCHEMA_VERSION)?;
        }
        transaction.commit()?;
    }
    match (pragma(connection, "application_id")?, pragma(connection, "user_version")?) {
        (APPLICATION_ID, SCHEMA_VERSION) => Ok(()),
        (APPLICATION_ID, version) if version > SCHEMA_VERSION => Err(Objection::Newer(version)),
        _ => Err(Objection::Foreign),
    }
}

impl Objection {
    fn about(self, path: &Path) -> Error {
        const ADVICE: &str = "It was left as it is: delete it, or give another --cache";
        let damaged = |cause: &str| format!("the cache is damaged ({cause}). {ADVICE}");
        let message = match self {
            Objection::Foreign => format!("this is not a peepsat cache. {ADVICE}"),
            Objection::Newer(version) => format!(
                "the cache has version {version}, and this peepsat reads up to {SCHEMA_VERSION}: \
                 upgrade peepsat, or give another --cache"
            ),
            Objection::WrongChecksum => damaged("an entry has a wrong checksum"),
            Objection::Sqlite(error) => match error.sqlite_error_code() {
                Some(ErrorCode::NotADatabase) => return Objection::Foreign.about(path),
                Some(ErrorCode::DatabaseCorrupt | ErrorCode::Unknown) | None => {
                    damaged(&error.to_string())
                }
                Some(_) => format!("the cache cannot be used: {error}"),
            },
        };
        Error::Usage(format!("{}: {message}", path.display()))
    }
}
