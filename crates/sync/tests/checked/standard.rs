use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Barrier;
use std::time::Duration;

use everyrun_sync::{Arc, Condvar, MVar, Mutex, RwLock, Session, Warning, thread};

use crate::{NONE, cycles, in_turn, lengths, mutexes, nest, silent};

const MOMENT: Duration = Duration::from_millis(1);

#[test]
fn a_warning_gives_the_thread_and_the_site_of_each_acquisition() {
    let (session, [a, b]) = (silent(), mutexes());
    let _entered = session.enter();
    let line = line!();
    let forward = || {
        let _a = a.lock();
        let _b = b.lock();
    };
    let backward = || {
        let _b = b.lock();
        let _a = a.lock();
    };
    thread::scope(|scope| {
        let named = thread::Builder::new().name("teller".into());
        let teller = named.spawn_scoped(scope, forward).unwrap();
        while !teller.is_finished() {}
        backward();
    });
    let text = session.finish().unwrap_err().to_string();
    let lines: Vec<_> = text.lines().collect();
    assert_eq!(lines[0], "2 tasks can deadlock");
    assert!(lines[3].starts_with("  teller asks for lock "), "{text}");
    for (told, offset) in lines[1..].iter().zip([7, 6, 3, 2]) {
        assert!(told.contains(&format!("at {}:{}:", file!(), line + offset)), "{text}");
    }
}

#[test]
fn a_cycle_may_have_any_length() {
    let forks: [_; 40] = mutexes();
    let diner = |seat: usize| {
        let forks = &forks;
        move || nest(&forks[seat], &forks[(seat + 1) % 40])
    };
    let diners: Vec<_> = (0..40).map(diner).collect();
    let bodies: Vec<_> = diners.iter().map(|it| it as _).collect();
    assert_eq!(cycles(&bodies), [40]);
    assert_eq!(cycles(&bodies[1..]), NONE);
}

#[test]
fn threads_that_really_meet_are_warned_before_they_block() {
    let session = Session::builder().panic().build();
    let _entered = session.enter();
    let ([a, b], meeting) = (mutexes(), &Barrier::new(2));
    let failed = thread::scope(|scope| {
        let both = [(&a, &b), (&b, &a)].map(|(outer, inner)| {
            scope.spawn(move || {
                let _outer = outer.lock();
                meeting.wait();
                let _inner = inner.lock();
            })
        });
        both.map(|thread| thread.join().is_err())
    });
    assert!(failed[0] != failed[1]);
    assert_eq!(lengths(&session), [2]);
}

#[test]
fn a_gate_excuses_only_what_it_guards() {
    let ([a, b, gate], shared) = (mutexes(), RwLock::new(()));
    let gated = |outer, inner| drop((gate.lock(), nest(outer, inner)));
    let reading = |outer, inner| drop((shared.read(), nest(outer, inner)));
    let writing = |outer, inner| drop((shared.write(), nest(outer, inner)));
    assert_eq!(cycles(&[&|| gated(&a, &b), &|| gated(&b, &a)]), NONE);
    assert_eq!(cycles(&[&|| gated(&a, &b), &|| _ = (gated(&b, &a), nest(&b, &a))]), [2]);
    assert_eq!(cycles(&[&|| reading(&a, &b), &|| writing(&b, &a)]), NONE);
    assert_eq!(cycles(&[&|| reading(&a, &b), &|| reading(&b, &a)]), [2]);
}

#[test]
fn a_lock_released_out_of_order_is_no_longer_a_gate() {
    let [a, b, gate] = mutexes();
    let forward = || {
        for keeps in [true, false] {
            let (_gate, _a) = (gate.lock(), a.lock());
            let _gate = keeps.then_some(_gate);
            let _b = b.lock();
        }
    };
    assert_eq!(cycles(&[&forward, &|| drop((gate.lock(), nest(&b, &a)))]), [2]);
}

#[test]
fn one_thread_alone_raises_no_alarm_until_another_joins_in() {
    let [a, b] = mutexes();
    let both = || _ = (nest(&a, &b), nest(&b, &a));
    assert_eq!(cycles(&[&both]), NONE);
    assert_eq!(cycles(&[&both, &|| nest(&a, &b)]), [2]);
}

#[test]
fn a_try_does_not_wait_but_what_it_takes_is_held() {
    let [a, b] = mutexes();
    let (forward, tried) = (|| nest(&a, &b), || drop((b.lock(), a.try_lock().unwrap())));
    assert_eq!(cycles(&[&forward, &tried]), NONE);
    assert_eq!(cycles(&[&forward, &|| _ = (tried(), nest(&b, &a))]), [2]);
    assert_eq!(cycles(&[&forward, &|| drop((b.try_lock().unwrap(), a.lock()))]), [2]);
}

#[test]
fn spawns_and_joins_separate_orders() {
    let (session, locks) = (silent(), Arc::new(mutexes::<2>()));
    let _entered = session.enter();
    let (forward, backward) = (|| nest(&locks[0], &locks[1]), || nest(&locks[1], &locks[0]));
    forward();
    let theirs = locks.clone();
    thread::spawn(move || nest(&theirs[1], &theirs[0])).join().unwrap();
    forward();
    thread::scope(|scope| _ = scope.spawn(|| scope.spawn(backward).is_finished()));
    forward();
    assert_eq!(lengths(&session), NONE);

    // The same request again, but now beside the child.
    thread::scope(|scope| {
        forward();
        let child = scope.spawn(backward);
        while !child.is_finished() {}
        forward();
    });
    assert_eq!(lengths(&session), [2]);
}

#[test]
fn readers_block_each_other_only_behind_a_writer() {
    let (a, b) = (RwLock::new(()), RwLock::new(()));
    let (forward, backward) = (|| drop((a.read(), b.read())), || drop((b.read(), a.read())));
    let (write_a, write_b) = (|| drop(a.write()), || drop(b.write()));
    assert_eq!(cycles(&[&forward, &backward, &write_a]), NONE);
    assert_eq!(cycles(&[&forward, &backward, &write_a, &write_b]), [4]);
    let twice = || drop((a.read(), a.read()));
    assert_eq!(cycles(&[&twice, &twice]), NONE);
    assert_eq!(cycles(&[&|| _ = (twice(), write_a())]), NONE);
    assert_eq!(cycles(&[&twice, &write_a]), [2]);
    assert_eq!(cycles(&[&write_a, &twice]), [2]);
}

#[test]
fn a_wait_takes_its_mutex_again_inside_the_other_locks() {
    let ([a, b], condition) = (mutexes(), Condvar::new());
    let wait = |guard| drop(condition.wait_timeout(guard, MOMENT));
    let on_outer = || {
        let (a, _b) = (a.lock().unwrap(), b.lock());
        wait(a);
    };
    let on_inner = || {
        let (_a, b) = (a.lock(), b.lock().unwrap());
        wait(b);
    };
    assert_eq!(cycles(&[&on_outer, &|| nest(&a, &b)]), [2]);
    assert_eq!(cycles(&[&on_inner, &|| nest(&a, &b)]), NONE);
}

#[test]
fn relocking_is_caught_every_time_and_leaves_the_books_right() {
    let session = Session::builder().panic().build();
    let _entered = session.enter();
    let (mutex, shared) = (Mutex::new(()), RwLock::new(()));
    let relocks: [&dyn Fn(); 3] =
        [&|| nest(&mutex, &mutex), &|| drop((shared.read(), shared.write())), &|| {
            drop((shared.write(), shared.read()))
        }];
    for relock in relocks.iter().chain(&relocks) {
        assert!(catch_unwind(AssertUnwindSafe(relock)).is_err());
    }
    assert!(mutex.lock().is_err(), "it is poisoned");
    assert_eq!(lengths(&session), [1, 1, 1]);
}

#[test]
fn a_short_lived_lock_passes_on_its_number_but_not_its_history() {
    let [a, b] = mutexes();
    let kept = Mutex::new(());
    let churn = || {
        (0..3).for_each(|_| nest(&a, &Mutex::new(())));
        nest(&a, &kept);
    };
    assert_eq!(cycles(&[&churn, &|| nest(&kept, &a)]), [2]);

    let kept = Mutex::new(());
    let outer_gone = || {
        let take = |lock: &Mutex<()>, then: &dyn Fn()| {
            let (outer, _inner) = (a.lock(), lock.lock());
            drop(outer);
            then();
        };
        take(&Mutex::new(()), &|| drop(b.lock()));
        take(&kept, &|| ());
    };
    assert_eq!(cycles(&[&outer_gone, &|| nest(&b, &kept)]), NONE);
}

#[test]
fn a_lock_that_another_thread_has_taken_passes_nothing_on() {
    let (session, [a, b]) = (silent(), mutexes());
    let _entered = session.enter();
    let elsewhere = |outer: &Mutex<()>, inner: &Mutex<()>| {
        std::thread::scope(|scope| _ = scope.spawn(|| drop((session.enter(), nest(outer, inner)))));
    };
    let [first, second] = mutexes();
    nest(&a, &first);
    elsewhere(&first, &b);
    drop(first);
    nest(&a, &second);
    elsewhere(&b, &second);
    session.finish().unwrap();
}

#[test]
fn a_cell_that_is_modified_is_a_lock() {
    let (a, b) = (MVar::new(1), MVar::new(2));
    let swap = |x: &MVar<u8>, y: &MVar<u8>| x.modify(|x| y.modify(|y| std::mem::swap(x, y)));
    assert_eq!(cycles(&[&|| swap(&a, &b), &|| swap(&b, &a)]), [2]);
}

#[test]
fn sessions_share_nothing_even_if_they_share_locks() {
    let ([a, b], sessions) = (mutexes(), [silent(), silent()]);
    let within = |at: usize, outer, inner| drop((sessions[at].enter(), nest(outer, inner)));
    in_turn(&[&|| within(0, &a, &b), &|| within(1, &b, &a)]);
    assert!(sessions.iter().all(|session| session.finish().is_ok()));
    in_turn(&[&|| within(1, &b, &a), &|| _ = (within(0, &a, &b), within(1, &a, &b))]);
    assert_eq!(sessions.each_ref().map(lengths), [vec![], vec![2]]);
}

#[test]
fn plain_threads_need_no_set_up() {
    let [a, b] = mutexes();
    std::thread::scope(|scope| _ = scope.spawn(|| nest(&a, &b)));
    std::thread::scope(|scope| _ = scope.spawn(|| nest(&b, &a)));
    assert_eq!(lengths(Session::global()), [2]);
    assert!(Session::new().make_global().is_err());
}

#[test]
fn a_callback_may_take_checked_locks_and_hears_of_a_site_once() {
    let heard = Arc::new(Mutex::new(0));
    let counter = heard.clone();
    let session = Session::builder().on_warning(move |_| *counter.lock().unwrap() += 1).build();
    let _entered = session.enter();
    for _ in 0..3 {
        let [a, b] = mutexes();
        in_turn(&[&|| nest(&a, &b), &|| nest(&b, &a)]);
    }
    assert_eq!(*heard.lock().unwrap(), 1);
}

#[test]
fn a_search_that_runs_out_does_not_pass() {
    let session = Session::builder().on_warning(|_| ()).search_steps(1).build();
    let (_entered, [a, b]) = (session.enter(), mutexes());
    in_turn(&[&|| nest(&a, &b), &|| nest(&b, &a)]);
    assert!(matches!(session.warnings()[..], [Warning::Undecided(_)]));
    assert!(session.finish().is_err());
}

#[test]
fn locks_work_while_a_thread_is_torn_down() {
    static COUNT: Mutex<u8> = Mutex::new(0);
    struct Late;
    impl Drop for Late {
        fn drop(&mut self) {
            *COUNT.lock().unwrap() += 1;
        }
    }
    thread_local!(static EARLY: Late = const { Late }; static LATE: Late = const { Late });
    let body = || _ = (EARLY.with(|_| ()), drop(COUNT.lock()), LATE.with(|_| ()));
    std::thread::spawn(body).join().unwrap();
    assert_eq!(*COUNT.lock().unwrap(), 2);
}
