//! What there is to say of runs when no formula is given.

use everyrun_core::Summary;
use everyrun_events::{EventId, Run};
use rustc_hash::FxHashMap;

/// How many processes and event texts are listed.
const MOST_LISTED: usize = 10;

fn commonest(counts: FxHashMap<&str, u64>) -> Vec<(String, u64)> {
    let mut counts: Vec<_> =
        counts.into_iter().map(|(text, count)| (std::cmp::Reverse(count), text)).collect();
    if counts.len() > MOST_LISTED {
        counts.select_nth_unstable(MOST_LISTED);
        counts.truncate(MOST_LISTED);
    }
    counts.sort_unstable();
    counts.into_iter().map(|(count, text)| (text.to_owned(), count.0)).collect()
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\\\""))
}

/// The busiest processes, the commonest events, and a query to start from.
pub fn summary(runs: &[Run]) -> Summary {
    let (mut processes, mut events) = (FxHashMap::default(), FxHashMap::default());
    for run in runs {
        for (chain, &owner) in run.owners.iter().enumerate() {
            *processes.entry(run.processes[owner].as_str()).or_default() +=
                run.order.chain(chain).len() as u64;
        }
        let (column, mut counts) = (
            run.spans.as_ref().map_or(&run.events, |spans| &spans.names),
            FxHashMap::<_, u64>::default(),
        );
        let is_counted =
            |&event: &EventId| run.spans.as_ref().is_none_or(|spans| spans.starts[event as usize]);
        (0..run.order.len() as EventId)
            .filter(is_counted)
            .for_each(|event| *counts.entry(column.codes[event as usize]).or_default() += 1);
        counts.remove(&everyrun_events::Column::ABSENT);
        counts
            .into_iter()
            .for_each(|(code, count)| *events.entry(column.text(code)).or_default() += count);
    }
    let events = commonest(events);
    let first_line = events.first().and_then(|it| it.0.lines().next()).unwrap_or_default();
    let (term, pattern) = (
        if runs.iter().any(|it| it.spans.is_some()) { "active" } else { "last" },
        quoted(&regex::escape(first_line)),
    );
    Summary {
        processes: commonest(processes),
        events,
        query: format!("always ((sum p: {term}(p, {pattern})) <= 1)"),
    }
}
