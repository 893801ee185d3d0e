//! Reactions, and the program's own code when it emits or panics inside the monitor.

use std::cell::OnceCell;
use std::fmt::{self, Debug};
use std::hash::{Hash, Hasher};
use std::time::Duration;

use everyrun_monitor::{Cause, Event, Monitor, Value, Verdict};

use crate::{Journal, journalled, panic_of, play, reacting, shown, verdict};

/// A value that does something whenever it is shown, hashed, compared or dropped.
struct Meddler(Box<dyn Fn(&str) + Send + Sync>);

fn meddler(meddle: impl Fn(&str) + Send + Sync + 'static) -> Value {
    Value::of(Meddler(Box::new(meddle)))
}

impl Debug for Meddler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0("shown");
        f.write_str("meddler")
    }
}

impl Hash for Meddler {
    fn hash<H: Hasher>(&self, _: &mut H) {
        self.0("hashed");
    }
}

impl PartialEq for Meddler {
    fn eq(&self, _: &Self) -> bool {
        self.0("compared");
        true
    }
}

impl Eq for Meddler {}

impl Drop for Meddler {
    fn drop(&mut self) {
        self.0("dropped");
    }
}

struct EmitsWhenDropped(Monitor);

impl Drop for EmitsWhenDropped {
    fn drop(&mut self) {
        self.0.emit("bad");
    }
}

fn panicking() -> Monitor {
    let monitor = Monitor::builder().panic_on_violation().build();
    monitor.install("good", "always not bad").unwrap();
    monitor
}

#[test]
fn the_panic_reaction_strikes_the_emitter_and_the_monitor_goes_on() {
    let monitor = panicking();
    assert_eq!(panic_of(|| monitor.emit("bad")), "`good` fails at event 1\n       1  bad");
    monitor.install("owing", "eventually done").unwrap();
    monitor.emit("fine");
    let failure = monitor.try_finish().unwrap_err().to_string();
    assert!(failure.contains("`good` fails") && failure.contains("`owing` fails"), "{failure}");
}

#[test]
fn a_violation_while_unwinding_does_not_abort() {
    let monitor = panicking();
    let message = panic_of(|| {
        let _guard = EmitsWhenDropped(monitor.clone());
        panic!("{}", String::from("first"));
    });
    assert_eq!((&*message, verdict(&monitor, "good")), ("first", Verdict::Violated));
}

#[test]
fn a_thread_locals_destructor_may_emit() {
    thread_local!(static GUARD: OnceCell<EmitsWhenDropped> = const { OnceCell::new() });
    let monitor = reacting(|_| {});
    let inner = monitor.clone();
    let work = move || {
        GUARD.with(|it| _ = it.set(EmitsWhenDropped(inner.clone())));
        inner.emit("fine");
    };
    std::thread::spawn(work).join().unwrap();
    assert_eq!(shown(monitor.trace()), ["fine", "bad"]);
}

#[test]
fn a_panicking_callback_loses_no_other_violation() {
    let journal = Journal::default();
    let inner = journal.clone();
    let builder = Monitor::builder().on_violation(move |name, _| {
        inner.write(name.to_owned());
        panic!("{name}");
    });
    let monitor = builder.build();
    monitor.install_spec("", "property a: always p\nproperty b: always p").unwrap();
    assert_eq!(panic_of(|| monitor.emit("q")), "a");
    assert_eq!(journal.take(), ["a", "b"]);
    monitor.flush();
}

#[test]
fn a_callback_may_use_the_monitor() {
    let monitor = reacting(|monitor| {
        monitor.remove("good").unwrap();
        monitor.install("noted", "note").unwrap();
        monitor.emit("note");
        monitor.flush();
    });
    play(&monitor, "bad bad");
    assert_eq!(shown(monitor.trace()), ["bad", "note", "bad"]);
    assert_eq!(verdict(&monitor, "noted"), Verdict::Holds);
}

#[test]
fn a_loop_of_reactions_is_cut_and_nothing_holds_after_that() {
    let monitor = reacting(|monitor| play(monitor, "bad bad"));
    monitor.install("other", "always not worse").unwrap();
    monitor.emit("bad");
    assert_eq!(monitor.steps(), 33);
    monitor.emit("fine");
    assert_eq!((monitor.steps(), verdict(&monitor, "other")), (34, Verdict::Unknown(Cause::Lossy)));
}

#[test]
fn a_value_may_emit_wherever_the_monitor_touches_it() {
    let monitor = Monitor::builder().on_violation(|_, _| {}).history(1).build();
    monitor.install("unique", "forall x: always (use(x) -> not previous use(x))").unwrap();
    let values = [monitor.clone(), monitor.clone()].map(|it| meddler(move |what| it.set(what)));
    values.into_iter().for_each(|it| monitor.emit(Event::new("use").arg(it)));
    // Until the values are dropped.
    monitor.remove("unique").unwrap();
    (0..2000).for_each(|_| monitor.step());
    let mut meddling = shown(monitor.propositions());
    meddling.sort();
    assert_eq!(meddling, ["compared", "dropped", "hashed", "shown"]);
}

#[test]
fn a_value_that_panics_under_the_lock_leaves_everything_unknown() {
    let (monitor, journal) = journalled(Monitor::builder());
    monitor.install_spec("", "property early: p\nproperty uses: G not use").unwrap();
    monitor.install("other", "always not bad").unwrap();
    monitor.emit("q");
    let value = meddler(|what| assert!(what != "shown", "{what}"));
    assert_eq!(panic_of(|| monitor.emit(Event::new("use").arg(value))), "shown");
    assert!(
        journal.take().contains(&"the monitor is unknown: a panic interrupted the monitor".into())
    );

    monitor.install("later", "eventually within 1h done").unwrap();
    monitor.emit("done");
    assert_eq!(journal.take(), ["later satisfied at 3"]);
    let verdicts = ["early", "other", "later"].map(|it| verdict(&monitor, it));
    let stopped = Verdict::Unknown(Cause::Stopped);
    assert_eq!(verdicts, [Verdict::Violated, stopped, stopped]);
}

#[test]
fn the_timer_outlives_a_panicking_reaction() {
    let (sender, fired) = std::sync::mpsc::channel();
    let builder = Monitor::builder().on_violation(move |name, violation| {
        sender.send(violation.event).unwrap();
        panic!("{name}");
    });
    let monitor = builder.build();
    monitor.install("prompt", "always (ask -> eventually within 1ms tell)").unwrap();
    for event in [1, 2] {
        monitor.emit("ask");
        assert_eq!(fired.recv_timeout(Duration::from_secs(60)), Ok(event));
    }
    assert!(monitor.try_finish().is_err());
}
