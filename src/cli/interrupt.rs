//! Ctrl-C, for a command that has results to show when it is cut short.
//!
//! Invariant: Ctrl-C ends the process by its signal, so a shell or `make` stops too. All other
//! commands leave the signal alone.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use signal_hook::consts::SIGINT;
use signal_hook::{flag, low_level};

use crate::error::Error;
use crate::files::streams::tell;

const WATCH_INTERVAL: Duration = Duration::from_millis(20);

/// The result of `work`. At Ctrl-C, `last_words` runs beside it, and then the process ends without
/// waiting for it. A second Ctrl-C, or one after `work`, ends the process at once.
pub(super) fn with_last_words<T>(
    work: impl FnOnce() -> Result<T, Error>,
    last_words: impl FnOnce() -> Result<(), Error> + Send,
) -> Result<T, Error> {
    let is_fatal = Arc::new(AtomicBool::new(false));
    flag::register_conditional_default(SIGINT, is_fatal.clone())
        .and_then(|_| flag::register(SIGINT, is_fatal.clone()))
        .map_err(|error| Error::Usage(format!("Ctrl-C cannot be caught: {error}")))?;
    // `work` may keep every thread of the global pool busy.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads()).build();
    let pool = pool.map_err(|error| Error::Usage(format!("--jobs: {error}")))?;
    std::thread::scope(|scope| {
        let (_at_work, end) = mpsc::channel::<()>();
        scope.spawn(move || {
            while !is_fatal.load(Ordering::SeqCst)
                && end.recv_timeout(WATCH_INTERVAL) == Err(RecvTimeoutError::Timeout)
            {}
            if is_fatal.swap(true, Ordering::SeqCst) {
                if let Err(error) = pool.install(last_words) {
                    tell(format!("error: {error}"));
                }
                low_level::emulate_default_handler(SIGINT).expect("SIGINT is a known signal");
            }
        });
        work()
    })
}
