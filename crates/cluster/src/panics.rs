//! Turns panics into sentences.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::thread;

/// How timely starts the names of its threads.
pub(crate) const TIMELY: &str = "timely:";

/// Runs `work`. If it panics, gives the start of the message, short enough to log and to send.
pub(crate) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str);
        let message = message.or(payload.downcast_ref::<&str>().copied()).unwrap_or("it panicked");
        message.lines().next().unwrap_or_default().chars().take(500).collect()
    })
}

/// Stops timely's threads from printing panics. Timely answers a message that it cannot decode
/// with one, and users should get a loss instead.
pub(crate) fn hush_timely() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !thread::current().name().is_some_and(|name| name.starts_with(TIMELY)) {
                report(info);
            }
        }));
    });
}
