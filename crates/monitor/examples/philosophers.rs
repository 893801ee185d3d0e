//! Five philosophers each take their left fork first. If all hold just that, none can ever eat.
//!
//! The monitor is asked before each move, so the last philosopher waits instead of closing the
//! circle.

use everyrun_monitor::formula::{all, always, not};
use everyrun_monitor::{Diagnostic, Event, Monitor};

const SEATS: usize = 5;

fn holds_one_fork(seat: usize) -> Event {
    Event::new("holds_one_fork").arg(seat)
}

fn table() -> Result<Monitor, Diagnostic> {
    let monitor = Monitor::new();
    monitor.install("no-deadlock", always(not(all((0..SEATS).map(holds_one_fork)))))?;
    Ok(monitor)
}

/// Each takes the left fork if `may_take` agrees. Gives how many did.
fn reach(monitor: &Monitor, may_take: impl Fn(usize) -> bool) -> usize {
    for seat in (0..SEATS).filter(|&seat| may_take(seat)) {
        monitor.set(holds_one_fork(seat));
        monitor.step();
    }
    monitor.propositions().len()
}

fn main() -> Result<(), Diagnostic> {
    let careful = table()?;
    let forks = reach(&careful, |seat| careful.peek_with([holds_one_fork(seat)]).is_empty());
    println!("With a look ahead, {forks} forks are taken.");
    assert_eq!(forks, SEATS - 1);
    careful.finish();

    let greedy = table()?;
    println!("Without, {} are:", reach(&greedy, |_| true));
    assert!(greedy.try_finish().is_err());
    Ok(())
}

#[test]
fn only_the_greedy_deadlock() {
    main().unwrap();
}
