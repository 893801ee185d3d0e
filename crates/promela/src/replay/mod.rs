//! Single runs: replaying counterexamples in the interpreter, simulating, and telling the story.

mod explain;
mod graph;
mod printf;
mod saved;
mod stepper;
mod story;
mod view;

use std::collections::BTreeSet;
use std::sync::Arc;

use everyrun_core::{self as core, Failure, FaultKind, Step, Witness};
use everyrun_logic::{Formula, holds_on_lasso};
pub use explain::Explainer;
use rustc_hash::FxHashSet;
pub use saved::{Decision, Pick, SavedRun};
use stepper::{Move, Position, Stepper};
use view::View;

use crate::program::{CommandId, Program};
use crate::protocol::{Event, EventKind};
use crate::{Promela, Property};

/// A run of a model, played one step at a time.
pub struct Run<'a> {
    promela: &'a Promela,
    program: Arc<Program>,
    stepper: Stepper,
    /// `None` after a run-time error.
    position: Option<Position>,
    /// The positions since the current `atomic` sequence began.
    sequence: FxHashSet<Position>,
    /// The last command, if its process still has control.
    in_control: Option<CommandId>,
    /// What went wrong in the last step.
    failures: Vec<(FaultKind, Failure)>,
    taken: Vec<Decision>,
    /// The letter of each state in which no process has control.
    letters: Vec<u64>,
    /// Once a loop has begun: its first letter, and the processes that could always move and have not.
    looping: Option<(usize, BTreeSet<usize>)>,
}

/// The step that was asked for cannot be taken.
#[derive(Clone, Copy, Debug)]
pub struct NotEnabled;

impl<'a> Run<'a> {
    pub(crate) fn new(promela: &'a Promela, property: Option<&Property>) -> Self {
        let mut program = Arc::clone(&promela.program);
        if let Some(property) = property.filter(|it| it.watched.is_none()) {
            Arc::make_mut(&mut program).instruments.atoms.clone_from(&property.atoms);
        }
        Self::of(promela, program)
    }

    fn of(promela: &'a Promela, program: Arc<Program>) -> Self {
        let mut run = Self {
            promela,
            stepper: Stepper::new(Arc::clone(&program)),
            program,
            position: None,
            sequence: FxHashSet::default(),
            in_control: None,
            failures: Vec::new(),
            taken: Vec::new(),
            letters: Vec::new(),
            looping: None,
        };
        run.restart();
        run
    }

    fn restart(&mut self) {
        let start = self.stepper.start();
        let failure = |&error: &Event| {
            (FaultKind::RuntimeError, self.failure(error, error.command, Vec::new()))
        };
        self.failures = Vec::from_iter(start.as_ref().err().map(failure));
        (self.position, self.in_control, self.looping) = (start.ok(), None, None);
        self.taken.clear();
        self.letters.clear();
        self.rest();
    }

    /// Takes note of a state in which no process has control.
    fn rest(&mut self) {
        self.sequence.clear();
        let Some(position) = &self.position else { return };
        if let Some((_, starved)) = &mut self.looping {
            let choices = self.stepper.decisions(position);
            starved.retain(|&pid| choices.iter().any(|choice| choice.actor.pid == pid));
        }
        if !self.program.instruments.atoms.is_empty() {
            match self.stepper.machine.letter(&self.stepper.routines, &position.state) {
                Ok(letter) => self.letters.push(letter),
                Err(event) => {
                    let failure = self.observer_failure(event);
                    self.failures.extend(failure.map(|it| (FaultKind::RuntimeError, it)));
                }
            }
        }
    }

    /// The steps that can be taken now.
    pub fn choices(&mut self) -> Vec<Decision> {
        self.position.as_ref().map_or_else(Vec::new, |position| self.stepper.decisions(position))
    }

    fn find_move(&mut self, decision: Decision) -> Result<(Vec<u64>, Move), NotEnabled> {
        let here = self.position.as_ref().ok_or(NotEnabled)?;
        let step = self.stepper.moves(here, |it| *it == decision).into_iter().next();
        Ok((here.state.clone(), step.ok_or(NotEnabled)?))
    }

    /// What a step would do.
    pub fn preview(&mut self, decision: Decision) -> Result<Step, NotEnabled> {
        let (before, step) = self.find_move(decision)?;
        Ok(self.tell(&before, &step))
    }

    /// Takes a step. Gives `None` for one that only passes a `fi` or an `od`.
    pub fn take(&mut self, decision: Decision) -> Result<Option<Step>, NotEnabled> {
        let (before, step) = self.find_move(decision)?;
        let told = (!self.program.commands[step.command].silent).then(|| self.tell(&before, &step));
        self.apply(step);
        Ok(told)
    }

    fn apply(&mut self, step: Move) {
        let Decision { actor, receiver } = step.decision;
        self.taken.push(step.decision);
        if let Some((_, starved)) = &mut self.looping {
            starved.retain(|&pid| pid != actor.pid && receiver.is_none_or(|it| it.pid != pid));
        }
        let failures = step.failures.iter();
        self.failures = failures
            .filter_map(|(event, moment)| {
                Some((event.fault()?.kind, self.failure_at(*event, moment)))
            })
            .collect();
        self.position = (!step.is_fatal()).then(|| step.next.clone());
        self.in_control =
            (!step.is_fatal() && self.stepper.keeps_control(&step.next)).then_some(step.command);
        if self.in_control.is_none() {
            self.rest();
        } else if self.stepper.is_trapped(&step.next) || !self.sequence.insert(step.next) {
            self.failures.push(self.endless(step.command));
        }
    }

    fn endless(&self, command: CommandId) -> (FaultKind, Failure) {
        let event = Event::error(EventKind::EndlessSequence, command);
        (FaultKind::RuntimeError, self.failure(event, command, Vec::new()))
    }

    /// The steps from here on repeat for ever. If nothing can move, gives a step that says so.
    pub fn begin_loop(&mut self) -> Option<Step> {
        let enabled: BTreeSet<_> = self.choices().iter().map(|choice| choice.actor.pid).collect();
        let statement = "(nothing can move, so this state stays for ever)".to_owned();
        let action =
            core::Action { process: String::new(), statement, place: None, values: Vec::new() };
        let idle = Step {
            action,
            partner: None,
            changes: Vec::new(),
            messages: Vec::new(),
            output: String::new(),
        };
        let idle = enabled.is_empty().then_some(idle);
        self.looping = Some((self.letters.len().saturating_sub(1), enabled));
        idle
    }

    /// The processes that could move all through the loop so far, and have not.
    pub fn starved(&mut self) -> Vec<String> {
        let Some(((_, starved), position)) = self.looping.as_ref().zip(self.position.as_ref())
        else {
            return Vec::new();
        };
        let view = View::new(&mut self.stepper, &self.program, &position.state);
        starved.iter().map(|&pid| view.process_name(pid)).collect()
    }

    /// The value on this run of a formula over its property's atoms that has no `A` or `E`. A run
    /// with no loop is taken to stay in its last state. `None` if the property is a claim's.
    pub fn satisfies(&self, formula: &Formula<usize>) -> Option<bool> {
        let last = self.letters.len().checked_sub(1)?;
        Some(match self.looping {
            Some((start, _)) if start < last => {
                holds_on_lasso(formula, &self.letters[..last], start)
            }
            _ => holds_on_lasso(formula, &self.letters, last),
        })
    }

    /// Plays `saved` from the start.
    fn play(&mut self, saved: &SavedRun) -> Option<Witness> {
        self.restart();
        let mut witness = Witness::default();
        for index in 0..=saved.steps.len() {
            if saved.loop_start == Some(index) {
                witness.loop_start = Some(witness.steps.len());
                witness.steps.extend(self.begin_loop());
            }
            match saved.steps.get(index) {
                Some(&decision) if index + Witness::MOST_STEPS < saved.steps.len() => {
                    let (_, step) = self.find_move(decision).ok()?;
                    witness.steps_omitted +=
                        usize::from(!self.program.commands[step.command].silent);
                    self.apply(step);
                }
                Some(&decision) => witness.steps.extend(self.take(decision).ok()?),
                None => {}
            }
        }
        witness.starved = self.starved();
        Some(witness)
    }

    /// What went wrong in the last step, and then whether the run is now deadlocked.
    pub fn failures(&mut self) -> Vec<(FaultKind, Failure)> {
        let mut failures = self.failures.clone();
        if let Some(position) = self.position.clone().filter(|it| self.stepper.is_deadlock(it)) {
            failures.push((FaultKind::Deadlock, self.deadlock(&position.state)));
        }
        failures
    }

    /// Of the [`Self::failures`], the one that `saved` is about.
    pub fn failure_like(&mut self, saved: &SavedRun) -> Option<(FaultKind, Failure)> {
        // A loop in a sequence may have closed only as far as the values that can matter go.
        if let Some(command) = self.in_control.filter(|_| {
            saved.line.is_none()
                && saved.property.as_deref() == Some(FaultKind::RuntimeError.property())
        }) {
            return Some(self.endless(command));
        }
        self.failures().into_iter().min_by_key(|(kind, failure)| {
            let line = failure.place.as_ref().map(|place| place.line);
            (saved.property.as_deref() != Some(kind.property()), line != saved.line)
        })
    }

    /// The steps so far, ready to be saved.
    pub fn saved(&self) -> SavedRun {
        SavedRun {
            options: self.promela.source.options.clone(),
            steps: self.taken.clone(),
            ..SavedRun::default()
        }
    }
}
