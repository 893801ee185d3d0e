//! The identity of a lock.

use std::sync::atomic::Ordering::Relaxed;

use everyrun_locks::order::{LockId, Mode};

use super::frame;
use super::strand::Key;
use super::{Hold, fresh};
use crate::primitives::sync::atomic::AtomicU64;
use crate::session::{Event, Site};

/// Set while the lock has been asked for only once. See [`nursery`](super::nursery).
const YOUNG: u64 = 1 << 63;

/// Zero until the lock is first used, so that it can be made in a `const`. Nothing else is
/// published through it, so relaxed order is enough.
pub(crate) struct Tag(AtomicU64);

impl Tag {
    pub const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    pub fn id(&self) -> LockId {
        self.identify(0).0
    }

    /// Its number, and whether this call gave it that, along with `flags`.
    fn identify(&self, flags: u64) -> (LockId, bool) {
        let mut word = self.0.load(Relaxed);
        if word == 0 {
            let id = fresh();
            match self.0.compare_exchange(0, id | flags, Relaxed, Relaxed) {
                Ok(_) => return (id, true),
                Err(other) => word = other,
            }
        }
        if word & YOUNG != 0 {
            self.0.store(word & !YOUNG, Relaxed);
        }
        (word & !YOUNG, false)
    }

    /// Has a request judged, and only then calls `lock`, which blocks until it is granted.
    ///
    /// An atomic instruction waits for all earlier stores, so a call's frame costs as much here as
    /// the bookkeeping does. The usual case is therefore inlined, and nothing else.
    #[inline(always)]
    pub fn acquire<G>(&self, mode: Mode, site: Site, lock: impl FnOnce() -> G) -> (Hold, G) {
        let quick = match self.0.load(Relaxed) {
            0 => self.inherit(mode, site),
            YOUNG.. => None,
            id => repeat(Key::new(id, mode), site),
        };
        if let Some(key) = quick {
            return (Hold::quiet(key), lock());
        }
        let key = self.ask(mode, site, YOUNG);
        let guard = lock();
        (Hold::new(key, site, false), guard)
    }

    /// Notes that the lock was taken by a call that could not have blocked for ever.
    pub fn tried(&self, mode: Mode, site: Site) -> Hold {
        Hold::new(Key::new(self.id(), mode), site, true)
    }

    /// As [`repeat`], for a new lock that can have the number of a dropped one.
    fn inherit(&self, mode: Mode, site: Site) -> Option<Key> {
        frame::quickly(|frame| {
            let (strand, nursery) = frame.unobserved()?;
            nursery.reuse(site, |key| {
                let path = strand.judged(key).filter(|_| key.mode() == mode)?;
                self.0.compare_exchange(0, key.lock() | YOUNG, Relaxed, Relaxed).ok()?;
                strand.follow(key, site, path);
                Some(key)
            })
        })
    }

    /// Has a request judged, for a caller that then blocks in some other way.
    #[cfg(any(feature = "parking_lot", feature = "tokio"))]
    pub fn request(&self, mode: Mode, site: Site) {
        self.ask(mode, site, 0);
    }

    /// Notes that the lock was taken after a [`request`](Self::request).
    #[cfg(feature = "parking_lot")]
    pub fn granted(&self, mode: Mode, site: Site) -> Hold {
        Hold::new(Key::new(self.id(), mode), site, false)
    }

    /// Whether the current strand holds it in this mode.
    #[cfg(feature = "parking_lot")]
    pub fn is_held(&self, mode: Mode) -> bool {
        let lock = self.id();
        let holds = |frame: &mut frame::Frame| {
            frame.strand(|it| it.held().any(|it| (it.lock, it.mode) == (lock, mode)))
        };
        frame::with(holds) == Some(true)
    }

    #[cold]
    fn ask(&self, mode: Mode, site: Site, flags: u64) -> Key {
        let (id, first) = self.identify(flags);
        let key = Key::new(id, mode);
        frame::report(Event::Request(id, mode), site);
        frame::judge(key, site, first && flags == YOUNG);
        key
    }
}

/// Takes a lock in the strand's books, if that tells nobody anything new.
#[inline(always)]
fn repeat(key: Key, site: Site) -> Option<Key> {
    frame::quickly(|frame| {
        let (strand, _) = frame.unobserved()?;
        let path = strand.known(key)?;
        strand.follow(key, site, path);
        Some(key)
    })
}

impl Drop for Tag {
    #[inline]
    fn drop(&mut self) {
        let word = *self.0.get_mut();
        if word != 0 {
            frame::with(|frame| frame.dropped(word & !YOUNG, word & YOUNG != 0));
        }
    }
}
