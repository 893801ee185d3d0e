//! Events, with threads, locks and variables as numbers.

/// No event, thread or section.
pub(crate) const NONE: u32 = u32::MAX;

/// What an event does to its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Op {
    /// Asks for a lock. In a repaired run, only a request that was never granted remains.
    Request,
    Acquire,
    Release,
    /// Acquires a lock that the thread holds already.
    Reenter,
    /// Undoes a [`Op::Reenter`].
    Leave,
    /// The same three for a reader of a reader-writer lock. Readers are taken as they are written.
    RequestShared,
    AcquireShared,
    ReleaseShared,
    Read,
    Write,
    Fork,
    /// The child's side of a fork. Its target is the parent.
    Start,
    Join,
    Wait,
    Notify,
}

impl Op {
    pub fn is_shared(self) -> bool {
        matches!(self, Self::RequestShared | Self::AcquireShared | Self::ReleaseShared)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Event {
    pub op: Op,
    pub thread: u32,
    pub target: u32,
    /// Counted from 0. For an implied event, the line that implies it.
    pub line: u32,
    /// Whether it is missing from the file.
    pub implied: bool,
    /// Whether it is an acquire that would have failed rather than blocked.
    pub tried: bool,
}

/// The names behind the numbers. Conditions are numbered with the locks.
#[derive(Debug)]
pub(crate) struct Names {
    pub threads: Vec<String>,
    pub locks: Vec<String>,
    pub variables: usize,
}
