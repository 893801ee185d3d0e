use std::time::Duration;

use everyrun_sync::parking_lot::{
    Condvar, Mutex, MutexGuard, RwLock, RwLockUpgradableReadGuard, RwLockWriteGuard,
};

use crate::{NONE, cycles};

const MOMENT: Duration = Duration::from_millis(1);

#[test]
fn its_locks_form_cycles_with_those_of_std_unless_they_time_out() {
    let (a, b) = (Mutex::new((1, 2)), everyrun_sync::Mutex::new(()));
    let forward = || drop((MutexGuard::map(a.lock(), |it| &mut it.0), b.lock()));
    assert_eq!(cycles(&[&forward, &|| drop((b.lock(), a.lock()))]), [2]);
    assert_eq!(cycles(&[&forward, &|| drop((b.lock(), a.try_lock_for(MOMENT).unwrap()))]), NONE);
}

#[test]
fn a_lock_that_is_let_go_for_a_while_is_taken_again() {
    let (a, b, condition) = (Mutex::new(()), Mutex::new(()), Condvar::new());
    type Pause<'a> = &'a (dyn Fn(&mut MutexGuard<()>) + Sync);
    let pauses: [Pause; 3] = [
        &|guard| assert!(condition.wait_while_for(guard, |()| true, MOMENT).timed_out()),
        &|guard| MutexGuard::unlocked(guard, || drop(a.lock())),
        &|guard| MutexGuard::bump(guard),
    ];
    for pause in pauses {
        let inverts = || {
            let (mut a, _b) = (a.lock(), b.lock());
            pause(&mut a);
        };
        assert_eq!(cycles(&[&|| pause(&mut a.lock()), &|| drop((a.lock(), b.lock()))]), NONE);
        assert_eq!(cycles(&[&inverts, &|| drop((a.lock(), b.lock()))]), [2]);
    }
}

#[test]
fn a_recursive_read_passes_a_waiting_writer() {
    let lock = RwLock::new(());
    let write = || drop(lock.write());
    assert_eq!(cycles(&[&write, &|| drop((lock.read(), lock.read_recursive()))]), NONE);
    assert_eq!(cycles(&[&write, &|| drop((lock.read(), lock.read()))]), [2]);
}

#[test]
fn an_upgradable_reader_waits_for_its_like_and_upgrades_past_readers() {
    let (lock, m) = (RwLock::new(()), Mutex::new(()));
    let upgrade = || drop(RwLockUpgradableReadGuard::upgrade(lock.upgradable_read()));
    let inside = || drop((m.lock(), lock.upgradable_read()));
    let reader = || drop((lock.read(), m.lock()));
    assert_eq!(cycles(&[&upgrade, &upgrade, &|| drop(lock.write())]), NONE);
    assert_eq!(cycles(&[&inside, &reader]), NONE);
    assert_eq!(cycles(&[&inside, &|| drop((lock.upgradable_read(), m.lock()))]), [2]);
    assert_eq!(cycles(&[&|| drop((m.lock(), upgrade())), &reader]), [2]);
}

#[test]
fn a_writer_that_downgrades_is_a_reader() {
    let (lock, m) = (RwLock::new(()), Mutex::new(()));
    let downgraded = || drop((RwLockWriteGuard::downgrade(lock.write()), m.lock()));
    assert_eq!(cycles(&[&downgraded, &|| drop((m.lock(), lock.read()))]), NONE);
    assert_eq!(cycles(&[&downgraded, &|| drop((m.lock(), lock.write()))]), [2]);
}
