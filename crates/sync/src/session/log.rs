//! Recordings as JSON lines, in which each edge of happened-before is a message.

use everyrun_locks::order::{LockId, Mode};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::recorder::{Format, Names};
use super::{Event, Site};

const FORMAT: &str = "everyrun-recording";
const VERSION: u32 = 1;

/// Fields that mean something to readers. The program's own get a `_` after them.
const RESERVED: [&str; 10] = [
    "process", "host", "event", "clock", "send", "receive", "location", "format", "version", "args",
];

#[derive(Default)]
pub(super) struct Log {
    /// How many events it has had. The edge from a release is named after that.
    events: u64,
    locks: FxHashMap<LockId, Releases>,
}

/// What the next holder of a lock comes after.
#[derive(Default)]
struct Releases {
    writer: Option<u64>,
    /// The latest of each reader since then. Readers do not come after each other.
    readers: FxHashMap<String, u64>,
}

impl Format for Log {
    fn lines(&mut self, process: &str, event: Event, site: Site, names: &mut Names) -> String {
        self.events += 1;
        let mut line =
            json!({"process": process, "event": event.name(), "location": site.to_string()});
        for (name, value) in event.fields(|child| names.of(child)) {
            let suffix = if RESERVED.contains(&name) { "_" } else { "" };
            line[format!("{name}{suffix}")] = value.into();
        }
        let edge = |event: u64| Value::from(format!("e{event}"));
        let (mut before, mut after) = (None, None);
        match event {
            Event::Acquire { lock, mode, .. } => {
                let releases = self.locks.entry(lock).or_default();
                let readers = releases.readers.values().filter(|_| mode != Mode::Read);
                line["receive"] =
                    releases.writer.iter().chain(readers).copied().map(edge).collect();
            }
            Event::Release(lock, mode) => {
                let releases = self.locks.entry(lock).or_default();
                match mode {
                    Mode::Read => _ = releases.readers.insert(process.to_owned(), self.events),
                    _ => *releases = Releases { writer: Some(self.events), ..Releases::default() },
                }
                line["send"] = edge(self.events);
            }
            Event::Spawn(child) => {
                line["send"] = edge(self.events);
                after = Some(
                    json!({"process": *names.of(child), "event": "start", "receive": edge(self.events)}),
                );
            }
            Event::Join(child) => {
                before = Some(
                    json!({"process": *names.of(child), "event": "end", "send": edge(self.events)}),
                );
                line["receive"] = edge(self.events);
            }
            Event::Send { message, .. } => line["send"] = format!("m{message}").into(),
            Event::Receive { message: Some(id), .. } => line["receive"] = format!("m{id}").into(),
            _ => {}
        }
        if self.events == 1 {
            let first = before.as_mut().unwrap_or(&mut line);
            (first["format"], first["version"]) = (FORMAT.into(), VERSION.into());
        }
        before.into_iter().chain([line]).chain(after).map(|line| format!("{line}\n")).collect()
    }
}
