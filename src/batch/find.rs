//! Finds the modules that files, folders and globs name, and their places in the output folder.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use itertools::Itertools;
use walkdir::{DirEntry, WalkDir};

use super::folder::Folder;
use super::input::Input;
use crate::error::Error;
use crate::files::input::project_of;
use crate::files::{Ledger, STATE};

/// The modules, by name. The outputs of other runs inside a folder are not among them.
pub(super) fn find(paths: &[PathBuf]) -> Result<Vec<Input>, Error> {
    let (mut roots, mut found) = (Vec::new(), Vec::new());
    let mut runs = Runs::default();
    for path in paths {
        let (root, matches) = expand(path)?;
        let full_root = full(&root)?;
        let count = found.len();
        for (module, failure) in matches.iter().flat_map(|it| walk(it)) {
            let below = module.strip_prefix(".").unwrap_or(&module);
            let below =
                below.strip_prefix(root.strip_prefix(".").unwrap_or(&root)).unwrap_or(below);
            if below.components().contains(&Component::ParentDir) {
                return Err(Error::Usage(format!("{}: `..` follows a wildcard", path.display())));
            }
            if !runs.made(&full_root, below) {
                found.push((full_root.join(below), module, failure));
            }
        }
        if found.len() == count {
            return Err(Error::Usage(format!("{}: no .ll or .bc file", path.display())));
        }
        roots.push(full_root);
    }
    let is_common = |folder: &&Path| roots.iter().all(|root| root.starts_with(folder));
    let base = roots.iter().take(1).flat_map(|it| it.ancestors()).find(is_common);
    let depth = base.map_or(0, |it| it.components().count());
    let input = |(full, path, failure): (PathBuf, PathBuf, Option<String>)| Input {
        name: full.components().skip(depth).collect::<PathBuf>().into(),
        project: project_of(&full),
        size: path.metadata().map_or(0, |it| it.len()),
        path: path.into(),
        failure,
    };
    let inputs = found.into_iter().map(input).unique_by(|it| it.name.clone());
    Ok(inputs.sorted_by_cached_key(Input::file).collect())
}

/// The folder that `path` starts from, and the files and folders that it names.
fn expand(path: &Path) -> Result<(PathBuf, Vec<PathBuf>), Error> {
    let is_pattern = |text: &str| text.contains(['*', '?', '[']);
    let exists = path.symlink_metadata();
    let Some(pattern) = path.to_str().filter(|it| exists.is_err() && is_pattern(it)) else {
        exists.map_err(Error::io(path))?;
        let root = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
        return Ok((root.to_path_buf(), vec![path.to_path_buf()]));
    };
    let plain = path.components().take_while(|it| !is_pattern(&it.as_os_str().to_string_lossy()));
    let root: PathBuf = plain.filter(|it| *it != Component::CurDir).collect();
    let matches = glob::glob(pattern).map_err(|it| Error::Usage(format!("{pattern}: {it}")))?;
    let matches = matches.map(|it| it.unwrap_or_else(|error| error.path().to_path_buf()));
    Ok((root, matches.collect()))
}

/// The modules at or under `start`, each with the reason why it cannot be read, if one is known.
fn walk(start: &Path) -> impl Iterator<Item = (PathBuf, Option<String>)> {
    let is_module = |path: &Path| path.extension().is_some_and(|it| it == "ll" || it == "bc");
    let is_input = |it: &DirEntry| it.depth() == 0 || it.file_name() != STATE;
    let entries = WalkDir::new(start).follow_links(true).into_iter().filter_entry(is_input);
    entries.filter_map(move |entry| match entry {
        Ok(entry) if entry.file_type().is_dir() || !is_module(entry.path()) => None,
        Ok(entry) if entry.file_type().is_file() => Some((entry.into_path(), None)),
        Ok(entry) => {
            let cause = format!("{}: not a regular file", entry.path().display());
            Some((entry.into_path(), Some(cause)))
        }
        // A link to a folder above has no I/O error, and leads to nothing new.
        Err(error) => {
            let (path, cause) = error.path().zip(error.io_error())?;
            let cause = format!("{}: {cause}", path.display());
            (is_module(path) || path.is_dir()).then(|| (path.to_path_buf(), Some(cause)))
        }
    })
}

/// The ledger of each folder met so far that holds a run.
#[derive(Default)]
struct Runs(HashMap<PathBuf, Option<Ledger>>);

impl Runs {
    /// Whether a run in a folder below `root` wrote the module `below`. The user's own modules in
    /// such a folder are inputs like any other.
    fn made(&mut self, root: &Path, below: &Path) -> bool {
        let mut folders = below.ancestors().skip(1).filter(|it| *it != Path::new(""));
        folders.any(|folder| {
            let (run, name) = (Folder(root.join(folder)), below.strip_prefix(folder));
            let ledger = self.0.entry(run.0.clone());
            let ledger = ledger.or_insert_with(|| run.is_run().then(|| Ledger::of(&run.0)));
            let (Some(ledger), Ok(name)) = (ledger, name) else { return folder.ends_with(STATE) };
            run.has_written(name.as_os_str()) || ledger.lists(name)
        })
    }
}

/// Links stay as they are where that is possible, so a folder of links mirrors like any other.
fn full(folder: &Path) -> Result<PathBuf, Error> {
    let folder = Path::new(".").join(folder);
    let goes_up = folder.components().contains(&Component::ParentDir);
    if goes_up { folder.canonicalize() } else { std::path::absolute(&folder) }
        .map_err(Error::io(&folder))
}
