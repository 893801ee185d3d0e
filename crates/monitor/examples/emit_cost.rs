//! Times `emit`, from one thread and from two. Run it with `--release`.

use std::thread;
use std::time::Instant;

use everyrun_monitor::{Diagnostic, Event, Monitor};

const EVENTS: u64 = 4_000_000;
const PROPERTIES: [(&str, Option<&str>); 4] = [
    ("none", None),
    ("past", Some("forall f: always (close(f) -> previous (not close(f) since open(f)))")),
    ("future", Some("forall f: always (open(f) -> eventually close(f))")),
    ("deadline", Some("forall f: always (open(f) -> eventually within 60s close(f))")),
];

fn main() -> Result<(), Diagnostic> {
    for (name, formula) in PROPERTIES {
        for threads in [1, 2] {
            let monitor = Monitor::new();
            formula.map(|it| monitor.install(name, it)).transpose()?;
            let work = |thread| {
                for file in (thread..EVENTS / 2).step_by(threads) {
                    monitor.emit(Event::new("open").arg(file));
                    monitor.emit(Event::new("close").arg(file));
                }
            };
            let start = Instant::now();
            thread::scope(|it| (0..threads).for_each(|n| _ = it.spawn(move || work(n as u64))));
            let each = start.elapsed().as_nanos() / u128::from(EVENTS);
            monitor.finish();
            println!("{name:>8}, {threads} thread(s): {each:>4} ns an event");
        }
    }
    Ok(())
}
