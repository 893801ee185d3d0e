//! Feeds the engine, keeps its clock going, and shows violations as they happen.

use std::time::{Duration, Instant};

use everyrun_core::{Cause, Diagnostic, Outcome, Property, Streamed, Verdict};
use everyrun_online::{Engine, News, Notice, Rule, Settings, TICK, Time, Timing};
use everyrun_report as report;
use everyrun_streams::Batch;

use super::feed::Feed;
use crate::output;
use crate::watch::Watch;

/// With no input for so long, the stream counts as idle.
const PATIENCE: Duration = Duration::from_millis(25);
/// When following is to end, so many more batches are read in the hope of catching up.
const GRACE: u32 = 20;
const PROGRESS_EVERY: Duration = Duration::from_secs(10);
/// About what a row or an obligation takes, with its share of the indexes.
const INSTANCE_BYTES: u64 = 256;
/// A JSON document has the related events of so many violations of each property.
const MOST_EXPLAINED: u64 = 1000;

/// What is printed for a violation when it happens.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Show {
    Text,
    JsonLines,
    /// It is kept for the document at the end.
    Nothing,
}

pub struct Session<'a> {
    rules: Vec<Rule>,
    show: Show,
    /// Under `--follow`, how late an event may be.
    lag: Option<Duration>,
    watch: &'a Watch,
    /// It starts with the first step, which shows what the times are.
    live: Option<Live>,
    warnings: Vec<Diagnostic>,
    skipped_lines: u64,
    /// Whether part of a line is waiting for the rest.
    has_fragment: bool,
}

struct Live {
    engine: Engine,
    timing: Timing,
    /// The time of the latest step, and when that came.
    latest: (Time, Instant),
    /// What the time was taken to be when a deadline last passed by the wall clock.
    presumed: Time,
}

impl<'a> Session<'a> {
    pub fn new(
        rules: Vec<Rule>,
        show: Show,
        lag: Option<Duration>,
        watch: &'a Watch,
    ) -> Result<Self, Diagnostic> {
        // What no kind of time would mend is refused before any input is waited for.
        Engine::admits(&rules)?;
        Ok(Self {
            rules,
            show,
            lag,
            watch,
            live: None,
            warnings: Vec::new(),
            skipped_lines: 0,
            has_fragment: false,
        })
    }

    pub fn run(mut self, feed: Feed, is_complete: bool) -> Result<Outcome, Diagnostic> {
        let (mut next_progress, mut grace) = (PROGRESS_EVERY, GRACE);
        let cut_short = loop {
            let (more, is_idle) = match feed.next(PATIENCE) {
                Some((mut batch, more)) => {
                    self.judge(&mut batch)?;
                    let is_idle = batch.is_drained && batch.timing.is_none();
                    feed.give_back(batch);
                    (more, is_idle)
                }
                None => (Ok(true), true),
            };
            if let Some((live, lag)) =
                self.live.as_mut().zip(self.lag).filter(|_| is_idle && more == Ok(true))
            {
                live.keep_time(lag);
            }
            let is_read = self.announce()?;
            let is_done =
                self.lag.is_some() && self.live.as_ref().is_some_and(|it| it.engine.is_done());
            match (more.map_err(|error| self.with_findings(error))?, self.watch.budget.check()) {
                (false, _) => break None,
                _ if is_done => break None,
                _ if !is_read => break Some(Cause::Interrupt),
                // That is how following ends, and nothing is left unread.
                (_, Err(Cause::Interrupt | Cause::Time))
                    if self.lag.is_some()
                        && is_idle
                        && self.live.is_some()
                        && !self.has_fragment =>
                {
                    break None;
                }
                (_, Err(Cause::Interrupt | Cause::Time))
                    if self.lag.is_some() && !is_idle && grace > 0 =>
                {
                    grace -= 1
                }
                (_, Err(cause)) => break Some(cause),
                _ => {}
            }
            if self.lag.is_none() && !is_idle && self.watch.elapsed() > next_progress {
                next_progress = self.watch.elapsed() + PROGRESS_EVERY;
                output::notify(&format!(
                    "monitoring: {}\n",
                    report::counted(self.events(), "event")
                ));
            }
        };
        if let Some(live) = self.live.as_mut().filter(|_| is_complete && cut_short.is_none()) {
            live.engine.complete();
            self.announce()?;
        }
        if cut_short.is_some() && self.lag.is_some() && self.has_fragment {
            self.warn(Diagnostic::new("the last line has no end yet, and was not judged"));
        }
        Ok(self.outcome(cut_short))
    }

    fn events(&self) -> u64 {
        self.live.as_ref().map_or(0, |it| it.engine.steps())
    }

    fn judge(&mut self, batch: &mut Batch) -> Result<(), Diagnostic> {
        (self.skipped_lines, self.has_fragment) = (batch.skipped, batch.has_fragment);
        batch.warnings.drain(..).for_each(|it| self.warn(it));
        let Some(timing) = batch.timing else { return Ok(()) };
        let live = match &mut self.live {
            Some(live) => live,
            None => {
                let live = self.start(timing)?;
                self.live.insert(live)
            }
        };
        let arrival =
            (live.timing == Timing::Real).then(|| self.watch.elapsed().as_nanos() as Time);
        let is_late = arrival.is_none() && batch.steps()[0].time < live.presumed;
        for step in batch.steps() {
            step.time = arrival.unwrap_or(step.time);
            live.latest.0 = step.time;
            live.engine.exchange(step);
        }
        (live.latest.1, live.presumed) = (Instant::now(), Time::MIN);
        if is_late {
            let message =
                "a deadline passed by the wall clock, and then an event from before that came";
            self.warn(
                Diagnostic::new(message)
                    .with_help("if the log is written with a delay, raise --lag"),
            );
        }
        Ok(())
    }

    fn start(&mut self, timing: Timing) -> Result<Live, Diagnostic> {
        let timing =
            if self.lag.is_some() && timing == Timing::Steps { Timing::Real } else { timing };
        let most_instances =
            (self.watch.budget.memory() / INSTANCE_BYTES).min(i32::MAX as u64) as usize;
        let settings = Settings { most_instances, ..Settings::new(timing) };
        let mut engine = Engine::new(match self.show {
            Show::Nothing => Settings { most_explained: MOST_EXPLAINED, ..settings },
            _ => Settings { most_kept: 1, ..settings },
        });
        self.rules.iter().try_for_each(|rule| engine.install(rule.clone(), []))?;
        if self.lag.is_some() && timing == Timing::Numeric(None) && engine.has_deadlines() {
            return Err(Diagnostic::new(
                "a deadline cannot pass by the wall clock while the unit of `time` is not known",
            )
            .with_help("give it, as in --time-unit ms"));
        }
        Ok(Live { engine, timing, latest: (0, Instant::now()), presumed: Time::MIN })
    }

    fn warn(&mut self, warning: Diagnostic) {
        match self.show {
            Show::Nothing => self.warnings.push(warning),
            _ => output::notify(&report::warnings(&[warning])),
        }
    }

    /// Prints what has become known. Returns whether anyone still reads it.
    fn announce(&mut self) -> Result<bool, Diagnostic> {
        let notices = self.live.as_mut().map(|it| std::mem::take(it.engine.notices()));
        let mut text = String::new();
        for Notice { property, news } in notices.unwrap_or_default() {
            match (news, self.show) {
                (News::Violated(it), Show::Text) => text += &report::violation(&property, &it),
                (News::Violated(it), Show::JsonLines) => {
                    text += &report::json::violation(&property, &it)
                }
                (News::GivenUp(_, reason), _) => self
                    .warn(Diagnostic::new(format!("`{property}` is judged no further: {reason}"))),
                _ => {}
            }
        }
        match self.show {
            _ if text.is_empty() => Ok(true),
            Show::Text => output::print(&text),
            _ => output::print_raw(&text),
        }
    }

    /// An error must not hide that something had failed before it.
    fn with_findings(&mut self, mut error: Diagnostic) -> Diagnostic {
        let properties =
            self.live.as_mut().map(|it| it.engine.outcome().properties).unwrap_or_default();
        if let Some(failed) = properties.iter().find(|it| it.verdict == Verdict::Violated) {
            error.help = Some(
                format!(
                    "{}\nbefore this, `{}` {}",
                    error.help.unwrap_or_default(),
                    failed.name,
                    failed.reason
                )
                .trim_start()
                .to_owned(),
            );
        }
        error
    }

    fn outcome(mut self, cut_short: Option<Cause>) -> Outcome {
        let unjudged = |rule: &Rule| Property::holds(rule.name.clone(), "");
        let mut outcome = match &mut self.live {
            Some(live) => live.engine.outcome(),
            None => Outcome {
                properties: self.rules.iter().map(unjudged).collect(),
                ..Outcome::default()
            },
        };
        for property in &mut outcome.properties {
            let is_decided = property.monitored.as_ref().is_some_and(|it| it.decided_at.is_some());
            if let Some(cause) = cut_short.filter(|_| !is_decided) {
                *property = Property {
                    monitored: property.monitored.take().or(Some(Default::default())),
                    ..Property::unknown(property.name.clone(), cause)
                };
            }
        }
        outcome.streamed =
            Some(Streamed { events: self.events(), skipped_lines: self.skipped_lines });
        outcome.warnings.splice(..0, self.warnings);
        // Freeing millions of rows one by one would only delay the verdict.
        std::mem::forget(self.live);
        outcome
    }
}

impl Live {
    /// The input's clock is taken to have run on like the wall clock since its latest step came.
    fn keep_time(&mut self, lag: Duration) {
        let (unit, lag) = match self.timing {
            Timing::Numeric(Some(unit)) => (unit, lag),
            Timing::Real => (Duration::from_secs(1), Duration::ZERO),
            _ => (Duration::from_secs(1), lag),
        };
        let waited = self.latest.1.elapsed().saturating_sub(lag);
        let now = self.latest.0 + waited.as_nanos() as Time * TICK / unit.as_nanos() as Time;
        self.engine.presume(now);
        if !self.engine.notices().is_empty() {
            self.presumed = now;
        }
    }
}
