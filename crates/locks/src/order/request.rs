//! What a task asks for, and what it holds meanwhile.

use std::sync::Arc;

/// Names a lock. It must be below 2^63, and is never used again once the lock is dropped.
pub type LockId = u64;

/// How a lock is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mode {
    /// A mutex, which has no other mode.
    Exclusive,
    /// A reader-writer lock, along with other readers.
    Read,
    /// A reader-writer lock, alone.
    Write,
}

impl Mode {
    /// Whether a lock cannot be held in both modes at once.
    pub fn conflicts(self, other: Self) -> bool {
        self != Self::Read || other != Self::Read
    }
}

/// The taking of a lock at a site, which is whatever the caller uses for a place in the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Acquisition<S> {
    /// Which.
    pub lock: LockId,
    /// How.
    pub mode: Mode,
    /// Where.
    pub site: S,
}

/// A task that is about to block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request<S> {
    /// The task's name.
    pub task: Arc<str>,
    /// What it asks for.
    pub wanted: Acquisition<S>,
    /// What it holds, in the order given.
    pub held: Vec<Acquisition<S>>,
}
