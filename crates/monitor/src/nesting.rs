//! How deep in monitors the current thread is.
//!
//! The program's own code runs under a monitor's lock: templates, and the `Eq`, `Debug` and `Drop`
//! of values. What that asks of any monitor is put off until the lock is free. So a thread never
//! holds two such locks, nor waits for its own. Between calls nothing is left here.

use std::cell::{Cell, RefCell};
use std::mem::{self, ManuallyDrop};

/// So many reactions and deferred calls inside one another are taken for an endless loop.
pub const MOST_DEPTH: u32 = 32;

pub type Deferred = Box<dyn FnOnce()>;

/// It has no destructor, so that the destructors of other thread-locals can still emit.
struct Nesting {
    is_locked: Cell<bool>,
    deferred: RefCell<ManuallyDrop<Vec<Deferred>>>,
    depth: Cell<u32>,
    /// Stays set until the outermost call returns, or a loop that branches would take 2³² steps.
    is_runaway: Cell<bool>,
}

crate::platform::thread_local! {
    static NESTING: Nesting = const {
        Nesting {
            is_locked: Cell::new(false),
            deferred: RefCell::new(ManuallyDrop::new(Vec::new())),
            depth: Cell::new(0),
            is_runaway: Cell::new(false),
        }
    };
}

/// Whether this thread holds some monitor's lock.
pub fn is_locked() -> bool {
    NESTING.with(|it| it.is_locked.get())
}

/// Whether this thread is in a reaction or a deferred call.
pub fn is_nested() -> bool {
    NESTING.with(|it| it.depth.get() > 0)
}

/// Whether this thread is in reactions and deferred calls that keep causing more.
pub fn is_runaway() -> bool {
    NESTING.with(|it| it.is_runaway.get())
}

pub fn defer(call: Deferred) {
    NESTING.with(|it| it.deferred.borrow_mut().push(call));
}

/// Runs `work`, which must not unwind, as the holder of a lock. Also gives what it deferred.
pub fn locked<R>(work: impl FnOnce() -> R) -> (R, Vec<Deferred>) {
    NESTING.with(|it| it.is_locked.set(true));
    let result = work();
    NESTING.with(|it| {
        it.is_locked.set(false);
        (result, mem::take(&mut **it.deferred.borrow_mut()))
    })
}

/// Runs `work`, which must not unwind, one level deeper.
pub fn nested<R>(work: impl FnOnce() -> R) -> R {
    NESTING.with(|it| {
        let outer = it.depth.replace(it.depth.get() + 1);
        it.is_runaway.update(|was| was || outer == MOST_DEPTH);
        let result = work();
        it.depth.set(outer);
        it.is_runaway.update(|was| was && outer > 0);
        result
    })
}
