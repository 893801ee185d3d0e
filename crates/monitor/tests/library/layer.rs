//! `tracing` as input.

use everyrun_monitor::{Monitor, Value};
use tracing::{field, info, info_span, warn};
use tracing_subscriber::layer::SubscriberExt;

use crate::{journalled, shown};

fn traced(monitor: &Monitor, work: impl FnOnce()) {
    tracing::subscriber::with_default(tracing_subscriber::registry().with(monitor.layer()), work);
}

/// Each step's name, and the values of these fields.
fn steps(fields: &[&str], work: impl FnOnce()) -> Vec<String> {
    let monitor = Monitor::new();
    traced(&monitor, work);
    let events = monitor.trace().into_iter().flat_map(|it| it.events);
    shown(events.map(|mut event| {
        event.fields.retain(|it| fields.iter().any(|&name| it.0 == name.into()));
        event
    }))
}

#[test]
fn events_inherit_the_fields_of_their_spans() {
    let seen = steps(&["id", "user"], || {
        let outer = info_span!("request", id = 1, user = field::Empty).entered();
        outer.record("user", "ann");
        info_span!("query", id = 2).in_scope(|| {
            info!("inner");
            info!(id = 3, "own");
            info!(parent: &*outer, "adopted");
            info!(parent: None, "orphan");
        });
    });
    let expected = [
        "request.open(id: 1)",
        r#"query.open(id: 2, user: "ann")"#,
        r#"inner(id: 2, user: "ann")"#,
        r#"own(id: 3, user: "ann")"#,
        r#"adopted(id: 1, user: "ann")"#,
        "orphan",
        r#"query.close(id: 2, user: "ann")"#,
        r#"request.close(id: 1, user: "ann")"#,
    ];
    assert_eq!(seen, expected);
}

#[test]
fn an_event_is_named_by_its_own_field_or_its_message() {
    let seen = steps(&["level", "message"], || {
        warn!(event = "paid", "thanks");
        info!("{} sent", "reply");
        info!("\"quoted\"");
    });
    assert_eq!(seen[0], r#"paid(level: "WARN", message: "thanks")"#);
    assert!(seen[1].starts_with("reply sent(") && seen[2].starts_with("\"quoted\"("));
}

#[test]
fn a_field_is_the_same_however_it_is_recorded() {
    let monitor = Monitor::new();
    macro_rules! check {
        ($($value:expr),*) => {$(
            let value = $value;
            traced(&monitor, || info!(plain = value, display = %value, debug = ?value));
            let event = &monitor.trace().pop().unwrap().events[0];
            for name in ["plain", "display", "debug"] {
                assert_eq!(event.get(&name.into()), Some(&Value::from(value)), "{name}");
            }
        )*};
    }
    check!(7, -7, u64::MAX, i128::MIN, 2.0, 0.1, true, "", "7", "007", "a \"b\"\n\\ é\u{7f}");
    traced(&monitor, || info!(c = ?'\'', pair = ?("a", 1)));
    assert!(monitor.trace().pop().unwrap().to_string().ends_with(r#"c: "'", pair: "(\"a\", 1)")"#));
}

#[test]
fn a_span_that_stays_open_is_found_by_its_id() {
    let (monitor, journal) = journalled(Monitor::builder());
    let closes = "forall s: always (job.open(span.id: s) -> eventually job.close(span.id: s))";
    monitor.install("closes", closes).unwrap();
    traced(&monitor, || {
        let [_kept, dropped] = [(); 2].map(|()| info_span!("job"));
        drop(dropped);
        assert!(monitor.try_finish().is_err());
    });
    let [violation] = journal.take().try_into().unwrap();
    assert!(violation.starts_with("closes fails at event 1 for s = "));
}

#[test]
fn two_monitors_may_share_a_subscriber() {
    let monitors = [Monitor::new(), Monitor::new()];
    let both = tracing_subscriber::registry().with(monitors[0].layer()).with(monitors[1].layer());
    tracing::subscriber::with_default(both, || info_span!("s", id = 1).in_scope(|| info!("e")));
    let [first, second] = monitors.map(|it| shown(it.trace()));
    assert_eq!((first.len(), &first), (3, &second));
}
