//! The steps of a run, as a table.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use everyrun_core::{Action, Change, Step};

use crate::text::{FAINT, inert, values};

pub const CHANGE: Style = AnsiColor::Cyan.on_default();
pub const LOOP: Style = AnsiColor::Magenta.on_default().bold();
/// A longer statement pushes its own changes to the right, and leaves the column where it is.
const WIDEST_STATEMENT: usize = 44;

/// Writes steps one at a time. Its columns widen to fit the steps that it has seen.
pub struct Story {
    /// The file that needs no mention.
    file: String,
    widths: [usize; 3],
}

impl Story {
    /// For a run of the model in `file`.
    pub fn new(file: &str) -> Self {
        Self { file: file.to_owned(), widths: [0; 3] }
    }

    fn cells(&self, Action { process, statement, place, .. }: &Action) -> [String; 3] {
        let place = match place {
            Some(place) if place.file == self.file => format!("line {}", place.line),
            Some(place) => format!("{}:{}", place.file, place.line),
            None => String::new(),
        };
        [process, &place, statement].map(|cell| inert(cell))
    }

    /// Widens the columns for an action that will be written.
    pub fn measure(&mut self, action: &Action) {
        for (column, cell) in self.cells(action).iter().enumerate() {
            let width = cell.chars().count();
            if column < 2 || width <= WIDEST_STATEMENT {
                self.widths[column] = self.widths[column].max(width);
            }
        }
    }

    /// One line for an action, after `number` and before `remark`.
    fn row(&mut self, number: &str, action: &Action, remark: &str) -> String {
        self.measure(action);
        let ([process, place, statement], [first, second, third]) =
            (self.cells(action), self.widths);
        let start = format!(
            "{FAINT}{number:>5}{FAINT:#}  {process:first$}  {FAINT}{place:second$}{FAINT:#}"
        );
        match remark {
            "" => format!("{start}  {statement}\n"),
            _ => format!("{start}  {statement:third$}  {CHANGE}{}{CHANGE:#}\n", inert(remark)),
        }
    }

    /// The line before the first step of a loop.
    pub fn loop_marker(&self) -> String {
        format!("{LOOP}  ---  from here on, the steps repeat for ever  ---{LOOP:#}\n")
    }

    /// A table of actions, with the values that each has.
    pub(crate) fn table(file: &str, actions: &[Action]) -> String {
        let mut story = Self::new(file);
        actions.iter().for_each(|action| story.measure(action));
        actions.iter().map(|it| story.row("", it, &values(&it.values))).collect()
    }

    /// The lines for a step.
    pub fn step(&mut self, number: usize, step: &Step) -> String {
        let messages = step.messages.iter().map(|message| {
            format!(
                "{} {}",
                if message.sent { "sends" } else { "receives" },
                message.fields.join(", ")
            )
        });
        let changes = step.changes.iter().map(|Change { name, to, .. }| format!("{name} = {to}"));
        let remark = messages
            .chain(changes)
            .chain((!step.action.values.is_empty()).then(|| values(&step.action.values)))
            .collect::<Vec<_>>()
            .join("; ");
        let mut text = self.row(&number.to_string(), &step.action, &remark);
        text.extend(step.partner.iter().map(|partner| self.row("with", partner, "")));
        for line in step.output.lines() {
            _ = writeln!(text, "{FAINT}{:>7}{FAINT:#} {}", "|", inert(line));
        }
        text
    }
}
