//! The guard and the effect of one command.

use super::Lower;
use super::channel::Open;
use crate::code::{Label, Operand, Operator};
use crate::program::{Action, CommandId, Expr, Extent, Place, layout};
use crate::protocol::{EventKind, status};

/// What a guard has worked out that its effect needs.
pub enum Ready {
    Plain,
    Send(Open),
    /// With the index of the message.
    Receive(Open, Operand),
    Rendezvous(Open),
}

impl Lower<'_> {
    /// Goes to `otherwise` unless the command is enabled. `after_offer` is as for `require_room`.
    pub(super) fn guard(&mut self, id: CommandId, after_offer: u32, otherwise: Label) -> Ready {
        self.command = id;
        match &self.program.commands[id].action {
            Action::Condition(condition) => self.require(condition, otherwise),
            Action::Else => {
                let fired = self.fired();
                self.code.jump_if(fired, otherwise);
            }
            Action::Send { channel, values, .. } => {
                let channel = self.open(channel);
                self.require_room(&channel, values, after_offer, otherwise);
                return Ready::Send(channel);
            }
            Action::Receive { poll, keep } => {
                let channel = self.open(&poll.channel);
                let index = self.require_message(&channel, poll, !keep, otherwise);
                return Ready::Receive(channel, index);
            }
            Action::Exit => self.require_youngest(otherwise),
            Action::Assign(_)
            | Action::Assert(_)
            | Action::Print { .. }
            | Action::SetPriority { .. } => {}
        }
        Ready::Plain
    }

    /// Whether an earlier option of this location has fired.
    pub(super) fn fired(&mut self) -> Operand {
        self.code.binary(Operator::And, self.status, status::FIRED)
    }

    /// Applies the command to the successor. If it is an assertion that fails, pauses after it.
    pub(super) fn effect(&mut self, id: CommandId, ready: &Ready) {
        self.command = id;
        let (command, env) = (&self.program.commands[id], self.env);
        if let Some(spawn) = &command.spawn {
            self.spawn(spawn.proctype, &spawn.arguments, spawn.priority);
        }
        self.note(id.into(), 1);
        let mut holds = None;
        match (&command.action, ready) {
            (Action::Assign(assignments), _) => self.assign(assignments),
            (Action::Assert(condition), _) => holds = Some(self.value(condition)),
            // Nothing is printed in a search, but an argument can still be an error.
            (Action::Print { arguments, .. }, _) => {
                arguments.iter().for_each(|(argument, _)| _ = self.value(argument))
            }
            (Action::SetPriority { process, priority }, _) => self.set_priority(process, priority),
            (Action::Send { values, sorted, .. }, Ready::Send(channel)) => {
                self.send(channel, values, *sorted)
            }
            (Action::Receive { poll, keep }, Ready::Receive(channel, index)) => {
                self.receive(channel, poll, *index, !keep)
            }
            (Action::Receive { poll, .. }, Ready::Rendezvous(channel)) => {
                self.take_offer(channel, poll)
            }
            _ => {}
        }
        if self.program.uses.last && !command.mid_step && !self.env.in_claim {
            self.code.store(self.at(0, layout::LAST), 1, self.env.pid);
        }
        self.reset(self.env.frame, &command.resets);
        match command.action {
            Action::Exit => self.remove_process(),
            _ => self.code.store(self.at(self.env.frame, layout::PC), 2, command.target),
        }
        if let Some(holds) = holds {
            let failed = self.pause(EventKind::AssertionFailed, id);
            self.code.require(holds, failed);
        }
        self.env = env;
    }

    pub(super) fn reset(&mut self, frame: Operand, extents: &[Extent]) {
        for extent in extents {
            let variable = &self.program.variables[extent.variable];
            let base = if variable.owner.is_some() { frame } else { 0.into() };
            self.code.zero(self.at(base, variable.field.offset + extent.offset), extent.size);
        }
    }

    pub(super) fn assign(&mut self, assignments: &[(Option<Place>, Expr)]) {
        for (place, value) in assignments {
            let value = self.value(value);
            if let Some(place) = place {
                self.write(place, value);
            }
        }
    }
}
