//! Steps and failures in the user's words.

use everyrun_core::{self as core, Failure, Step};

use super::stepper::{Moment, Move};
use super::view::View;
use super::{Decision, Run, printf};
use crate::limits;
use crate::program::{Action, CommandId};
use crate::protocol::{Event, EventKind};

impl Run<'_> {
    fn action(&self, process: String, command: CommandId) -> core::Action {
        let command = &self.program.commands[command];
        let text = self.promela.text(command);
        let statement = if command.in_d_step { format!("d_step {{ {text} ... }}") } else { text };
        core::Action {
            process,
            statement,
            place: Some(self.promela.syntax.sources.place(command.span)),
            values: Vec::new(),
        }
    }

    pub(super) fn tell(&mut self, before: &[u64], step: &Move) -> Step {
        let (mut output, mut messages) = (String::new(), Vec::new());
        for moment in &step.notable {
            let mut view = View::new(&mut self.stepper, &self.program, &moment.state);
            match &self.program.commands[moment.command].action {
                Action::Print { format, arguments } => {
                    output += &printf::printf(&mut view, moment.pid, format, arguments)
                }
                _ => messages.extend(view.message(moment)),
            }
        }
        let Decision { actor, receiver } = step.decision;
        let view = View::new(&mut self.stepper, &self.program, before);
        let (known, name) = (view.processes().len(), view.process_name(actor.pid));
        let partner = receiver.map(|it| view.process_name(it.pid)).zip(step.partner);
        let changes = View::new(&mut self.stepper, &self.program, &step.next.state)
            .changes_since(Some((before, known)), Some(actor.pid));
        let partner = partner.map(|(name, command)| self.action(name, command));
        Step { action: self.action(name, step.command), partner, changes, messages, output }
    }

    pub(super) fn failure_at(&mut self, event: Event, moment: &Moment) -> Failure {
        let mut view = View::new(&mut self.stepper, &self.program, &moment.state);
        let mut command = moment.command;
        if event.kind == EventKind::BlockedInDStep {
            let process = view.processes()[moment.pid];
            command = self.program.proctypes[process.proctype].locations
                [process.location(&moment.state)]
            .options[0]
                .commands[0];
        }
        let values = view.values(&self.program.commands[command], moment.pid);
        self.failure(event, command, values)
    }

    /// The values now of what the atoms read.
    pub fn observed_values(&mut self) -> Vec<core::Value> {
        let Some(position) = &self.position else { return Vec::new() };
        let (mut view, mut values) =
            (View::new(&mut self.stepper, &self.program, &position.state), Vec::new());
        for value in self
            .program
            .instruments
            .atoms
            .iter()
            .flat_map(|&id| view.values(&self.program.commands[id], usize::MAX))
        {
            values.extend((!values.contains(&value)).then_some(value));
        }
        values
    }

    /// For what an atom or a never claim meets in the current state.
    pub(super) fn observer_failure(&mut self, event: Event) -> Option<Failure> {
        let mut view = View::new(&mut self.stepper, &self.program, &self.position.as_ref()?.state);
        let values = view.values(&self.program.commands[event.command], usize::MAX);
        let mut failure = self.failure(event, event.command, values);
        if let Action::Exit = self.program.commands[event.command].action {
            failure.message = "the never claim reaches its end".to_owned();
        }
        Some(failure)
    }

    pub(super) fn failure(
        &self,
        Event { kind, value, bound, .. }: Event,
        command: CommandId,
        values: Vec<core::Value>,
    ) -> Failure {
        let command = &self.program.commands[command];
        let text = self.promela.text(command);
        let message = match kind {
            EventKind::AssertionFailed | EventKind::Paused => format!("`{text}` fails"),
            EventKind::IndexOutOfRange => {
                format!("the index {value} is outside 0 to {} in `{text}`", bound - 1)
            }
            EventKind::DivisionByZero => format!("`{text}` divides by zero"),
            EventKind::NoSuchChannel if value == 0 => {
                format!("`{text}` uses a `chan` that was never given a channel")
            }
            EventKind::NoSuchChannel => format!(
                "`{text}` uses a channel that does not exist, perhaps because its process has ended"
            ),
            EventKind::WrongFieldCount => {
                format!("`{text}` has {value} fields, and the channel's messages have {bound}")
            }
            EventKind::PolledRendezvous => {
                format!("`{text}` looks into a rendezvous channel, which holds nothing")
            }
            EventKind::RendezvousInDStep => {
                format!("`{text}` offers a rendezvous inside a `d_step`")
            }
            EventKind::TooManyProcesses => {
                format!("`{text}` would make more than {} processes", limits::PROCESSES)
            }
            EventKind::TooManyChannels => {
                format!("`{text}` would make more than {} channels", limits::CHANNELS)
            }
            EventKind::PriorityOutOfRange => {
                format!("the priority {value} is outside 1 to {bound} in `{text}`")
            }
            EventKind::CircularEnabled => {
                format!("`{text}` asks about a process whose answer depends on this one's")
            }
            EventKind::NotDeterministic => {
                format!("`{text}` is not the only enabled option, in a `D_proctype`")
            }
            EventKind::BlockedInDStep => format!("`{text}` blocks inside a `d_step`"),
            EventKind::EndlessSequence => {
                let sequence = if command.in_d_step { "d_step" } else { "atomic" };
                format!(
                    "this `{sequence}` can loop for ever, and no other process would move again"
                )
            }
        };
        Failure {
            message,
            place: Some(self.promela.syntax.sources.place(command.span)),
            values,
            waiting: Vec::new(),
        }
    }

    pub(super) fn deadlock(&mut self, state: &[u64]) -> Failure {
        let mut view = View::new(&mut self.stepper, &self.program, state);
        let (mut stuck, mut count) = (Vec::new(), 0);
        for (pid, process) in view.processes().to_vec().into_iter().enumerate() {
            let proctype = &self.program.proctypes[process.proctype];
            let location = &proctype.locations[process.location(state)];
            count += usize::from(!location.labels.end);
            for id in proctype.provided.into_iter().chain(location.commands()) {
                let is_content = location.labels.end && Some(id) == proctype.provided;
                if !is_content && !matches!(self.program.commands[id].action, Action::Exit) {
                    stuck.push((
                        view.process_name(pid),
                        id,
                        view.values(&self.program.commands[id], pid),
                    ));
                }
            }
        }
        let waiting = stuck
            .into_iter()
            .map(|(name, id, values)| core::Action { values, ..self.action(name, id) })
            .collect();
        let who =
            if count == 1 { "1 process is".to_owned() } else { format!("{count} processes are") };
        let message = format!("nothing can move, and {who} neither finished nor at an `end` label");
        Failure { message, place: None, values: Vec::new(), waiting }
    }
}
