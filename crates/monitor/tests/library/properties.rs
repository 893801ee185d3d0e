//! Installing, stepping, inspecting and finishing.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use everyrun_monitor::{Breach, Cause, Event, ManualClock, Monitor, News, Value, Verdict};

use crate::{about, journalled, panic_of, play, shown, verdict};

const CLOSED: &str = "forall f: always (open(f) -> eventually close(f))";

#[test]
fn finish_fails_on_the_callers_thread_and_explains() {
    let monitor = Monitor::new();
    monitor.install("closed", CLOSED).unwrap();
    monitor.install("once", "forall f: always (close(f) -> not previous once close(f))").unwrap();
    let events = [about("open", 1), about("open", 2), about("close", 1), about("close", 1)];
    thread::scope(|it| _ = it.spawn(|| events.map(|event| monitor.emit(event))));
    let expected = "\
not every property holds
`closed` fails at event 2 for f = 2: the run ended with it owed
       2  open(2)
       4  close(1)
`once` fails at event 4 for f = 1
       3  close(1)
       4  close(1)";
    assert_eq!(panic_of(|| monitor.finish()), expected);

    monitor.emit(about("close", 2));
    assert_eq!(monitor.try_finish().unwrap_err().to_string(), expected);
    assert_eq!(monitor.install("late", "true").unwrap_err().message, "the monitor has finished");
}

#[test]
fn finish_fails_for_what_is_unknown() {
    let monitor = Monitor::new();
    monitor.install("closed", CLOSED).unwrap();
    assert_eq!(verdict(&monitor, "closed"), Verdict::Unknown(Cause::NoRun));
    monitor.emit(about("opem", 1));
    assert!(panic_of(|| monitor.finish()).contains("did you mean the event `opem`?"));
}

#[test]
fn many_threads_lose_no_event() {
    let monitor = Monitor::new();
    monitor.install("closed", CLOSED).unwrap();
    let work = |id| (0..2000).for_each(|n| monitor.emit(about(["open", "close"][n % 2], id)));
    thread::scope(|threads| (0..4).for_each(|id| _ = threads.spawn(move || work(id))));
    assert_eq!((monitor.steps(), monitor.instances()), (8000, 0));
    monitor.finish();
}

#[test]
fn what_cannot_be_monitored_is_refused_with_the_reason() {
    let monitor = Monitor::new();
    monitor.install("taken", "always p").unwrap();
    for (name, formula, reason) in [
        ("taken", "always q", "already installed"),
        ("cut", "always (", "<cut>:1:"),
        ("branching", "AG EF idle", "a monitor sees one run"),
        ("unbounded", "forall x: always x < 5", "no event mentions"),
    ] {
        let error = monitor.install(name, formula).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
    assert_eq!(monitor.properties().len(), 1);
}

#[test]
fn a_spec_is_installed_whole_or_not_at_all() {
    let (monitor, journal) = journalled(Monitor::builder());
    let error = monitor.install_spec("a.spec", "property a: false\nproperty b: EF p").unwrap_err();
    assert_eq!(error.place.unwrap().line, 2);
    assert!(monitor.properties().is_empty() && journal.take().is_empty());

    monitor.install_spec("b.spec", "let up = p\nproperty a: up\nproperty b: next up").unwrap();
    play(&monitor, "p q");
    assert_eq!(journal.take(), ["a satisfied at 1", "b fails at event 2"]);
}

#[test]
fn removal_forgives_what_is_owed_and_not_what_has_failed() {
    let monitor = Monitor::new();
    monitor.install("owing", "eventually q").unwrap();
    monitor.install("failed", "always q").unwrap();
    monitor.emit("p");
    assert_eq!(monitor.remove("owing").unwrap().verdict, Verdict::Unknown(Cause::Pending));
    assert_eq!(monitor.remove("failed").unwrap().verdict, Verdict::Violated);
    assert!(monitor.remove("failed").is_none());
    let failure = monitor.try_finish().unwrap_err();
    assert_eq!(shown(failure.outcome().properties.iter().map(|it| &it.name)), ["failed"]);
}

#[test]
fn a_late_property_sees_nothing_earlier() {
    let (monitor, journal) = journalled(Monitor::builder());
    play(&monitor, "bad p");
    monitor.install("good", "always not bad").unwrap();
    monitor.install("fresh", "not previous p and not once bad").unwrap();
    monitor.emit("q");
    assert_eq!(journal.take(), ["fresh satisfied at 3"]);
    assert!(monitor.outcome().properties[0].reason.ends_with("(judged from event 3 on)"));
}

#[test]
fn values_may_be_any_hashable_type() {
    #[derive(Debug, PartialEq, Eq, Hash)]
    struct File(&'static str);

    let monitor = Monitor::new();
    monitor.install("closed", CLOSED).unwrap();
    for (name, file) in [("open", "a"), ("open", "b"), ("close", "a")] {
        monitor.emit(Event::new(name).arg(Value::of(File(file))));
    }
    let [(_, owed)] = &monitor.owed()[..] else { panic!("{:?}", monitor.owed()) };
    assert_eq!(owed.binding.get("f").unwrap().downcast_ref(), Some(&File("b")));
    assert!(owed.formula.starts_with("eventually") && owed.formula.contains(r#"close(File("b"))"#));
}

#[test]
fn propositions_persist_until_they_are_released() {
    let monitor = Monitor::new();
    monitor.install("used", "always (held(1) or speed > 3 or up)").unwrap();
    let gauge = || Event::new("gauge");
    for proposition in [about("held", 1), about("held", 2), about("held", 1), "up".into()] {
        monitor.set(proposition);
    }
    monitor.set(gauge().field("speed", 5).field("gear", 2));
    assert_eq!(monitor.propositions().len(), 4);
    assert_eq!(shown(monitor.used_propositions()), ["held(1)", "up", "gauge(gear: 2, speed: 5)"]);

    monitor.release(gauge().field("gear", 2).field("speed", 5));
    monitor.release(about("held", 1));
    monitor.step();
    monitor.emit_all(["a".into(), "b".into()]);
    assert_eq!(shown(monitor.trace()), ["[held(2), up]", "[a, b, held(2), up]"]);
}

#[test]
fn peeking_changes_nothing() {
    let (monitor, journal) = journalled(Monitor::builder());
    monitor.install("good", "always not bad").unwrap();
    monitor.set("bad");
    let [notice] = &monitor.peek()[..] else { panic!() };
    assert!(matches!(&notice.news, News::Violated(it) if it.event == 1));
    monitor.release("bad");
    assert!(monitor.peek().is_empty() && journal.take().is_empty());
    monitor.step();
    assert_eq!(monitor.steps(), 1);
    monitor.finish();
}

#[test]
fn a_deadline_includes_its_end_and_passes_with_no_event() {
    let clock = ManualClock::new();
    let (monitor, journal) = journalled(Monitor::builder().clock(&clock));
    monitor.install("prompt", "forall r: always (ask(r) -> eventually within 5s tell(r))").unwrap();
    monitor.emit_all([about("ask", 1), about("ask", 2)]);
    clock.advance(Duration::from_secs(5));
    monitor.flush();
    monitor.emit(about("tell", 1));
    assert!(journal.take().is_empty());
    clock.advance(Duration::from_nanos(1));
    monitor.flush();
    assert_eq!(journal.take(), ["prompt fails at event 1 for r = 2: the deadline passed"]);
}

#[test]
fn a_real_deadline_fires_by_itself_and_the_timer_ends_with_the_monitor() {
    let (sender, breaches) = mpsc::channel();
    let builder = Monitor::builder().on_violation(move |_, it| sender.send(it.breach).unwrap());
    let monitor = builder.build();
    monitor.install("prompt", "always (ask -> eventually within 20ms tell)").unwrap();
    monitor.emit("ask");
    let patience = Duration::from_secs(60);
    assert_eq!(breaches.recv_timeout(patience), Ok(Breach::Deadline));
    drop(monitor);
    assert_eq!(breaches.recv_timeout(patience), Err(mpsc::RecvTimeoutError::Disconnected));
}

#[test]
fn an_overflow_is_unknown() {
    let (monitor, journal) = journalled(Monitor::builder().most_instances(10));
    monitor.install("closed", CLOSED).unwrap();
    for name in ["open", "close"] {
        (0..100).for_each(|id| monitor.emit(about(name, id)));
    }
    assert_eq!(
        journal.take(),
        ["closed is unknown: after event 11 it had too many live instances"]
    );
    assert_eq!(
        monitor.try_finish().unwrap_err().outcome().verdict(),
        Verdict::Unknown(Cause::Memory)
    );
}

#[test]
fn violations_beyond_the_limit_are_reacted_to_and_counted() {
    let (monitor, journal) = journalled(Monitor::builder().most_violations(2));
    monitor.install("good", "always not bad").unwrap();
    play(&monitor, &"bad ".repeat(9));
    assert_eq!(journal.take().len(), 9);
    let message = panic_of(|| monitor.finish());
    assert_eq!(message.matches("fails at").count(), 2);
    assert!(message.contains("`good` has 9 violations in all"));
}

#[test]
fn an_obligation_that_recurs_unchanged_is_warned_of_once() {
    let (monitor, journal) = journalled(Monitor::builder().warn_when_unchanged(2));
    monitor.install("closed", CLOSED).unwrap();
    monitor.install("calm", "idle -> always not bad").unwrap();
    monitor.emit_all(["idle".into(), about("open", 1), about("open", 2)]);
    monitor.step();
    monitor.emit(about("close", 2));
    play(&monitor, &"idle ".repeat(9));
    assert_eq!(
        journal.take(),
        ["closed still owes `eventually close(1)`, since event 1 for f = 1"]
    );
}
