//! All that a monitor's lock guards. It knows nothing of threads.

use std::mem;

use indexmap::IndexSet;

use crate::clock::Clock;
use crate::recurrence::Recurrence;
use crate::roster::Roster;
use crate::trace::Trace;
use crate::{Event, Notice, Outcome, Step};

pub struct State {
    /// Read only under the lock, so that the times of steps never go back.
    clock: Clock,
    pub roster: Roster,
    pub trace: Trace,
    /// Canonical, and in the order in which they were set.
    pub propositions: IndexSet<Event>,
    recurrence: Option<Recurrence>,
    has_timer: bool,
    pub is_finished: bool,
}

impl State {
    pub fn new(clock: Clock, roster: Roster, trace: Trace, recurrence: Option<Recurrence>) -> Self {
        let propositions = IndexSet::new();
        Self {
            clock,
            roster,
            trace,
            propositions,
            recurrence,
            has_timer: false,
            is_finished: false,
        }
    }

    /// Makes the next step of one that has only its own events.
    fn fill(&self, step: &mut Step) {
        (step.number, step.time) = (self.roster.engine.steps() + 1, self.clock.now());
        self.propositions.iter().for_each(|it| step.events.push(it.clone()));
    }

    /// Judges the step, and leaves an empty one.
    pub fn step(&mut self, step: &mut Step) {
        if self.is_finished {
            return;
        }
        self.fill(step);
        let Self { roster, trace, recurrence, .. } = self;
        roster.run_templates(trace, Some(step));
        trace.push(step);
        mem::swap(roster.engine.draft(), step);
        roster.engine.commit();
        roster.settle();
        if let Some(recurrence) = recurrence {
            recurrence.after_step(&mut roster.engine, &mut roster.reports);
        }
    }

    pub fn peek(&self, mut step: Step) -> Vec<Notice> {
        self.fill(&mut step);
        let mut engine = self.roster.engine.clone();
        *engine.draft() = step;
        engine.commit();
        mem::take(engine.notices())
    }

    /// Lets deadlines pass.
    pub fn advance(&mut self) {
        self.roster.engine.advance(self.clock.now());
        self.roster.settle();
    }

    pub fn finish(&mut self) -> Outcome {
        if !self.is_finished {
            self.is_finished = true;
            self.advance();
            self.roster.complete();
        }
        self.roster.outcome()
    }

    /// Whether the caller is to start the timer.
    pub fn claim_timer(&mut self) -> bool {
        let is_real = matches!(self.clock, Clock::Real(_));
        let is_wanted = !self.has_timer && is_real && self.roster.engine.has_deadlines();
        self.has_timer |= is_wanted;
        is_wanted
    }

    /// What the timer does. It must stop if this gives false.
    pub fn tick(&mut self) -> bool {
        self.advance();
        self.has_timer = self.roster.engine.has_deadlines();
        self.has_timer
    }
}
