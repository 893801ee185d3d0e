//! The one lock of a monitor, and what happens once it is free again.
//!
//! Work on the state leaves an *aftermath* of reactions and deferred calls, which the same thread
//! then runs without the lock. An aftermath takes a ticket before the lock is released, so whoever
//! sees the work's effect can also wait for its aftermath.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, PoisonError};
use std::thread;

use crate::nesting::{self, Deferred};
use crate::platform::sync::{Condvar, Mutex, MutexGuard};
use crate::reaction::{Reactions, Report};
use crate::state::State;
use crate::timer;

pub const REENTERED: &str = "a template, or a value's `Eq`, `Debug` or `Drop`, runs under a \
                             monitor's lock, where it can only emit, step, set and release";

pub struct Shared {
    guarded: Mutex<Guarded>,
    ticket_returned: Condvar,
    pub reactions: Reactions,
}

struct Guarded {
    state: State,
    next_ticket: u64,
    /// Of the aftermaths under way, in order.
    tickets: Vec<u64>,
}

impl Shared {
    pub fn new(state: State, reactions: Reactions) -> Self {
        let guarded = Mutex::new(Guarded { state, next_ticket: 0, tickets: Vec::new() });
        Self { guarded, ticket_returned: Condvar::new(), reactions }
    }

    /// No panic crosses the lock.
    fn lock(&self) -> MutexGuard<'_, Guarded> {
        self.guarded.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Does work that gives no answer: at once, or as soon as this thread holds no monitor's lock.
    /// It is called once, by reference, since it may hold a step, which is slow to move.
    #[inline]
    pub fn tell(self: &Arc<Self>, mut work: impl FnMut(&mut State) + 'static) {
        if nesting::is_locked() {
            let shared = self.clone();
            nesting::defer(Box::new(move || shared.tell(work)));
        } else if let Err(payload) = self.run(&mut work)
            // Guards and spans emit as they are dropped, where a second panic would abort.
            && !thread::panicking()
        {
            panic::resume_unwind(payload);
        }
    }

    /// Does work whose answer cannot wait.
    pub fn ask<R>(self: &Arc<Self>, work: impl FnOnce(&mut State) -> R) -> R {
        assert!(!nesting::is_locked(), "{REENTERED}");
        self.run(work).unwrap_or_else(|payload| panic::resume_unwind(payload))
    }

    /// Does the work and all its aftermath, whatever panics. Gives the first panic, if any.
    pub fn run<R>(self: &Arc<Self>, work: impl FnOnce(&mut State) -> R) -> thread::Result<R> {
        let mut guarded = self.lock();
        let state = &mut guarded.state;
        let (result, deferred) = nesting::locked(|| {
            let result = catch(|| work(state));
            if result.is_err() {
                state.roster.recover();
            }
            result
        });
        let (reports, starts_timer) = (state.roster.take_reports(), state.claim_timer());
        if reports.is_empty() && deferred.is_empty() && !starts_timer {
            return result;
        }
        // What `finish` finds, it reports itself.
        let may_panic = !state.is_finished && !thread::panicking();
        let ticket = guarded.next_ticket;
        guarded.next_ticket += 1;
        guarded.tickets.push(ticket);
        drop(guarded);

        let aftermath = nesting::nested(|| {
            let timer = catch(|| starts_timer.then(|| timer::start(self)));
            timer.and(self.aftermath(reports, deferred, may_panic))
        });
        self.lock().tickets.retain(|&it| it != ticket);
        self.ticket_returned.notify_all();
        result.and_then(|answer| aftermath.map(|()| answer))
    }

    fn aftermath(
        &self,
        reports: Vec<Report>,
        deferred: Vec<Deferred>,
        may_panic: bool,
    ) -> thread::Result<()> {
        let react = |report| catch(move || self.reactions.react(&report, may_panic));
        let results = reports.into_iter().map(react).chain(deferred.into_iter().map(catch));
        results.reduce(Result::and).unwrap_or(Ok(()))
    }

    /// Waits for the aftermaths that are under way, and not for later ones, which may never stop
    /// coming. Inside an aftermath it returns at once, since two of those could wait for each
    /// other.
    pub fn wait(&self) {
        assert!(!nesting::is_locked(), "{REENTERED}");
        if !nesting::is_nested() {
            let guarded = self.lock();
            let horizon = guarded.next_ticket;
            let is_busy = |it: &mut Guarded| it.tickets.first().is_some_and(|&it| it < horizon);
            drop(self.ticket_returned.wait_while(guarded, is_busy));
        }
    }
}

/// Each caller gives up whatever a panic may have left half done.
pub fn catch<R>(work: impl FnOnce() -> R) -> thread::Result<R> {
    panic::catch_unwind(AssertUnwindSafe(work))
}
