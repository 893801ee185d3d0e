//! The latest steps, for inspection and for what is installed late.

use std::collections::VecDeque;

use crate::{Diagnostic, Event, Step};

/// The first step that a property or a template sees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Start {
    /// The next; or in a template, the one that it is looking at.
    #[default]
    Now,
    /// The first of the run. This is refused once the history has dropped that.
    Beginning,
    /// The oldest in the history, as if the run had begun there. The verdict's reason says where.
    OldestKept,
}

/// A step, which also stands for the equal ones after it up to the number `last`.
pub struct Stretch {
    pub step: Step,
    pub last: u64,
}

impl Stretch {
    /// In place, since a fresh clone of each step is much of the cost of an event.
    fn overwrite(&mut self, step: &Step) {
        (self.step.number, self.step.time, self.last) = (step.number, step.time, step.number);
        if self.step.events.len() != step.events.len() {
            self.step.events.resize_with(step.events.len(), Event::default);
        }
        for (kept, Event { name, args, fields }) in self.step.events.iter_mut().zip(&step.events) {
            kept.name.clone_from(name);
            kept.args.clone_from(args);
            kept.fields.clone_from(fields);
        }
    }
}

pub struct Trace {
    /// With no gaps, and ending at `latest`.
    stretches: VecDeque<Stretch>,
    latest: u64,
    capacity: usize,
    skips_repeats: bool,
}

impl Trace {
    pub fn new(capacity: usize, skips_repeats: bool) -> Self {
        Self { stretches: VecDeque::new(), latest: 0, capacity, skips_repeats }
    }

    pub fn push(&mut self, step: &Step) {
        self.latest = step.number;
        let has_room = self.stretches.len() < self.capacity;
        match self.stretches.back_mut() {
            Some(it) if self.skips_repeats && it.step.events == step.events => {
                it.last = step.number
            }
            _ if self.capacity == 0 => {}
            _ if has_room => {
                self.stretches.push_back(Stretch { step: step.clone(), last: step.number });
            }
            _ => {
                self.stretches.rotate_left(1);
                self.stretches[self.capacity - 1].overwrite(step);
            }
        }
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.stretches.iter().map(|it| &it.step)
    }

    /// The number of the step that `start` means when step `now` is the one at hand.
    pub fn locate(&self, start: Start, now: u64) -> Result<u64, Diagnostic> {
        let oldest = self.steps().next().map_or(self.latest + 1, |it| it.number);
        match start {
            Start::Now => Ok(now),
            Start::OldestKept => Ok(oldest),
            Start::Beginning if oldest == 1 => Ok(1),
            Start::Beginning => {
                let message = format!("the history has dropped the steps before step {oldest}");
                Err(Diagnostic::new(message)
                    .with_help("keep more with `Builder::history`, or use `Start::OldestKept`"))
            }
        }
    }

    /// Those that cover the steps from `first` on, which must have been [located](Self::locate).
    pub fn since(&self, first: u64) -> impl Iterator<Item = &Stretch> {
        self.stretches.range(self.stretches.partition_point(|it| it.last < first)..)
    }
}
