//! The guard of every checked lock.

use std::fmt::{self, Debug, Display};
use std::ops::{Deref, DerefMut};

use crate::check::Hold;

/// The plain guard `G`, with a note that its lock is held. Name it by an alias such as
/// [`MutexGuard`](crate::MutexGuard), which is there without the feature `check` too.
#[must_use = "the lock is released as soon as this is dropped"]
#[clippy::has_significant_drop]
pub struct Guard<G, H = Hold> {
    /// First, so that it is dropped while the lock is still held.
    pub(super) hold: H,
    pub(super) inner: G,
}

impl<G, H> Guard<G, H> {
    #[inline]
    pub(super) fn of((hold, inner): (H, G)) -> Self {
        Self { hold, inner }
    }
}

impl<G: Deref, H> Deref for Guard<G, H> {
    type Target = G::Target;

    fn deref(&self) -> &G::Target {
        &self.inner
    }
}

impl<G: DerefMut, H> DerefMut for Guard<G, H> {
    fn deref_mut(&mut self) -> &mut G::Target {
        &mut self.inner
    }
}

impl<G: Deref<Target: Debug>, H> Debug for Guard<G, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Debug::fmt(&**self, f)
    }
}

impl<G: Deref<Target: Display>, H> Display for Guard<G, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(&**self, f)
    }
}
