//! The locks of `std::sync`.

use std::panic::Location;
use std::sync::{LockResult, PoisonError, TryLockError, TryLockResult};
use std::time::{Duration, Instant};

use everyrun_locks::order::Mode;

use super::Guard;
use crate::check::{Hold, Tag, report};
use crate::primitives::sync;
pub use crate::primitives::sync::WaitTimeoutResult;
use crate::session::Event;

pub type MutexGuard<'a, T> = Guard<sync::MutexGuard<'a, T>>;
pub type RwLockReadGuard<'a, T> = Guard<sync::RwLockReadGuard<'a, T>>;
pub type RwLockWriteGuard<'a, T> = Guard<sync::RwLockWriteGuard<'a, T>>;

/// A poisoned lock is held all the same.
#[inline]
fn map<A, B>(result: LockResult<A>, f: impl FnOnce(A) -> B) -> LockResult<B> {
    match result {
        Ok(it) => Ok(f(it)),
        Err(poisoned) => Err(PoisonError::new(f(poisoned.into_inner()))),
    }
}

#[inline]
fn guarded<G>((hold, result): (Hold, LockResult<G>)) -> LockResult<Guard<G>> {
    map(result, |inner| Guard::of((hold, inner)))
}

#[track_caller]
fn tried<G>(tag: &Tag, mode: Mode, result: TryLockResult<G>) -> TryLockResult<Guard<G>> {
    let result = match result {
        Ok(guard) => Ok(guard),
        Err(TryLockError::Poisoned(poisoned)) => Err(poisoned),
        Err(TryLockError::WouldBlock) => return Err(TryLockError::WouldBlock),
    };
    Ok(guarded((tag.tried(mode, Location::caller()), result))?)
}

macro_rules! poisonable_lock {
    ($name:ident: $($lock:ident, $try_lock:ident => $guard:ident, $mode:ident);*) => {
        checked_lock!($name, sync::$name);

        impl<T> $name<T> {
            pub const fn new(value: T) -> Self {
                Self::wrap(sync::$name::new(value))
            }

            pub fn into_inner(self) -> LockResult<T> {
                self.inner.into_inner()
            }
        }

        impl<T: ?Sized> $name<T> {
            $(
                #[inline]
                #[track_caller]
                pub fn $lock(&self) -> LockResult<$guard<'_, T>> {
                    guarded(self.tag.acquire(Mode::$mode, Location::caller(), || self.inner.$lock()))
                }

                #[track_caller]
                pub fn $try_lock(&self) -> TryLockResult<$guard<'_, T>> {
                    tried(&self.tag, Mode::$mode, self.inner.$try_lock())
                }
            )*

            pub fn get_mut(&mut self) -> LockResult<&mut T> {
                self.inner.get_mut()
            }

            pub fn is_poisoned(&self) -> bool {
                self.inner.is_poisoned()
            }

            pub fn clear_poison(&self) {
                self.inner.clear_poison();
            }
        }
    };
}

poisonable_lock!(Mutex: lock, try_lock => MutexGuard, Exclusive);
poisonable_lock!(RwLock: read, try_read => RwLockReadGuard, Read; write, try_write => RwLockWriteGuard, Write);

checked_condvar!(sync::Condvar, (), ());

impl Condvar {
    #[track_caller]
    pub fn wait<'a, T>(&self, guard: MutexGuard<'a, T>) -> LockResult<MutexGuard<'a, T>> {
        let Guard { mut hold, inner } = guard;
        let result = hold.wait(&self.tag, || self.inner.wait(inner));
        guarded((hold, result))
    }

    #[track_caller]
    pub fn wait_timeout<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        dur: Duration,
    ) -> LockResult<(MutexGuard<'a, T>, WaitTimeoutResult)> {
        let Guard { mut hold, inner } = guard;
        let result = hold.wait(&self.tag, || self.inner.wait_timeout(inner, dur));
        map(result, |(inner, outcome)| (Guard { hold, inner }, outcome))
    }

    #[track_caller]
    pub fn wait_while<'a, T, F>(
        &self,
        mut guard: MutexGuard<'a, T>,
        mut condition: F,
    ) -> LockResult<MutexGuard<'a, T>>
    where
        F: FnMut(&mut T) -> bool,
    {
        while condition(&mut guard) {
            guard = self.wait(guard)?;
        }
        Ok(guard)
    }

    #[track_caller]
    pub fn wait_timeout_while<'a, T, F>(
        &self,
        mut guard: MutexGuard<'a, T>,
        dur: Duration,
        mut condition: F,
    ) -> LockResult<(MutexGuard<'a, T>, WaitTimeoutResult)>
    where
        F: FnMut(&mut T) -> bool,
    {
        let start = Instant::now();
        while condition(&mut guard) {
            let (woken, outcome) = self.wait_timeout(guard, dur.saturating_sub(start.elapsed()))?;
            guard = woken;
            if outcome.timed_out() {
                if condition(&mut guard) {
                    return Ok((guard, outcome));
                }
                break;
            }
        }
        // Only the plain type can make a result, and with a false condition it does not wait.
        let Guard { hold, inner } = guard;
        let result = self.inner.wait_timeout_while(inner, dur, |_| false);
        map(result, |(inner, outcome)| (Guard { hold, inner }, outcome))
    }
}
