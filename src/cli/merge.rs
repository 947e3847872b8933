//! `peepsat merge`.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::console::Status;
use crate::batch;
use crate::batch::cache::Cache;
use crate::discover::{Catalog, Filter, Session};
use crate::error::Error;
use crate::files::Guard;
use crate::files::streams::tell;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Folders of `batch`, sessions of `discover`, or cache files; all of one kind
    #[arg(required = true, value_name = "PART")]
    parts: Vec<PathBuf>,
    /// The joined folder, session or cache
    #[arg(long, short, value_name = "PATH")]
    out: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Run,
    Session,
    Cache,
}

pub(super) fn run(Args { parts, out }: Args) -> Result<Status, Error> {
    let kinds: Vec<Kind> = parts.iter().map(|part| kind_of(part)).try_collect()?;
    if let Some(odd) = kinds.iter().position(|&kind| kind != kinds[0]) {
        let (first, odd) = (parts[0].display(), parts[odd].display());
        return Err(Error::Usage(format!("{first} and {odd} are of different kinds")));
    }
    match kinds[0] {
        Kind::Run => {
            let summary = batch::merge(&parts, &out)?;
            let status = super::batch::conclude(&summary, &out);
            if summary.shards.is_empty() {
                return Ok(status);
            }
            tell(format!(
                "some shards are missing; these are there: {}",
                summary.shards.join(", ")
            ));
            return Ok(Status::Refuted);
        }
        Kind::Session => {
            let folder = Session::results(Guard::default(), "--out", &out)?;
            let entries = Session::merge(&parts, &out)?.entries()?;
            let catalog = Catalog::new(entries, &Filter::default());
            folder.write_all(&catalog.files())?;
            tell(format!("{} proved rules; results in {}", catalog.folds.len(), out.display()));
        }
        Kind::Cache => {
            let parts: Vec<Cache> = parts.iter().map(|part| Cache::open(part)).try_collect()?;
            let cache = Cache::open(&out)?;
            parts.iter().try_for_each(|part| cache.absorb(part))?;
        }
    }
    Ok(Status::Success)
}

fn kind_of(part: &Path) -> Result<Kind, Error> {
    match part.metadata().map_err(Error::io(part))? {
        // Opening an empty file would make a cache of it.
        it if it.is_file() && it.len() == 0 => {
            Err(Error::Usage(format!("{}: this file is empty, and no cache", part.display())))
        }
        it if !it.is_dir() => Ok(Kind::Cache),
        _ if batch::is_run(part) => Ok(Kind::Run),
        _ if Session::is_in(part) => Ok(Kind::Session),
        _ => Err(Error::Usage(format!("{}: this is neither a run nor a session", part.display()))),
    }
}
