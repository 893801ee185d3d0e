//! What the formats share: a record's parts, and how they become an event.

use std::borrow::Cow;

use everyrun_core::Diagnostic;
use everyrun_core::stream::Value;
use everyrun_events::line::quoted;
use everyrun_online::{Event, Step};

use crate::clock::{Reading, read_time};
use crate::options::{Layout, slot};

/// What a line was.
pub enum Line {
    /// It ends a step.
    Step,
    /// A header, a blank row, or the first part of a row.
    Other,
    /// No expression matches it.
    Unmatched,
}

/// What is wrong with a line.
pub struct Flaw {
    /// In bytes.
    pub column: usize,
    pub diagnostic: Box<Diagnostic>,
    /// Whether the lines after it cannot be read either.
    pub is_fatal: bool,
}

impl Flaw {
    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            column: 0,
            diagnostic: Diagnostic::new(message).with_help(help).into(),
            is_fatal: false,
        }
    }
}

/// Fills in a step.
pub struct Builder {
    pub layout: Layout,
    /// By slot: whether any record has had it.
    pub is_seen: Vec<bool>,
    /// The time of the step, if it has one. An error has the text that is no time.
    pub time: Option<Result<Reading, String>>,
}

impl Builder {
    pub fn new(layout: Layout) -> Self {
        Self { is_seen: vec![false; layout.paths.len()], layout, time: None }
    }

    /// Adds an event with nothing in it yet.
    #[inline]
    pub fn begin(step: &mut Step) -> &mut Event {
        step.events.push(Event::default());
        step.events.last_mut().expect("one was just added")
    }

    /// Puts in one part of a record. Arguments are split at blanks and commas.
    #[inline]
    pub fn set(&mut self, event: &mut Event, slot: usize, text: &str) {
        match slot {
            slot::TIME => self.set_time(text),
            slot::ARGS => {
                self.is_seen[slot] = true;
                event.args.extend(
                    text.split([' ', '\t', ',']).filter(|it| !it.is_empty()).map(Into::into),
                );
            }
            _ => self.set_value(event, slot, text.into()),
        }
    }

    /// Puts in the name or the time, and the same as a field if a formula reads it so.
    #[inline]
    pub fn set_all(&mut self, event: &mut Event, role: usize, text: &str) {
        self.set(event, role, text);
        for slot in slot::FIELDS..self.layout.paths.len() {
            if self.layout.paths[slot] == self.layout.paths[role] {
                self.set(event, slot, text);
            }
        }
    }

    #[inline]
    pub fn set_value(&mut self, event: &mut Event, slot: usize, value: Value) {
        self.is_seen[slot] = true;
        match slot {
            slot::EVENT => event.name = Some(value),
            _ => event.fields.push((self.layout.fields[slot - slot::FIELDS].clone(), value)),
        }
    }

    #[inline]
    pub fn set_time(&mut self, text: &str) {
        self.is_seen[slot::TIME] = true;
        let time = read_time(text).ok_or_else(|| format!("{} is not a time", quoted(text)));
        self.time = Some(match &self.time {
            Some(earlier) if *earlier != time => {
                Err("the events of this step have different times".to_owned())
            }
            _ => time,
        });
    }
}

/// The start of a line that may be very long.
#[inline]
pub fn abridged(line: &str) -> Cow<'_, str> {
    const MOST_BYTES: usize = 400;
    if line.len() <= MOST_BYTES {
        line.into()
    } else {
        format!("{}…", &line[..line.floor_char_boundary(MOST_BYTES)]).into()
    }
}
