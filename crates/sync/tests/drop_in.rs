//! Code written for the plain types behaves the same with or without the feature `check`.

use std::fmt::Debug;
use std::time::Duration;

use everyrun_sync::{Arc, Condvar, MVar, Mutex, RwLock, TryLockError, mpsc, thread};

const MOMENT: Duration = Duration::from_millis(1);

#[test]
fn locks_are_const_unsized_and_poisoned_as_the_plain_ones_are() {
    static COUNT: RwLock<u8> = RwLock::new(0);
    *COUNT.write().unwrap() += 1;
    assert_eq!(COUNT.read().unwrap().to_string(), "1");

    let mutex: Arc<Mutex<dyn Debug + Send>> = Arc::new(Mutex::new(7));
    assert_eq!(format!("{mutex:?}"), format!("{:?}", std::sync::Mutex::new(7)));
    let (guard, theirs) = (mutex.lock().unwrap(), mutex.clone());
    assert!(matches!(mutex.try_lock(), Err(TryLockError::WouldBlock)));
    drop(guard);
    thread::spawn(move || panic!("{:?}", theirs.lock().unwrap())).join().unwrap_err();
    assert!(matches!(mutex.try_lock(), Err(TryLockError::Poisoned(_))));
    mutex.clear_poison();
    assert_eq!(format!("{:?}", mutex.lock().unwrap()), "7");
}

#[test]
fn a_wait_ends_with_its_condition_or_its_time() {
    let (ready, changed) = (Mutex::new(false), Condvar::new());
    let wait = |time| changed.wait_timeout_while(ready.lock().unwrap(), time, |it| !*it).unwrap().1;
    assert!(wait(MOMENT).timed_out());
    thread::scope(|scope| {
        let waiter = scope.spawn(|| *changed.wait_while(ready.lock().unwrap(), |it| !*it).unwrap());
        let timed = scope.spawn(|| wait(Duration::MAX).timed_out());
        *ready.lock().unwrap() = true;
        changed.notify_all();
        assert!(waiter.join().unwrap() && !timed.join().unwrap());
    });
}

#[test]
fn channels_give_back_what_they_cannot_send() {
    let (sender, receiver) = mpsc::sync_channel(1);
    sender.send(1).unwrap();
    assert_eq!(sender.try_send(2), Err(mpsc::TrySendError::Full(2)));
    assert!(receiver.try_iter().eq([1]));
    assert_eq!(receiver.recv_timeout(MOMENT), Err(mpsc::RecvTimeoutError::Timeout));
    drop(receiver);
    assert_eq!(sender.send(3), Err(mpsc::SendError(3)));

    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || (0..3).try_for_each(|number| sender.send(number)));
    assert!(receiver.into_iter().eq(0..3));
}

#[test]
fn a_cell_holds_one_value_at_most_and_outlives_a_panic() {
    let cell = MVar::new(1);
    assert_eq!((cell.try_put(2), cell.read()), (Err(2), 1));
    thread::scope(|scope| {
        scope.spawn(|| cell.modify(|_| panic!("on purpose"))).join().unwrap_err();
        scope.spawn(|| cell.put(2));
        assert_eq!([cell.take(), cell.take()], [1, 2]);
    });
    assert_eq!((cell.try_take(), cell.try_put(3)), (None, Ok(())));
    assert_eq!(cell.into_inner(), Some(3));
}

#[cfg(feature = "tokio")]
#[tokio::test]
async fn async_guards_map_downgrade_and_cross_tasks() {
    use everyrun_sync::tokio::{Mutex, MutexGuard, RwLock, branch, spawn};
    static PAIR: Mutex<(u8, u8)> = Mutex::const_new((1, 2));
    assert_eq!(*MutexGuard::map(PAIR.lock().await, |it| &mut it.1), 2);
    assert_eq!(*branch(RwLock::new(3).write()).await.downgrade(), 3);
    let lock = Arc::new(Mutex::new(0));
    let mut guard = lock.clone().lock_owned().await;
    spawn(async move { *guard += 1 }).await.unwrap();
    assert_eq!(*lock.lock().await, 1);
}

#[cfg(not(feature = "check"))]
#[test]
fn without_the_feature_they_are_the_plain_types() {
    fn same<A: 'static, B: 'static>() {
        assert_eq!(std::any::TypeId::of::<A>(), std::any::TypeId::of::<B>());
    }
    same::<Mutex<u8>, std::sync::Mutex<u8>>();
    same::<RwLock<u8>, std::sync::RwLock<u8>>();
    same::<Condvar, std::sync::Condvar>();
    same::<mpsc::Sender<u8>, std::sync::mpsc::Sender<u8>>();
    same::<thread::JoinHandle<u8>, std::thread::JoinHandle<u8>>();
    #[cfg(feature = "parking_lot")]
    same::<everyrun_sync::parking_lot::Mutex<u8>, parking_lot::Mutex<u8>>();
    #[cfg(feature = "tokio")]
    same::<everyrun_sync::tokio::Mutex<u8>, tokio::sync::Mutex<u8>>();
}
