//! The size and the summary of recorded runs.

use std::fmt::Write;
use std::time::Duration;

use everyrun_core::{Recorded, Summary};
use thousands::Separable;

use crate::text::{FAINT, counted, inert};

pub fn describe(recorded: &Recorded, elapsed: Duration) -> String {
    let mut text = String::new();
    if let Some(Summary { processes, events, query }) = &recorded.summary {
        for (title, rows) in
            [("The busiest processes", processes), ("The commonest events", events)]
        {
            _ = writeln!(text, "{title}:");
            rows.iter().for_each(|(name, count)| {
                _ = writeln!(text, "{:>11}  {}", count.separate_with_commas(), inert(name))
            });
        }
        _ = writeln!(
            text,
            "A query to start from:\n  -f '{}'\n",
            inert(query).replace('\'', r"'\''")
        );
    }
    let Recorded { processes, events, messages, .. } = *recorded;
    let mut facts =
        vec![counted(processes, "process"), counted(events, "event"), counted(messages, "message")];
    if let Some((runs, classes)) = recorded.runs {
        facts.push(counted(runs, "run"));
        facts.extend(recorded.visible_events.map(|_| counted(classes, "class")));
    }
    facts
        .extend(recorded.cuts.as_ref().map(|cuts| format!("{} cuts", cuts.separate_with_commas())));
    text + &format!("{FAINT}{}, {:.2} s{FAINT:#}\n", facts.join(", "), elapsed.as_secs_f64())
}
