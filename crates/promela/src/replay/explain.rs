//! From the edges that an engine followed to source steps, and those to a checked witness.
//!
//! The interpreter must reach each state that compiled code made, so this also checks the compiler.
//! The steps are then played on the model as it was written, which checks the reductions.

use std::sync::Arc;

use everyrun_core::{Budget, Fault, FaultKind, Label, Model, Path, Witness};
use rustc_hash::FxHashSet;

use super::stepper::{Move, Position, Stepper};
use super::{Decision, Run, SavedRun};
use crate::model::{DEADLOCK, Leg};
use crate::protocol::{Event, EventKind};
use crate::{Promela, PromelaModel, Property, Scratch};

/// Explains the paths of one model.
pub struct Explainer<'a> {
    promela: &'a Promela,
    property: Option<&'a Property>,
    /// The same model, interpreted.
    model: PromelaModel,
    scratch: Scratch,
    stepper: Stepper,
    run: Run<'a>,
}

impl<'a> Explainer<'a> {
    /// `model` was made from `promela` for `property`.
    pub fn new(promela: &'a Promela, model: &PromelaModel, property: Option<&'a Property>) -> Self {
        let program = &model.routines.program;
        let (stepper, model) = (Stepper::new(Arc::clone(program)), model.interpreted());
        Self {
            promela,
            property,
            scratch: model.scratch(&Budget::default()),
            model,
            stepper,
            run: promela.run(property),
        }
    }

    /// The source steps of an edge.
    pub(super) fn edge(
        &mut self,
        from: Option<&[u64]>,
        to: &[u64],
        label: Label,
    ) -> Option<Vec<Decision>> {
        let mut decisions = Vec::new();
        for Leg { from, to, label } in self.model.legs(from, to, label, &mut self.scratch)? {
            let start = Position { state: from, exclusive: None };
            decisions.extend(through_sequence(
                &mut self.stepper,
                &start,
                label,
                |stepper, step, _| {
                    step.next.state == to && !step.is_fatal() && !stepper.keeps_control(&step.next)
                },
            )?);
        }
        Some(decisions)
    }

    /// The steps by which a process meets `fault` from `state`.
    fn steps_to_fault(&mut self, state: &[u64], fault: Fault) -> Option<Vec<Decision>> {
        let here = Position { state: state.to_vec(), exclusive: None };
        if fault == DEADLOCK {
            return self.stepper.is_deadlock(&here).then(Vec::new);
        }
        let endless = Some(fault) == Event::error(EventKind::EndlessSequence, 0).fault();
        through_sequence(&mut self.stepper, &here, Label::IDLE, |stepper, step, repeats| {
            step.failures.iter().any(|(event, _)| event.fault() == Some(fault))
                || (endless && (repeats || stepper.is_trapped(&step.next)))
        })
    }

    /// The story of `path`, which ends in `fault` if that is given, and its steps for saving. `None`
    /// means that the model as written has no such run, which is a defect in everyrun.
    pub fn explain(&mut self, path: &Path, fault: Option<Fault>) -> Option<(SavedRun, Witness)> {
        let states: Vec<_> = path.states.iter().collect();
        let (mut saved, stem) = (SavedRun::default(), states.len() - path.cycle.len());
        for (index, &to) in states.iter().enumerate() {
            if index == stem {
                (states[index - 1] == states[states.len() - 1]).then_some(())?;
                saved.loop_start = Some(saved.steps.len());
            }
            let label = index.checked_sub(stem).map_or(Label::IDLE, |it| path.cycle[it]);
            saved.steps.extend(self.edge(index.checked_sub(1).map(|it| states[it]), to, label)?);
        }
        let last = fault.zip(states.last());
        let observed = last
            .and_then(|(fault, state)| self.model.observer_event(state, fault, &mut self.scratch));
        let safety = fault.filter(|fault| fault.kind != FaultKind::Claim);
        if let Some((fault, state)) = last.filter(|_| safety.is_some() && observed.is_none()) {
            saved.steps.extend(self.steps_to_fault(state, fault)?);
        }
        let mut witness = self.run.play(&saved)?;
        saved.options = self.promela.source.options.clone();
        saved.property = self.property.map(|property| property.name.clone());
        if let Some(fault) = safety {
            let command = Event::command_of(fault).map(|id| &self.promela.program.commands[id]);
            saved.line =
                command.map(|command| self.promela.syntax.sources.place(command.span).line);
            saved.observer = saved.property.replace(fault.kind.property().to_owned());
        }
        witness.failure = match (observed, safety) {
            (Some(event), _) => Some(self.run.observer_failure(event)?),
            (None, Some(fault)) => {
                Some(self.run.failure_like(&saved).filter(|(kind, _)| *kind == fault.kind)?.1)
            }
            (None, None) => None,
        };
        Some((saved, witness))
    }

    /// The run that was last explained, at its end.
    pub fn run(&mut self) -> &mut Run<'a> {
        &mut self.run
    }
}

/// Searches the steps from `start`, and the `atomic` sequences that they begin, for one that is
/// `wanted`, by the movers that `label` names. `wanted` is also told whether the step leads back to
/// a position on its own path.
fn through_sequence(
    stepper: &mut Stepper,
    start: &Position,
    label: Label,
    mut wanted: impl FnMut(&mut Stepper, &Move, bool) -> bool,
) -> Option<Vec<Decision>> {
    let (mut seen, mut on_path) = (FxHashSet::default(), FxHashSet::default());
    let first = stepper.moves(start, |it| {
        label.actor == Label::NOBODY || it.actor.pid == usize::from(label.actor)
    });
    let mut stack = vec![(start.clone(), label.partner == Label::NOBODY, first.into_iter())];
    let mut decisions = Vec::new();
    while let Some((position, partnered, moves)) = stack.last_mut() {
        let Some(step) = moves.next() else {
            on_path.remove(position);
            stack.pop();
            decisions.pop();
            continue;
        };
        let partnered = *partnered
            || step.decision.receiver.is_some_and(|it| it.pid == usize::from(label.partner));
        decisions.push(step.decision);
        if partnered && wanted(stepper, &step, on_path.contains(&step.next)) {
            return Some(decisions);
        }
        if !stepper.is_trapped(&step.next)
            && stepper.keeps_control(&step.next)
            && seen.insert((step.next.clone(), partnered))
        {
            on_path.insert(step.next.clone());
            let moves = stepper.moves(&step.next, |_| true).into_iter();
            stack.push((step.next, partnered, moves));
        } else {
            decisions.pop();
        }
    }
    None
}
