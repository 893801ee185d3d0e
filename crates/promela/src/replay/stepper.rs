//! A program one source step at a time, in the interpreter.

use std::sync::Arc;

use everyrun_core::StateList;

use super::Decision;
use super::saved::Pick;
use crate::lower::Grain;
use crate::machine::{Machine, Pending, Routines, Tiering};
use crate::program::{Action, CommandId, Program};
use crate::protocol::{Event, EventKind};

/// Where a run has got to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    pub state: Vec<u64>,
    /// The process that is inside an `atomic`, and goes next if it can.
    pub exclusive: Option<usize>,
}

/// A command, with the state that it ran in.
#[derive(Clone, Debug)]
pub struct Moment {
    pub pid: usize,
    pub command: CommandId,
    pub state: Vec<u64>,
}

/// One step that can be taken. A `d_step` is one.
#[derive(Clone, Debug)]
pub struct Move {
    pub decision: Decision,
    /// The first command of the process that starts it, and of the receiver in a rendezvous.
    pub command: CommandId,
    pub partner: Option<CommandId>,
    /// The commands in it that print or use a channel.
    pub notable: Vec<Moment>,
    /// Failed assertions, then perhaps an error.
    pub failures: Vec<(Event, Moment)>,
    /// After an error, the last state before it.
    pub next: Position,
}

impl Move {
    /// Whether it ends in an error, so that the run cannot go on.
    pub fn is_fatal(&self) -> bool {
        self.failures.last().is_some_and(|(event, _)| event.kind.is_error())
    }
}

pub struct Stepper {
    pub routines: Routines,
    pub machine: Machine,
}

impl Stepper {
    pub fn new(program: Arc<Program>) -> Self {
        let routines = Routines::new(program, Grain::Statement, Tiering::Never);
        Self { machine: Machine::new(&routines), routines }
    }

    pub fn start(&mut self) -> Result<Position, Event> {
        Ok(Position { state: self.machine.initial_state(&self.routines)?, exclusive: None })
    }

    /// Whether the process inside an `atomic` can go on, so that no other gets a turn.
    pub fn keeps_control(&mut self, position: &Position) -> bool {
        position.exclusive.is_some_and(|pid| !self.resume(&position.state, pid, false).is_empty())
    }

    /// Whether the process that has control will never give it up.
    pub fn is_trapped(&mut self, position: &Position) -> bool {
        self.machine.enter(&self.routines, &position.state);
        position
            .exclusive
            .is_some_and(|pid| self.machine.is_trapped(&self.routines, &position.state, pid))
    }

    /// Whether a process has not ended, in a state in which none can move.
    pub fn is_deadlock(&mut self, position: &Position) -> bool {
        self.first_commands(position).is_empty()
            && !self.machine.at_valid_end(&self.routines, &position.state)
    }

    /// The moves that `wanted` picks from all that can be made.
    pub fn moves(&mut self, position: &Position, wanted: impl Fn(&Decision) -> bool) -> Vec<Move> {
        let starts = self.first_commands(position);
        let decide = |(pending, state): (Pending, _)| {
            (self.decision(&position.state, &pending), pending, state)
        };
        let starts: Vec<_> =
            starts.into_iter().map(decide).filter(|(decision, ..)| wanted(decision)).collect();
        starts
            .into_iter()
            .map(|(decision, pending, next)| {
                self.complete(decision, &position.state, pending, next)
            })
            .collect()
    }

    /// What names each move that can be made.
    pub fn decisions(&mut self, position: &Position) -> Vec<Decision> {
        let starts = self.first_commands(position);
        starts.iter().map(|(pending, _)| self.decision(&position.state, pending)).collect()
    }

    /// Each command that can run next, with the state after it.
    fn first_commands(&mut self, position: &Position) -> Vec<(Pending, Vec<u64>)> {
        let resumed = position.exclusive.map(|pid| self.resume(&position.state, pid, false));
        resumed.filter(|steps| !steps.is_empty()).unwrap_or_else(|| {
            self.machine.step_any(&self.routines, &position.state, &mut StateList::default());
            self.take_pending(&position.state)
        })
    }

    fn resume(&mut self, state: &[u64], pid: usize, timeout: bool) -> Vec<(Pending, Vec<u64>)> {
        self.machine.step_exclusive(&self.routines, state, pid, timeout, &mut StateList::default());
        self.take_pending(state)
    }

    fn take_pending(&mut self, before: &[u64]) -> Vec<(Pending, Vec<u64>)> {
        let Machine { pending, paused, .. } = &mut self.machine;
        let after = |it: &Pending| {
            if it.event.kind.is_error() { before } else { paused.at(it.position) }.to_vec()
        };
        let steps = pending.drain(..).map(|it| (it, after(&it))).collect();
        paused.clear();
        steps
    }

    fn decision(&self, state: &[u64], pending: &Pending) -> Decision {
        let pick = |(pid, command): (usize, CommandId)| {
            let process = self.machine.processes()[pid];
            let location = &self.routines.program.proctypes[process.proctype].locations
                [process.location(state)];
            // An error in a `provided` clause or in a new process's initializer is in no option.
            let starts = |id: &CommandId| *id == command || self.initializes_with(*id, command);
            Pick {
                pid,
                option: location
                    .options
                    .iter()
                    .position(|it| it.commands.iter().any(starts))
                    .unwrap_or(0),
            }
        };
        let own = pick((pending.pid, pending.event.command));
        match pending.sender {
            Some(sender) => Decision { actor: pick(sender), receiver: Some(own) },
            None => Decision { actor: own, receiver: None },
        }
    }

    fn initializes_with(&self, command: CommandId, initializer: CommandId) -> bool {
        let program = &self.routines.program;
        let spawn = program.commands[command].spawn.as_ref();
        spawn.is_some_and(|it| {
            program.proctypes[it.proctype].frame.initializers.contains(&initializer)
        })
    }

    /// Follows a first command to the end of its `d_step`, if it starts one.
    fn complete(
        &mut self,
        decision: Decision,
        before: &[u64],
        mut pending: Pending,
        mut state: Vec<u64>,
    ) -> Move {
        let program = Arc::clone(&self.routines.program);
        let (pid, first) = (pending.pid, pending.event.command);
        let (command, partner) =
            pending.sender.map_or((first, None), |(_, sent)| (sent, Some(first)));
        let offer =
            pending.sender.map(|(pid, command)| Moment { pid, command, state: before.to_vec() });
        let (mut notable, mut failures) = (Vec::from_iter(offer), Vec::<(Event, Moment)>::new());
        let (mut before, mut checkpoint) = (before.to_vec(), Vec::new());
        for count in 1u64.. {
            let Pending { event, sender, timeout, .. } = pending;
            let source = &program.commands[event.command];
            let moment =
                |state: &Vec<u64>| Moment { pid, command: event.command, state: state.clone() };
            if event.fault().is_some()
                && failures.iter().all(|(known, _)| known.fault() != event.fault())
            {
                failures.push((event, moment(&before)));
            }
            if event.kind.is_error() {
                break;
            }
            if sender.is_none()
                && matches!(
                    source.action,
                    Action::Print { .. } | Action::Send { .. } | Action::Receive { .. }
                )
            {
                notable.push(moment(&before));
            }
            self.machine.enter(&self.routines, &state);
            if !source.continues || !self.machine.in_d_step(&self.routines, &state, pid) {
                let next = Position { state, exclusive: source.continues.then_some(pid) };
                return Move { decision, command, partner, notable, failures, next };
            }
            let stuck =
                if state == checkpoint || self.machine.is_trapped(&self.routines, &state, pid) {
                    EventKind::EndlessSequence
                } else if let Some((next, after)) = self.resume(&state, pid, timeout).pop() {
                    if count.is_power_of_two() {
                        checkpoint.clone_from(&state);
                    }
                    (pending, before) = (next, std::mem::replace(&mut state, after));
                    continue;
                } else {
                    EventKind::BlockedInDStep
                };
            failures.push((Event::error(stuck, event.command), moment(&state)));
            break;
        }
        Move {
            decision,
            command,
            partner,
            notable,
            failures,
            next: Position { state, exclusive: None },
        }
    }
}
