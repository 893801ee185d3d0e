//! What the user says about the input.

use everyrun_core::{Diagnostic, nearest};

use crate::SpanOrder;

/// How an input is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Text that a regular expression takes apart, as for ShiViz and GoVector.
    Shiviz,
    /// One JSON object to a line, or one array of them.
    Jsonl,
    /// OpenTelemetry's spans.
    Otlp,
    /// Jaeger's spans.
    Jaeger,
    /// Zipkin's spans.
    Zipkin,
}

/// How to read the sources.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// If absent, it is judged from the contents. A regex implies [`Format::Shiviz`].
    pub format: Option<Format>,
    /// What one event looks like, in JavaScript's syntax.
    pub regex: Option<String>,
    /// What separates the executions in a text log, in JavaScript's syntax.
    pub delimiter: Option<String>,
    /// The only run to read, counted from 1.
    pub execution: Option<usize>,
    /// Whether each file, or each trace id, is a run of its own. Otherwise all make one run.
    pub each: bool,
    /// Roles, such as `process`, each with the dotted path or the group that plays it.
    pub paths: Vec<(String, String)>,
    /// The fields to keep: dotted paths, or named groups.
    pub fields: Vec<String>,
    /// What orders spans.
    pub order: SpanOrder,
}

const ROLES: [&str; 6] = ["process", "event", "time", "clock", "send", "receive"];

impl Options {
    /// Refuses what is wrong whatever the input.
    pub(crate) fn check(&self) -> Result<(), Diagnostic> {
        if let Some((role, _)) = self.paths.iter().find(|it| !ROLES.contains(&it.0.as_str())) {
            let help = match nearest(role, ROLES) {
                Some(near) => format!("did you mean `{near}`?"),
                None => format!("the roles are {}", ROLES.join(", ")),
            };
            return Err(Diagnostic::new(format!("--field has no role `{role}`")).with_help(help));
        }
        if self.execution == Some(0) {
            return Err(Diagnostic::new("there is no execution 0")
                .with_help("executions are counted from 1"));
        }
        Ok(())
    }

    /// Where the input keeps what each slot of a record holds, in the order of the slots.
    pub(crate) fn slot_paths(&self) -> Vec<&str> {
        let moved = |name: &str| self.paths.iter().rfind(|it| it.0 == name).map(|it| it.1.as_str());
        let host = moved("process").unwrap_or("host");
        let names = ["process", host, "event", "clock", "send", "receive"];
        let names = names.into_iter().chain(self.fields.iter().map(String::as_str));
        (0..)
            .zip(names)
            .map(|(at, name)| if at == slot::HOST { name } else { moved(name).unwrap_or(name) })
            .collect()
    }
}

/// The parts of one record of a log, as indices into [`Options::slot_paths`].
pub(crate) mod slot {
    pub const PROCESS: usize = 0;
    /// Names the process where `PROCESS` is absent.
    pub const HOST: usize = 1;
    pub const EVENT: usize = 2;
    pub const CLOCK: usize = 3;
    pub const SEND: usize = 4;
    pub const RECEIVE: usize = 5;
    /// The first of the fields that were asked for.
    pub const FIELDS: usize = 6;
}
