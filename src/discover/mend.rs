//! Brings up to date the finds of release 0.1.0, which proved rules only on well-defined inputs.
//!
//! Invariant: the files are mended before the store, so a run that is cut short mends again.

use std::path::Path;

use rayon::iter::{IntoParallelRefIterator, ParallelIterator};
use rusqlite::{TransactionBehavior, params};

use super::catalog::{Catalog, Entry, Filter};
use super::evidence::Evidence;
use super::session::{Session, json};
use crate::discover::generalize::General;
use crate::error::Error;
use crate::files::Guard;
use crate::files::streams::tell;

impl Session {
    /// Proves, repairs or drops each such find. Returns whether that changed the session's files.
    /// `flag` named the session.
    pub(crate) fn mend(&mut self, flag: &'static str) -> Result<bool, Error> {
        let entries = self.entries()?;
        let count = entries.iter().filter(|it| !it.evidence.is_refinement).count();
        if count == 0 {
            return Ok(false);
        }
        tell(format!(
            "{}: checking {count} older finds for poison and undef",
            self.folder.display()
        ));
        let results: Vec<_> = entries.par_iter().map(|it| mended(&it.evidence)).collect();
        let (evidence, notes): (Vec<_>, Vec<_>) = results.into_iter().unzip();
        let is_changed = notes.iter().any(Option::is_some);
        if is_changed {
            self.rewrite(flag, &entries, &evidence)?;
        }
        self.with(|connection| {
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            for (old, new) in entries.iter().zip(&evidence) {
                let name = &old.evidence.name;
                if let Some(new) = new {
                    let update = "UPDATE rules SET evidence = ? WHERE name = ?";
                    transaction.execute(update, params![json(new), name])?;
                } else {
                    // Its patterns are searched again, and may give a right rule.
                    transaction.execute("DELETE FROM patterns WHERE rule = ?", [name])?;
                    transaction.execute("DELETE FROM rules WHERE name = ?", [name])?;
                }
            }
            transaction.commit()
        })?;
        notes.into_iter().flatten().for_each(tell);
        Ok(is_changed)
    }

    fn rewrite(
        &self,
        flag: &'static str,
        entries: &[Entry],
        evidence: &[Option<Evidence>],
    ) -> Result<(), Error> {
        let results = Session::results(Guard::default(), flag, &self.folder)?;
        let mut kept = Vec::new();
        for (old, new) in entries.iter().zip(evidence) {
            let folder = Path::new("folds").join(&old.evidence.name);
            match new.clone() {
                Some(evidence) => kept.push(Entry { evidence, ..old.clone() }),
                None => old.files().iter().try_for_each(|it| results.remove(folder.join(it.0)))?,
            }
        }
        results.write_all(&Catalog::new(kept, &Filter::default()).files())
    }
}

/// What takes the place of `old`, and a note unless that says the same.
fn mended(old: &Evidence) -> (Option<Evidence>, Option<String>) {
    if old.is_refinement {
        return (Some(old.clone()), None);
    }
    let general = General::proved(&old.rule);
    let new = general.as_ref().and_then(|general| old.clone().with_rule(general));
    let note = match (&new, general.and_then(|it| it.repair)) {
        (None, _) => Some(format!("dropped, as it is not proved: {}", old.rule)),
        (_, Some(change)) => Some(format!("repaired: {change}")),
        (Some(new), _) if new.example != old.example => Some("its example is `noundef` now".into()),
        _ => None,
    };
    (new, note.map(|note| format!("{}: {note}", old.name)))
}
