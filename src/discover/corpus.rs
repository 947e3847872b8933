//! Visits every root of every module under some paths.

use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use itertools::Itertools;
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::error::Error;
use crate::files::input::project_of;
use crate::gate::region::Context;
use crate::ir::{Definition, Function, InstId, Module};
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
    /// In tokens. It is not stored.
    #[serde(skip)]
    pub(crate) function_size: usize,
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}: @{}", self.file, self.line, self.function)?;
        self.source.iter().try_for_each(|source| write!(f, " ({source})"))
    }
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

    pub(crate) fn text_of(&self, path: &Path) -> Result<Vec<u8>, Error> {
        (self.read)(path)
    }

    /// Calls `visit`, in parallel, with each instruction, and `gather` with the results in order.
    /// Returns the errors of the files that could not be read; those add nothing.
    pub(crate) fn scan<T: Send>(
        &self,
        progress: &ProgressBar,
        reads_memory: bool,
        visit: impl Fn(&Function, &Context, InstId) -> Vec<T> + Sync,
        mut gather: impl FnMut(T, Place),
    ) -> Vec<Error> {
        progress.set_length(self.files.len() as u64);
        let mut errors = Vec::new();
        for chunk in self.files.chunks(4 * rayon::current_num_threads()) {
            let scanned: Vec<_> =
                chunk.par_iter().map(|path| self.scan_file(path, reads_memory, &visit)).collect();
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
        reads_memory: bool,
        visit: &(impl Fn(&Function, &Context, InstId) -> Vec<T> + Sync),
    ) -> Result<Vec<(T, Place)>, Error> {
        let (file, project) = (path.display().to_string(), project_of(path));
        let text = (self.read)(path)?;
        let module = Module::parse(&file, &text)?;
        let line_ends = bstr::ByteSlice::find_iter(module.text, "\n").collect_vec();
        let in_function = |definition: &Definition| {
            let mut function = module.function(definition)?;
            if reads_memory {
                function.read_memory();
            }
            let place = |root: InstId| Place {
                project: project.clone(),
                file: file.clone(),
                line: 1 + line_ends
                    .partition_point(|&end| end < function[root].span.start as usize),
                function: function.name.to_string(),
                source: function.source_place(root),
                function_size: definition.size(),
            };
            let context = Context::of(&function);
            let at = |root| {
                visit(&function, &context, root).into_iter().map(move |it| (it, place(root)))
            };
            Ok(reachable(&function).into_iter().flat_map(at).collect())
        };
        let found: Vec<Result<Vec<_>, Error>> =
            module.definitions.par_iter().map(in_function).collect();
        found.into_iter().flatten_ok().collect()
    }
}
