//! Time limits. All are multiples of one beat, so that tests can shorten them together.

use std::time::{Duration, Instant};

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// How often a process tells the others that it is alive.
    pub beat: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self { beat: Duration::from_secs(1) }
    }
}

impl Limits {
    /// How long a peer may send nothing before it is lost.
    pub fn silence(self) -> Duration {
        10 * self.beat
    }

    /// How long to wait for better evidence. Two observers of one silence are at most a beat apart.
    pub fn grace(self) -> Duration {
        2 * self.beat
    }

    /// For opening a connection, up to and including the greetings.
    pub fn handshake(self) -> Duration {
        5 * self.beat
    }

    /// How long a new job waits for the last one to end. The command hears the outcome before it
    /// takes the wait for silence.
    pub fn patience(self) -> Duration {
        self.silence() - self.grace()
    }

    /// How long a worker waits for the next step of set-up. The command may spend a whole silence
    /// on another worker first.
    pub fn instruction(self) -> Duration {
        self.silence() + self.grace()
    }
}

/// The moment that lies `limit` ahead.
pub(crate) fn after(limit: Duration) -> Instant {
    Instant::now() + limit
}

/// The time that remains, which is zero once `deadline` has passed.
pub(crate) fn until(deadline: Instant) -> Duration {
    deadline.saturating_duration_since(Instant::now())
}
