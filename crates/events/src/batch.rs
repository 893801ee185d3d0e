//! The events of one stretch of a log, in the order in which they were written.

use everyrun_core::Diagnostic;

use crate::clock::{Clocks, Entry, Tick};
use crate::intern::{Names, Texts};
use crate::text::Text;
use crate::{Column, Position};

/// What a reader makes of one file.
#[derive(Default)]
pub(crate) struct Log {
    pub executions: Vec<Execution>,
    pub warnings: Vec<Diagnostic>,
}

/// One file's share of a run.
#[derive(Default)]
pub(crate) struct Execution {
    pub label: Option<String>,
    pub batches: Vec<Batch>,
}

/// Stretches are read in parallel, so each numbers its own names, texts and lines.
#[derive(Default)]
pub(crate) struct Batch {
    pub source: u32,
    /// The number of lines of the file before the stretch.
    pub lines_before: usize,
    /// The number of line ends in it.
    pub lines: usize,
    /// Its processes, and the hosts that its clocks name.
    pub names: Names,
    pub rows: Vec<Row>,
    pub clocks: Clocks,
    pub events: Texts,
    /// In the order in which they were asked for.
    pub fields: Vec<Texts>,
    pub field_names: Vec<String>,
    pub sends: Ids,
    pub receives: Ids,
    pub skipped: Skipped,
}

/// One event.
pub(crate) struct Row {
    /// An index into the names.
    pub process: u32,
    /// The number of line ends in the stretch before it.
    pub line: u32,
    pub tick: Tick,
    /// Where its clock's entries end.
    entries_end: usize,
}

/// Message ids, each with the row that has it.
#[derive(Default)]
pub(crate) struct Ids {
    texts: Column,
    rows: Vec<u32>,
}

/// The lines that gave no event.
#[derive(Clone, Copy, Default)]
pub(crate) struct Skipped {
    pub count: usize,
    /// An offset in the file.
    pub first: Option<usize>,
}

impl Batch {
    pub fn new(fields: usize) -> Self {
        Self { fields: (0..fields).map(|_| Texts::default()).collect(), ..Self::default() }
    }

    /// Adds an event at the current line. Its text, fields and ids are for the caller to add.
    pub fn push(&mut self, process: &str, clock: Option<&str>) -> Result<u32, Diagnostic> {
        let process = self.names.number(process);
        let tick = match clock {
            Some(clock) => self.clocks.push(clock, process, &mut self.names)?,
            None => Tick::Absent,
        };
        let entries_end = self.clocks.entries.len();
        self.rows.push(Row { process, line: self.lines as u32, tick, entries_end });
        Ok(self.rows.len() as u32 - 1)
    }

    pub fn position(&self, row: &Row) -> Position {
        Position { source: self.source, line: self.lines_before as u32 + row.line + 1 }
    }

    /// What a row's clock says of other hosts, less some that its process had said before.
    pub fn entries(&self, row: usize) -> &[Entry] {
        let start = row.checked_sub(1).map_or(0, |before| self.rows[before].entries_end);
        &self.clocks.entries[start..self.rows[row].entries_end]
    }
}

impl Ids {
    /// An empty id is how many loggers write that there is none.
    pub fn push(&mut self, id: &str, row: u32) {
        if !id.is_empty() {
            self.texts.add(id);
            self.rows.push(row);
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, usize)> {
        self.texts.texts().zip(self.rows.iter().map(|&row| row as usize))
    }
}

impl Skipped {
    pub fn add(&mut self, offset: usize) {
        self.absorb(Self { count: 1, first: Some(offset) });
    }

    pub fn absorb(&mut self, later: Self) {
        self.count += later.count;
        self.first = self.first.or(later.first);
    }

    /// The warning, if one is due. The reason follows the words "skipped 2 lines".
    pub fn warning(self, text: &Text, reason: &str, help: &str) -> Option<Diagnostic> {
        let place = Some(text.place(self.first?));
        let message = match self.count {
            1 => format!("skipped 1 line {reason}"),
            count => format!("skipped {count} lines {reason}; this is the first"),
        };
        Some(Diagnostic { place, ..Diagnostic::new(message).with_help(help) })
    }
}

/// The warning for a log whose writer was stopped in the middle of a record.
pub(crate) fn cut_short() -> Diagnostic {
    Diagnostic::new("the last line is cut short, and was skipped")
}
