//! What a program tells its monitor.

use std::fmt::{self, Debug};
use std::mem;
use std::sync::Arc;

use everyrun_online::Rule;

use crate::ledger::Doubt;
use crate::lock::{REENTERED, Shared};
use crate::nesting::{self, MOST_DEPTH};
use crate::propositions::canonical;
use crate::reaction::Reactions;
use crate::state::State;
use crate::{
    Builder, Cause, Diagnostic, Event, Failure, Notice, Outcome, Property, Source, Start, Step,
    Template,
};

/// Judges properties on the steps of a running program. Its clones are the same monitor, and two
/// monitors share nothing.
///
/// Steps from all threads are judged one at a time, each on the thread that makes it and before
/// that call returns.
///
/// # Panics
///
/// A panic in a reaction reaches the caller whose step caused it, once the other reactions have
/// run. So does one in a value's `Eq`, `Debug` or `Drop`, and then all that is installed is given
/// up as `unknown`. The monitor stays usable.
///
/// Those three methods, and templates, run under the monitor's lock. They may emit, step, set and
/// release, which then happens once the lock is free. Installing from there is an error, and any
/// other call panics, since it could only deadlock.
#[derive(Clone)]
pub struct Monitor {
    pub(crate) shared: Arc<Shared>,
}

impl Monitor {
    /// One that reads the real clock and logs violations.
    pub fn new() -> Self {
        Self::builder().build()
    }

    /// For one with other reactions, limits or clock.
    pub fn builder() -> Builder {
        Builder::new()
    }

    pub(crate) fn from_parts(state: State, reactions: Reactions) -> Self {
        Self { shared: Arc::new(Shared::new(state, reactions)) }
    }

    /// Judges a formula, in text or [built in code](crate::formula), from the next step on. Fails
    /// if it is malformed or cannot be monitored, or if the name is taken.
    pub fn install(&self, name: &str, formula: impl Into<Source>) -> Result<(), Diagnostic> {
        self.install_from(Start::Now, name, formula)
    }

    /// Judges a formula from `start` on. Also fails if the history lacks something that it needs:
    /// the beginning, or for a formula with `next`, `previous` or a bound, a repeat.
    pub fn install_from(
        &self,
        start: Start,
        name: &str,
        formula: impl Into<Source>,
    ) -> Result<(), Diagnostic> {
        self.install_rules(start, vec![formula.into().into_rule(name)?])
    }

    /// Installs all the properties in the text of a spec file, or none. Errors cite it as `file`.
    pub fn install_spec(&self, file: &str, text: &str) -> Result<(), Diagnostic> {
        self.install_rules(Start::Now, Rule::parse_spec(file, text)?)
    }

    /// Shows a template each step from the next on. Fails if the name is taken.
    pub fn install_template(&self, name: &str, template: Template) -> Result<(), Diagnostic> {
        self.install_template_from(Start::Now, name, template)
    }

    /// Shows a template each step from `start` on.
    pub fn install_template_from(
        &self,
        start: Start,
        name: &str,
        template: Template,
    ) -> Result<(), Diagnostic> {
        self.installing(|state| state.roster.install_template(name, template, start, &state.trace))
    }

    fn install_rules(&self, start: Start, rules: Vec<Rule>) -> Result<(), Diagnostic> {
        self.installing(|state| state.roster.install(rules, start, &state.trace))
    }

    fn installing(
        &self,
        install: impl FnOnce(&mut State) -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        if nesting::is_locked() {
            return Err(
                Diagnostic::new(REENTERED).with_help("install through the template's `Scope`")
            );
        }
        self.shared.ask(|state| match state.is_finished {
            true => Err(Diagnostic::new("the monitor has finished")),
            false => install(state),
        })
    }

    /// Stops judging a property that the program installed, or a template with all that it
    /// installed, and gives its verdict so far. What it owes is forgiven. A violation still fails
    /// [`finish`](Self::finish).
    pub fn remove(&self, name: &str) -> Option<Property> {
        self.shared.ask(|state| {
            state.advance();
            state.roster.remove(name)
        })
    }

    /// Makes a step in which this event happens.
    pub fn emit(&self, event: impl Into<Event>) {
        self.emit_all([event.into()]);
    }

    /// Makes one step in which all these events happen.
    pub fn emit_all(&self, events: impl IntoIterator<Item = Event>) {
        if nesting::is_runaway() {
            let reason = format!(
                "events were dropped, as reactions or templates emitted in a loop {MOST_DEPTH} deep"
            );
            self.shared.tell(move |state| state.roster.distrust(Doubt::new(Cause::Lossy, &reason)));
        } else {
            let mut step = step_of(events);
            self.shared.tell(move |state| state.step(&mut step));
        }
    }

    /// Puts an event in every step until it is released. This makes no step itself.
    ///
    /// ```
    /// # let monitor = everyrun_monitor::Monitor::new();
    /// monitor.install("safe", "always (write -> locked)")?;
    /// monitor.set("locked");
    /// monitor.emit("write");
    /// monitor.release("locked");
    /// monitor.step();
    /// assert_eq!(monitor.peek_with(["write".into()]).len(), 1);
    /// monitor.finish();
    /// # Ok::<(), everyrun_monitor::Diagnostic>(())
    /// ```
    pub fn set(&self, proposition: impl Into<Event>) {
        let mut proposition = canonical(proposition.into());
        self.shared.tell(move |state| _ = state.propositions.insert(mem::take(&mut proposition)));
    }

    /// Undoes [`set`](Self::set) for an equal event, however often that was set.
    pub fn release(&self, proposition: impl Into<Event>) {
        let proposition = canonical(proposition.into());
        self.shared.tell(move |state| _ = state.propositions.shift_remove(&proposition));
    }

    /// Makes a step with only the propositions that are set.
    pub fn step(&self) {
        self.emit_all([]);
    }

    /// What [`step`](Self::step) would decide. Nothing changes, and no template or reaction runs.
    /// It takes time in proportion to all that the properties remember.
    pub fn peek(&self) -> Vec<Notice> {
        self.peek_with([])
    }

    /// What [`emit_all`](Self::emit_all) would decide, as with [`peek`](Self::peek).
    pub fn peek_with(&self, events: impl IntoIterator<Item = Event>) -> Vec<Notice> {
        let step = step_of(events);
        self.shared.ask(|state| state.peek(step))
    }

    /// Lets deadlines pass, and waits for the reactions that are under way on other threads. From
    /// inside a reaction it does not wait.
    pub fn flush(&self) {
        self.shared.ask(State::advance);
        self.shared.wait();
    }

    /// Ends the run, so that what is owed is a violation. Later steps are ignored.
    ///
    /// # Panics
    ///
    /// Unless every property holds, on whichever thread it failed. The message lists the
    /// violations.
    #[track_caller]
    pub fn finish(&self) {
        if let Err(failure) = self.try_finish() {
            panic!("{failure}");
        }
    }

    /// As [`finish`](Self::finish), with an error in place of the panic.
    pub fn try_finish(&self) -> Result<Outcome, Failure> {
        // The reactions under way may yet emit, and the timer may begin another meanwhile.
        self.shared.wait();
        let outcome = self.shared.ask(State::finish);
        self.shared.wait();
        let outcome = Failure::unless_holds(outcome)?;
        // A property that only forbids things holds though it names one that never came.
        outcome.warnings.iter().for_each(|it| self.shared.reactions.log(log::Level::Warn, it));
        Ok(outcome)
    }
}

#[inline]
fn step_of(events: impl IntoIterator<Item = Event>) -> Step {
    let mut step = Step::default();
    events.into_iter().for_each(|it| step.events.push(it));
    step
}

impl Default for Monitor {
    fn default() -> Self {
        Self::new()
    }
}

/// It shows nothing that needs the lock, since it may be called under that.
impl Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Monitor").finish_non_exhaustive()
    }
}
