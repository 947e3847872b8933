//! Visits every root of every module under some paths.

use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use itertools::Itertools;
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::error::Error;
use crate::files::input::project_of;
use crate::gate::region::{Context, Lane, Region, View, cut};
use crate::ir::{Function, InstId, Module};
use crate::optimize::reachable;

/// Where a pattern occurs.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Place {
    /// The name of the module's folder.
    pub(crate) project: String,
    pub(crate) file: String,
    /// The line of the root in the module's text.
    pub(crate) line: usize,
    pub(crate) function: String,
    /// `file:line` in the source, if the module has debug information.
    pub(crate) source: Option<String>,
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}: @{}", self.file, self.line, self.function)?;
        self.source.iter().try_for_each(|source| write!(f, " ({source})"))
    }
}

/// What is visited beside the pattern of each root.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Also {
    Nothing,
    /// The same under the nearest compare known there.
    Conditions,
    /// The same with whole vectors, where lanes cross.
    Crossings,
}

type Reader<'a> = dyn Fn(&Path) -> Result<Vec<u8>, Error> + Sync + 'a;

pub(crate) struct Corpus<'a> {
    files: Vec<PathBuf>,
    read: Box<Reader<'a>>,
}

impl<'a> Corpus<'a> {
    /// The named files, and the `.ll` and `.bc` files under the named folders. `read` gives a
    /// module's text.
    pub(crate) fn new(
        paths: &[PathBuf],
        read: impl Fn(&Path) -> Result<Vec<u8>, Error> + Sync + 'a,
    ) -> Result<Corpus<'a>, Error> {
        let mut files = Vec::new();
        for path in paths {
            let count = files.len();
            for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
                let entry = entry.map_err(|error| Error::Io {
                    path: error.path().unwrap_or(path).into(),
                    source: error.into(),
                })?;
                let is_module = entry.depth() == 0
                    || entry.path().extension().is_some_and(|it| it == "ll" || it == "bc");
                files.extend((is_module && !entry.file_type().is_dir()).then(|| entry.into_path()));
            }
            if files.len() == count {
                return Err(Error::Usage(format!("{}: no .ll or .bc file", path.display())));
            }
        }
        Ok(Corpus { files: files.into_iter().unique().collect(), read: Box::new(read) })
    }

    /// Calls `visit`, in parallel, with the pattern of each root, and `gather` with the results in
    /// order. Returns the errors of the files that could not be read; those add nothing.
    /// `with_conditions` adds the pattern of each root under the nearest compare known there.
    pub(crate) fn scan<T: Send>(
        &self,
        progress: &ProgressBar,
        with_conditions: bool,
        visit: impl Fn(Region) -> Option<T> + Sync,
        gather: impl FnMut(T, Place),
    ) -> Vec<Error> {
        self.scan_with(
            progress,
            if with_conditions { Also::Conditions } else { Also::Nothing },
            visit,
            gather,
        )
    }

    pub(crate) fn scan_with<T: Send>(
        &self,
        progress: &ProgressBar,
        also: Also,
        visit: impl Fn(Region) -> Option<T> + Sync,
        mut gather: impl FnMut(T, Place),
    ) -> Vec<Error> {
        progress.set_length(self.files.len() as u64);
        let mut errors = Vec::new();
        for chunk in self.files.chunks(4 * rayon::current_num_threads()) {
            let scanned: Vec<_> =
                chunk.par_iter().map(|path| self.scan_file(path, also, &visit)).collect();
            for result in scanned {
                match result {
                    Ok(found) => found.into_iter().for_each(|(value, place)| gather(value, place)),
                    Err(error) => errors.push(error),
                }
            }
            progress.inc(chunk.len() as u64);
        }
        errors
    }

    fn scan_file<T: Send>(
        &self,
        path: &Path,
        also: Also,
        visit: &(impl Fn(Region) -> Option<T> + Sync),
    ) -> Result<Vec<(T, Place)>, Error> {
        let (file, project) = (path.display().to_string(), project_of(path));
        let text = (self.read)(path)?;
        let module = Module::parse(&file, &text)?;
        let line_ends = bstr::ByteSlice::find_iter(module.text, "\n").collect_vec();
        let place = |function: &Function, root: InstId| Place {
            project: project.clone(),
            file: file.clone(),
            line: 1 + line_ends.partition_point(|&end| end < function[root].span.start as usize),
            function: function.name.to_string(),
            source: function.source_place(root),
        };
        let in_function = |definition| {
            let function = module.function(definition)?;
            let context = Context::of(&function);
            let region = |root| {
                let seen = |view| cut(&function, &context, root, view, false);
                let with_floats = seen(View::Mixed).filter(|it| it.0.has_floats());
                with_floats.or_else(|| {
                    [View::Integers, View::Lane(Lane::Filled(0))].into_iter().find_map(seen)
                })
            };
            let mut found = Vec::new();
            let crossing = |root| {
                (also == Also::Crossings)
                    .then(|| cut(&function, &context, root, View::Crossing, false))?
            };
            let regions =
                reachable(&function).into_iter().flat_map(|it| [region(it), crossing(it)]);
            for (region, site) in regions.flatten() {
                let guarded =
                    (also == Also::Conditions).then(|| region.under_condition()).flatten();
                let visited = [region.into_pattern()].into_iter().chain(guarded).filter_map(visit);
                found.extend(visited.map(|it| (it, place(&function, site.root))));
            }
            Ok(found)
        };
        let found: Vec<Result<Vec<_>, Error>> =
            module.definitions.par_iter().map(in_function).collect();
        found.into_iter().flatten_ok().collect()
    }
}
