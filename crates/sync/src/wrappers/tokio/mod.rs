//! Tokio's locks and tasks. Every checked lock that a task takes belongs to it, on any thread.

mod locks;
mod tasks;

pub use locks::*;
pub use tasks::{JoinHandle, branch, spawn, spawn_blocking, spawn_local};
