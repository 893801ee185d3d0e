//! The locks of `parking_lot`. A timed acquire cannot block for ever, so it counts as a try.

use std::panic::Location;
use std::time::{Duration, Instant};

use ::parking_lot as plain;
use everyrun_locks::order::Mode;
pub use plain::{Once, OnceState, WaitTimeoutResult};

use super::Guard;
use crate::check::{Hold, Tag, report};
use crate::session::Event;

pub type MutexGuard<'a, T> = Guard<plain::MutexGuard<'a, T>>;
pub type MappedMutexGuard<'a, T> = Guard<plain::MappedMutexGuard<'a, T>>;
pub type RwLockReadGuard<'a, T> = Guard<plain::RwLockReadGuard<'a, T>>;
pub type RwLockWriteGuard<'a, T> = Guard<plain::RwLockWriteGuard<'a, T>>;
pub type MappedRwLockReadGuard<'a, T> = Guard<plain::MappedRwLockReadGuard<'a, T>>;
pub type MappedRwLockWriteGuard<'a, T> = Guard<plain::MappedRwLockWriteGuard<'a, T>>;
/// It counts as reading the lock, and as holding a mutex that shuts other such readers out.
pub type RwLockUpgradableReadGuard<'a, T> =
    Guard<plain::RwLockUpgradableReadGuard<'a, T>, [Hold; 2]>;

checked_lock!(Mutex, plain::Mutex);
checked_lock!(RwLock, plain::RwLock, upgrader);

macro_rules! common_methods {
    ($($name:ident $const_new:ident),*) => {$(
        pub const fn $const_new<T>(value: T) -> $name<T> {
            $name::new(value)
        }

        impl<T> $name<T> {
            pub const fn new(value: T) -> Self {
                Self::wrap(plain::$name::new(value))
            }

            pub fn into_inner(self) -> T {
                self.inner.into_inner()
            }
        }

        impl<T: ?Sized> $name<T> {
            pub fn get_mut(&mut self) -> &mut T {
                self.inner.get_mut()
            }

            pub fn is_locked(&self) -> bool {
                self.inner.is_locked()
            }
        }
    )*};
}
common_methods!(Mutex const_mutex, RwLock const_rwlock);

/// Methods that cannot block for ever, each with the type of its argument if it has one.
macro_rules! tries {
    ($guard:ident, $note:expr; $($method:ident($($limit:ident: $kind:ty)?)),*) => {$(
        #[track_caller]
        pub fn $method(&self $(, $limit: $kind)?) -> Option<$guard<'_, T>> {
            let inner = self.inner.$method($($limit)?)?;
            Some(Guard { hold: $note(self, Location::caller()), inner })
        }
    )*};
}

macro_rules! acquires {
    ($($name:ident, $guard:ident, $mode:ident: $lock:ident, $try:ident, $for:ident, $until:ident;)*) => {$(
        impl<T: ?Sized> $name<T> {
            #[inline]
            #[track_caller]
            pub fn $lock(&self) -> $guard<'_, T> {
                Guard::of(self.tag.acquire(Mode::$mode, Location::caller(), || self.inner.$lock()))
            }

            tries!($guard, |it: &Self, site| it.tag.tried(Mode::$mode, site);
                $try(), $for(timeout: Duration), $until(timeout: Instant));
        }

        impl<T: ?Sized> $guard<'_, T> {
            /// The lock is taken back even if the warning of that is a panic.
            #[track_caller]
            pub fn unlocked<F: FnOnce() -> U, U>(this: &mut Self, f: F) -> U {
                this.hold.suspend(Location::caller(), |retake| {
                    plain::$guard::unlocked(&mut this.inner, || {
                        let result = f();
                        retake.judge();
                        result
                    })
                })
            }

            #[track_caller]
            pub fn bump(this: &mut Self) {
                this.hold.suspend(Location::caller(), |retake| {
                    retake.judge();
                    plain::$guard::bump(&mut this.inner);
                });
            }

            pub fn unlock_fair(this: Self) {
                drop(this.hold);
                plain::$guard::unlock_fair(this.inner);
            }
        }
    )*};
}

acquires! {
    Mutex, MutexGuard, Exclusive: lock, try_lock, try_lock_for, try_lock_until;
    RwLock, RwLockReadGuard, Read: read, try_read, try_read_for, try_read_until;
    RwLock, RwLockWriteGuard, Write: write, try_write, try_write_for, try_write_until;
}

mappable!(plain:
    MutexGuard => MappedMutexGuard<U: ?Sized> (mut),
    MappedMutexGuard => MappedMutexGuard<U: ?Sized> (mut),
    RwLockReadGuard => MappedRwLockReadGuard<U: ?Sized>,
    MappedRwLockReadGuard => MappedRwLockReadGuard<U: ?Sized>,
    RwLockWriteGuard => MappedRwLockWriteGuard<U: ?Sized> (mut),
    MappedRwLockWriteGuard => MappedRwLockWriteGuard<U: ?Sized> (mut)
);

impl<T: ?Sized> RwLock<T> {
    pub fn is_locked_exclusive(&self) -> bool {
        self.inner.is_locked_exclusive()
    }

    /// It passes any waiting writer if the lock is being read, so a reader's cannot block.
    #[track_caller]
    pub fn read_recursive(&self) -> RwLockReadGuard<'_, T> {
        let (site, lock) = (Location::caller(), || self.inner.read_recursive());
        Guard::of(match self.tag.is_held(Mode::Read) {
            true => (self.tag.tried(Mode::Read, site), lock()),
            false => self.tag.acquire(Mode::Read, site, lock),
        })
    }

    tries!(RwLockReadGuard, |it: &Self, site| it.tag.tried(Mode::Read, site); try_read_recursive());

    #[track_caller]
    pub fn upgradable_read(&self) -> RwLockUpgradableReadGuard<'_, T> {
        let site = Location::caller();
        let parts = self.upgradable_parts();
        parts.iter().for_each(|(tag, mode)| tag.request(*mode, site));
        let inner = self.inner.upgradable_read();
        Guard { hold: parts.map(|(tag, mode)| tag.granted(mode, site)), inner }
    }

    tries!(RwLockUpgradableReadGuard,
        |it: &Self, site| it.upgradable_parts().map(|(tag, mode)| tag.tried(mode, site));
        try_upgradable_read(),
        try_upgradable_read_for(timeout: Duration),
        try_upgradable_read_until(timeout: Instant));

    fn upgradable_parts(&self) -> [(&Tag, Mode); 2] {
        [(&self.upgrader, Mode::Exclusive), (&self.tag, Mode::Read)]
    }
}

impl<'a, T: ?Sized> RwLockWriteGuard<'a, T> {
    #[track_caller]
    pub fn downgrade(this: Self) -> RwLockReadGuard<'a, T> {
        // The books change first, as other readers may enter at once.
        let (hold, ()) = this.hold.convert(Mode::Read, false, || ());
        Guard { hold, inner: plain::RwLockWriteGuard::downgrade(this.inner) }
    }
}

impl<'a, T: ?Sized> RwLockUpgradableReadGuard<'a, T> {
    #[track_caller]
    pub fn upgrade(this: Self) -> RwLockWriteGuard<'a, T> {
        let [_upgrader, reader] = this.hold;
        let upgrade = || plain::RwLockUpgradableReadGuard::upgrade(this.inner);
        Guard::of(reader.convert(Mode::Write, true, upgrade))
    }

    #[track_caller]
    pub fn try_upgrade(this: Self) -> Result<RwLockWriteGuard<'a, T>, Self> {
        match plain::RwLockUpgradableReadGuard::try_upgrade(this.inner) {
            Ok(inner) => {
                let [_upgrader, reader] = this.hold;
                Ok(Guard::of(reader.convert(Mode::Write, false, || inner)))
            }
            Err(inner) => Err(Guard { hold: this.hold, inner }),
        }
    }

    pub fn downgrade(this: Self) -> RwLockReadGuard<'a, T> {
        let [upgrader, hold] = this.hold;
        drop(upgrader);
        Guard { hold, inner: plain::RwLockUpgradableReadGuard::downgrade(this.inner) }
    }
}

checked_condvar!(plain::Condvar, bool, usize);

macro_rules! waits {
    ($($wait:ident($($limit:ident: $kind:ty)?) -> $result:ty),*) => {$(
        #[track_caller]
        pub fn $wait<T: ?Sized>(&self, guard: &mut MutexGuard<'_, T> $(, $limit: $kind)?) -> $result {
            guard.hold.wait(&self.tag, || self.inner.$wait(&mut guard.inner $(, $limit)?))
        }
    )*};
}

impl Condvar {
    waits!(
        wait() -> (),
        wait_for(timeout: Duration) -> WaitTimeoutResult,
        wait_until(timeout: Instant) -> WaitTimeoutResult
    );

    #[track_caller]
    pub fn wait_while<T: ?Sized, F>(&self, guard: &mut MutexGuard<'_, T>, mut condition: F)
    where
        F: FnMut(&mut T) -> bool,
    {
        while condition(guard) {
            self.wait(guard);
        }
    }

    #[track_caller]
    pub fn wait_while_until<T: ?Sized, F>(
        &self,
        guard: &mut MutexGuard<'_, T>,
        mut condition: F,
        timeout: Instant,
    ) -> WaitTimeoutResult
    where
        F: FnMut(&mut T) -> bool,
    {
        while condition(guard) {
            let outcome = self.wait_until(guard, timeout);
            if outcome.timed_out() {
                return outcome;
            }
        }
        // Only the plain type can make a result, and with a false condition it does not wait.
        self.inner.wait_while_until(&mut guard.inner, |_| false, timeout)
    }

    #[track_caller]
    pub fn wait_while_for<T: ?Sized, F>(
        &self,
        guard: &mut MutexGuard<'_, T>,
        condition: F,
        timeout: Duration,
    ) -> WaitTimeoutResult
    where
        F: FnMut(&mut T) -> bool,
    {
        const CENTURY: Duration = Duration::from_secs(100 * 365 * 24 * 60 * 60);
        self.wait_while_until(guard, condition, Instant::now() + timeout.min(CENTURY))
    }
}
