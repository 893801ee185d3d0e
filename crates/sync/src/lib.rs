//! Locks, channels and threads that warn before they deadlock.
//!
//! Import them in place of those of `std::sync` and `std::thread`. If tasks take locks in a cycle,
//! the acquisition that closes it logs a warning before it can block, whether or not this run would
//! have deadlocked. Without the feature `check`, they are the plain types.
//!
//! A `Session` keeps a test apart from others, and can panic, call back, record or monitor:
//!
//! ```
//! # #[cfg(feature = "check")] {
//! use everyrun_sync::{Mutex, Session, thread};
//!
//! let session = Session::new();
//! let _entered = session.enter();
//! let (a, b) = (Mutex::new(()), Mutex::new(()));
//! # let turn = std::sync::Mutex::new(());
//! thread::scope(|scope| {
//!     for (outer, inner) in [(&a, &b), (&b, &a)] {
//! #       let turn = &turn;
//!         scope.spawn(move || {
//! #           let _turn = turn.lock();
//!             let _outer = outer.lock().unwrap();
//!             let _inner = inner.lock().unwrap();
//!         });
//!     }
//! });
//! assert!(session.finish().is_err());
//! # }
//! ```

#[cfg(feature = "check")]
mod check;
mod mvar;
#[cfg(not(feature = "check"))]
mod plain;
#[cfg(feature = "check")]
mod session;
#[cfg(feature = "check")]
mod wrappers;

pub use std::sync::{
    Arc, Barrier, BarrierWaitResult, LazyLock, LockResult, Once, OnceLock, OnceState, PoisonError,
    TryLockError, TryLockResult, Weak, atomic,
};

pub use mvar::MVar;
#[cfg(not(feature = "check"))]
pub use plain::*;
#[cfg(feature = "check")]
pub use {
    check::{Entered, emit},
    everyrun_locks::order::{Acquisition, Mode, Request},
    session::{Builder, Error, Session, Site, Warning},
    wrappers::*,
};

/// What the checker and the wrappers are built on. Unit tests run them under Shuttle's scheduler.
#[cfg(feature = "check")]
mod primitives {
    #[cfg(test)]
    pub(crate) use shuttle::{sync, thread_local};
    #[cfg(not(test))]
    pub(crate) use std::{sync, thread_local};

    /// Takes a lock of the checker's own. A program's panic must not end the checking.
    pub(crate) fn lock<T>(mutex: &sync::Mutex<T>) -> sync::MutexGuard<'_, T> {
        mutex.lock().unwrap_or_else(sync::PoisonError::into_inner)
    }
}
