//! What the threads of one process share.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use everyrun_core::Budget;
use serde::Serialize;

use crate::cnf::{Answer, Lit};
use crate::lemmas::Pool;
use crate::paths::Frontier;
use crate::strategy::Plan;

/// How far a search has come.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Progress {
    /// Of all solvers, in this run.
    pub conflicts: u64,
    /// The paths that are neither refuted nor split.
    pub open_paths: usize,
    /// The share of all assignments that lie on no open path.
    pub closed: f64,
}

/// Shows the progress of a search to another thread.
#[derive(Clone, Default)]
pub struct Gauge(Arc<Mutex<Progress>>);

impl Gauge {
    /// The latest.
    pub fn read(&self) -> Progress {
        *lock(&self.0)
    }

    pub(crate) fn set(&self, progress: Progress) {
        *lock(&self.0) = progress;
    }
}

/// A panic in one thread ends the search, and is passed on when the threads are joined.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Default)]
pub struct State {
    pub frontier: Frontier,
    pub pool: Pool,
    pub answer: Option<Answer>,
    pub plan: Plan,
    /// The paths that were refuted here.
    pub refuted: u64,
    /// The lemmas that solvers took from the pool.
    pub imported: u64,
}

pub struct Board {
    state: Mutex<State>,
    ended: Condvar,
    is_ended: AtomicBool,
    /// Grows with each change of plan.
    edition: AtomicU64,
    pub conflicts: AtomicU64,
    budget: Budget,
    /// Whether the frontier has every open path, and not just one worker's.
    is_complete: bool,
}

impl Board {
    pub fn new(state: State, budget: &Budget, is_complete: bool) -> Arc<Self> {
        Arc::new(Self {
            state: Mutex::new(state),
            ended: Condvar::new(),
            is_ended: AtomicBool::new(false),
            edition: AtomicU64::new(0),
            conflicts: AtomicU64::new(0),
            budget: budget.clone(),
            is_complete,
        })
    }

    pub fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub fn is_over(&self) -> bool {
        self.is_ended.load(SeqCst) || self.budget.check().is_err()
    }

    pub fn end(&self) {
        let _state = self.lock();
        self.is_ended.store(true, SeqCst);
        self.ended.notify_all();
    }

    /// Waits so long, or for the end.
    pub fn is_still_on_after(&self, time: Duration) -> bool {
        drop(self.ended.wait_timeout_while(self.lock(), time, |_| !self.is_over()));
        !self.is_over()
    }

    pub fn conclude(&self, answer: Answer) {
        self.lock().answer.get_or_insert(answer);
        self.end();
    }

    /// Notes that no model has all of these literals.
    pub fn refute(&self, lits: &[Lit]) {
        let mut state = self.lock();
        state.frontier.close(lits);
        state.refuted += 1;
        let is_last = self.is_complete && state.frontier.paths().next().is_none();
        drop(state);
        if is_last || lits.is_empty() {
            self.conclude(Answer::Unsatisfiable);
        }
    }

    pub fn edition(&self) -> u64 {
        self.edition.load(Relaxed)
    }

    /// Has the solvers stop and look at the plan, if it is a new one.
    pub fn follow(&self, plan: Plan) {
        if std::mem::replace(&mut self.lock().plan, plan) != plan {
            self.edition.fetch_add(1, Relaxed);
        }
    }
}
