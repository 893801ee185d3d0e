//! The balance and the traffic of a cluster.

use std::fmt::Write;

use everyrun_core::WorkerStats;

use crate::text::{FAINT, counted, inert};

pub fn describe(workers: &[WorkerStats]) -> String {
    let sum = |part: fn(&WorkerStats) -> u64| workers.iter().map(part).sum::<u64>() as f64;
    let (states, largest) =
        (sum(|it| it.share.states), workers.iter().map(|it| it.share.states).max());
    let largest = largest.unwrap_or(0);
    if largest == 0 && workers.iter().all(|it| it.nodes.is_none()) {
        return String::new();
    }
    let width = workers.iter().map(|it| it.name.chars().count()).max().unwrap_or(0);
    let mebibytes = |bytes: u64| format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20));
    let mut text = FAINT.to_string();
    for WorkerStats { name, share, nodes, peak_bytes, sent_bytes } in workers {
        let (name, states, peak, sent) = (
            inert(name),
            nodes.map_or(counted(share.states, "state"), |it| counted(it as u64, "node")),
            mebibytes(*peak_bytes),
            mebibytes(*sent_bytes),
        );
        _ = writeln!(text, "  {name:width$}  {states:>20}  {peak:>12} at most  {sent:>12} sent");
    }
    if largest == 0 {
        return format!("{text}{FAINT:#}");
    }
    let balance = largest as f64 * workers.len() as f64 / states;
    let crossing = 100.0 * sum(|it| it.share.crossings) / sum(|it| it.share.transitions).max(1.0);
    text + &format!(
        "  the largest share is {balance:.2} times the mean; {crossing:.0}% of steps cross workers{FAINT:#}\n"
    )
}
