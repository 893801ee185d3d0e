//! Gives every row of a run's batches its place in the chain of its process.

use std::ops::Range;

use everyrun_core::{Diagnostic, Note};
use rayon::prelude::*;

use crate::batch::{Batch, Row};
use crate::clock::Tick;
use crate::intern::Names;
use crate::text::{Text, quoted};
use crate::{EventId, Position};

/// The most events, edges or lines of a file, so that 32 bits number them with room to spare.
pub(crate) const LIMIT: usize = 1 << 31;

/// A batch and a row of it.
pub(crate) type Origin = (u32, u32);

pub(crate) struct Layout<'a> {
    pub texts: &'a [Text<'a>],
    pub batches: &'a [Batch],
    /// In the order of their first rows.
    pub processes: Names,
    /// By batch and name: the process, unless the name is of a host that logged nothing.
    pub hosts: Vec<Vec<Option<u32>>>,
    /// By place in a clock that is an array: the process.
    pub places: Vec<Option<u32>>,
    /// By process.
    pub chains: Vec<Range<usize>>,
    /// By event.
    pub origins: Vec<Origin>,
    /// By event: its own entry in its clock. Empty if the run has no clocks.
    pub ticks: Vec<u64>,
    /// By batch and row.
    pub events: Vec<Vec<EventId>>,
}

impl<'a> Layout<'a> {
    pub fn new(texts: &'a [Text<'a>], batches: &'a [Batch]) -> Result<Self, Diagnostic> {
        let total = batches.iter().map(|it| it.rows.len()).sum();
        if total > LIMIT || batches.iter().any(|it| it.lines_before + it.lines > LIMIT) {
            return Err(too_large("events or lines"));
        }
        let (mut processes, mut lengths) = (Names::default(), Vec::new());
        for batch in batches {
            let mut known = vec![None; batch.names.list.len()];
            for name in batch.rows.iter().map(|row| row.process as usize) {
                let process =
                    *known[name].get_or_insert_with(|| processes.number(&batch.names.list[name]));
                lengths.resize(processes.list.len(), 0);
                lengths[process as usize] += 1;
            }
        }
        let hosts = |batch: &Batch| batch.names.list.iter().map(|it| processes.find(it)).collect();
        let chain = |end: &mut usize, length| Some(std::mem::replace(end, *end + length)..*end);
        let mut layout = Self {
            texts,
            batches,
            hosts: batches.iter().map(hosts).collect(),
            processes,
            places: Vec::new(),
            chains: lengths.into_iter().scan(0, chain).collect(),
            origins: vec![(0, 0); total],
            ticks: Vec::new(),
            events: Vec::new(),
        };
        layout.follow_files();
        if batches.iter().flat_map(|it| &it.rows).any(|row| row.tick != Tick::Absent) {
            layout.find_places()?;
            layout.follow_clocks()?;
        }
        Ok(layout)
    }

    /// Numbers each process's events in the order in which they were read.
    fn follow_files(&mut self) {
        let mut next: Vec<_> = self.chains.iter().map(|it| it.start).collect();
        for ((index, batch), hosts) in (0..).zip(self.batches).zip(&self.hosts) {
            let mut events = Vec::with_capacity(batch.rows.len());
            let processes = batch.rows.iter().filter_map(|row| hosts[row.process as usize]);
            for (row, process) in (0..).zip(processes) {
                let event = &mut next[process as usize];
                self.origins[*event] = (index, row);
                events.push(*event as EventId);
                *event += 1;
            }
            self.events.push(events);
        }
    }

    /// Numbers them again, by their own entries in their clocks.
    fn follow_clocks(&mut self) -> Result<(), Diagnostic> {
        self.ticks = vec![0; self.origins.len()];
        for (batch, events) in self.events.iter().enumerate() {
            for (row, &event) in events.iter().enumerate() {
                self.ticks[event as usize] = self.own_entry(batch, row)?;
            }
        }
        for chain in self.chains.iter().cloned() {
            let (ticks, origins) =
                (&mut self.ticks[chain.clone()], &mut self.origins[chain.clone()]);
            if !ticks.is_sorted() {
                let mut pairs: Vec<_> =
                    ticks.iter().copied().zip(origins.iter().copied()).collect();
                pairs.par_sort_unstable();
                for (at, (tick, origin)) in pairs.into_iter().enumerate() {
                    (ticks[at], origins[at]) = (tick, origin);
                    self.events[origin.0 as usize][origin.1 as usize] =
                        (chain.start + at) as EventId;
                }
            }
            if let Some(at) = ticks.windows(2).position(|it| it[0] == it[1]) {
                let (tick, first) = (ticks[at], (chain.start + at) as EventId);
                let message = format!(
                    "two events have the clock value {tick}: {} and {}",
                    self.describe(first),
                    self.describe(first + 1)
                );
                let error = self.error(message, first + 1, &[first]);
                return Err(error.with_help(
                    "if these are different runs, separate them with --delimiter or --each",
                ));
            }
        }
        Ok(())
    }

    fn own_entry(&self, batch: usize, row: usize) -> Result<u64, Diagnostic> {
        let Row { process, tick, .. } = self.batches[batch].rows[row];
        let refuse = |message, help| Diagnostic {
            place: Some(self.place(self.events[batch][row])),
            ..Diagnostic::new(message).with_help(help)
        };
        match tick {
            Tick::Own(own) => Ok(own),
            Tick::Absent => Err(refuse(
                "this event has no clock, though others do",
                "give every event a clock, or none",
            )),
            Tick::Array(_) => {
                let process = self.hosts[batch][process as usize];
                let mut entries = self.batches[batch].entries(row).iter();
                let own = entries.find(|it| self.places[it.host as usize] == process);
                own.map(|it| it.value).ok_or_else(|| {
                    refuse("this clock does not count its own process", "count events from 1")
                })
            }
        }
    }

    /// An array does not say whose its places are, so the numbers that end the names must.
    fn find_places(&mut self) -> Result<(), Diagnostic> {
        let rows = self.batches.iter().flat_map(|it| &it.rows).zip(self.events.iter().flatten());
        let arrays = rows.filter_map(|(row, &event)| match row.tick {
            Tick::Array(length) => Some((length as usize, event)),
            _ => None,
        });
        let Some((length, event)) = arrays.min_by_key(|it| std::cmp::Reverse(it.0)) else {
            return Ok(());
        };
        self.places = places_by_number(&self.processes, length).ok_or_else(|| Diagnostic {
            place: Some(self.place(event)),
            ..Diagnostic::new("it is not clear which place of this clock is which process's")
                .with_help(
                    "end the names of the processes in their places, as in `p0` and `p1`, \
                     or write clocks as objects, as in {\"a\": 2, \"b\": 1}",
                )
        })?;
        Ok(())
    }

    pub fn position(&self, event: EventId) -> Position {
        let (batch, row) = self.origins[event as usize];
        let batch = &self.batches[batch as usize];
        batch.position(&batch.rows[row as usize])
    }

    pub fn place(&self, event: EventId) -> everyrun_core::Place {
        let Position { source, line } = self.position(event);
        self.texts[source as usize].line(line)
    }

    /// An event's text, process, file and line.
    pub fn describe(&self, event: EventId) -> String {
        let (batch, row) = self.origins[event as usize];
        let batch = &self.batches[batch as usize];
        let text = batch.events.column.get(row).map_or("an event".into(), quoted);
        let process = quoted(&batch.names.list[batch.rows[row as usize].process as usize]);
        let Position { source, line } = self.position(event);
        format!("{text} of {process} ({}:{line})", self.texts[source as usize].name)
    }

    /// An error at one event, which shows the others too.
    pub fn error(&self, message: String, event: EventId, others: &[EventId]) -> Diagnostic {
        let note = |&it| Note { message: self.describe(it), place: self.place(it) };
        let notes = others.iter().map(note).collect();
        Diagnostic { message, place: Some(self.place(event)), help: None, notes }
    }
}

/// Places count from 0 if a process has that number, and from 1 if one has the array's length.
fn places_by_number(processes: &Names, length: usize) -> Option<Vec<Option<u32>>> {
    let number = |name: &str| {
        name[name.trim_end_matches(|it: char| it.is_ascii_digit()).len()..].parse().ok()
    };
    let numbers: Vec<usize> = processes.list.iter().map(|it| number(it)).collect::<Option<_>>()?;
    let first = if numbers.contains(&0) { 0 } else { numbers.contains(&length).then_some(1)? };
    let mut places = vec![None; length];
    for (process, number) in (0..).zip(numbers) {
        if places.get_mut(number - first)?.replace(process).is_some() {
            return None;
        }
    }
    Some(places)
}

pub(crate) fn too_large(what: &str) -> Diagnostic {
    Diagnostic::new(format!("the run has more than {LIMIT} {what}")).with_help("check it in parts")
}
