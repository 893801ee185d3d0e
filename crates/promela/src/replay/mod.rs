//! Single runs: replaying counterexamples in the interpreter, simulating, and telling the story.

mod explain;
mod printf;
mod saved;
mod stepper;
mod story;
mod view;

pub use saved::{Decision, Pick, SavedRun};

use std::sync::Arc;

use everyrun_core::{Failure, Fault, FaultKind, StateList, Step, Witness};
use everyrun_promela_syntax::{Options, Sources};
use rustc_hash::FxHashSet;

use crate::Promela;
use crate::program::Program;
use crate::protocol::{Event, EventKind};
use stepper::{Move, Position, Stepper};

/// A run of a model, played one step at a time.
pub struct Run<'a> {
    program: &'a Program,
    sources: &'a Sources,
    options: &'a Options,
    stepper: Stepper,
    /// `None` after a run-time error.
    position: Option<Position>,
    /// The positions since the current `atomic` sequence began.
    sequence: FxHashSet<Position>,
    /// What went wrong in the last step.
    failures: Vec<(FaultKind, Failure)>,
    taken: Vec<Decision>,
}

/// The step that was asked for cannot be taken.
#[derive(Clone, Copy, Debug)]
pub struct NotEnabled;

impl<'a> Run<'a> {
    pub(crate) fn new(model: &'a Promela) -> Self {
        let mut run = Self {
            program: &model.program,
            sources: &model.syntax.sources,
            options: &model.options,
            stepper: Stepper::new(Arc::clone(&model.program)),
            position: None,
            sequence: FxHashSet::default(),
            failures: Vec::new(),
            taken: Vec::new(),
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
        self.position = start.ok();
        self.sequence.clear();
        self.taken.clear();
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
        self.taken.push(step.decision);
        let failures = step.failures.iter();
        self.failures = failures
            .filter_map(|(event, moment)| {
                Some((event.fault()?.kind, self.failure_at(*event, moment)))
            })
            .collect();
        self.position = None;
        if step.is_fatal() {
            return;
        }
        if !self.stepper.keeps_control(&step.next) {
            self.sequence.clear();
        } else if !self.sequence.insert(step.next.clone()) || self.stepper.is_trapped(&step.next) {
            let endless = Event::error(EventKind::EndlessSequence, step.command);
            self.failures
                .push((FaultKind::RuntimeError, self.failure(endless, step.command, Vec::new())));
        }
        self.position = Some(step.next);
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
        self.failures().into_iter().min_by_key(|(kind, failure)| {
            let line = failure.place.as_ref().map(|place| place.line);
            (saved.property.as_deref() != Some(kind.property()), line != saved.line)
        })
    }

    /// The steps so far, ready to be saved.
    pub fn saved(&self) -> SavedRun {
        let Options { defines, include_dirs } = self.options.clone();
        SavedRun { defines, include_dirs, steps: self.taken.clone(), ..SavedRun::default() }
    }

    /// Turns a path that an engine found into source steps, and plays those from the start. `None`
    /// means that they do not end in `fault`, which is a defect in everyrun.
    pub fn counterexample(
        &mut self,
        path: &StateList,
        fault: Fault,
    ) -> Option<(SavedRun, Witness)> {
        let decisions = explain::explain(&mut self.stepper, path, Some(fault))?;
        self.restart();
        let (untold, told) =
            decisions.split_at(decisions.len().saturating_sub(Witness::MOST_STEPS));
        let mut witness = Witness::default();
        for &decision in untold {
            let (_, step) = self.find_move(decision).ok()?;
            witness.steps_omitted += usize::from(!self.program.commands[step.command].silent);
            self.apply(step);
        }
        for &decision in told {
            witness.steps.extend(self.take(decision).ok()?);
        }
        let line = Event::command_of(fault)
            .map(|id| self.sources.place(self.program.commands[id].span).line);
        let saved =
            SavedRun { property: Some(fault.kind.property().to_owned()), line, ..self.saved() };
        witness.failure =
            Some(self.failure_like(&saved).filter(|(kind, _)| *kind == fault.kind)?.1);
        Some((saved, witness))
    }
}
