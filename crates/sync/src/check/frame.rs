//! Which strand and session are current on this thread.
//!
//! No code of the program's runs while the frame is borrowed, so that callbacks, writers and
//! monitors may themselves use checked locks.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::sync::Arc;

use everyrun_locks::order::{LockId, Task};

use super::fresh;
use super::nursery::Nursery;
use super::strand::{Key, Strand};
#[cfg(feature = "tokio")]
use super::tasks::Host;
use crate::primitives::sync::Mutex;
use crate::primitives::{lock, thread_local};
use crate::session::{Event, Session, Site, Warning, Who};

/// How many dropped locks the session is told of at a time.
const BATCH: usize = 64;

thread_local! {
    static FRAME: RefCell<Option<Box<Frame>>> = const { RefCell::new(None) };
}

pub(super) type SharedStrand = Arc<Mutex<Strand>>;

pub(super) struct Frame {
    pub session: Session,
    /// Whether the session wants events, and this thread is not delivering one.
    observed: bool,
    /// It is in `own` until a guard that can leave the thread needs it in `shared`.
    own: Option<Strand>,
    shared: Option<SharedStrand>,
    #[cfg(feature = "tokio")]
    pub host: Host,
    nursery: Nursery,
    dropped: Vec<LockId>,
}

impl Frame {
    pub fn new(session: Session, strand: Strand) -> Box<Self> {
        Box::new(Self {
            observed: session.is_observed(),
            session,
            own: Some(strand),
            shared: None,
            #[cfg(feature = "tokio")]
            host: Host::default(),
            nursery: Nursery::default(),
            dropped: Vec::new(),
        })
    }

    /// For a thread that this crate did not start.
    #[cold]
    fn root() -> Box<Self> {
        let who = Who::new("thread", fresh(), std::thread::current().name());
        Self::new(Session::global().clone(), Strand::new(who, Task::new))
    }

    #[inline(always)]
    pub fn own(&mut self) -> Option<&mut Strand> {
        self.own.as_mut()
    }

    /// The current strand, if it needs no lock and nobody listens to it.
    #[inline(always)]
    pub fn unobserved(&mut self) -> Option<(&mut Strand, &mut Nursery)> {
        #[cfg(feature = "tokio")]
        if self.host.has_visitor() {
            return None;
        }
        Some((self.own.as_mut().filter(|_| !self.observed)?, &mut self.nursery))
    }

    /// Calls `f` with the current strand.
    pub fn strand<R>(&mut self, f: impl FnOnce(&mut Strand) -> R) -> R {
        #[cfg(feature = "tokio")]
        if let Some(visitor) = self.host.visitor(&self.session) {
            return f(&mut lock(visitor));
        }
        self.resident(f)
    }

    /// Calls `f` with the frame's own strand, whether or not another task is running in it.
    pub fn resident<R>(&mut self, f: impl FnOnce(&mut Strand) -> R) -> R {
        match (&mut self.own, &self.shared) {
            (Some(own), _) => f(own),
            (None, shared) => f(&mut lock(shared.as_ref().expect("the strand is in one of them"))),
        }
    }

    /// The current strand, for use from anywhere.
    #[cfg(feature = "tokio")]
    pub fn share(&mut self) -> SharedStrand {
        if let Some(visitor) = self.host.visitor(&self.session) {
            return visitor.clone();
        }
        let moved = self.own.take().map(|own| Arc::new(Mutex::new(own)));
        self.shared.insert(moved.or(self.shared.clone()).expect("it is in one of them")).clone()
    }

    fn judge(&mut self, key: Key, site: Site, first: bool) -> Option<Warning> {
        if self.strand(|strand| strand.known(key).is_some()) {
            return None;
        }
        let session = self.session.clone();
        let (held, warning) = self.strand(|strand| {
            let held: Vec<_> = strand.held().collect();
            let warning = session.judge(&strand.task, key.at(site), &held);
            if warning.is_none() {
                strand.mark_judged(key);
            }
            (held, warning)
        });
        held.iter().for_each(|held| self.expel(held.lock));
        if first
            && self.unobserved().is_some()
            && let Some(id) = self.nursery.admit(key, site)
        {
            self.forget(id);
        }
        warning
    }

    pub fn expel(&mut self, lock: LockId) {
        self.nursery.expel(lock);
    }

    #[inline]
    pub fn dropped(&mut self, lock: LockId, young: bool) {
        if !(young && self.nursery.vacate(lock)) {
            self.forget(lock);
        }
    }

    fn forget(&mut self, lock: LockId) {
        self.dropped.push(lock);
        if self.dropped.len() >= BATCH {
            self.session.forget(self.dropped.drain(..));
        }
    }

    /// Tells the session all that it has not heard yet.
    fn settle(&mut self) {
        self.dropped.extend(self.nursery.drain());
        if !self.dropped.is_empty() {
            self.session.forget(self.dropped.drain(..));
        }
    }

    fn switch(&mut self, session: Session) -> Session {
        self.settle();
        self.resident(Strand::forget_judgements);
        #[cfg(feature = "tokio")]
        self.host.dismiss();
        self.observed = session.is_observed();
        std::mem::replace(&mut self.session, session)
    }

    /// Whom to tell of an event, and whose it is.
    pub fn audience(&mut self) -> Option<(Session, Who)> {
        self.observed.then(|| (self.session.clone(), self.strand(|strand| strand.who.clone())))
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        self.settle();
    }
}

#[inline(always)]
fn slot<R>(f: impl FnOnce(&mut Option<Box<Frame>>) -> Option<R>) -> Option<R> {
    FRAME.try_with(|slot| f(&mut *slot.try_borrow_mut().ok()?)).ok()?
}

/// Calls `f` if this thread has a frame already.
#[inline(always)]
pub(super) fn quickly<R>(f: impl FnOnce(&mut Frame) -> Option<R>) -> Option<R> {
    slot(|slot| f(slot.as_mut()?))
}

/// Calls `f`, unless the thread is being torn down, or the checker itself is allocating.
#[inline]
pub(super) fn with<R>(f: impl FnOnce(&mut Frame) -> R) -> Option<R> {
    slot(|slot| Some(f(slot.get_or_insert_with(Frame::root))))
}

/// Exchanges this thread's frame for `other`.
pub(super) fn swap(other: &mut Option<Box<Frame>>) {
    slot(|slot| {
        std::mem::swap(slot, other);
        Some(())
    });
}

/// Has a request of the current strand judged, and reacts. `first` says that its lock is new.
pub(super) fn judge(key: Key, site: Site, first: bool) {
    let found = with(|frame| Some((frame.judge(key, site, first)?, frame.session.clone())));
    if let Some((warning, session)) = found.flatten() {
        session.warn(warning);
    }
}

/// Tells the current session of an event of the current strand.
pub(crate) fn report(event: Event, site: Site) {
    if let Some((session, who)) = with(Frame::audience).flatten() {
        deliver(&session, &who, event, site);
    }
}

/// Whatever a writer or a monitor does with checked locks meanwhile is no event.
pub(super) fn deliver(session: &Session, who: &Who, event: Event, site: Site) {
    let muted = with(|frame| std::mem::replace(&mut frame.observed, false));
    let _unmute =
        scopeguard::guard(muted, |was| _ = with(|frame| frame.observed = was == Some(true)));
    session.deliver(who, event, site);
}

/// Keeps a session current on this thread until it is dropped.
#[derive(Debug)]
#[must_use = "the session is left when this is dropped"]
pub struct Entered {
    previous: Option<Session>,
    unsend: PhantomData<*const ()>,
}

impl Entered {
    pub(crate) fn new(session: Session) -> Self {
        Self { previous: with(|frame| frame.switch(session)), unsend: PhantomData }
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        if let Some(previous) = self.previous.take() {
            with(|frame| frame.switch(previous));
        }
    }
}
