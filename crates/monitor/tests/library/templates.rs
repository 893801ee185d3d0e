//! Templates, and what they install.

use std::collections::BTreeSet;
use std::sync::Arc;

use everyrun_monitor::formula::{event, eventually};
use everyrun_monitor::{Cause, Event, Monitor, Scope, Template, Value, Verdict};

use crate::{Journal, about, journalled, play, shown, verdict};

/// For each `open(x)`, this formula about `x`.
fn on_open(formula: fn(&Value) -> everyrun_monitor::Source) -> Template {
    Template::new(move |events, scope| {
        for open in events.iter().filter(|it| it.name == Some("open".into())) {
            scope.install("file", formula(&open.args[0]));
        }
    })
}

fn closes() -> Template {
    on_open(|file| eventually(event("close").arg(file)).into())
}

/// The verdict, and the one warning, of a template that does this at a step.
fn fate(builder: everyrun_monitor::Builder, watch: fn(&[Event], &mut Scope)) -> (Verdict, String) {
    let (monitor, journal) = journalled(builder);
    monitor.install("other", "always p").unwrap();
    monitor.install_template("t", Template::new(watch)).unwrap();
    play(&monitor, "p p p");
    assert!(monitor.templates().is_empty());
    assert_eq!(verdict(&monitor, "other"), Verdict::Holds);
    let [warning] = journal.take().try_into().unwrap();
    (verdict(&monitor, "t"), warning)
}

#[test]
fn a_template_is_as_bad_as_the_worst_of_its_formulas() {
    let (monitor, journal) = journalled(Monitor::builder());
    monitor.install_template("closes", closes()).unwrap();
    assert_eq!(verdict(&monitor, "closes"), Verdict::Unknown(Cause::NoRun));
    monitor.emit_all([about("open", 1), about("open", 2)]);
    monitor.emit(about("close", 1));
    assert_eq!(journal.take(), ["closes/file satisfied at 2"]);
    let [open] = &monitor.properties()[..] else { panic!() };
    assert_eq!(open.name, "closes/file#2");
    assert_eq!(open.formula, eventually(about("close", 2)).to_string());
    assert_eq!(open.template.as_deref(), Some("closes"));
    assert_eq!(verdict(&monitor, "closes"), Verdict::Unknown(Cause::Pending));

    let failure = monitor.try_finish().unwrap_err().to_string();
    assert!(
        failure.contains("`closes` is violated: of its formulas, 1 violated, 0 unknown, 1 held")
    );
    assert!(failure.contains("`closes/file#2` fails at event 2: the run ended with it owed"));
}

#[test]
fn decided_formulas_take_no_memory() {
    let monitor = Monitor::builder().on_violation(|_, _| {}).most_spawned(2).history(4).build();
    monitor.install_template("closes", closes()).unwrap();
    monitor.install_template("fails", on_open(|_| "always not close".into())).unwrap();
    let token = Arc::new(());
    for id in 0..3000 {
        let file = Value::of((id, token.clone()));
        ["open", "close"].into_iter().for_each(|it| monitor.emit(Event::new(it).arg(&file)));
    }
    assert!(monitor.properties().is_empty() && Arc::strong_count(&token) < 600);
    let properties = monitor.outcome().properties;
    assert_eq!(properties[0].reason, "of its formulas, 0 violated, 0 unknown, 3000 held");
    assert_eq!(properties[1].reason, "of its formulas, 3000 violated, 0 unknown, 0 held");
    assert_eq!(properties.len(), 102);
}

#[test]
fn a_name_that_no_formula_of_a_template_meets_is_a_typo() {
    let monitor = Monitor::new();
    monitor.install_template("t", on_open(|_| "(write -> dirty) until close".into())).unwrap();
    monitor.emit_all([about("open", 1), "close".into()]);
    assert_eq!(verdict(&monitor, "t"), Verdict::Unknown(Cause::Absent));
    monitor.emit_all([about("open", 2), "write".into(), "dirty".into(), "close".into()]);
    monitor.finish();
}

#[test]
fn removing_a_template_removes_its_descendants() {
    let monitor = Monitor::new();
    let outer = Template::new(|_, scope| {
        scope.install_template("inner", closes());
        scope.retire();
    });
    monitor.install_template("outer", outer).unwrap();
    monitor.emit(about("open", 1));
    assert_eq!(shown(monitor.templates().iter().map(|it| &it.name)), ["outer/inner"]);
    assert!(monitor.install("outer", "true").is_err() && monitor.remove("outer/file").is_none());

    assert_eq!(monitor.remove("outer").unwrap().verdict, Verdict::Unknown(Cause::Pending));
    monitor.emit(about("open", 2));
    assert!(monitor.templates().is_empty() && monitor.properties().is_empty());
    monitor.finish();
}

#[test]
fn each_tuple_is_visited_once() {
    let (monitor, journal) = (Monitor::new(), Journal::default());
    let inner = journal.clone();
    let template =
        Template::for_tuples::<3>("p", move |tuple, _| inner.write(shown(tuple).concat()));
    monitor.install_template("t", template).unwrap();
    for (name, id) in [("p", 1), ("p", 2), ("q", 9), ("p", 1), ("p", 3), ("p", 4)] {
        monitor.emit(about(name, id));
    }
    let tuples = journal.take();
    assert_eq!((tuples.len(), BTreeSet::from_iter(&tuples).len()), (64, 64));
}

#[test]
fn tuples_of_an_event_that_never_comes_are_absent() {
    let monitor = Monitor::new();
    monitor.install_template("t", Template::for_tuples("p", |[_], _| {})).unwrap();
    let after = |name| (monitor.emit(name), verdict(&monitor, "t")).1;
    assert_eq!(
        ["q", "p", "q"].map(after),
        [Verdict::Unknown(Cause::Absent), Verdict::Holds, Verdict::Holds]
    );
}

#[test]
fn too_many_distinct_events_for_tuples_are_unknown() {
    let monitor = Monitor::builder().most_spawned(2).build();
    monitor.install_template("t", Template::for_tuples("p", |[_], _| {})).unwrap();
    let after = |id| (monitor.emit(about("p", id)), verdict(&monitor, "t")).1;
    assert_eq!(
        [1, 2, 3].map(after),
        [Verdict::Holds, Verdict::Holds, Verdict::Unknown(Cause::Memory)]
    );
}

#[test]
fn a_template_that_goes_wrong_is_unknown_and_harms_nothing_else() {
    let (verdict, warning) = fate(Monitor::builder(), |_, _| panic!("oops"));
    assert_eq!(verdict, Verdict::Unknown(Cause::Stopped));
    assert_eq!(warning, "t is unknown: it panicked at event 1: oops");

    let (verdict, warning) = fate(Monitor::builder(), |_, scope| scope.install("f", "EF p"));
    assert_eq!(verdict, Verdict::Unknown(Cause::Unsupported));
    assert!(warning.contains("it could not install `f`: a monitor sees one run"));

    let few = || Monitor::builder().most_spawned(2);
    let (verdict, _) = fate(few(), |_, scope| scope.install("f", "always p"));
    assert_eq!(verdict, Verdict::Unknown(Cause::Memory));

    fn replaces_itself(_: &[Event], scope: &mut Scope) {
        scope.install_template("again", Template::new(replaces_itself));
        scope.retire();
    }
    assert_eq!(fate(few(), replaces_itself).0, Verdict::Unknown(Cause::Memory));
}

#[test]
fn a_template_may_emit_and_cannot_ask() {
    let (monitor, journal) = journalled(Monitor::builder());
    let inner = monitor.clone();
    let template = Template::for_tuples("ping", move |[_], _| {
        inner.emit("pong");
        assert!(inner.install("f", "true").is_err());
        inner.steps();
    });
    monitor.install_template("t", template).unwrap();
    monitor.emit("ping");
    assert_eq!(shown(monitor.trace()), ["ping", "pong"]);
    assert!(journal.take()[0].contains("it can only emit, step, set and release"));
}
