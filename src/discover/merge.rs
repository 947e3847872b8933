//! Joins sessions.
//!
//! Invariant: the hits of a pattern in a project count once, however many sessions saw them, so
//! merging again changes nothing.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rusqlite::{Connection, OptionalExtension, Row, TransactionBehavior, params};

use super::session::{Session, json, parsed};
use crate::discover::corpus::Place;
use crate::error::Error;

const COLUMNS: &str =
    "key, is_exhausted, rule, ifnull(project_to_hits, '{}'), ifnull(places, '[]')";

struct Searched {
    key: String,
    is_exhausted: bool,
    rule: Option<String>,
    project_to_hits: BTreeMap<String, usize>,
    places: Vec<Place>,
}

impl Session {
    /// The session in `out`, which is made if absent, with the rules and searches of `parts` added.
    pub(crate) fn merge(parts: &[PathBuf], out: &Path) -> Result<Session, Error> {
        let mut sessions: Vec<_> = parts.iter().map(|it| Session::open(it, None)).try_collect()?;
        let models: Vec<String> = sessions.iter_mut().map(Session::cost_model).try_collect()?;
        if let Some(odd) = models.iter().position(|model| *model != models[0]) {
            let searched =
                |index: usize| format!("{} with `{}`", parts[index].display(), models[index]);
            let message = format!("the costs differ: {}, and {}", searched(0), searched(odd));
            return Err(Error::Usage(message));
        }
        let mut merged = Session::open(out, models.first().map(String::as_str))?;
        for session in &mut sessions {
            let entries = session.entries()?;
            let searches: Vec<Searched> = session.with(|connection| {
                let mut query = connection.prepare(&format!("SELECT {COLUMNS} FROM patterns"))?;
                query.query_map([], Searched::read)?.collect()
            })?;
            merged.with(|connection| {
                let transaction =
                    connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
                for it in &entries {
                    let values = params![
                        it.evidence.name,
                        json(&it.evidence),
                        json(&it.novelty),
                        json(&it.machine)
                    ];
                    transaction
                        .execute("INSERT OR IGNORE INTO rules VALUES (?, ?, ?, ?)", values)?;
                }
                searches.into_iter().try_for_each(|it| it.add_to(&transaction))?;
                transaction.commit()
            })?;
        }
        merged.mend("--out")?;
        Ok(merged)
    }
}

impl Searched {
    fn read(row: &Row) -> rusqlite::Result<Searched> {
        Ok(Searched {
            key: row.get(0)?,
            is_exhausted: row.get(1)?,
            rule: row.get(2)?,
            project_to_hits: parsed(row, 3)?,
            places: parsed(row, 4)?,
        })
    }

    fn add_to(mut self, connection: &Connection) -> rusqlite::Result<()> {
        let mut query =
            connection.prepare_cached(&format!("SELECT {COLUMNS} FROM patterns WHERE key = ?"))?;
        if let Some(mut old) = query.query_row([&self.key], Searched::read).optional()? {
            self.is_exhausted |= old.is_exhausted;
            self.rule = old.rule.or(self.rule);
            self.places.retain(|place| !old.project_to_hits.contains_key(&place.project));
            self.places.append(&mut old.places);
            self.project_to_hits.append(&mut old.project_to_hits);
        }
        let hits = self.rule.as_ref().map(|_| (json(&self.project_to_hits), json(&self.places)));
        let (hits, places) = hits.unzip();
        let mut insert =
            connection.prepare_cached("INSERT OR REPLACE INTO patterns VALUES (?, ?, ?, ?, ?)")?;
        insert.execute(params![self.key, self.is_exhausted, self.rule, hits, places]).map(drop)
    }
}
