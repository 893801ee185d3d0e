//! The library, as a program uses it.

mod formulas;
mod history;
mod layer;
mod logging;
mod properties;
mod reactions;
mod templates;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, OnceLock};

use everyrun_monitor::{Builder, Event, Monitor, Verdict};

/// What the callbacks have been told, a line each.
#[derive(Clone, Default)]
struct Journal(Arc<Mutex<Vec<String>>>);

impl Journal {
    fn write(&self, line: String) {
        self.0.lock().unwrap().push(line);
    }

    fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

fn journalled(builder: Builder) -> (Monitor, Journal) {
    let journal = Journal::default();
    let [a, b, c] = [(); 3].map(|()| journal.clone());
    let builder = builder
        .on_violation(move |name, violation| a.write(format!("{name} {violation}")))
        .on_satisfaction(move |name, steps| b.write(format!("{name} satisfied at {steps}")))
        .on_warning(move |name, warning| c.write(format!("{name} {warning}")));
    (builder.build(), journal)
}

/// A monitor that forbids `bad`, and is passed to its own reaction.
fn reacting(react: impl Fn(&Monitor) + Send + Sync + 'static) -> Monitor {
    let itself = Arc::new(OnceLock::new());
    let inner = itself.clone();
    let monitor = Monitor::builder().on_violation(move |_, _| react(inner.wait())).build();
    monitor.install("good", "always not bad").unwrap();
    itself.get_or_init(|| monitor).clone()
}

/// A step for each word.
fn play(monitor: &Monitor, names: &str) {
    names.split_whitespace().for_each(|name| monitor.emit(name));
}

fn about(name: &str, id: u64) -> Event {
    Event::new(name).arg(id)
}

fn verdict(monitor: &Monitor, name: &str) -> Verdict {
    monitor.outcome().properties.iter().find(|it| it.name == name).unwrap().verdict
}

fn shown<T: ToString>(items: impl IntoIterator<Item = T>) -> Vec<String> {
    items.into_iter().map(|it| it.to_string()).collect()
}

fn panic_of(work: impl FnOnce()) -> String {
    *catch_unwind(AssertUnwindSafe(work)).unwrap_err().downcast().unwrap()
}
