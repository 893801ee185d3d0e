//! Verdicts, refusals and explanations, case by case.

use everyrun_online::{Engine, Event, Rule, Settings, Timing};

use crate::{engine, feed, property};

/// Steps are separated by spaces, the events of a step by `+`, and arguments by `:`.
fn after(formula: &str, stream: &str) -> Engine {
    let mut engine = engine(formula, Timing::Steps);
    for step in stream.split_whitespace() {
        let event = |text: &str| {
            let mut words = text.split(':');
            let name = Event::new(words.next().unwrap());
            words.fold(name, Event::arg)
        };
        feed(&mut engine, 0, step.split('+').map(event));
    }
    engine
}

#[test]
fn a_verdict_comes_at_the_first_event_that_decides_it() {
    for (formula, stream, verdict, decided_at) in [
        ("a until b", "a a b c", "holds", Some(3)),
        ("always a", "a a b a", "violated", Some(3)),
        ("always (a or not a)", "a", "holds", Some(0)),
        ("always eventually a and eventually always not a", "a", "violated", Some(0)),
        ("always (a -> next b) and always (c -> next not b)", "d a+c b", "violated", Some(2)),
        ("a -> (eventually b or always not b)", "a b", "holds", Some(0)),
        ("always (a -> eventually b)", "a b", "holds", None),
        ("always (a -> eventually b)", "b a", "unknown", None),
        ("always (a -> eventually within 2 b)", "b a c c c", "violated", Some(4)),
        ("exists x: eventually (p(x) and next q(x))", "p:1 q:2 p:2 q:2 p:3", "holds", Some(4)),
    ] {
        let property = property(&mut after(formula, stream));
        assert_eq!(
            (property.verdict.name(), property.monitored.unwrap().decided_at),
            (verdict, decided_at),
            "{formula}"
        );
    }
}

#[test]
fn the_reason_says_what_failed_or_what_is_missing() {
    for (formula, stream, reason) in [
        (
            "forall r: always (ask(r) -> eventually answer(r))",
            "ask:a ask:b answer:a",
            r#"still owes `eventually answer("b")`, since event 2 for r = "b""#,
        ),
        ("forall x: always once p(x)", "p:1", "fails at event 1 for any other x"),
        (
            "always (a -> next b)",
            "a a c",
            "fails at event 1, as event 2 shows; 2 violations in all",
        ),
        (
            "always (requst -> eventually reply)",
            "request reply",
            "it would hold, but no event or field is named `requst`",
        ),
        (
            "forall x: always not (load(x) and x > 90)",
            "load:none load:95%",
            r#"event 2 needs "95%" as a number; write numbers with no unit or separator, as in 1500.5"#,
        ),
        (
            "forall x: always (load(x) -> x < 90)",
            "load:1,500",
            r#"event 1 needs "1,500" as a number; write numbers with no unit or separator, as in 1500.5"#,
        ),
        (
            "forall a, b: always (p(a, b) -> b - a == .3 and 1e-3 < a)",
            "p:1700000000.1:1700000000.4",
            "nothing was violated, and nothing is owed",
        ),
        (r#"always event != "crash""#, "a crash", "fails at event 2"),
        (
            "forall l, t, u: always (take(t, l) and t != u -> not take(u, l) weak_until give(t, l))",
            "take:a:1 take:a:1 give:b:1 take:b:1",
            r#"fails at event 1 for l = 1, t = "a", u = "b", as event 4 shows; 2 violations in all"#,
        ),
        ("always not error", "a", "nothing was violated, and nothing is owed"),
        (
            "forall x: always not error(x)",
            "error:1:2",
            "it would hold, but no `error` has exactly 1 argument",
        ),
    ] {
        assert_eq!(property(&mut after(formula, stream)).reason, reason);
    }
}

#[test]
fn a_violation_shows_the_events_of_its_binding_however_long_ago() {
    let stream = format!("open:a open:b close:a {} close:b close:a", "idle ".repeat(5000));
    let mut engine =
        after("forall f: always (close(f) -> previous (not close(f) since open(f)))", &stream);
    let violation = property(&mut engine).monitored.unwrap().violations.remove(0);
    let related: Vec<_> = violation.related.iter().map(|it| (it.event, &*it.text)).collect();
    assert_eq!(related, [(1, r#"open("a")"#), (3, r#"close("a")"#), (5005, r#"close("a")"#)]);
}

#[test]
fn a_formula_that_cannot_be_monitored_is_refused_with_the_reason() {
    for (formula, column, message) in [
        ("AG p", 1, "a monitor sees one run, so it cannot judge `A`, `E` or a fixpoint"),
        (
            "forall x: always (p(x) or x < 5)",
            27,
            "this would have to be judged for every `x` that no event mentions",
        ),
        (r#"always "user-id" != 5"#, 8, "this compares two constants"),
        ("always open(f)", 8, "no quantifier binds `f`"),
        ("forall x: always p(x + 1)", 18, "an event's data cannot be arithmetic"),
        ("always (speed = 3)", 15, "expected a comparison"),
        (
            "always (a -> once[1s,2s] b) and eventually within 3 c",
            33,
            "one bound of this formula counts steps, and another time",
        ),
    ] {
        let mut engine = Engine::new(Settings::new(Timing::Real));
        let refusal = Rule::parse("f", formula).and_then(|it| engine.install(it, [])).unwrap_err();
        assert_eq!((refusal.place.unwrap().column, &*refusal.message), (column, message));
    }
}
