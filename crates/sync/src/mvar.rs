//! Concurrent Haskell's `MVar`.

#[cfg(feature = "check")]
use crate::check::{Mailbox, Postmark};
use crate::{Condvar, Mutex, MutexGuard, PoisonError};

/// A cell that is full or empty, on which threads wait until it is the other.
///
/// To use it as a lock, call [`modify`](Self::modify), which takes part in the lock order. A `take`
/// may be answered by any thread's `put`, so those two are messages, as on a channel.
#[derive(Debug)]
pub struct MVar<T> {
    slot: Mutex<Slot<T>>,
    changed: Condvar,
}

#[derive(Debug)]
struct Slot<T> {
    value: Option<T>,
    #[cfg(feature = "check")]
    mail: (Option<Mailbox>, Postmark),
}

impl<T> MVar<T> {
    /// One that is full.
    pub const fn new(value: T) -> Self {
        Self::with(Some(value))
    }

    /// One that is empty.
    pub const fn empty() -> Self {
        Self::with(None)
    }

    const fn with(value: Option<T>) -> Self {
        let slot = Slot {
            value,
            #[cfg(feature = "check")]
            mail: (None, Postmark::NONE),
        };
        Self { slot: Mutex::new(slot), changed: Condvar::new() }
    }

    /// Waits until it is full, and empties it.
    #[track_caller]
    pub fn take(&self) -> T {
        self.empty_out(&mut self.when(true)).expect("it is full")
    }

    /// Empties it if it is full. It waits only for a `modify` to end.
    #[track_caller]
    pub fn try_take(&self) -> Option<T> {
        self.empty_out(&mut self.lock())
    }

    /// Waits until it is empty, and fills it.
    #[track_caller]
    pub fn put(&self, value: T) {
        self.fill(&mut self.when(false), value);
    }

    /// Fills it if it is empty, or else gives the value back. It waits only for a `modify` to end.
    #[track_caller]
    pub fn try_put(&self, value: T) -> Result<(), T> {
        let mut slot = self.lock();
        if slot.value.is_some() {
            return Err(value);
        }
        self.fill(&mut slot, value);
        Ok(())
    }

    /// Waits until it is full, and has the value to itself while `change` runs. If that panics,
    /// the value stays as it was left.
    #[track_caller]
    pub fn modify<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        change(self.when(true).value.as_mut().expect("it is full"))
    }

    /// Waits until it is full, and leaves it so.
    #[track_caller]
    pub fn read(&self) -> T
    where
        T: Clone,
    {
        self.modify(|value| value.clone())
    }

    /// What it holds.
    pub fn into_inner(self) -> Option<T> {
        self.slot.into_inner().unwrap_or_else(PoisonError::into_inner).value
    }

    #[track_caller]
    fn lock(&self) -> MutexGuard<'_, Slot<T>> {
        self.slot.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Not `wait_while`, which gives up once a `modify` has panicked.
    #[track_caller]
    fn when(&self, full: bool) -> MutexGuard<'_, Slot<T>> {
        let mut slot = self.lock();
        while slot.value.is_some() != full {
            slot = self.changed.wait(slot).unwrap_or_else(PoisonError::into_inner);
        }
        slot
    }

    #[track_caller]
    fn fill(&self, slot: &mut Slot<T>, value: T) {
        slot.value = Some(value);
        self.changed.notify_all();
        #[cfg(feature = "check")]
        {
            slot.mail.1 = slot.mail.0.get_or_insert_with(Mailbox::cell).postmark();
            slot.mail.1.sent();
        }
    }

    #[track_caller]
    fn empty_out(&self, slot: &mut Slot<T>) -> Option<T> {
        let value = slot.value.take()?;
        self.changed.notify_all();
        #[cfg(feature = "check")]
        {
            let (postmark, site) =
                (std::mem::take(&mut slot.mail.1), std::panic::Location::caller());
            slot.mail.0.get_or_insert_with(Mailbox::cell).received(postmark, site);
        }
        Some(value)
    }
}

impl<T> Default for MVar<T> {
    fn default() -> Self {
        Self::empty()
    }
}
