//! Starting and removing processes, and asking about them.

use everyrun_promela_syntax::ast::ProcessQuery;

use super::{Environment, Lower};
use crate::code::{LEAST_STATE, Label, Memory, Op, Operand, Operator};
use crate::limits;
use crate::program::{Action, Expr, ProctypeId, Storage, layout};
use crate::protocol::{EventKind, slot};

impl Lower<'_> {
    /// The whole routine that initializes the globals or starts an active process.
    pub(super) fn create(&mut self, proctype: Option<ProctypeId>) {
        self.catching_events(|lower, _| {
            lower.code.push(Op::Fork);
            lower.env.memory = Memory::Next;
            match proctype {
                Some(id) => lower.spawn(id, &[], lower.program.proctypes[id].priority),
                None => {
                    lower.initialize(&lower.program.globals);
                    if let Some((claim, frame)) = lower.program.instruments.watched {
                        lower.env.frame = frame.into();
                        lower.initialize(&lower.program.proctypes[claim].frame);
                    }
                }
            }
            lower.code.push(Op::Emit);
        });
        self.code.leave(self.status);
    }

    fn initialize(&mut self, storage: &Storage) {
        let (command, env) = (self.command, self.env);
        self.env.initializing = true;
        for &initializer in &storage.initializers {
            self.command = initializer;
            if let Action::Assign(assignments) = &self.program.commands[initializer].action {
                self.assign(assignments);
            }
        }
        (self.command, self.env) = (command, env);
    }

    pub(super) fn process_count(&mut self) -> Operand {
        let count = self.slot(slot::PROCESSES);
        self.code.binary(Operator::Add, count, self.env.new_processes)
    }

    /// Makes the state end at `end`, as [`layout::words`] has it.
    fn resize(&mut self, end: Operand) {
        let words = self.code.binary(Operator::ShiftRight, end, 3);
        let words = self.code.binary(Operator::Add, words, 1);
        let (words, done) = (self.code.variable(words), self.code.label());
        let short = self.code.binary(Operator::Below, words, LEAST_STATE / 8);
        self.code.require(short, done);
        self.code.set(words, LEAST_STATE / 8);
        self.code.place(done);
        self.code.store(self.at(0, 0), 4, words);
    }

    /// Appends a frame. The context stays as it is for the source state, apart from table entries
    /// past its counts, so a routine must pause before it runs another command.
    pub(super) fn spawn(&mut self, id: ProctypeId, arguments: &[Expr], priority: u8) {
        let proctype = &self.program.proctypes[id];
        let arguments: Vec<_> = arguments.iter().map(|argument| self.value(argument)).collect();
        let (pid, frame) = (self.slot(slot::PROCESSES), self.slot(slot::END));
        self.check_below(pid, limits::PROCESSES, EventKind::TooManyProcesses);
        self.set_entry(slot::FRAMES, pid, frame);

        let new_channels = proctype.frame.channels.len() as u32;
        if new_channels > 0 {
            let older = self.slot(slot::CHANNELS);
            self.check_below(
                older,
                limits::CHANNELS + 1 - new_channels,
                EventKind::TooManyChannels,
            );
            for (index, channel) in proctype.frame.channels.iter().enumerate() {
                let offset = self.code.binary(Operator::Add, frame, channel.offset);
                self.set_entry(slot::CHANNEL_OFFSETS + index + 1, older, offset);
                self.set_entry(slot::CHANNEL_TYPES + index + 1, older, channel.ty);
            }
        }

        // The last word must be clear to its end.
        self.code.zero(self.at(frame, 0), proctype.frame.size + 8);
        let end = self.code.binary(Operator::Add, frame, proctype.frame.size);
        self.resize(end);
        self.code.store(self.at(frame, layout::PROCTYPE), 1, id + 1);
        self.code.store(self.at(frame, layout::PRIORITY), 1, i32::from(priority));

        let parent = Environment { new_processes: 1, new_channels, ..self.env };
        self.env = Environment { frame, pid, ..parent };
        for (parameter, value) in proctype.parameters.iter().zip(arguments) {
            self.write(parameter, value);
        }
        self.initialize(&proctype.frame);
        self.reset(frame, &proctype.resets);
        self.env = parent;
    }

    /// Goes to `otherwise` unless this process is the youngest.
    pub(super) fn require_youngest(&mut self, otherwise: Label) {
        let (count, next) =
            (self.process_count(), self.code.binary(Operator::Add, self.env.pid, 1));
        let youngest = self.code.binary(Operator::Equal, next, count);
        self.code.require(youngest, otherwise);
    }

    /// Removes this process's frame, which is the last. Only its start can stay in the state.
    pub(super) fn remove_process(&mut self) {
        self.code.zero(self.at(self.env.frame, 0), LEAST_STATE);
        self.resize(self.env.frame);
    }

    /// Gives `pid`, or goes to `none` if there is no such process.
    fn living(&mut self, pid: &Expr, none: Label) -> Operand {
        let (pid, count) = (self.value(pid), self.process_count());
        let exists = self.code.binary(Operator::Below, pid, count);
        self.code.require(exists, none);
        pid
    }

    /// Gives the frame of a process of this type, or goes to `none`.
    pub(super) fn frame_of(
        &mut self,
        proctype: ProctypeId,
        pid: Option<&Expr>,
        none: Label,
    ) -> Operand {
        let Some(pid) = pid else {
            let frame = self.slot(slot::OLDEST + proctype);
            self.code.require(frame, none);
            return frame;
        };
        let pid = self.living(pid, none);
        let frame = self.entry(slot::FRAMES, pid);
        let actual = self.code.load(self.at(frame, layout::PROCTYPE), 1, false);
        let same = self.code.binary(Operator::Equal, actual, proctype + 1);
        self.code.require(same, none);
        frame
    }

    pub(super) fn process_query(&mut self, query: ProcessQuery, pid: &Expr) -> Operand {
        self.or_zero(|lower, none| {
            let pid = lower.living(pid, none);
            match query {
                ProcessQuery::Enabled => {
                    let enabled = lower.entry(slot::ENABLED, pid);
                    lower.check_below(enabled, 2, EventKind::CircularEnabled);
                    enabled
                }
                ProcessQuery::PcValue => lower.entry(slot::PC_VALUES, pid),
                ProcessQuery::Priority => {
                    let frame = lower.entry(slot::FRAMES, pid);
                    lower.code.load(lower.at(frame, layout::PRIORITY), 1, false)
                }
            }
        })
    }

    /// Does nothing if there is no such process.
    pub(super) fn set_priority(&mut self, pid: &Expr, priority: &Expr) {
        let (priority, done) = (self.value(priority), self.code.label());
        let pid = self.living(pid, done);
        let lowered = self.code.binary(Operator::Subtract, priority, 1);
        let valid = self.code.binary(Operator::Below, lowered, 255);
        let error = self.error(EventKind::PriorityOutOfRange, priority, 255);
        self.code.require(valid, error);
        let frame = self.entry(slot::FRAMES, pid);
        self.code.store(self.at(frame, layout::PRIORITY), 1, priority);
        self.code.place(done);
    }
}
