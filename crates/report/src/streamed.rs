//! What a monitor finds, for people.

use std::fmt::Write;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use everyrun_core::Streamed;
use everyrun_core::stream::{Monitored, Violation};

use crate::text::{FAINT, counted, inert};

const ALARM: Style = AnsiColor::Red.on_default().bold();

/// A violation of `property`, with the events that concern it.
pub fn violation(property: &str, violation: &Violation) -> String {
    let mut text =
        format!("{ALARM}violated{ALARM:#}: {}\n", inert(&format!("{property}: {violation}")));
    let width = violation.found_at.to_string().len();
    for sighting in &violation.related {
        let mark = if sighting.event == violation.event { '>' } else { ' ' };
        _ = write!(text, "  {mark} {:width$}  {}", sighting.event, inert(&sighting.text));
        if let Some(line) = sighting.line.filter(|&it| it != sighting.event) {
            _ = write!(text, "  {FAINT}(line {line}){FAINT:#}");
        }
        text.push('\n');
    }
    text + "\n"
}

/// What `property` still owes, unless its verdict's reason says it all.
pub fn owed(property: &str, monitored: &Monitored) -> String {
    if monitored.owed.len() < 1 + usize::from(monitored.violation_count == 0) {
        return String::new();
    }
    let mut text = format!("{} still owes:\n", inert(property));
    monitored.owed.iter().for_each(|it| _ = writeln!(text, "  {}", inert(&it.to_string())));
    if monitored.owed_count > monitored.owed.len() as u64 {
        _ = writeln!(text, "  ...  {} in all", counted(monitored.owed_count, "instance"));
    }
    text + "\n"
}

pub fn describe(Streamed { events, skipped_lines }: Streamed, elapsed: Duration) -> String {
    let skipped = if skipped_lines > 0 {
        format!(", {} skipped", counted(skipped_lines, "line"))
    } else {
        String::new()
    };
    format!(
        "{FAINT}{}{skipped}, {:.2} s{FAINT:#}\n",
        counted(events, "event"),
        elapsed.as_secs_f64()
    )
}
