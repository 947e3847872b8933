//! The settings and the stores that `cc` and `cargo` work with.
//!
//! Invariant: a store that the user did not ask for never fails a build.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Parser;
use indicatif::ProgressBar;

use super::globals::Globals;
use crate::batch::Journal;
use crate::batch::cache::{Cache, Failure, Gain, Key, Optimizer, Product, Settings};
use crate::error::Error;
use crate::files::Guard;
use crate::files::streams::tell;
use crate::target::llvm::{Host, Origin, Plugin, Tools};
use crate::target::{Backend, Goal};

/// The command line is clang's, so peepsat's own flags come from here.
pub(super) const FLAGS_VARIABLE: &str = "PEEPSAT_FLAGS";
/// In megabytes.
const CACHE_SIZE: u32 = 256;

#[derive(Parser)]
#[command(name = FLAGS_VARIABLE, no_binary_name = true)]
pub(super) struct Flags {
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    pub(super) globals: Globals,
    /// Print what was changed in each unit
    #[arg(long)]
    verbose: bool,
    /// The clang to run [default: the newest on PATH]
    #[arg(long, value_name = "PROGRAM")]
    clang: Option<PathBuf>,
    /// Keep no results
    #[arg(long, conflicts_with = "cache")]
    no_cache: bool,
    /// Run clang's jobs twice, even where the plugin could be built
    #[arg(long)]
    no_plugin: bool,
    /// Also make IR shorter before loops are unrolled and vectorized; no back end judges that
    #[arg(long, conflicts_with = "no_plugin")]
    early: bool,
}

impl Flags {
    pub(super) fn read() -> Result<Flags, Error> {
        let text = std::env::var_os(FLAGS_VARIABLE).unwrap_or_default();
        let usage = |cause: &str| Error::Usage(format!("{FLAGS_VARIABLE}: {cause}"));
        let words =
            text.to_str().and_then(shlex::split).ok_or_else(|| usage("unbalanced quotes"))?;
        Flags::try_parse_from(words)
            .map_err(|error| usage(error.to_string().trim_start_matches("error: ").trim_end()))
    }
}

/// The folder for the cache, the journal and the plugin.
pub(super) fn home() -> Result<PathBuf, Error> {
    let missing = || Error::Usage("there is no folder for caches: set XDG_CACHE_HOME".into());
    Ok(dirs::cache_dir().ok_or_else(missing)?.join("peepsat"))
}

pub(super) fn journal() -> Result<Journal, Error> {
    Journal::open(&home()?.join("builds.sqlite"))
}

pub(super) struct Wrapper {
    flags: Flags,
    pub(super) tools: Tools,
    guard: Guard,
}

impl Wrapper {
    pub(super) fn new(globals: Globals) -> Result<Wrapper, Error> {
        let flags = Flags { globals, ..Flags::read()? };
        let mut guard = flags.settings.guard();
        flags.settings.cache.iter().try_for_each(|cache| guard.store("--cache", cache))?;
        Ok(Wrapper { tools: flags.globals.tools()?, flags, guard })
    }

    /// The text comes from the LLVM that loaded the plugin, whichever first compiled it.
    pub(super) fn for_step(mut self, llvm_version: u32, is_early: bool) -> Wrapper {
        let options = &mut self.flags.settings.options;
        options.llvm_version.get_or_insert(llvm_version);
        options.cost = if is_early { Some(Goal::Ir) } else { options.cost };
        self
    }

    /// Finds a cache of the user's that would make every unit fail.
    pub(super) fn check(&self) -> Result<(), Error> {
        let settings = &self.flags.settings;
        settings.cache.iter().try_for_each(|it| Cache::open(it).map(drop))?;
        if settings.options.rules.is_empty() && settings.options.cost_table.is_none() {
            Ok(())
        } else {
            settings.check()
        }
    }

    pub(super) fn clang(&self) -> Result<PathBuf, Error> {
        self.flags.clang.clone().map_or_else(|| self.tools.find("clang"), Ok)
    }

    fn optimize(&self, name: &str, backend: Backend, text: &[u8]) -> Result<Product, Failure> {
        let run = |settings: &Settings| {
            let optimizer =
                Optimizer::judged_by(settings, backend.clone()).map_err(Failure::OfRun)?;
            optimizer.optimize(name, text, &ProgressBar::hidden())
        };
        let mut cached = self.flags.settings.clone();
        if self.flags.no_cache || cached.cache.is_some() {
            return run(&cached);
        }
        cached.cache = self.own_cache();
        cached.cache_size.get_or_insert(CACHE_SIZE);
        match run(&cached) {
            Err(Failure::OfRun(error)) => {
                run(&self.flags.settings).inspect(|_| self.note(None, &error.to_string()))
            }
            result => result,
        }
    }

    /// The cache that is used unless the user names one.
    fn own_cache(&self) -> Option<PathBuf> {
        Some(home().ok().filter(|_| !self.flags.no_cache)?.join("cache.sqlite"))
    }

    fn record(&self, origin: &Origin, outcome: Result<Gain, &str>) {
        if let Some(output) = &origin.output {
            _ = journal().and_then(|mut it| it.add(output, &origin.command, outcome));
        }
    }

    /// Says `text` once in a build.
    fn note(&self, subject: Option<&Path>, text: &str) {
        let folder = std::env::current_dir().unwrap_or_default();
        if self.flags.verbose
            || journal().and_then(|mut it| it.is_news(&folder, text)).unwrap_or(true)
        {
            let subject = subject.map(|it| format!("{}: ", it.display())).unwrap_or_default();
            tell(format!("note: {subject}{text}"));
        }
    }
}

impl Host for Wrapper {
    fn guard(&self) -> Guard {
        self.guard.clone()
    }

    fn rewrite(
        &self,
        source: &Path,
        origin: Origin,
        text: &[u8],
    ) -> Result<Option<Vec<u8>>, Error> {
        let tools = match origin.is_relocatable {
            true => self.tools.with_llc_arg("--relocation-model=pic"),
            false => self.tools.clone(),
        };
        let name = format!("IR of {}", source.display());
        let product =
            match self.optimize(&name, Backend { tools, job: origin.backend.clone() }, text) {
                Err(Failure::OfModule(Error::Syntax { line, cause, .. })) => {
                    self.skip(
                        source,
                        &origin,
                        &format!("line {line} of the IR cannot be read ({cause})"),
                    );
                    return Ok(None);
                }
                product => product?,
            };
        product.notes.iter().for_each(|note| self.note(None, note));
        if self.flags.verbose {
            tell(format!("{}: {}", source.display(), product.summary));
        }
        self.record(&origin, Ok(product.gain));
        Ok(Some(product.text).filter(|it| it != text))
    }

    fn skip(&self, subject: &Path, origin: &Origin, cause: &str) {
        self.record(origin, Err(cause));
        self.note(Some(subject), &format!("{cause}, so clang builds alone"));
    }

    // A job is run, and may hold secrets. So it never goes to `--cache`, which others may share.
    fn recall(&self, key: &str) -> Option<Vec<u8>> {
        Cache::open(&self.own_cache()?).ok()?.get(Key::of(key)).ok()?
    }

    fn remember(&self, key: &str, value: Vec<u8>) {
        let megabytes = self.flags.settings.cache_size.unwrap_or(CACHE_SIZE);
        if let Some(Ok(cache)) = self.own_cache().map(|it| Cache::open(&it)) {
            _ = cache.put(vec![(Key::of(key), value)]);
            _ = cache.shrink_to(i64::from(megabytes) << 20);
        }
    }

    fn plugin(&self) -> Result<Option<Plugin>, Error> {
        let Some(home) = home().ok().filter(|_| !self.flags.no_plugin) else { return Ok(None) };
        match Plugin::of(&self.clang()?, &home.join("plugins")) {
            Err(Error::Io { .. }) => Ok(None),
            plugin => plugin,
        }
    }

    fn step(&self) -> Result<Vec<OsString>, Error> {
        Ok([command(&self.flags.globals)?, vec!["cc-step".into()]].concat())
    }

    fn runs_early(&self) -> bool {
        self.flags.early
    }
}

/// This program, with `globals`.
pub(super) fn command(globals: &Globals) -> Result<Vec<OsString>, Error> {
    let program = std::env::current_exe().map_err(Error::io(Path::new("peepsat")))?;
    Ok([vec![program.into()], globals.words()].concat())
}
