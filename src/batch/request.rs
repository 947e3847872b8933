//! What a run is asked to do. Its workers are asked the same.

use std::path::PathBuf;

use super::cache::{Key, Settings};
use super::folder::Folder;
use super::input::Input;
use super::shard::Shard;

#[derive(clap::Args)]
pub(crate) struct Request {
    /// .ll and .bc files, folders of them, or quoted globs
    #[arg(required = true, value_name = "PATH")]
    pub(super) paths: Vec<PathBuf>,
    /// The folder for the optimized tree and the reports; an earlier run there is resumed
    #[arg(long, short, alias = "output", value_name = "DIR")]
    pub(crate) out: PathBuf,
    /// Write only the reports
    #[arg(long)]
    pub(super) dry_run: bool,
    /// Do only part I of N, such as 2/8; `peepsat merge` joins the parts
    #[arg(long, value_name = "I/N")]
    pub(super) shard: Option<Shard>,
    /// Give up a module whose worker holds more memory than this
    #[arg(long, value_name = "MIB", default_value_t = 8192)]
    pub(super) memory_limit: u64,
    /// Leave measured times out of report.html, so that its bytes are the same on every run
    #[arg(long)]
    pub(super) no_times: bool,
    /// Also write the summary to this file, or - for standard output
    #[arg(long, value_name = "FILE.json")]
    pub(super) report: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
}

impl Request {
    pub(super) fn settings_with_cache(&self) -> Settings {
        let mut settings = self.settings.clone();
        settings.cache.get_or_insert_with(|| Folder(self.out.clone()).cache());
        settings
    }
}

/// A record's key is this and the bytes of the input.
pub(super) fn key_before_text(input: &Input, settings: Key, converters: Key) -> Key {
    let key = settings.and(&input.project);
    if input.is_bitcode() { key.and(converters.bytes()) } else { key }
}
