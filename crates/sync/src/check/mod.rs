//! Keeps track of who holds what, and asks the session's graph only about what is new.
//!
//! Each lock has a [`Tag`] with its number, and each guard a [`Hold`]. Each thread or task has a
//! *strand*: its held locks, and the requests that it has had judged. A thread's *frame* says which
//! strand and session are current. Taking a lock in a way that the strand knows touches nothing
//! that another thread writes.

mod branch;
mod frame;
mod hold;
mod mail;
mod nursery;
mod strand;
mod tag;
#[cfg(feature = "tokio")]
mod tasks;
#[cfg(test)]
mod tests;

use std::fmt::Display;
use std::panic::Location;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

pub(crate) use branch::{Branch, Ending};
pub use frame::Entered;
pub(crate) use frame::report;
pub(crate) use hold::Hold;
pub(crate) use mail::{Mailbox, Postmark};
pub(crate) use tag::Tag;
#[cfg(feature = "tokio")]
pub(crate) use tasks::{TaskHold, Tasks};

use crate::session::Event;

/// A number for a lock, a task, a channel or a message.
fn fresh() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

/// Adds an event of the program's own to the current session's recording and monitor.
///
/// ```
/// everyrun_sync::emit("commit", &[("key", &7), ("by", &"alice")]);
/// ```
#[track_caller]
pub fn emit(name: &str, fields: &[(&str, &dyn Display)]) {
    report(Event::Own { name, fields }, Location::caller());
}
