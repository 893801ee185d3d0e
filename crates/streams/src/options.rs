//! What the user says about the input.

use std::time::Duration;

use everyrun_core::stream::Value;
use everyrun_core::{Diagnostic, nearest};

/// How a stream is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// An object to a line, or an array of objects that happen together.
    Json,
    /// A header, and then a row for each step.
    Csv,
    /// Rows of `name,arg,…`.
    EventsCsv,
}

/// How to read a stream.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// What messages call it.
    pub name: String,
    /// If absent, it is judged from the first line.
    pub format: Option<Format>,
    /// If there are any, it is text, and each line is taken apart by the first that matches it.
    pub regexes: Vec<String>,
    /// Names, such as `time`, each with the dotted path, the column or the group that has it.
    pub paths: Vec<(String, String)>,
    /// The fields to keep.
    pub fields: Vec<String>,
    /// Whether a time that is missing, malformed or out of order makes its line bad.
    pub needs_time: bool,
    /// The unit of a time that is a number.
    pub time_unit: Option<Duration>,
    /// Whether a bad line is counted and skipped, and not an error.
    pub skip_bad_lines: bool,
}

/// The parts of a record, as indices into [`Layout::paths`].
pub(crate) mod slot {
    pub const EVENT: usize = 0;
    pub const TIME: usize = 1;
    pub const ARGS: usize = 2;
    /// The first of the fields that were asked for.
    pub const FIELDS: usize = 3;
}

/// What to take from each record.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    /// By slot: where the input keeps it.
    pub paths: Vec<String>,
    /// The names of the fields, in the order of their slots.
    pub fields: Vec<Value>,
}

impl Options {
    pub(crate) fn layout(&self) -> Result<Layout, Diagnostic> {
        let mut fields: Vec<_> = self.fields.iter().map(String::as_str).collect();
        fields.sort_unstable();
        fields.dedup();
        let names = || ["event", "time", "args"].into_iter().chain(fields.iter().copied());
        let roles = || names().chain(["process", "clock", "send", "receive"]);
        if let Some((role, _)) = self.paths.iter().find(|it| roles().all(|name| name != it.0)) {
            let help = match nearest(role, roles()) {
                Some(near) => format!("did you mean `{near}`?"),
                None => "name `event`, `time`, `args`, or a field that a formula reads".to_owned(),
            };
            return Err(Diagnostic::new(format!("--field has no role `{role}`")).with_help(help));
        }
        let path = |name: &str| {
            self.paths.iter().rfind(|it| it.0 == name).map_or(name, |it| &it.1).to_owned()
        };
        Ok(Layout {
            paths: names().map(path).collect(),
            fields: fields.iter().map(|&it| it.into()).collect(),
        })
    }
}
