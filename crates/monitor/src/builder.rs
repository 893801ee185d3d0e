//! A monitor's options, and their defaults.

use std::time::Instant;

use everyrun_online::{Settings, Timing};

use crate::clock::Clock;
use crate::reaction::{OnViolation, Reactions};
use crate::recurrence::Recurrence;
use crate::roster::Roster;
use crate::state::State;
use crate::trace::Trace;
use crate::{ManualClock, Monitor, Violation, Warning};

/// Sets up a [`Monitor`]. With the defaults its memory is bounded.
///
/// A callback runs outside the monitor's lock, on the thread that found the news, so it may use the
/// monitor. Several threads may be in it at once.
#[must_use]
pub struct Builder {
    clock: Option<ManualClock>,
    reactions: Reactions,
    settings: Settings,
    most_spawned: usize,
    history: usize,
    skips_repeats: bool,
    recurrence: Option<Recurrence>,
}

impl Builder {
    pub(crate) fn new() -> Self {
        Self {
            clock: None,
            reactions: Reactions::default(),
            settings: Settings {
                most_instances: 1_000_000,
                most_violations: 100,
                most_kept: 100,
                ..Settings::new(Timing::Real)
            },
            most_spawned: 10_000,
            history: 1024,
            skips_repeats: false,
            recurrence: None,
        }
    }

    /// Reads the time from this instead of the real clock.
    pub fn clock(mut self, clock: &ManualClock) -> Self {
        self.clock = Some(clock.clone());
        self
    }

    /// Panics on the thread that finds a violation, instead of logging it. The monitor goes on.
    pub fn panic_on_violation(mut self) -> Self {
        self.reactions.on_violation = OnViolation::Panic;
        self
    }

    /// Calls this with the property's name and each violation, instead of logging it.
    pub fn on_violation(mut self, call: impl Fn(&str, &Violation) + Send + Sync + 'static) -> Self {
        self.reactions.on_violation = OnViolation::Call(Box::new(call));
        self
    }

    /// Calls this with the name of a property that has become true whatever follows, and the number
    /// of steps that took.
    pub fn on_satisfaction(mut self, call: impl Fn(&str, u64) + Send + Sync + 'static) -> Self {
        self.reactions.on_satisfaction = Some(Box::new(move |name, &steps| call(name, steps)));
        self
    }

    /// Calls this with the name of a property or template and each warning, instead of logging it.
    pub fn on_warning(mut self, call: impl Fn(&str, &Warning) + Send + Sync + 'static) -> Self {
        self.reactions.on_warning = Some(Box::new(call));
        self
    }

    /// Looks at what is owed after every so many steps, and warns once of each obligation that two
    /// looks in a row find unchanged. A look takes time in proportion to the live instances.
    pub fn warn_when_unchanged(mut self, steps: u64) -> Self {
        self.recurrence = Some(Recurrence::every(steps));
        self
    }

    /// Keeps the latest so many steps. The default is 1,024.
    pub fn history(mut self, steps: usize) -> Self {
        self.history = steps;
        self
    }

    /// Keeps only the first of a row of equal steps in the history. All of them are still judged.
    pub fn skip_repeats(mut self) -> Self {
        self.skips_repeats = true;
        self
    }

    /// Gives a property up as unknown when it has more live instances than this. The default is a
    /// million.
    pub fn most_instances(mut self, most: usize) -> Self {
        self.settings.most_instances = most.min(Settings::new(Timing::Real).most_instances);
        self
    }

    /// Keeps so many violations of each property, and at least one, and counts the rest. It also
    /// limits the reports for events that owed the very same thing. The default is 100.
    pub fn most_violations(mut self, most: usize) -> Self {
        (self.settings.most_violations, self.settings.most_kept) = (most.max(1), most.max(1));
        self
    }

    /// Gives a template up as unknown when, with what it has installed, it would have more
    /// undecided formulas and live templates than this. The default is 10,000.
    pub fn most_spawned(mut self, most: usize) -> Self {
        self.most_spawned = most;
        self
    }

    /// The monitor, with no property yet.
    pub fn build(self) -> Monitor {
        let clock = self.clock.map_or_else(|| Clock::Real(Instant::now()), Clock::Manual);
        let roster = Roster::new(self.settings, self.most_spawned);
        let trace = Trace::new(self.history, self.skips_repeats);
        Monitor::from_parts(State::new(clock, roster, trace, self.recurrence), self.reactions)
    }
}
