//! How every command shows its progress and its end.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::error::Error;
use crate::files::streams::tell;

/// The exit status, which means the same for every subcommand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    Success = 0,
    Refuted = 1,
    BadInput = 2,
    Unknown = 3,
}

/// It draws on standard error, and only if that is a terminal.
pub(super) fn progress_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {percent}% {eta} {msg}")
        .expect("the template is valid");
    ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear)
}

/// Names the files of a corpus that could not be read.
pub(super) fn report_skipped(errors: &[Error]) -> Status {
    errors.iter().for_each(|error| tell(format!("skipped: {error}")));
    if errors.is_empty() { Status::Success } else { Status::Refuted }
}
