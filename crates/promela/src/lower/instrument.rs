//! What a search adds to the model's own steps: see [`crate::program::Instruments`].

use super::channel::{Message, Open};
use super::{Environment, Grain, Lower, context};
use crate::code::{Operand, Operator};
use crate::program::{Action, ChannelType, Command, Expr, MISMATCH, Pattern, Place, Poll, layout};
use crate::protocol::{self, slot};

impl Lower<'_> {
    /// The whole routine that evaluates the atoms.
    pub(super) fn observe(&mut self) {
        self.catching_events(|lower, _| {
            for (word, atoms) in lower.program.instruments.atoms.chunks(32).enumerate() {
                let mut bits = 0.into();
                for (bit, &id) in atoms.iter().enumerate() {
                    lower.command = id;
                    let Action::Condition(atom) = &lower.program.commands[id].action else {
                        unreachable!("an atom is a condition")
                    };
                    let value = lower.value(atom);
                    let truth = lower.code.binary(Operator::NotEqual, value, 0);
                    let truth = lower.code.binary(Operator::ShiftLeft, truth, bit);
                    bits = lower.code.binary(Operator::Or, bits, truth);
                }
                lower.set_slot(slot::LETTER + word, bits);
            }
        });
        self.code.leave(self.status);
    }

    pub(super) fn note(&mut self, index: Operand, value: impl Into<Operand>) {
        if self.program.instruments.notes {
            let note = self.code.index(context(protocol::notes_start(self.program)), index, 4);
            self.code.store(note, 4, value);
        }
    }

    /// Marks who moves in the successor that has just been started.
    pub(super) fn record_movers(&mut self, is_rendezvous: bool) {
        let Some(movers) = self.program.instruments.movers.clone() else { return };
        if self.grain == Grain::Statement || self.env.in_claim {
            return;
        }
        let (first, known) = (self.at(0, movers.start), self.code.label());
        let actor = self.code.load(first, 1, false);
        self.code.jump_if(actor, known);
        let actor = if is_rendezvous { self.slot(slot::OFFER_PID) } else { self.env.pid };
        let actor = self.code.binary(Operator::Add, actor, 1);
        self.code.store(first, 1, actor);
        self.code.place(known);
        if is_rendezvous {
            let byte = self.code.binary(Operator::ShiftRight, self.env.pid, 3);
            let (byte, bit) = (
                self.code.index(first.plus(1), byte, 1),
                self.code.binary(Operator::And, self.env.pid, 7),
            );
            let (others, bit) =
                (self.code.load(byte, 1, false), self.code.binary(Operator::ShiftLeft, 1, bit));
            let all = self.code.binary(Operator::Or, others, bit);
            self.code.store(byte, 1, all);
        }
    }

    /// A message is sent, or else received.
    pub(super) fn witness_event(
        &mut self,
        channel: &Open,
        ty: &ChannelType,
        message: Message,
        sent: bool,
    ) {
        self.follow_trace(channel, ty, message, sent);
        if !self.program.instruments.notes {
            return;
        }
        if sent && matches!(message, Message::Offered) {
            let (command, frame) = (self.slot(slot::OFFER_COMMAND), self.slot(slot::OFFER_FRAME));
            self.note(command, 1);
            self.check_promises(channel, sent, command, frame);
        } else {
            self.check_promises(channel, sent, self.command.into(), self.env.frame);
        }
    }

    /// Whether `place` names `channel`.
    fn names(&mut self, place: &Place, channel: &Open) -> Operand {
        let id = self.read(place);
        self.code.binary(Operator::Equal, id, channel.id)
    }

    /// Notes each promise that another living process has made about `channel`.
    fn check_promises(
        &mut self,
        channel: &Open,
        sends: bool,
        command: Operand,
        own_frame: Operand,
    ) {
        let (program, env) = (self.program, self.env);
        for (index, promise) in
            program.promises.iter().enumerate().filter(|(_, it)| it.sends == sends)
        {
            let (pid, count, done) =
                (self.code.variable(0), self.slot(slot::PROCESSES), self.code.label());
            self.for_each_index(pid, count, done, |lower, next| {
                let frame = lower.entry(slot::FRAMES, pid.into());
                let tag = lower.code.load(lower.at(frame, layout::PROCTYPE), 1, false);
                for (operator, left, right) in [
                    (Operator::Equal, tag, (promise.proctype + 1).into()),
                    (Operator::NotEqual, frame, own_frame),
                ] {
                    let is_so = lower.code.binary(operator, left, right);
                    lower.code.require(is_so, next);
                }
                (lower.env, lower.on_doubt) =
                    (Environment { frame, pid: pid.into(), ..env }, Some(next));
                let is_broken = lower.names(&promise.channel, channel);
                (lower.env, lower.on_doubt) = (env, None);
                lower.code.require(is_broken, next);
                let culprit = lower.code.binary(Operator::Add, command, 1);
                lower.note((program.commands.len() + index).into(), culprit);
            });
            self.code.place(done);
        }
    }

    /// Moves the watched `trace` block on, if it mentions this kind of event on this channel.
    fn follow_trace(&mut self, channel: &Open, ty: &ChannelType, message: Message, sent: bool) {
        let (program, env) = (self.program, self.env);
        let Some((trace, frame)) = program.watched(false) else { return };
        let (pc, [mentioned, done]) =
            (self.at(frame, layout::PC), [(); 2].map(|()| self.code.label()));
        let mut events = Vec::new();
        for (location, here) in program.proctypes[trace].locations.iter().enumerate() {
            let commands = here.commands().map(|id| &program.commands[id]);
            events
                .extend(commands.filter_map(|it| Some((location, pattern(it, sent)?, it.target))));
        }
        self.env.frame = frame.into();
        for (_, poll, _) in &events {
            let same = self.names(&poll.channel, channel);
            self.code.jump_if(same, mentioned);
        }
        self.code.jump(done);
        self.code.place(mentioned);
        let here = self.code.load(pc, 2, false);
        for (location, poll, target) in &events {
            let (is_here, other) =
                (self.code.binary(Operator::Equal, here, *location), self.code.label());
            self.code.require(is_here, other);
            let same = self.names(&poll.channel, channel);
            self.code.require(same, other);
            self.require_match(message, ty, poll, other);
            self.code.store(pc, 2, *target);
            self.code.jump(done);
            self.code.place(other);
        }
        self.code.store(pc, 2, MISMATCH);
        self.code.place(done);
        self.env = env;
    }
}

/// The messages that a statement of a `trace` block stands for, if it is of the kind that `sent` says.
fn pattern(command: &Command, sent: bool) -> Option<Poll> {
    match (&command.action, sent) {
        (Action::Receive { poll, .. }, false) => Some(poll.clone()),
        (Action::Send { channel, values, .. }, true) => {
            let field = |value: &Expr| {
                if let Expr::Constant(_) = value {
                    Pattern::Match(value.clone())
                } else {
                    Pattern::Ignore
                }
            };
            Some(Poll {
                channel: channel.clone(),
                patterns: values.iter().map(field).collect(),
                random: false,
            })
        }
        _ => None,
    }
}
