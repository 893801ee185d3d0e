//! Where a monitor reads the time.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use everyrun_online::Time;

/// A clock that moves only when it is told to. Its clones show the same time.
///
/// A deadline on it passes at the monitor's next step or [`flush`](crate::Monitor::flush).
///
/// ```
/// use std::time::Duration;
/// use everyrun_monitor::{ManualClock, Monitor, Verdict};
///
/// let clock = ManualClock::new();
/// let monitor = Monitor::builder().clock(&clock).build();
/// monitor.install("prompt", "always (ping -> eventually within 5s pong)")?;
/// monitor.emit("ping");
/// clock.advance(Duration::from_secs(6));
/// monitor.flush();
/// assert_eq!(monitor.outcome().verdict(), Verdict::Violated);
/// # Ok::<(), everyrun_monitor::Diagnostic>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct ManualClock {
    nanoseconds: Arc<AtomicU64>,
}

impl ManualClock {
    /// One that stands at zero.
    pub fn new() -> Self {
        Self::default()
    }

    /// Moves it forward. It stops after 584 years.
    pub fn advance(&self, by: Duration) {
        self.nanoseconds.update(Relaxed, Relaxed, |now| now.saturating_add(nanoseconds(by)));
    }
}

/// Neither kind ever goes back.
pub enum Clock {
    /// With its zero.
    Real(Instant),
    Manual(ManualClock),
}

impl Clock {
    pub fn now(&self) -> Time {
        Time::from(match self {
            Self::Real(zero) => nanoseconds(zero.elapsed()),
            Self::Manual(clock) => clock.nanoseconds.load(Relaxed),
        })
    }
}

pub fn nanoseconds(duration: Duration) -> u64 {
    duration.as_nanos().try_into().unwrap_or(u64::MAX)
}
