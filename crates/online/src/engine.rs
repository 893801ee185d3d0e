//! Many properties on one stream.

use std::sync::Arc;
use std::time::Duration;

use everyrun_core::stream::{Owed, Violation};
use everyrun_core::{Cause, Diagnostic, Outcome};

use crate::admit::admitted;
use crate::history::History;
use crate::judge::Judge;
use crate::progress::Occasion;
use crate::{Rule, Step, Time};

/// How many steps are kept whole, to be shown with a violation. No formula nests `previous` so deep.
const KEPT_STEPS: usize = 1024;

/// What the times of steps are, and so what a bound means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    /// There are none. A bound counts steps.
    Steps,
    /// Numbers, perhaps in a known unit. A bound with no unit is in theirs.
    Numeric(Option<Duration>),
    /// Dates. A bound needs a unit.
    Dates,
    /// Readings of a clock. A bound with no unit counts steps.
    Real,
}

/// How an [`Engine`] reads time, and its limits for each property.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// What a bound means.
    pub timing: Timing,
    /// With more rows and obligations than this, a property is given up as unknown.
    pub most_instances: usize,
    /// Of the events that owe the very same thing, so many are reported and the rest only counted.
    pub most_violations: usize,
    /// So many violations are kept for the outcome, and at least one.
    pub most_kept: usize,
    /// So many violations get their related events.
    pub most_explained: u64,
}

impl Settings {
    /// With no limits.
    pub fn new(timing: Timing) -> Self {
        let (most_instances, all) = (i32::MAX as usize, usize::MAX);
        Self {
            timing,
            most_instances,
            most_violations: all,
            most_kept: all,
            most_explained: u64::MAX,
        }
    }
}

/// Something that has just become known of a property.
#[derive(Clone, Debug)]
pub struct Notice {
    /// Its name.
    pub property: Arc<str>,
    /// What is known.
    pub news: News,
}

/// What a [`Notice`] says.
#[derive(Clone, Debug)]
pub enum News {
    /// An instance is false.
    Violated(Violation),
    /// After so many events it is true, whatever follows.
    Satisfied(u64),
    /// It is judged no further, for this cause and reason.
    GivenUp(Cause, String),
}

/// Judges properties on a stream. A clone goes its own way, and takes time in proportion to what
/// is remembered.
#[derive(Clone, Debug)]
pub struct Engine {
    settings: Settings,
    history: History,
    judges: Vec<Judge>,
    notices: Vec<Notice>,
}

impl Engine {
    /// With no properties yet.
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            history: History::new(KEPT_STEPS),
            judges: Vec::new(),
            notices: Vec::new(),
        }
    }

    /// Fails if one of these could not be installed whatever the timing.
    pub fn admits(rules: &[Rule]) -> Result<(), Diagnostic> {
        let lenient = Timing::Numeric(Some(Duration::from_secs(1)));
        rules.iter().try_for_each(|rule| admitted(rule, lenient).map(drop))
    }

    /// How many steps it has read.
    #[inline]
    pub fn steps(&self) -> u64 {
        self.history.back(0).number
    }

    /// Starts judging a property on these `earlier` steps, which keep their numbers, and then on
    /// those to come. Fails if it cannot be monitored, or if its name is taken.
    pub fn install<'a>(
        &mut self,
        rule: Rule,
        earlier: impl IntoIterator<Item = &'a Step>,
    ) -> Result<(), Diagnostic> {
        if self.names().any(|it| it == rule.name) {
            return Err(Diagnostic::new(format!("there is already a property `{}`", rule.name)));
        }
        let mut judge = Judge::new(rule, self.settings)?;
        let mut earlier = earlier.into_iter().peekable();
        let mut replay = History::new(KEPT_STEPS);
        judge.conclude(
            if earlier.peek().is_some() { &replay } else { &self.history },
            &mut self.notices,
        );
        for step in earlier {
            replay.draft().clone_from(step);
            replay.commit(step.number);
            judge.step(&replay, &mut self.notices);
        }
        self.judges.push(judge);
        Ok(())
    }

    /// Stops judging a property, and gives its outcome so far.
    pub fn remove(&mut self, name: &str) -> Option<Outcome> {
        let mut judge = self.judges.remove(self.judges.iter().position(|it| &*it.name == name)?);
        Some(outcome([&mut judge], &self.history))
    }

    /// The properties, in the order in which they were installed.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.judges.iter().map(|it| &*it.name)
    }

    /// An empty step to fill in. A draft that is not [committed](Self::commit) is forgotten.
    #[inline]
    pub fn draft(&mut self) -> &mut Step {
        self.history.draft()
    }

    /// Reads the step that was last [drafted](Self::draft).
    #[inline]
    pub fn commit(&mut self) {
        self.history.commit(self.steps() + 1);
        self.judges.iter_mut().for_each(|it| it.step(&self.history, &mut self.notices));
    }

    /// Reads this step, and puts an old one in its place, which saves copying either.
    #[inline]
    pub fn exchange(&mut self, step: &mut Box<Step>) {
        std::mem::swap(self.history.vacancy(), step);
        self.commit();
    }

    /// Says that no step before `now` is to come, so that deadlines can pass.
    pub fn advance(&mut self, now: Time) {
        self.pass(Occasion::Clock(now));
    }

    /// As [`Self::advance`], though earlier steps may still come. What is then violated stays so, but
    /// nothing is satisfied.
    pub fn presume(&mut self, now: Time) {
        self.pass(Occasion::Guess(now));
    }

    fn pass(&mut self, occasion: Occasion) {
        self.judges
            .iter_mut()
            .for_each(|it| it.advance(&self.history, occasion, &mut self.notices));
    }

    /// Whether [`Self::advance`] can make a difference, now or later.
    pub fn has_deadlines(&self) -> bool {
        self.judges.iter().any(Judge::has_deadlines)
    }

    /// Whether no further step can bring any news.
    pub fn is_done(&self) -> bool {
        self.judges.iter().all(Judge::is_done)
    }

    /// Says that the run has ended, so that whatever is owed is a violation.
    pub fn complete(&mut self) {
        self.judges.iter_mut().for_each(|it| it.complete(&self.history, &mut self.notices));
    }

    /// What has become known and was not taken from here yet, oldest first.
    #[inline]
    pub fn notices(&mut self) -> &mut Vec<Notice> {
        &mut self.notices
    }

    /// How many rows and obligations all the properties hold.
    pub fn instances(&self) -> usize {
        self.judges.iter().map(Judge::instances).sum()
    }

    /// Each instance that is not decided, with the name of its property.
    pub fn owed(&mut self) -> Vec<(Arc<str>, Owed)> {
        let owed = |judge: &mut Judge| {
            let name = judge.name.clone();
            judge
                .owed(&self.history, false, usize::MAX)
                .0
                .into_iter()
                .map(move |it| (name.clone(), it))
        };
        self.judges.iter_mut().flat_map(owed).collect()
    }

    /// The verdicts on the steps so far.
    pub fn outcome(&mut self) -> Outcome {
        outcome(&mut self.judges, &self.history)
    }
}

fn outcome<'a>(judges: impl IntoIterator<Item = &'a mut Judge>, history: &History) -> Outcome {
    let (properties, warnings): (_, Vec<_>) =
        judges.into_iter().map(|it| it.summary(history)).unzip();
    Outcome { properties, warnings: warnings.concat(), ..Outcome::default() }
}
