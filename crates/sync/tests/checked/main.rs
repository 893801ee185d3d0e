//! The checked types, as a program uses them.

#[cfg(feature = "monitor")]
mod monitor;
mod orderings;
#[cfg(feature = "parking_lot")]
mod parking_lot;
mod recording;
mod standard;
#[cfg(feature = "tokio")]
mod tokio;

use everyrun_sync::{Mutex, Session, Warning, thread};

/// A session that keeps its warnings to itself.
fn silent() -> Session {
    Session::builder().on_warning(|_| ()).build()
}

/// The length of each cycle that a session has found.
fn lengths(session: &Session) -> Vec<usize> {
    let length = |warning| match warning {
        Warning::Cycle(cycle) => cycle.len(),
        other => panic!("{other}"),
    };
    session.warnings().into_iter().map(length).collect()
}

/// Runs each body in a thread of its own. They take turns, in a way that the checker cannot see.
fn in_turn(bodies: &[&(dyn Fn() + Sync)]) {
    thread::scope(|scope| {
        for body in bodies {
            let thread = scope.spawn(body);
            while !thread.is_finished() {
                thread::yield_now();
            }
        }
    });
}

/// The lengths of the cycles that `in_turn` finds in a session of its own.
fn cycles(bodies: &[&(dyn Fn() + Sync)]) -> Vec<usize> {
    let session = silent();
    let _entered = session.enter();
    in_turn(bodies);
    lengths(&session)
}

fn mutexes<const N: usize>() -> [Mutex<()>; N] {
    [const { Mutex::new(()) }; N]
}

fn nest(outer: &Mutex<()>, inner: &Mutex<()>) {
    let _both = (outer.lock(), inner.lock());
}

const NONE: [usize; 0] = [];
