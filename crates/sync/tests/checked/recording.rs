use everyrun_core::{Budget, Cause, Verdict};
use everyrun_locks::Trace;
use everyrun_sync::{Error, MVar, RwLock, Session, emit, mpsc, thread};
use tempfile::NamedTempFile;

use crate::orderings::all_satisfy;
use crate::{in_turn, mutexes, nest};

/// The log and the lock trace of `body`.
fn record(body: impl FnOnce()) -> [NamedTempFile; 2] {
    let files = [(); 2].map(|()| NamedTempFile::new().unwrap());
    let [log, locks] = files.each_ref().map(|file| file.reopen().unwrap());
    let session = Session::builder().on_warning(|_| ()).record(log).record_locks(locks).build();
    let _entered = session.enter();
    body();
    files
}

fn text(file: &NamedTempFile) -> String {
    std::fs::read_to_string(file).unwrap()
}

/// The verdicts on `deadlock` and on `lock-order`.
fn verdicts(body: impl FnOnce()) -> [Verdict; 2] {
    let [_, locks] = record(body);
    let trace = Trace::read("run.std", text(&locks).as_bytes()).unwrap();
    assert!(trace.warnings().is_empty(), "{:?}", trace.warnings());
    [trace.predict(&Budget::default()).verdict, trace.lock_order(&Budget::default()).verdict]
}

#[test]
fn every_ordering_respects_the_locks_and_readers_may_overlap() {
    let ([mutex], shared) = (mutexes(), RwLock::new(()));
    let section = || _ = (emit("enter", &[]), emit("leave", &[]));
    let locked = || drop((mutex.lock(), section()));
    let (read, write) = (|| drop((shared.read(), section())), || drop((shared.write(), section())));
    let at_most = |most: u8, bodies: &[&(dyn Fn() + Sync)]| {
        let formula = format!(r#"always ((sum p: between(p, "enter", "leave")) <= {most})"#);
        all_satisfy(record(|| in_turn(bodies))[0].path(), &formula)
    };
    assert!(at_most(1, &[&locked, &locked, &locked]));
    assert!(!at_most(1, &[&locked, &section]));
    assert!(at_most(1, &[&read, &write, &write, &read]));
    assert!(!at_most(1, &[&read, &read]));
    assert!(at_most(2, &[&read, &read, &write, &read, &read]));
}

#[test]
fn spawns_joins_and_cells_order_events_and_threads_keep_their_names() {
    let [log, _] = record(|| {
        let cell = MVar::empty();
        let step = |number: u8| emit("step", &[("number", &number), ("process", &"none")]);
        let named = || thread::Builder::new().name("a worker".into());
        step(1);
        thread::scope(|scope| {
            named().spawn_scoped(scope, || _ = (cell.take(), step(3))).unwrap();
            named().spawn_scoped(scope, || _ = (step(2), cell.put(()))).unwrap();
        });
        step(4);
    });
    let done = |number| format!(r#"(exists p: seen(p, "step", number: {number}))"#);
    for number in 1..4 {
        assert!(all_satisfy(
            log.path(),
            &format!("always ({} -> {})", done(number + 1), done(number))
        ));
    }
    assert!(all_satisfy(log.path(), r#"possibly (value("a_worker#2", number) == 2)"#));
}

#[test]
fn a_recording_starts_with_its_version() {
    let [log, locks] = record(|| drop(mutexes::<1>()[0].lock())).map(|file| text(&file));
    let first = log.lines().next().unwrap();
    assert!(first.contains(r#""format":"everyrun-recording""#) && first.contains(r#""version":1"#));
    assert!(locks.lines().next().unwrap().ends_with("|begin|everyrun-lock-trace 1"));
}

#[test]
fn a_lock_trace_is_judged_as_the_run_was() {
    use Verdict::{Holds, Unknown, Violated};
    let ([a, b], shared) = (mutexes(), RwLock::new(()));
    let (forward, backward) = (|| nest(&a, &b), || nest(&b, &a));
    assert_eq!(verdicts(|| in_turn(&[&forward, &backward])), [Violated; 2]);
    assert_eq!(verdicts(|| _ = (in_turn(&[&forward]), backward())), [Holds; 2]);
    assert_eq!(verdicts(|| in_turn(&[&forward, &|| drop((b.lock(), a.try_lock()))])), [Holds; 2]);
    let reread = || in_turn(&[&|| drop((shared.read(), shared.read())), &|| drop(shared.write())]);
    assert_eq!(verdicts(reread), [Unknown(Cause::Unsupported), Violated]);

    // Only prediction knows that a message keeps the two apart.
    let (sender, receiver) = mpsc::channel();
    let signalled = || {
        thread::scope(|scope| {
            scope.spawn(|| (forward(), sender.send(())));
            receiver.recv().unwrap();
            backward();
        });
    };
    assert_eq!(verdicts(signalled), [Holds, Violated]);
}

#[test]
fn a_send_that_fails_is_no_event() {
    let [log, _] = record(|| {
        let (sender, _receiver) = mpsc::sync_channel(1);
        assert!(sender.try_send(()).is_ok() && sender.try_send(()).is_err());
    });
    assert_eq!(text(&log).lines().count(), 1);
}

#[test]
fn a_recording_that_cannot_be_written_fails_the_session() {
    let session = Session::builder().record(std::io::Cursor::new([0; 10])).build();
    let _entered = session.enter();
    emit("event", &[]);
    assert!(matches!(session.finish(), Err(Error::Recording(_))));
}
