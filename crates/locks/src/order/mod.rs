//! Finds lock-order cycles as a run unfolds.
//!
//! A *request* is a task about to block on a lock, with the locks that it holds. One request
//! *waits for* another if that holds its lock in a conflicting mode, or if it would read a lock
//! that the other would write, since a waiting writer can keep new readers out. A *cycle* is a ring
//! of requests, each waiting for the next, such that any two
//!
//! - belong to different tasks, and are not ordered by forks and joins;
//! - hold no lock in common, unless both read it.
//!
//! This is Goodlock with gate locks and segments (Bensalem and Havelund, 2005). Unlike
//! [`Trace::predict`](crate::Trace::predict) it ignores what the tasks communicate, so it needs no
//! history: the [`Graph`] keeps each distinct request once for each segment of a task.

mod dependency;
mod graph;
mod reclaim;
mod request;
mod search;
mod task;

pub use graph::{Graph, Judgement};
pub use request::{Acquisition, LockId, Mode, Request};
pub use task::Task;
