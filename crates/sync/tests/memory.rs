//! Memory stays level while locks and threads come and go. It counts the whole process's bytes, so
//! it is the only test in this program.

use std::alloc::System;

use cap::Cap;
use everyrun_sync::{Arc, Mutex, Session, mpsc, thread};

#[global_allocator]
static HEAP: Cap<System> = Cap::new(System, usize::MAX);

static REGISTRY: Mutex<()> = Mutex::new(());
static LOG: Mutex<()> = Mutex::new(());

/// A connection has a lock that two threads share. One is joined and the other is not.
fn serve() {
    let connection = Arc::new(Mutex::new(()));
    let (theirs, (done, finished)) = (connection.clone(), mpsc::channel());
    thread::spawn(move || {
        drop((theirs.lock(), LOG.lock()));
        drop(theirs);
        done.send(()).unwrap();
    });
    let register = || drop((REGISTRY.lock(), connection.lock(), Mutex::new(()).lock()));
    thread::scope(|scope| _ = scope.spawn(register));
    drop((Mutex::new(()).lock(), REGISTRY.lock(), LOG.lock()));
    finished.recv().unwrap();
}

#[test]
fn memory_does_not_grow_with_dropped_locks_or_finished_threads() {
    let session = Session::new();
    let _entered = session.enter();
    let peak = |rounds| (0..rounds).map(|_| (serve(), HEAP.allocated()).1).max().unwrap();
    let (early, late) = (peak(4000), peak(12_000));
    assert!(late < early + early / 4, "{early} bytes, then {late}");
    session.finish().unwrap();
}
