//! A session's settings.

use std::io::Write;

use super::lock_trace::LockTrace;
use super::log::Log;
use super::recorder::Recorder;
use super::{Session, Warning};
use crate::primitives::sync::Mutex;

pub(super) enum Reaction {
    Log,
    Panic,
    Call(Box<dyn Fn(&Warning) + Send + Sync>),
}

/// Describes a [`Session`].
#[must_use]
pub struct Builder {
    pub(super) reaction: Reaction,
    pub(super) search_steps: u64,
    pub(super) recorders: Vec<Mutex<Recorder>>,
    #[cfg(feature = "monitor")]
    pub(super) monitors: Vec<everyrun_monitor::Monitor>,
}

impl Default for Builder {
    fn default() -> Self {
        Self {
            reaction: Reaction::Log,
            search_steps: 1_000_000,
            recorders: Vec::new(),
            #[cfg(feature = "monitor")]
            monitors: Vec::new(),
        }
    }
}

impl Builder {
    /// Panics in the thread that is warned, instead of letting it block.
    pub fn panic(self) -> Self {
        Self { reaction: Reaction::Panic, ..self }
    }

    /// Calls back in the thread that is warned, before it blocks, once for each set of sites.
    pub fn on_warning(self, callback: impl Fn(&Warning) + Send + Sync + 'static) -> Self {
        Self { reaction: Reaction::Call(Box::new(callback)), ..self }
    }

    /// How long the search for a cycle may go on for one request, before it is
    /// [undecided](Warning::Undecided). The default is a million steps.
    pub fn search_steps(self, search_steps: u64) -> Self {
        Self { search_steps, ..self }
    }

    /// Records the run as JSON lines, for `everyrun trace` to check formulas on its orderings.
    ///
    /// Each event is one write, so an unbuffered file is complete even if the program hangs.
    pub fn record(mut self, to: impl Write + Send + 'static) -> Self {
        self.recorders.push(Mutex::new(Recorder::new(Log::default(), to)));
        self
    }

    /// Records the run as a `.std` lock trace, for `everyrun trace` to predict deadlocks.
    pub fn record_locks(mut self, to: impl Write + Send + 'static) -> Self {
        self.recorders.push(Mutex::new(Recorder::new(LockTrace::default(), to)));
        self
    }

    /// Emits every event to a monitor, which the caller must still finish.
    #[cfg(feature = "monitor")]
    pub fn monitor(mut self, monitor: everyrun_monitor::Monitor) -> Self {
        self.monitors.push(monitor);
        self
    }

    /// The session.
    pub fn build(self) -> Session {
        Session::with(self)
    }
}
