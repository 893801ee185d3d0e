//! The crate's own synchronisation, under Shuttle's schedules.

use std::panic::Location;
use std::sync::Arc;

use everyrun_locks::order::Mode;
use shuttle::thread;

use super::{Branch, Tag};
use crate::{MVar, Mutex, Session, mpsc};

/// Runs each of `bodies` in a thread and a branch of its own, and joins them.
fn together<const N: usize, T: Send + Sync + 'static>(shared: T, bodies: [fn(&T); N]) {
    let shared = Arc::new(shared);
    let children = bodies.map(|body| {
        let (mut branch, ending) = Branch::fork("thread", None, Location::caller());
        let shared = shared.clone();
        (thread::spawn(move || branch.run(move || body(&shared))), ending)
    });
    for (thread, ending) in children {
        thread.join().unwrap();
        ending.join(Location::caller());
    }
}

/// Keeps the books of two nested locks and blocks on neither, so every schedule ends.
fn nest(outer: &Tag, inner: &Tag) {
    let _outer = outer.acquire(Mode::Exclusive, Location::caller(), || ());
    let _inner = inner.acquire(Mode::Exclusive, Location::caller(), || ());
}

/// All four requests race to number the locks.
#[test]
fn a_reversal_is_found_in_every_schedule() {
    let test = || {
        let session = Session::builder().on_warning(|_| ()).build();
        let _entered = session.enter();
        together([Tag::new(), Tag::new()], [|[a, b]| nest(a, b), |[a, b]| nest(b, a)]);
        assert_eq!(session.warnings().len(), 1);
    };
    shuttle::check_random(test, 3000);
}

#[test]
fn a_reused_number_loses_no_cycle_when_its_new_lock_is_raced_for() {
    let test = || {
        let session = Session::builder().on_warning(|_| ()).build();
        let _entered = session.enter();
        let reuse = |[a, b]: &[Tag; 2]| {
            nest(a, &Tag::new());
            nest(a, b);
        };
        together([Tag::new(), Tag::new()], [reuse, |[a, b]| nest(b, a)]);
        assert_eq!(session.warnings().len(), 1);
    };
    shuttle::check_random(test, 3000);
}

/// A thread that is warned gets out of the way. Shuttle fails the test if any schedule deadlocks,
/// as one would if both threads could block unwarned.
#[test]
fn the_warning_comes_before_the_second_thread_blocks() {
    type Shared = ([(Tag, shuttle::sync::Mutex<()>); 2], Session);
    fn both((locks, session): &Shared, first: usize) {
        let [(outer, plain_outer), (inner, plain_inner)] = [&locks[first], &locks[1 - first]];
        let _outer = outer.acquire(Mode::Exclusive, Location::caller(), || plain_outer.lock());
        let unless_warned = || session.warnings().is_empty().then(|| plain_inner.lock());
        let _inner = inner.acquire(Mode::Exclusive, Location::caller(), unless_warned);
    }
    let test = || {
        let session = Session::builder().on_warning(|_| ()).build();
        let _entered = session.enter();
        let locks = [(); 2].map(|()| (Tag::new(), shuttle::sync::Mutex::new(())));
        together((locks, session.clone()), [|it| both(it, 0), |it| both(it, 1)]);
        assert_eq!(session.warnings().len(), 1);
    };
    shuttle::check_random(test, 3000);
}

#[derive(Clone, Default)]
struct Tape(Arc<std::sync::Mutex<Vec<u8>>>);

impl std::io::Write for Tape {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Under every schedule, `body` must leave a lock trace that needs no repair, with `messages`
/// messages, each written before it is read.
fn check_trace(messages: usize, body: fn()) {
    let test = move || {
        let tape = Tape::default();
        let session = Session::builder().record_locks(tape.clone()).build();
        let _entered = session.enter();
        body();
        session.finish().unwrap();
        let text = String::from_utf8(tape.0.lock().unwrap().clone()).unwrap();
        let trace = everyrun_locks::Trace::read("run.std", text.as_bytes()).unwrap();
        assert!(trace.warnings().is_empty(), "{text}");
        assert_eq!([text.matches("|w(").count(), text.matches("|r(").count()], [messages; 2]);
        for (at, _) in text.match_indices("|r(") {
            let message = text[at + 2..].split('|').next().unwrap();
            assert!(text[..at].contains(&format!("|w{message}")), "{text}");
        }
    };
    shuttle::check_random(test, 1000);
}

#[test]
fn a_send_is_recorded_once_and_before_its_receive() {
    check_trace(2, || {
        let (sender, receiver) = mpsc::sync_channel(1);
        together(
            (sender, Mutex::new(receiver)),
            [
                |(sender, _)| (0..2).for_each(|number| sender.send(number).unwrap()),
                |(_, receiver)| assert!(receiver.lock().unwrap().iter().take(2).eq(0..2)),
            ],
        );
    });
}

#[test]
fn a_cell_loses_no_value_and_no_wake_up() {
    check_trace(4, || {
        let put: fn(&MVar<u8>) = |cell| (1..3).for_each(|number| cell.put(number));
        let take: fn(&MVar<u8>) = |cell| assert!(cell.take() + cell.take() > 1);
        together(MVar::empty(), [put, take, put, take]);
    });
}
