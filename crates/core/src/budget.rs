//! What a search may spend, and how far it has come.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use crate::Cause;

/// A handle that an engine shares with whoever watches it. Clones refer to the same budget.
#[derive(Clone, Debug)]
pub struct Budget(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    memory: u64,
    stop: OnceLock<Cause>,
    states: AtomicU64,
    transitions: AtomicU64,
    depth: AtomicU64,
}

/// How far a search has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// States stored.
    pub states: u64,
    /// Edges followed.
    pub transitions: u64,
    /// The distance from the start of the states being expanded.
    pub depth: u64,
}

impl Budget {
    /// A budget of `memory` bytes, with no end in time until [`Self::stop`] is called.
    pub fn new(memory: u64) -> Self {
        Self(Arc::new(Shared {
            memory,
            stop: OnceLock::new(),
            states: AtomicU64::new(0),
            transitions: AtomicU64::new(0),
            depth: AtomicU64::new(0),
        }))
    }

    /// The bytes that the search may use.
    pub fn memory(&self) -> u64 {
        self.0.memory
    }

    /// Asks the search to end. The first cause stands.
    pub fn stop(&self, cause: Cause) {
        self.0.stop.get_or_init(|| cause);
    }

    /// Why the search must end, if it must.
    #[inline]
    pub fn spent(&self) -> Option<Cause> {
        self.0.stop.get().copied()
    }

    /// Publishes the search's progress.
    pub fn report(&self, progress: Progress) {
        self.0.states.store(progress.states, Relaxed);
        self.0.transitions.store(progress.transitions, Relaxed);
        self.0.depth.store(progress.depth, Relaxed);
    }

    /// The progress last published.
    pub fn progress(&self) -> Progress {
        Progress {
            states: self.0.states.load(Relaxed),
            transitions: self.0.transitions.load(Relaxed),
            depth: self.0.depth.load(Relaxed),
        }
    }
}

impl Default for Budget {
    /// One gibibyte, which suits tests and replays.
    fn default() -> Self {
        Self::new(1 << 30)
    }
}
