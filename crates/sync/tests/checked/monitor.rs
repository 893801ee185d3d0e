use std::panic::{AssertUnwindSafe, catch_unwind};

use everyrun_monitor::Monitor;
use everyrun_sync::{Mutex, Session, emit, mpsc, thread};

use crate::{mutexes, nest};

fn holds(formula: &str, body: impl FnOnce()) -> bool {
    let monitor = Monitor::builder().on_violation(|_, _| ()).build();
    monitor.install("f0", formula).unwrap();
    let _entered = Session::builder().monitor(monitor.clone()).build().enter();
    body();
    monitor.try_finish().is_ok()
}

#[test]
fn a_contended_lock_is_never_seen_to_have_two_holders() {
    let [lock] = mutexes();
    let contend = || (0..200).for_each(|_| drop(lock.lock()));
    let race = || thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(contend)));
    let held = "previous (not release(_, l) since acquire(_, l))";
    assert!(holds(&format!("forall l: always (acquire(_, l) -> not {held})"), race));
    assert!(!holds(&format!("forall l: always (release(_, l) -> not {held})"), race));
}

#[test]
fn a_leaked_guard_and_an_unread_message_are_owed() {
    let released = "forall t, l: always (acquire(t, l) -> eventually release(t, l))";
    let [a, b] = mutexes();
    assert!(holds(released, || nest(&a, &b)));
    assert!(!holds(released, || _ = (drop(a.lock()), std::mem::forget(b.lock()))));

    let received = "forall m: always (send(message: m) -> eventually receive(message: m))";
    let read = |count| {
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || (0..2).try_for_each(|it| sender.send(it))).join().unwrap().unwrap();
        receiver.iter().take(count).for_each(drop);
    };
    assert!(holds(received, || read(2)) && !holds(received, || read(1)));
}

#[test]
fn the_programs_own_events_say_whose_they_are() {
    let formula =
        "forall t: always (save(key: 7, task: t) -> (not release(t, _) since acquire(t, _)))";
    let ([lock], save) = (mutexes(), || emit("save", &[("key", &7)]));
    assert!(holds(formula, || drop((lock.lock(), save()))));
    assert!(!holds(formula, || drop((lock.lock(), thread::scope(|it| _ = it.spawn(save))))));
    assert!(!holds("always not save(7)", save));
}

#[test]
fn a_monitor_that_panics_leaves_no_lock_held() {
    for event in ["request", "acquire", "release"] {
        let (monitor, lock) = (Monitor::builder().panic_on_violation().build(), Mutex::new(()));
        monitor.install("never", format!("always not {event}")).unwrap();
        let session = Session::builder().panic().monitor(monitor.clone()).build();
        let _entered = session.enter();
        assert!(catch_unwind(AssertUnwindSafe(|| drop(lock.lock()))).is_err());
        monitor.remove("never");
        drop(lock.lock());
        session.finish().unwrap();
    }
}
