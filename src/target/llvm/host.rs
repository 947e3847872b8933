//! What a compiler's wrapper needs of the command that runs it.

use std::ffi::OsString;
use std::path::Path;

use super::plan::Origin;
use super::plugin::Plugin;
use crate::error::Error;
use crate::files::Guard;

pub(crate) trait Host {
    /// Knows the files that must not be written.
    fn guard(&self) -> Guard;

    /// Other IR for the module `text`, or `None` if it stays.
    fn rewrite(&self, source: &Path, origin: Origin, text: &[u8])
    -> Result<Option<Vec<u8>>, Error>;

    /// Tells why clang builds `subject` alone.
    fn skip(&self, subject: &Path, origin: &Origin, cause: &str);

    /// What was kept under `key` by `remember`.
    fn recall(&self, key: &str) -> Option<Vec<u8>>;

    /// Keeps `value` for later builds, as far as there is a cache.
    fn remember(&self, key: &str, value: Vec<u8>);

    fn plugin(&self) -> Result<Option<Plugin>, Error>;

    /// The command that the plugin runs, but for the file of the plan and the plugin's own words.
    fn step(&self) -> Result<Vec<OsString>, Error>;

    /// Whether the plugin also runs before loops are unrolled and vectorized.
    fn runs_early(&self) -> bool;
}
