//! The locks of `tokio::sync`. A request is judged when it is first polled.

use std::panic::Location;
use std::sync::Arc;

use ::tokio::sync as plain;
use everyrun_locks::order::Mode;
pub use plain::TryLockError;

use crate::Guard;
use crate::check::{Tag, TaskHold};

pub type MutexGuard<'a, T> = Guard<plain::MutexGuard<'a, T>, TaskHold>;
pub type MappedMutexGuard<'a, T> = Guard<plain::MappedMutexGuard<'a, T>, TaskHold>;
pub type RwLockReadGuard<'a, T> = Guard<plain::RwLockReadGuard<'a, T>, TaskHold>;
pub type RwLockWriteGuard<'a, T> = Guard<plain::RwLockWriteGuard<'a, T>, TaskHold>;
pub type RwLockMappedWriteGuard<'a, T> = Guard<plain::RwLockMappedWriteGuard<'a, T>, TaskHold>;

macro_rules! async_locks {
    ($($name:ident),*) => {$(
        checked_lock!($name, plain::$name);

        impl<T> $name<T> {
            pub fn new(value: T) -> Self {
                Self::wrap(plain::$name::new(value))
            }

            pub const fn const_new(value: T) -> Self {
                Self::wrap(plain::$name::const_new(value))
            }

            pub fn into_inner(self) -> T {
                self.inner.into_inner()
            }
        }

        impl<T: ?Sized> $name<T> {
            pub fn get_mut(&mut self) -> &mut T {
                self.inner.get_mut()
            }
        }
    )*};
}
async_locks!(Mutex, RwLock);

/// The methods for one mode of a lock. An `async fn` could not tell where it is called.
macro_rules! acquires {
    ($name:ident, $mode:ident, $guard:ident: $lock:ident, $try:ident, $blocking:ident;
     $owned:ident if $($bound:ident)+: $lock_owned:ident, $try_owned:ident, $owner:ident $(, $deref_mut:ident)?) => {
        impl<T: ?Sized> $name<T> {
            #[track_caller]
            pub fn $lock(&self) -> impl Future<Output = $guard<'_, T>> {
                let site = Location::caller();
                async move {
                    self.tag.request(Mode::$mode, site);
                    let inner = self.inner.$lock().await;
                    Guard { hold: TaskHold::new(&self.tag, Mode::$mode, site, false), inner }
                }
            }

            #[track_caller]
            pub fn $blocking(&self) -> $guard<'_, T> {
                self.tag.request(Mode::$mode, Location::caller());
                let inner = self.inner.$blocking();
                Guard { hold: TaskHold::new(&self.tag, Mode::$mode, Location::caller(), false), inner }
            }

            #[track_caller]
            pub fn $try(&self) -> Result<$guard<'_, T>, TryLockError> {
                let inner = self.inner.$try()?;
                Ok(Guard { hold: TaskHold::new(&self.tag, Mode::$mode, Location::caller(), true), inner })
            }
        }

        pub type $owned<T> = Guard<$lock_owned::Owned<T>, TaskHold>;

        /// Tokio's owned guard needs an `Arc` of its own lock, which lies inside the checked one.
        mod $lock_owned {
            use super::*;

            #[ouroboros::self_referencing]
            pub struct Owned<T: ?Sized + 'static> {
                lock: Arc<$name<T>>,
                #[borrows(lock)]
                #[covariant]
                guard: plain::$guard<'this, T>,
            }

            impl<T: ?Sized> $owned<T> {
                pub fn $owner(this: &Self) -> &Arc<$name<T>> {
                    this.inner.borrow_lock()
                }
            }

            impl<T: ?Sized> std::ops::Deref for Owned<T> {
                type Target = T;

                fn deref(&self) -> &T {
                    self.borrow_guard()
                }
            }

            $(impl<T: ?Sized> std::ops::DerefMut for Owned<T> {
                fn $deref_mut(&mut self) -> &mut T {
                    self.with_guard_mut(|guard| &mut **guard)
                }
            })?

            impl<T: ?Sized + 'static $(+ $bound)+> $name<T> {
                #[track_caller]
                pub fn $lock_owned(self: Arc<Self>) -> impl Future<Output = $owned<T>> {
                    let site = Location::caller();
                    async move {
                        self.tag.request(Mode::$mode, site);
                        let inner = Owned::new_async_send(self.clone(), |it| Box::pin(it.inner.$lock())).await;
                        Guard { hold: TaskHold::new(&self.tag, Mode::$mode, site, false), inner }
                    }
                }

                #[track_caller]
                pub fn $try_owned(self: Arc<Self>) -> Result<$owned<T>, TryLockError> {
                    let inner = Owned::try_new(self.clone(), |it| it.inner.$try())?;
                    Ok(Guard { hold: TaskHold::new(&self.tag, Mode::$mode, Location::caller(), true), inner })
                }
            }
        }
    };
}

acquires!(Mutex, Exclusive, MutexGuard: lock, try_lock, blocking_lock;
    OwnedMutexGuard if Send: lock_owned, try_lock_owned, mutex, deref_mut);
acquires!(RwLock, Read, RwLockReadGuard: read, try_read, blocking_read;
    OwnedRwLockReadGuard if Send Sync: read_owned, try_read_owned, rwlock);
acquires!(RwLock, Write, RwLockWriteGuard: write, try_write, blocking_write;
    OwnedRwLockWriteGuard if Send Sync: write_owned, try_write_owned, rwlock, deref_mut);

mappable!(plain:
    MutexGuard => MappedMutexGuard<U: ?Sized> (mut),
    MappedMutexGuard => MappedMutexGuard<U> (mut),
    RwLockReadGuard => RwLockReadGuard<U: ?Sized>,
    RwLockWriteGuard => RwLockMappedWriteGuard<U: ?Sized> (mut),
    RwLockMappedWriteGuard => RwLockMappedWriteGuard<U: ?Sized> (mut)
);

impl<'a, T: ?Sized> RwLockWriteGuard<'a, T> {
    #[track_caller]
    pub fn downgrade(self) -> RwLockReadGuard<'a, T> {
        Guard { hold: self.hold.downgrade(Location::caller()), inner: self.inner.downgrade() }
    }
}
