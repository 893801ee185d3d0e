//! Finds deadlocks that a run of a program could have had.
//!
//! [`order`] looks for lock-order cycles as a run unfolds, and `goodlock` feeds it a trace.
//!
//! The rest predicts deadlocks from a whole trace. The method is sync-preserving prediction (Tunç, Mathur, Pavlogiannis and Viswanathan, PLDI
//! 2023). `read` parses the trace and `repair` makes it a legal run. `graph` groups the attempts
//! to take a lock, `search` looks for cycles among the groups, and `closure` decides whether the
//! attempts of a cycle can be pending at once. `verify` replays the schedule; `tell` words it.

mod clocks;
mod closure;
mod eras;
mod event;
mod goodlock;
mod graph;
pub mod order;
mod read;
mod repair;
mod search;
mod sections;
mod source;
mod tell;
mod verify;

use everyrun_core::{Budget, Diagnostic, Property};

use event::{Event, Names};
use source::Source;

/// One recorded run of a program that uses locks.
#[derive(Debug)]
pub struct Trace {
    source: Source,
    names: Names,
    /// A legal run: no lock ever has two holders.
    run: Vec<Event>,
    threads: usize,
    events: usize,
    /// Whether the run lacks operations that had to be guessed.
    incomplete: bool,
    warnings: Vec<Diagnostic>,
}

impl Trace {
    /// Reads RAPID's `.std` format. `name` is the file's name in messages.
    pub fn read(name: &str, bytes: &[u8]) -> Result<Self, Diagnostic> {
        let source = Source::new(name, bytes)?;
        let read::Log { records, names, threads, events, mut warnings } = read::log(&source)?;
        let repaired = repair::run(&records, &names, &source);
        warnings.extend(repaired.warnings);
        let (run, incomplete) = (repaired.run, repaired.incomplete);
        Ok(Self { source, names, run, threads, events, incomplete, warnings })
    }

    /// How many threads have an event.
    pub fn threads(&self) -> usize {
        self.threads
    }

    /// How many events the file has.
    pub fn events(&self) -> usize {
        self.events
    }

    /// What was odd about the file, and how it was taken.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// The property named `deadlock`.
    ///
    /// # Panics
    /// If a predicted schedule fails its replay, which is a fault in this crate.
    pub fn predict(&self, budget: &Budget) -> Property {
        let mut found = Vec::new();
        let ended = search::deadlocks(self, budget, &mut found);
        for deadlock in &found {
            if let Err(flaw) = verify::replay(&self.run, &deadlock.schedule, &deadlock.blocked) {
                panic!("the schedule of a predicted deadlock is wrong: {flaw}");
            }
        }
        tell::property(self, &found, ended)
    }

    /// The property named `lock-order`: that the trace has no cycle as [`order`] defines it.
    pub fn lock_order(&self, budget: &Budget) -> Property {
        let mut found = Vec::new();
        let ended = goodlock::cycles(self, budget, &mut found);
        tell::lock_order(self, &found, ended)
    }
}
