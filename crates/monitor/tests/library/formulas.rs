//! Formulas built in code.

use std::time::Duration;

use everyrun_monitor::formula::*;
use everyrun_monitor::{Event, Monitor, Value, Verdict};

use crate::{about, journalled, verdict};

#[test]
fn each_function_builds_what_its_word_says() {
    let (p, q, x) = (|| flag("p"), || flag("q"), || var("x"));
    let open = event("open").arg(x()).arg(wildcard()).field("mode", "r");
    let sum = (field("a") + 1 - 2) * 3 / 4 % 5;
    let second = Duration::from_secs(1);
    for (built, text) in [
        (implies(not(p()), iff(true, q())), "not p -> (true <-> q)"),
        (or(and(next(p()), weak_next(q())), previous(p())), "X p and weak_next q or previous p"),
        (always(eventually(historically(once(p())))), "always eventually historically once p"),
        (until(p(), weak_until(q(), p())), "p until (q weak_until p)"),
        (release(p(), since(q(), p())), "p release (q since p)"),
        (within(3).always(between(1, 2).eventually(p())), "always[0,3] eventually[1,2] p"),
        (after(3).historically(within(2).once(p())), "historically[3,inf] once within 2 p"),
        (
            within(second).until(p(), after(second).since(q(), p())),
            "p U[0s,1s] (q since[1s,inf] p)",
        ),
        (forall("x", exists("y", open)), r#"forall x: exists y: open(x, _, mode: "r")"#),
        (sum.less_than(field("b")), "(a + 1 - 2) * 3 / 4 % 5 < b"),
        (and(x().equals(1), x().differs_from(2)), "x == 1 and x != 2"),
        (
            or(x().at_most(1), and(x().at_least(2), x().greater_than(3))),
            "x <= 1 or x >= 2 and x > 3",
        ),
        (Event::new("e").arg(1).field("k", "v").into(), r#"e(1, k: "v")"#),
        (Event::default().field("k", 1).into(), "k == 1"),
        (iff(all([true; 0]), any([true; 0])), "true <-> false"),
    ] {
        let monitor = Monitor::builder().on_violation(|_, _| {}).build();
        monitor.install("text", text).unwrap();
        assert_eq!(built.to_string(), monitor.properties()[0].formula);
        monitor.install("built", built).unwrap();
    }
}

#[test]
fn long_lists_do_not_nest() {
    let items = || (0..3000).map(|id| about("item", id));
    let (monitor, journal) = journalled(Monitor::builder());
    monitor.install("listed", always(any(items()))).unwrap();
    monitor.install("folded", always(items().map(not).fold(true.into(), and))).unwrap();
    monitor.emit(about("item", 2999));
    monitor.emit(about("item", 3000));
    assert_eq!(journal.take(), ["folded fails at event 1", "listed fails at event 2"]);
}

#[test]
fn a_constant_may_be_any_hashable_value() {
    let at = |place: (u8, u8)| Event::new("at").arg(Value::of(place));
    let monitor = Monitor::builder().on_violation(|_, _| {}).build();
    monitor.install("avoids", always(not(at((1, 2))))).unwrap();
    let after = |place| (monitor.emit(at(place)), verdict(&monitor, "avoids")).1;
    assert_eq!([(2, 1), (1, 2)].map(after), [Verdict::Holds, Verdict::Violated]);
}

#[test]
fn a_malformed_formula_is_refused() {
    let p = || flag("p");
    for (formula, reason) in [
        (between(2, 1).always(p()), "a bound ends before it starts"),
        (event("e").arg(var("x")).into(), "no quantifier binds `x`"),
        (wildcard().equals(1), "`_` cannot be compared"),
        (within(1).once(within(Duration::ZERO).once(p())), "counts steps, and another time"),
        ((0..300).fold(p(), |it, _| next(it)), "nested more than 250 deep"),
    ] {
        let error = Monitor::new().install("f", formula).unwrap_err();
        assert!(error.message.contains(reason), "{error}");
    }
}
