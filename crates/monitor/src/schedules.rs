//! The monitor's own synchronisation, under the schedules that Shuttle finds. It fails a test for a
//! deadlock too.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use shuttle::scheduler::{DfsScheduler, RandomScheduler, Scheduler};
use shuttle::thread;
use shuttle::{Config, Runner};

use crate::{Builder, Event, ManualClock, Monitor, Template, Verdict};

/// Gives the number of schedules.
fn explore(scheduler: impl Scheduler + 'static, test: fn()) -> usize {
    let mut config = Config::new();
    config.stack_size = 1 << 20;
    Runner::new(scheduler, config).run(test)
}

fn in_every_schedule(test: fn()) {
    assert!(explore(DfsScheduler::new(None, false), test) > 1);
}

fn spawn(
    monitor: &Monitor,
    work: impl FnOnce(&Monitor) + Send + 'static,
) -> thread::JoinHandle<()> {
    let monitor = monitor.clone();
    thread::spawn(move || work(&monitor))
}

fn on_two_threads(monitors: [&Monitor; 2], work: impl FnOnce(&Monitor) + Clone + Send + 'static) {
    for thread in monitors.map(|it| spawn(it, work.clone())) {
        thread.join().unwrap();
    }
}

/// A monitor that forbids `bad`, and the number of its reactions that have run to their end.
fn reacting(builder: Builder, react: fn(&Monitor)) -> (Monitor, Arc<AtomicU64>) {
    let (itself, ended) = (Arc::new(OnceLock::new()), Arc::new(AtomicU64::new(0)));
    let (inner, count) = (itself.clone(), ended.clone());
    let builder = builder.on_violation(move |_, _| {
        react(&Monitor { shared: std::sync::Weak::upgrade(inner.wait()).unwrap() });
        count.fetch_add(1, SeqCst);
    });
    let monitor = builder.build();
    itself.get_or_init(|| Arc::downgrade(&monitor.shared));
    monitor.install("good", "always not bad").unwrap();
    (monitor, ended)
}

#[test]
fn steps_are_numbered_without_gaps_and_time_never_goes_back() {
    in_every_schedule(|| {
        let clock = ManualClock::new();
        let monitor = Monitor::builder().clock(&clock).build();
        let work = move |monitor: &Monitor| {
            clock.advance(Duration::from_secs(1));
            monitor.emit("tick");
        };
        on_two_threads([&monitor; 2], work);
        let trace = monitor.trace();
        assert_eq!(trace.iter().map(|it| it.number).collect::<Vec<_>>(), [1, 2]);
        assert!(trace.is_sorted_by_key(|it| it.time));
    });
}

#[test]
fn flush_waits_for_the_reaction_to_any_step_that_could_be_seen() {
    in_every_schedule(|| {
        let (monitor, ended) = reacting(Monitor::builder(), |_| thread::yield_now());
        let emitter = spawn(&monitor, |it| it.emit("bad"));
        let seen = monitor.steps();
        monitor.flush();
        assert!(ended.load(SeqCst) >= seen);
        emitter.join().unwrap();
    });
}

#[test]
fn finish_fails_for_just_the_violations_that_were_reacted_to() {
    in_every_schedule(|| {
        let (monitor, ended) = reacting(Monitor::builder(), |_| thread::yield_now());
        monitor.step();
        let emitter = spawn(&monitor, |it| it.emit("bad"));
        let failures = u64::from(monitor.try_finish().is_err());
        assert_eq!(ended.load(SeqCst), failures);
        emitter.join().unwrap();
        assert_eq!(ended.load(SeqCst), failures);
    });
}

#[test]
fn reactions_on_two_threads_may_emit_and_flush() {
    explore(RandomScheduler::new_from_seed(1, 2000), || {
        let (monitor, ended) = reacting(Monitor::builder(), |monitor| {
            monitor.emit("noted");
            monitor.flush();
        });
        on_two_threads([&monitor; 2], |it| it.emit("bad"));
        assert_eq!((monitor.steps(), ended.load(SeqCst)), (4, 2));
    });
}

#[test]
fn templates_of_two_monitors_may_emit_to_each_other() {
    explore(RandomScheduler::new_from_seed(2, 2000), || {
        let monitors = [Monitor::new(), Monitor::new()];
        for (monitor, other) in monitors.iter().zip(monitors.iter().rev().cloned()) {
            let forward = Template::for_tuples("ping", move |[_], _| other.emit("pong"));
            monitor.install_template("forward", forward).unwrap();
        }
        on_two_threads(monitors.each_ref(), |it| it.emit("ping"));
        monitors.iter().for_each(Monitor::finish);
        assert_eq!(monitors.map(|it| it.steps()), [2, 2]);
    });
}

#[test]
fn what_a_template_installs_misses_no_step_of_another_thread() {
    in_every_schedule(|| {
        let monitor = Monitor::builder().on_violation(|_, _| {}).build();
        let guard =
            Template::for_tuples("close", |[_], scope| scope.install("shut", "G not write"));
        monitor.install_template("guard", guard).unwrap();
        let writer = spawn(&monitor, |it| it.emit("write"));
        monitor.emit("close");
        writer.join().unwrap();
        let is_late = monitor.trace()[1].events[0] == Event::new("write");
        assert_eq!(monitor.outcome().verdict() == Verdict::Violated, is_late);
    });
}

/// The timer stops when nothing has a deadline, which races with installing the next. It must also
/// end with the monitor, or Shuttle would run out of steps.
#[test]
fn the_timer_runs_whenever_there_is_a_deadline() {
    explore(RandomScheduler::new_from_seed(3, 500), || {
        let (monitor, ended) = reacting(Monitor::builder(), |_| {});
        monitor.install("first", "eventually within 1h done").unwrap();
        monitor.emit("done");
        monitor.install("second", "always (ping -> eventually within 1ns pong)").unwrap();
        monitor.emit("ping");
        while ended.load(SeqCst) == 0 {
            thread::yield_now();
        }
        assert_eq!(monitor.steps(), 2);
    });
}
