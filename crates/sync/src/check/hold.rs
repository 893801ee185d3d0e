//! The part of a blocking lock's guard that keeps the books.

use std::marker::PhantomData;
use std::panic::Location;
use std::sync::MutexGuard;

use super::strand::Key;
use super::{Tag, frame};
use crate::session::{Event, Site};

/// The current strand holds a lock until this is dropped, which must be before the lock is freed,
/// or the next holder's events could come first.
pub struct Hold {
    key: Key,
    /// Whether it is in the frame's own strand, and nobody need hear of its end.
    quiet: bool,
    /// It must be dropped on its thread, where its strand is.
    unsend: PhantomData<MutexGuard<'static, ()>>,
}

impl Hold {
    /// For a lock that is in the books already.
    #[inline]
    pub(super) fn quiet(key: Key) -> Self {
        Self { key, quiet: true, unsend: PhantomData }
    }

    /// For a lock that has just been taken.
    #[cold]
    pub(super) fn new(key: Key, site: Site, tried: bool) -> Self {
        let mut this = Self::quiet(key);
        this.enter(site, tried);
        this
    }

    fn enter(&mut self, site: Site, tried: bool) {
        let key = self.key;
        let quiet = frame::with(|frame| {
            frame.strand(|strand| strand.push(key, site));
            frame.unobserved().is_some()
        });
        self.quiet = quiet == Some(true);
        if !self.quiet {
            frame::report(Event::Acquire { lock: key.lock(), mode: key.mode(), tried }, site);
        }
    }

    /// Calls `f`, which lets the lock go and has taken it back when it ends.
    pub(crate) fn suspend<R>(&mut self, site: Site, f: impl FnOnce(Retake) -> R) -> R {
        let key = self.key;
        leave(key, self.quiet);
        let _resume = scopeguard::guard(self, |this| this.enter(site, false));
        f(Retake { key, site })
    }

    /// Calls `wait`, which waits on a condition variable. That takes the lock back with no moment
    /// for a warning, so the request is judged first.
    #[track_caller]
    pub(crate) fn wait<R>(&mut self, condition: &Tag, wait: impl FnOnce() -> R) -> R {
        let site = Location::caller();
        self.suspend(site, |retake| {
            retake.judge();
            frame::report(Event::Wait(condition.id()), site);
            wait()
        })
    }

    /// Calls `change`, which turns it into a hold in another `mode`, and may block if `blocks`.
    #[cfg(feature = "parking_lot")]
    #[track_caller]
    pub(crate) fn convert<G>(
        self,
        mode: crate::Mode,
        blocks: bool,
        change: impl FnOnce() -> G,
    ) -> (Self, G) {
        let (key, site) = (Key::new(self.key.lock(), mode), Location::caller());
        drop(self);
        if blocks {
            frame::report(Event::Request(key.lock(), mode), site);
            Retake { key, site }.judge();
        }
        let guard = change();
        (Self::new(key, site, !blocks), guard)
    }
}

impl Drop for Hold {
    #[inline]
    fn drop(&mut self) {
        let Self { key, quiet, .. } = *self;
        if !quiet || frame::quickly(|frame| frame.own()?.pop(key).then_some(())).is_none() {
            leave(key, quiet);
        }
    }
}

#[cold]
fn leave(key: Key, quiet: bool) {
    let site = frame::with(|frame| match quiet {
        true => frame.resident(|strand| strand.remove(key)),
        false => frame.strand(|strand| strand.remove(key)),
    });
    if let Some(site) = site.flatten().filter(|_| !quiet) {
        frame::report(Event::Release(key.lock(), key.mode()), site);
    }
}

/// A request for a lock that was let go, made without its [`Tag`].
pub(crate) struct Retake {
    key: Key,
    site: Site,
}

impl Retake {
    pub fn judge(self) {
        frame::with(|frame| frame.expel(self.key.lock()));
        frame::judge(self.key, self.site, false);
    }
}
