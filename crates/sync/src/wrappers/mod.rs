//! The checked types. Each method does what its namesake does, and is documented there.

#![expect(missing_docs, reason = "the types that these stand in for have the documentation")]

/// Declares a lock that is `$plain` with a [`Tag`](crate::check::Tag), and any further fields.
macro_rules! checked_lock {
    ($name:ident, $($plain:ident)::+ $(, $extra:ident)?) => {
        #[doc = concat!("A `", stringify!($name), "` that takes part in the lock order.")]
        pub struct $name<T: ?Sized> {
            tag: Tag,
            $($extra: Tag,)?
            inner: $($plain)::+<T>,
        }

        impl<T> $name<T> {
            const fn wrap(inner: $($plain)::+<T>) -> Self {
                Self { tag: Tag::new(), $($extra: Tag::new(),)? inner }
            }
        }

        impl<T> From<T> for $name<T> {
            fn from(value: T) -> Self {
                Self::new(value)
            }
        }

        impl<T: Default> Default for $name<T> {
            fn default() -> Self {
                Self::new(T::default())
            }
        }

        impl<T: ?Sized + std::fmt::Debug> std::fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.inner.fmt(f)
            }
        }
    };
}

/// Declares a condition variable, but for its waits. `$one` and `$all` are what notifying returns.
macro_rules! checked_condvar {
    ($plain:ty, $one:ty, $all:ty) => {
        /// A `Condvar` whose waits count as taking the mutex again.
        pub struct Condvar {
            tag: Tag,
            inner: $plain,
        }

        impl Condvar {
            pub const fn new() -> Self {
                Self { tag: Tag::new(), inner: <$plain>::new() }
            }

            #[track_caller]
            pub fn notify_one(&self) -> $one {
                report(Event::Notify(self.tag.id()), Location::caller());
                self.inner.notify_one()
            }

            #[track_caller]
            pub fn notify_all(&self) -> $all {
                report(Event::Notify(self.tag.id()), Location::caller());
                self.inner.notify_all()
            }
        }

        impl Default for Condvar {
            fn default() -> Self {
                Self::new()
            }
        }

        impl std::fmt::Debug for Condvar {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.inner.fmt(f)
            }
        }
    };
}

/// Gives the guard `$from` the functions `map` and `try_map` of `$plain`, which make a `$to`.
#[cfg(any(feature = "parking_lot", feature = "tokio"))]
macro_rules! mappable {
    ($plain:ident: $($from:ident => $to:ident<U $(: ?$sized:ident)?> $(($mut:tt))?),*) => {$(
        impl<'a, T: ?Sized> $from<'a, T> {
            pub fn map<U $(: ?$sized)?, F>(this: Self, f: F) -> $to<'a, U>
            where
                F: FnOnce(&$($mut)? T) -> &$($mut)? U,
            {
                Guard { hold: this.hold, inner: $plain::$from::map(this.inner, f) }
            }

            pub fn try_map<U $(: ?$sized)?, F>(this: Self, f: F) -> Result<$to<'a, U>, Self>
            where
                F: FnOnce(&$($mut)? T) -> Option<&$($mut)? U>,
            {
                match $plain::$from::try_map(this.inner, f) {
                    Ok(inner) => Ok(Guard { hold: this.hold, inner }),
                    Err(inner) => Err(Guard { hold: this.hold, inner }),
                }
            }
        }
    )*};
}

mod guard;
pub mod mpsc;
#[cfg(feature = "parking_lot")]
pub mod parking_lot;
mod standard;
pub mod thread;
#[cfg(feature = "tokio")]
pub mod tokio;

pub use guard::Guard;
pub use standard::{
    Condvar, Mutex, MutexGuard, RwLock, RwLockReadGuard, RwLockWriteGuard, WaitTimeoutResult,
};
