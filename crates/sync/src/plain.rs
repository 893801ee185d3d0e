//! What the crate is without the feature `check`.

use std::fmt::Display;
pub use std::sync::{
    Condvar, Mutex, MutexGuard, RwLock, RwLockReadGuard, RwLockWriteGuard, WaitTimeoutResult, mpsc,
};
pub use std::thread;

#[cfg(feature = "parking_lot")]
pub use parking_lot;

/// Does nothing.
#[inline]
pub fn emit(_name: &str, _fields: &[(&str, &dyn Display)]) {}

/// Tokio's locks and tasks.
#[cfg(feature = "tokio")]
pub mod tokio {
    pub use tokio::sync::{
        MappedMutexGuard, Mutex, MutexGuard, OwnedMutexGuard, OwnedRwLockReadGuard,
        OwnedRwLockWriteGuard, RwLock, RwLockMappedWriteGuard, RwLockReadGuard, RwLockWriteGuard,
        TryLockError,
    };
    pub use tokio::task::{JoinHandle, spawn, spawn_blocking, spawn_local};

    /// The future as it is.
    pub fn branch<F: Future>(future: F) -> impl Future<Output = F::Output> {
        future
    }
}
