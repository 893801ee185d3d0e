use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Waker};
use std::time::Duration;

use everyrun_sync::Session;
use everyrun_sync::tokio::{Mutex, RwLock, branch, spawn, spawn_blocking};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::oneshot;
use tokio::task::yield_now;

use crate::{NONE, lengths, mutexes, silent};

type Lock = &'static Mutex<()>;
type Job = Pin<Box<dyn Future<Output = ()> + Send>>;

fn locks<const N: usize>() -> [Lock; N] {
    [(); N].map(|()| &*Box::leak(Box::default()))
}

async fn nest(outer: Lock, inner: Lock) {
    let _outer = outer.lock().await;
    yield_now().await;
    let _inner = inner.lock().await;
}

fn runtime() -> Runtime {
    Builder::new_current_thread().enable_time().build().unwrap()
}

/// The lengths of the cycles that `main` has on one thread.
fn cycles(main: impl Future<Output = ()>) -> Vec<usize> {
    let session = silent();
    let _entered = session.enter();
    runtime().block_on(main);
    lengths(&session)
}

/// The same for tasks that take turns unseen, which must not depend on who spawns them.
fn of_tasks<const N: usize>(jobs: impl Fn() -> [Job; N]) -> Vec<usize> {
    let plain = cycles(async {
        for job in jobs() {
            tokio::spawn(job).await.unwrap();
        }
    });
    let checked = cycles(async {
        for job in jobs() {
            let task = spawn(job);
            while !task.is_finished() {
                yield_now().await;
            }
        }
    });
    assert_eq!(plain, checked);
    plain
}

/// Runs one of Tokio's own tasks, on a new thread for each poll.
fn migrate(session: &Session, job: impl Future<Output = ()> + Send + 'static) -> usize {
    let runtime = Builder::new_current_thread().event_interval(1).build().unwrap();
    let task = runtime.spawn(job);
    let mut threads = 0;
    while !task.is_finished() {
        threads += 1;
        let turn = || drop((session.enter(), runtime.block_on(yield_now())));
        std::thread::scope(|scope| _ = scope.spawn(turn));
    }
    runtime.block_on(task).unwrap();
    threads
}

#[test]
fn two_tasks_on_one_thread_can_deadlock() {
    let [a, b] = locks();
    assert_eq!(of_tasks(|| [Box::pin(nest(a, b)), Box::pin(nest(b, a))]), [2]);
    let both = async move || _ = (nest(a, b).await, nest(b, a).await);
    assert_eq!(of_tasks(|| [Box::pin(both())]), NONE);
}

#[test]
fn two_tasks_on_one_thread_do_not_hold_each_others_locks() {
    let [a, b] = locks();
    let main = async {
        let (release, released) = oneshot::channel::<()>();
        let holder = tokio::spawn(async { drop((a.lock().await, released.await)) });
        yield_now().await;
        assert!(a.try_lock().is_err());
        tokio::spawn(async { drop(b.lock().await) }).await.unwrap();
        let rival = tokio::spawn(nest(b, a));
        yield_now().await;
        drop(release);
        tokio::try_join!(holder, rival).unwrap();
    };
    assert_eq!(cycles(main), NONE);
}

#[test]
fn a_task_keeps_its_locks_and_its_identity_as_it_migrates() {
    let (session, [a, b]) = (silent(), locks());
    let blocking = Arc::new(mutexes::<2>());
    let alone = async move {
        crate::nest(&blocking[0], &blocking[1]);
        nest(a, b).await;
        nest(b, a).await;
        crate::nest(&blocking[1], &blocking[0]);
    };
    assert!(migrate(&session, alone) >= 3);
    assert_eq!(lengths(&session), NONE);
    assert!(migrate(&session, nest(a, b)) >= 2);
    assert_eq!(lengths(&session), [2]);
}

#[test]
fn a_spawned_task_takes_its_session_to_any_worker() {
    let (session, [a, b]) = (silent(), locks());
    let _entered = session.enter();
    Builder::new_multi_thread().worker_threads(2).build().unwrap().block_on(async {
        let forward = spawn(nest(a, b));
        while !forward.is_finished() {}
        spawn(nest(b, a)).await.unwrap();
    });
    assert_eq!(lengths(&session), [2]);
}

#[test]
fn spawns_and_awaits_separate_orders() {
    let [a, b] = locks();
    let main = async {
        nest(a, b).await;
        spawn(nest(b, a)).await.unwrap();
        spawn_blocking(|| drop((a.blocking_lock(), b.blocking_lock()))).await.unwrap();
        branch(nest(b, a)).await;
        nest(a, b).await;
    };
    assert_eq!(cycles(main), NONE);
}

#[test]
fn a_cancelled_request_holds_nothing_and_a_cancelled_task_lets_go() {
    let [a, b] = locks();
    let main = async {
        let holder = spawn(async { drop((a.lock().await, std::future::pending::<()>().await)) });
        yield_now().await;
        assert!(tokio::time::timeout(Duration::from_millis(1), a.lock()).await.is_err());
        holder.abort();
        assert!(holder.await.unwrap_err().is_cancelled());

        let mut halfway = Box::pin(nest(a, b));
        assert!(halfway.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
        std::thread::scope(|scope| _ = scope.spawn(|| drop(halfway)));

        // Had either left `a` in the books, these would be a cycle and a relock.
        tokio::spawn(nest(b, a)).await.unwrap();
        drop(b.lock().await);
        drop(a.lock().await);
    };
    assert_eq!(cycles(main), NONE);
}

#[test]
fn tasks_that_do_deadlock_are_warned_first() {
    let [a, b] = locks();
    let stuck = async {
        let both = async { tokio::join!(branch(nest(a, b)), branch(nest(b, a))) };
        assert!(tokio::time::timeout(Duration::from_millis(20), both).await.is_err());
    };
    assert_eq!(cycles(stuck), [2]);
}

#[test]
fn the_arms_of_a_join_may_share_a_lock_if_they_are_branches() {
    let [a, b] = locks();
    assert_eq!(cycles(async { _ = tokio::join!(branch(nest(a, b)), branch(nest(a, b))) }), NONE);
    assert_eq!(cycles(async { _ = tokio::join!(nest(a, b), nest(a, b)) }), [1]);
}

#[test]
fn an_async_lock_is_a_gate_for_blocking_ones() {
    let ([gate], [a, b]) = (locks(), &*Box::leak(Box::new(mutexes())));
    let job = |gated: bool, outer, inner| -> Job {
        Box::pin(async move {
            let _gate = if gated { Some(gate.lock().await) } else { None };
            crate::nest(outer, inner);
        })
    };
    assert_eq!(of_tasks(|| [job(true, a, b), job(true, b, a)]), NONE);
    assert_eq!(of_tasks(|| [job(true, a, b), job(false, b, a)]), [2]);
}

#[test]
fn owned_guards_and_readers_count() {
    let lock = Arc::new(RwLock::new(0));
    let jobs = || -> [Job; 2] {
        let (reader, writer) = (lock.clone(), lock.clone());
        [
            Box::pin(async move { drop((reader.clone().read_owned().await, reader.read().await)) }),
            Box::pin(async move { *writer.write_owned().await += 1 }),
        ]
    };
    assert_eq!(of_tasks(jobs), [2]);
    assert_eq!(*lock.try_read_owned().unwrap(), 2);
}

#[test]
fn a_task_is_still_itself_after_a_crowd_has_passed() {
    let [a, b, c] = locks();
    let patient = async move {
        nest(a, b).await;
        let _a = a.lock().await;
        let crowd = async || {
            for _ in 0..5000 {
                tokio::spawn(async { drop(c.lock().await) }).await.unwrap()
            }
        };
        crowd().await;
        drop(_a);
        crowd().await;
        nest(b, a).await;
    };
    assert_eq!(cycles(async { tokio::spawn(patient).await.unwrap() }), NONE);
}
