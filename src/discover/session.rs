//! The store of a discovery, in SQLite.
//!
//! Invariant: a rule is stored in the same transaction as the search that found it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params};
use rustc_hash::FxHashSet;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::catalog::Entry;
use super::evidence::Evidence;
use super::harvest::Pattern;
use crate::error::Error;
use crate::files::store::Store;
use crate::files::{Guard, OutputFolder};
use crate::page::is_session_page;
use crate::search::Effort;

const FILE_NAME: &str = "session.sqlite";
/// The results that every session writes.
const SUMMARIES: [&str; 4] = ["found.rules", "catalog.md", "catalog.json", "catalog.html"];
const SCHEMA_VERSION: u32 = 1;
/// "peep" in ASCII.
const APPLICATION_ID: u32 = 0x7065_6570;

const SCHEMA: &str = "
    CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE rules (name TEXT PRIMARY KEY, evidence TEXT NOT NULL, novelty TEXT, machine TEXT);
    CREATE TABLE patterns (
        key TEXT PRIMARY KEY,
        is_exhausted INTEGER NOT NULL,
        rule TEXT REFERENCES rules (name),
        project_to_hits TEXT,
        places TEXT
    );
    CREATE INDEX patterns_by_rule ON patterns (rule) WHERE rule IS NOT NULL;";

pub(crate) struct Session {
    pub(crate) folder: PathBuf,
    store: Store,
}

pub(super) struct Searched<'a> {
    pub(super) pattern: &'a Pattern,
    pub(super) effort: Effort,
    pub(super) rule: Option<String>,
}

impl Session {
    /// Opens the session in `folder`. With `cost_model` it is made if absent, and must have been
    /// searched under that model.
    pub(crate) fn open(folder: &Path, cost_model: Option<&str>) -> Result<Session, Error> {
        let path = folder.join(FILE_NAME);
        if cost_model.is_none() && !path.exists() {
            return Err(Error::Usage(format!("{}: there is no session here", folder.display())));
        }
        let store = Store::open(&path, APPLICATION_ID, SCHEMA_VERSION);
        let store = store.map_err(|error| refusal(folder, error))?;
        let mut session = Session { folder: folder.to_path_buf(), store };
        match session.with(|connection| prepare(connection, cost_model))? {
            None => Ok(session),
            Some(objection) => Err(refusal(folder, objection)),
        }
    }

    /// The folder for the results of the session at `path`, which `flag` named. Ask for it before
    /// the session is opened: it is refused, with nothing written, if a summary would lose a file.
    pub(crate) fn results(
        mut guard: Guard,
        flag: &'static str,
        path: &Path,
    ) -> Result<OutputFolder, Error> {
        guard.store(flag, &path.join(FILE_NAME))?;
        let folder = guard.folder(flag, path)?;
        if !folder.has_ledger() && Session::is_in(path) {
            adopt_catalogued(&folder);
        }
        SUMMARIES.iter().try_for_each(|name| folder.check(name))?;
        Ok(folder)
    }

    pub(crate) fn is_in(folder: &Path) -> bool {
        folder.join(FILE_NAME).exists()
    }

    pub(super) fn cost_model(&mut self) -> Result<String, Error> {
        self.with(|connection| stored_cost_model(connection))
    }

    /// The patterns that need no search at `effort`.
    pub(super) fn searched(&mut self, effort: Effort) -> Result<FxHashSet<String>, Error> {
        self.with(|connection| {
            let mut query =
                connection.prepare("SELECT key FROM patterns WHERE is_exhausted OR ?")?;
            query.query_map([effort == Effort::Fast], |row| row.get(0))?.collect()
        })
    }

    pub(super) fn store(&mut self, rules: &[Evidence], searches: &[Searched]) -> Result<(), Error> {
        self.with(|connection| {
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            for rule in rules {
                transaction.execute(
                    "INSERT OR IGNORE INTO rules (name, evidence) VALUES (?, ?)",
                    params![rule.name, json(rule)],
                )?;
            }
            for Searched { pattern, effort, rule } in searches {
                let hits = rule
                    .as_ref()
                    .map(|_| (json(&pattern.project_to_hits), json(&pattern.places)))
                    .unzip();
                let mut insert = transaction
                    .prepare_cached("INSERT OR REPLACE INTO patterns VALUES (?, ?, ?, ?, ?)")?;
                insert.execute(params![
                    pattern.key,
                    *effort == Effort::Max,
                    rule,
                    hits.0,
                    hits.1
                ])?;
            }
            transaction.commit()
        })
    }

    /// Brings the hits of earlier finds up to date. Those of projects that are absent now stay.
    pub(super) fn update_hits(&mut self, patterns: &[Pattern]) -> Result<(), Error> {
        self.with(|connection| {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            for pattern in patterns {
                let mut query = transaction.prepare_cached("SELECT project_to_hits, places FROM patterns WHERE key = ? AND rule IS NOT NULL")?;
                let old = query.query_row([&pattern.key], |row| Ok((parsed(row, 0)?, parsed(row, 1)?))).optional()?;
                let Some::<(BTreeMap<String, usize>, Vec<crate::discover::corpus::Place>)>((mut hits, mut places)) = old else { continue };
                hits.extend(pattern.project_to_hits.clone());
                places.retain(|place| !pattern.project_to_hits.contains_key(&place.project));
                places.extend_from_slice(&pattern.places);
                let update = "UPDATE patterns SET project_to_hits = ?, places = ? WHERE key = ?";
                transaction.execute(update, params![json(&hits), json(&places), pattern.key])?;
            }
            transaction.commit()
        })
    }

    /// Stores what LLVM said of these rules.
    pub(crate) fn store_verdicts(&mut self, entries: &[Entry]) -> Result<(), Error> {
        self.with(|connection| {
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            for entry in entries {
                let Entry { evidence, novelty, machine, .. } = entry;
                transaction.execute(
                    "UPDATE rules SET evidence = ?, novelty = ?, machine = ? WHERE name = ?",
                    params![json(evidence), json(novelty), json(machine), evidence.name],
                )?;
            }
            transaction.commit()
        })
    }

    /// Every rule, in the order in which they were found.
    pub(crate) fn entries(&mut self) -> Result<Vec<Entry>, Error> {
        self.with(|connection| {
            let mut rules = connection.prepare("SELECT evidence, ifnull(novelty, 'null'), ifnull(machine, 'null') FROM rules ORDER BY rowid")?;
            let mut patterns = connection.prepare("SELECT project_to_hits, places FROM patterns WHERE rule = ?")?;
            let entry = |row: &rusqlite::Row| {
                let mut entry = Entry { novelty: parsed(row, 1)?, machine: parsed(row, 2)?, ..Entry::new(parsed(row, 0)?) };
                for hit in patterns.query_map([&entry.evidence.name.clone()], |row| Ok((parsed(row, 0)?, parsed(row, 1)?)))? {
                    let (project_to_hits, places) = hit?;
                    entry.add_hits(project_to_hits, places);
                }
                Ok(entry)
            };
            rules.query_map([], entry)?.collect()
        })
    }

    pub(super) fn with<T>(
        &mut self,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>,
    ) -> Result<T, Error> {
        self.store.with(work).map_err(|error| refusal(&self.folder, error))
    }
}

/// Without a ledger, a session's catalogue tells which files the session wrote.
fn adopt_catalogued(folder: &OutputFolder) {
    let read = |name| std::fs::read_to_string(folder.path().join(name)).unwrap_or_default();
    let [rules, table, catalog, page] = SUMMARIES;
    let json: serde_json::Value = serde_json::from_str(&read(catalog)).unwrap_or_default();
    let Some(folds) = json["folds"].as_array() else { return };
    let texts = |field| folds.iter().filter_map(move |fold| fold[field].as_str());
    let headings: Vec<_> = texts("family").map(|name| format!(";;; {name}")).collect();
    let lines = texts("rule").flat_map(str::lines).chain(headings.iter().map(String::as_str));
    let lines: FxHashSet<_> = lines.chain(["", "(version 1)"]).collect();
    if read(rules).lines().all(|line| lines.contains(line)) {
        folder.adopt(rules);
    }
    if is_session_page(&read(page)) {
        folder.adopt(page);
    }
    [table, catalog].iter().for_each(|name| folder.adopt(name));
    for fold in texts("name").map(|name| Path::new("folds").join(name)) {
        let files = std::fs::read_dir(folder.path().join(&fold)).into_iter().flatten().flatten();
        files.for_each(|file| folder.adopt(fold.join(file.file_name())));
    }
}

/// Makes the tables of an empty file. Returns why the file cannot be used, if it cannot.
fn prepare(
    connection: &mut Connection,
    cost_model: Option<&str>,
) -> rusqlite::Result<Option<String>> {
    let behavior =
        cost_model.map_or(TransactionBehavior::Deferred, |_| TransactionBehavior::Immediate);
    let transaction = connection.transaction_with_behavior(behavior)?;
    let pragma =
        |name: &str| transaction.pragma_query_value(None, name, |row| row.get::<_, u32>(0));
    if let (0, Some(model)) = (pragma("schema_version")?, cost_model) {
        transaction.execute_batch(SCHEMA)?;
        transaction.execute("INSERT INTO settings VALUES ('cost_model', ?)", [model])?;
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", SCHEMA_VERSION)?;
    }
    let version = pragma("user_version")?;
    if pragma("application_id")? != APPLICATION_ID {
        return Ok(Some("this is not a peepsat session".to_string()));
    } else if version > SCHEMA_VERSION {
        return Ok(Some(format!(
            "its schema version is {version}, and this peepsat reads up to {SCHEMA_VERSION}: upgrade peepsat"
        )));
    }
    let stored = stored_cost_model(&transaction)?;
    transaction.commit()?;
    let other = cost_model.filter(|&model| model != stored);
    Ok(other.map(|model| format!("it was searched with the cost `{stored}`, not `{model}`: give the same flags, or another folder")))
}

fn stored_cost_model(connection: &Connection) -> rusqlite::Result<String> {
    connection
        .query_row("SELECT value FROM settings WHERE name = 'cost_model'", [], |row| row.get(0))
}

fn refusal(folder: &Path, cause: impl std::fmt::Display) -> Error {
    Error::Usage(format!("{}: {cause}", folder.join(FILE_NAME).display()))
}

pub(super) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the stored types have only text as keys")
}

pub(super) fn parsed<T: DeserializeOwned>(
    row: &rusqlite::Row,
    column: usize,
) -> rusqlite::Result<T> {
    let damaged = |error: serde_json::Error| {
        rusqlite::Error::FromSqlConversionFailure(column, rusqlite::types::Type::Text, error.into())
    };
    serde_json::from_str(&row.get::<_, String>(column)?).map_err(damaged)
}
