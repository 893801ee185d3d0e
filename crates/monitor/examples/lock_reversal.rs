//! Two threads take two locks in opposite orders. This run does not deadlock, and another could.
//!
//! One template picks a thread and two of its locks. It installs a second, which picks another
//! thread and installs the formula. By then the orders are in the past, so both look back.

use std::sync::Mutex;
use std::thread;

use everyrun_monitor::formula::{all, and, eventually, not, until};
use everyrun_monitor::{Diagnostic, Event, Failure, Formula, Monitor, Start, Template, Value};

fn holds(thread: impl Into<Value>, lock: impl Into<Value>) -> Event {
    Event::new("holds").arg(thread).arg(lock)
}

/// At some time the thread holds `outer` without `inner`, and keeps it until it has both.
fn nests(thread: &Value, outer: &Value, inner: &Value) -> Formula {
    let (outer, inner) = (holds(thread, outer), holds(thread, inner));
    eventually(all([not(&inner), until(&outer, and(&outer, &inner))]))
}

fn reversal() -> Template {
    Template::for_tuples("holds", |[outer, inner], scope| {
        if let ([thread, a], [same, b]) = (&outer.args[..], &inner.args[..])
            && thread == same
            && a.compare(b).is_some_and(|it| it.is_lt())
        {
            let rivals = rivals(thread.clone(), a.clone(), b.clone());
            scope.install_template_from(Start::Beginning, &format!("{thread}: {a}, {b}"), rivals);
        }
    })
}

fn rivals(thread: Value, a: Value, b: Value) -> Template {
    Template::for_tuples("holds", move |[held], scope| {
        if let [rival, lock] = &held.args[..]
            && *rival != thread
            && *lock == b
        {
            let label = format!("{thread} nests {a}, {b} and {rival} nests {b}, {a}");
            let both = and(nests(&thread, &a, &b), nests(rival, &b, &a));
            scope.install_from(Start::Beginning, &label, not(both));
        }
    })
}

/// Takes the locks one inside the other.
fn take(monitor: &Monitor, thread: &str, locks: &[&(&str, Mutex<()>)]) {
    if let [(name, lock), inner @ ..] = locks {
        let _guard = lock.lock();
        monitor.set(holds(thread, *name));
        monitor.step();
        take(monitor, thread, inner);
        monitor.release(holds(thread, *name));
        monitor.step();
    }
}

fn run(is_reversed: bool) -> Result<Option<Failure>, Diagnostic> {
    let monitor = Monitor::new();
    monitor.install_template("reversal", reversal())?;
    let (accounts, audit) = (&("accounts", Mutex::new(())), &("audit", Mutex::new(())));
    let second = if is_reversed { [audit, accounts] } else { [accounts, audit] };
    for (name, locks) in [("teller", [accounts, audit]), ("auditor", second)] {
        thread::scope(|threads| _ = threads.spawn(|| take(&monitor, name, &locks)));
    }
    Ok(monitor.try_finish().err())
}

fn main() -> Result<(), Diagnostic> {
    assert!(run(false)?.is_none());
    println!("In the same order, all is well. In opposite orders:");
    let failure = run(true)?.expect("the orders are opposite").to_string();
    assert!(failure.contains("teller nests accounts, audit and auditor nests audit, accounts"));
    Ok(())
}

#[test]
fn only_opposite_orders_are_reported() {
    main().unwrap();
}
