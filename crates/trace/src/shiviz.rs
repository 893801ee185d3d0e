//! A projection as a ShiViz log.

use std::fmt::Write;

use everyrun_core::{Budget, Cause};
use everyrun_events::{EventId, Run};

use crate::projection::Projection;

/// One line, whatever the text has in it.
fn one_line(text: &str) -> String {
    text.replace(['\n', '\r', '\u{2028}', '\u{2029}'], " ")
}

/// Whether a group of the expression can have this name without taking another's role.
fn is_free_group(name: &str) -> bool {
    name.starts_with(|it: char| it.is_alphabetic() || it == '_')
        && name.chars().all(|it| it.is_alphanumeric() || matches!(it, '_' | '.'))
        && !["host", "process", "clock", "event", "send", "receive"].contains(&name)
}

/// The log of these events alone, which must be sorted, in the order that the run gives them.
pub fn reduced_log(run: &Run, events: &[EventId], budget: &Budget) -> Result<String, Cause> {
    let projection = Projection::new(&run.order, events, |chain| chain, budget)?;
    let has_several = run.owners.len() > run.processes.len();
    let name = |chain: usize| {
        one_line(&run.processes[run.owners[chain]])
            + &if has_several { format!("#{chain}") } else { String::new() }
    };
    let names: Vec<_> = projection.chains.iter().map(|it| name(it.0)).collect();
    let keys: Vec<_> =
        names.iter().map(|name| serde_json::Value::from(name.as_str()).to_string()).collect();
    // Each field has a line after the text: its name, and `=value` if the event has it.
    let fields: Vec<_> = run.fields.iter().filter(|it| is_free_group(it.0)).collect();
    let mut log = r#"(?<host>.*?) (?<clock>\{".*\})\n(?<event>.*)"#.to_owned();
    fields.iter().for_each(|(name, _)| _ = write!(log, r"\n[^=\n]*(?:=(?<{name}>.*))?"));
    log += "\n\n";
    for (chain, (_, events)) in projection.chains.iter().enumerate() {
        for (before, &event) in (0..).zip(events) {
            let entries = keys
                .iter()
                .zip(projection.clock(chain, before).unwrap_or_default())
                .filter(|it| *it.1 > 0);
            let clock: Vec<_> = entries.map(|(key, count)| format!("{key}:{count}")).collect();
            _ = writeln!(
                log,
                "{} {{{}}}\n{}",
                names[chain],
                clock.join(", "),
                one_line(run.events.get(event).unwrap_or_default())
            );
            for (name, column) in &fields {
                _ = match column.get(event) {
                    Some(value) => writeln!(log, "{name}={}", one_line(value)),
                    None => writeln!(log, "{name}"),
                };
            }
        }
    }
    Ok(log)
}
