//! What is installed late, against a history that may be cut or thinned.

use std::time::Duration;

use everyrun_monitor::{Cause, Event, ManualClock, Monitor, Start, Template, Verdict};

use crate::{Journal, journalled, play, shown, verdict};

#[test]
fn a_formula_is_checked_against_the_history_and_goes_on() {
    let (monitor, journal) = journalled(Monitor::builder());
    play(&monitor, "a bad a b a");
    monitor.install_from(Start::Beginning, "late", "always (previous a -> b)").unwrap();
    assert_eq!(journal.take(), ["late fails at event 2"]);
    monitor.emit("c");
    assert_eq!(journal.take(), ["late fails at event 6"]);
}

#[test]
fn the_history_keeps_its_times() {
    let clock = ManualClock::new();
    let (monitor, journal) = journalled(Monitor::builder().clock(&clock));
    for (name, seconds) in [("ask", 1), ("tell", 1), ("ask", 3), ("tell", 0)] {
        monitor.emit(name);
        clock.advance(Duration::from_secs(seconds));
    }
    monitor.install_from(Start::Beginning, "late", "G (ask -> eventually within 2s tell)").unwrap();
    assert_eq!(journal.take(), ["late fails at event 3, as event 4 shows"]);
}

#[test]
fn a_cut_history_is_not_taken_for_the_whole_run() {
    for (kept, first) in [(0, 4), (2, 2)] {
        let monitor = Monitor::builder().history(kept).build();
        play(&monitor, "bad a b");
        assert_eq!(monitor.trace().len(), kept);
        let error = monitor.install_from(Start::Beginning, "good", "G not bad").unwrap_err();
        assert_eq!(error.message, format!("the history has dropped the steps before step {first}"));

        monitor.install_from(Start::OldestKept, "good", "G not bad").unwrap();
        monitor.step();
        let reason = &monitor.try_finish().unwrap().properties[0].reason;
        assert!(reason.ends_with(&format!("(judged from event {first} on)")));
    }
}

#[test]
fn a_template_that_needs_a_lost_beginning_is_unknown() {
    let monitor = Monitor::builder().history(1).build();
    let looks_back = Template::for_tuples("go", |[_], scope| {
        scope.install_from(Start::Beginning, "good", "always not bad");
    });
    monitor.install_template("late", looks_back).unwrap();
    play(&monitor, "bad a go");
    assert_eq!(verdict(&monitor, "late"), Verdict::Unknown(Cause::Lossy));
}

#[test]
fn a_thinned_history_serves_only_formulas_that_cannot_tell() {
    let (monitor, journal) = journalled(Monitor::builder().skip_repeats().history(3));
    play(&monitor, "a a a b b a");
    assert_eq!(shown(monitor.trace().iter().map(|it| it.number)), ["1", "4", "6"]);
    for formula in ["G (a -> weak_next b)", "G (b -> previous a)", "eventually within 1 b"] {
        let error = monitor.install_from(Start::Beginning, "counts", formula).unwrap_err();
        assert!(error.message.contains("the history skips repeats"));
    }
    monitor.install_from(Start::Beginning, "order", "a until b").unwrap();
    monitor.install("twice", "a and next a").unwrap();
    play(&monitor, "a a");
    assert_eq!(journal.take(), ["order satisfied at 4", "twice satisfied at 8"]);
}

#[test]
fn a_late_template_sees_each_step_as_it_was() {
    let (monitor, journal) = journalled(Monitor::builder().skip_repeats());
    play(&monitor, "bad a a close b bad");
    let seen = Journal::default();
    let inner = seen.clone();
    let template = Template::new(move |events, scope| {
        inner.write(format!("{} {}", scope.step(), events[0]));
        if events[0] == "close".into() {
            scope.install("good", "always not bad");
        }
    });
    monitor.install_template_from(Start::Beginning, "late", template).unwrap();
    monitor.emit("c");
    assert_eq!(seen.take(), ["1 bad", "2 a", "3 a", "4 close", "5 b", "6 bad", "7 c"]);
    assert_eq!(journal.take(), ["late/good fails at event 6"]);
}

#[test]
fn the_history_is_the_latest_steps_whatever_their_shape() {
    let monitor = Monitor::builder().history(3).build();
    let event = |n: usize| (0..n % 5).fold(Event::new(n), |it, k| it.arg(k).field(k, n));
    let steps: Vec<Vec<_>> = (0..40).map(|n| (n..n + n % 4).map(event).collect()).collect();
    for count in 1..=steps.len() {
        monitor.emit_all(steps[count - 1].clone());
        let kept: Vec<_> = monitor.trace().iter().map(|it| it.events.to_vec()).collect();
        assert_eq!(kept, steps[count.saturating_sub(3)..count]);
    }
}
