//! From guarded commands to routines. This is the one place that says what a statement does.
//!
//! No routine can address memory outside its states, because every offset that comes from the
//! model is checked here first: array indices, channel ids, pids, and the room in a channel.

mod channel;
mod command;
mod expr;
mod instrument;
mod location;
mod process;

use std::ops::Range;

use crate::code::{Address, Builder, Label, Memory, Op, Operand, Operator, Register, Routine};
use crate::program::{CommandId, Expr, LocationId, Place, ProctypeId, Program};
use crate::protocol::{self, Event, EventKind, slot, status};

/// How much a routine does at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grain {
    /// It runs on through an `atomic` or a `d_step` while there is only one way to go.
    Sequence,
    /// It pauses after every command.
    Statement,
}

/// What a routine is for.
#[derive(Clone, Debug)]
pub enum Task {
    /// Makes a successor for each enabled option in a range. Only the last may offer a rendezvous.
    Step { proctype: ProctypeId, location: LocationId, options: Range<usize> },
    /// Makes a successor for each option that accepts the rendezvous on offer.
    Accept { proctype: ProctypeId, location: LocationId },
    /// Gives the globals their first values.
    Initialize,
    /// Starts one active process.
    Activate(ProctypeId),
    /// Puts the value of an expression in [`slot::RESULT`]. Errors are laid to the command.
    Evaluate(Expr, CommandId),
    /// Puts the offset of a place in its variable in [`slot::RESULT`].
    Locate(Place),
    /// Puts the values of the atoms in [`slot::LETTER`].
    Observe,
}

pub fn lower(program: &Program, task: &Task, grain: Grain) -> Routine {
    let mut lower = Lower::new(program, grain);
    match task {
        Task::Step { proctype, location, options } => {
            lower.step(*proctype, *location, options.clone())
        }
        Task::Accept { proctype, location } => lower.accept(*proctype, *location),
        Task::Observe => lower.observe(),
        Task::Initialize => lower.create(None),
        Task::Activate(proctype) => lower.create(Some(*proctype)),
        Task::Evaluate(expr, command) => lower.result(*command, |lower| lower.value(expr)),
        Task::Locate(place) => lower.result(0, |lower| {
            let Address { base, offset, .. } = lower.address_from(0.into(), place);
            let start = program.variables[place.variable].field.offset;
            lower.code.binary(Operator::Add, base, offset - start)
        }),
    }
    lower.code.finish()
}

/// What names mean in the code being written.
#[derive(Clone, Copy)]
struct Environment {
    /// The state that variables are in.
    memory: Memory,
    frame: Operand,
    pid: Operand,
    /// Processes and channels that the current command has created, which the context leaves out.
    new_processes: u32,
    new_channels: u32,
    /// Whether some variables have yet to get their first values.
    initializing: bool,
    /// Whether this is the first step since the scheduler set `timeout`. Later it is false.
    first_step: bool,
    /// Whether a claim is moving, which is no step of the model.
    in_claim: bool,
}

/// The registers that hold an event until it is recorded.
#[derive(Clone, Copy)]
struct EventRegisters {
    kind: Register,
    command: Register,
    value: Register,
    bound: Register,
}

struct Lower<'p> {
    program: &'p Program,
    grain: Grain,
    code: Builder,
    env: Environment,
    /// The command being written.
    command: CommandId,
    /// Where to go with an event in `event`.
    on_event: Label,
    /// Where to go instead of reporting an error, while only looking ahead.
    on_doubt: Option<Label>,
    event: EventRegisters,
    /// The bits of the result so far.
    status: Register,
}

impl<'p> Lower<'p> {
    fn new(program: &'p Program, grain: Grain) -> Self {
        let mut code = Builder::default();
        let [kind, command, value, bound] = [(); 4].map(|()| code.register());
        let status = code.variable(0);
        let env = Environment {
            memory: Memory::Source,
            frame: Register::FRAME.into(),
            pid: Register::PID.into(),
            new_processes: 0,
            new_channels: 0,
            initializing: false,
            first_step: true,
            in_claim: false,
        };
        let event = EventRegisters { kind, command, value, bound };
        Self {
            program,
            grain,
            code,
            env,
            command: 0,
            on_event: Label(0),
            on_doubt: None,
            event,
            status,
        }
    }

    fn result(&mut self, command: CommandId, compute: impl FnOnce(&mut Self) -> Operand) {
        self.command = command;
        self.catching_events(|lower, _| {
            let value = compute(lower);
            lower.set_slot(slot::RESULT, value);
        });
        self.code.leave(self.status);
    }

    /// Writes `body`, which is given the label of what follows. An event in it is recorded and
    /// leads there too.
    fn catching_events(&mut self, body: impl FnOnce(&mut Self, Label)) {
        let (record, done) = (self.code.cold_label(), self.code.label());
        self.on_event = record;
        body(self, done);
        self.code.jump(done);
        self.code.place(record);
        let count = self.slot(slot::EVENT_COUNT);
        let start = context(protocol::events_start(self.program));
        let entry = self.code.index(start, count, 4 * Event::WORDS as u32);
        let EventRegisters { kind, command, value, bound } = self.event;
        for (word, register) in (0..).zip([kind, command, value, bound]) {
            self.code.store(entry.plus(4 * word), 4, register);
        }
        let count = self.code.binary(Operator::Add, count, 1);
        self.set_slot(slot::EVENT_COUNT, count);
        self.raise_status(status::FIRED | status::EVENTS);
        self.code.place(done);
    }

    fn raise_status(&mut self, bits: u32) {
        self.code.push(Op::Binary(self.status, Operator::Or, self.status.into(), bits.into()));
    }

    /// A label that raises an error in the current command.
    fn error(
        &mut self,
        kind: EventKind,
        value: impl Into<Operand>,
        bound: impl Into<Operand>,
    ) -> Label {
        if let Some(doubt) = self.on_doubt {
            return doubt;
        }
        let (label, event, command, record) =
            (self.code.cold_label(), self.event, self.command, self.on_event);
        self.code.aside(label, |code| {
            code.set(event.kind, kind as i32);
            code.set(event.command, command);
            code.set(event.value, value);
            code.set(event.bound, bound);
            code.jump(record);
        });
        label
    }

    /// Raises an error here and now.
    fn fail(&mut self, kind: EventKind, value: impl Into<Operand>, bound: impl Into<Operand>) {
        let error = self.error(kind, value, bound);
        self.code.jump(error);
    }

    /// Raises an error unless `0 <= value < bound`.
    fn check_below(&mut self, value: Operand, bound: impl Into<Operand>, kind: EventKind) {
        let bound = bound.into();
        let within = self.code.binary(Operator::Below, value, bound);
        let error = self.error(kind, value, bound);
        self.code.require(within, error);
    }

    /// A label that hands the successor to the scheduler as it stands after `command`.
    fn pause(&mut self, kind: EventKind, command: CommandId) -> Label {
        let (label, event, record) = (self.code.cold_label(), self.event, self.on_event);
        self.code.aside(label, |code| {
            code.set(event.command, command);
            pause(code, kind, event, record);
        });
        label
    }

    fn slot(&mut self, slot: usize) -> Operand {
        self.code.load(context(slot), 4, true)
    }

    fn set_slot(&mut self, slot: usize, value: impl Into<Operand>) {
        self.code.store(context(slot), 4, value);
    }

    /// Reads a table in the context.
    fn entry(&mut self, table: usize, index: Operand) -> Operand {
        let address = self.code.index(context(table), index, 4);
        self.code.load(address, 4, true)
    }

    fn set_entry(&mut self, table: usize, index: Operand, value: impl Into<Operand>) {
        let address = self.code.index(context(table), index, 4);
        self.code.store(address, 4, value);
    }

    /// An address in the state that names refer to.
    fn at(&self, base: impl Into<Operand>, offset: u32) -> Address {
        Address { memory: self.env.memory, base: base.into(), offset }
    }
}

fn context(slot: usize) -> Address {
    Address { memory: Memory::Context, base: 0.into(), offset: 4 * slot as u32 }
}

/// Emits the successor and records an event about it, for the command already in `event`.
fn pause(code: &mut Builder, kind: EventKind, event: EventRegisters, record: Label) {
    code.set(event.kind, kind as i32);
    code.set(event.bound, 0);
    code.push(Op::Emitted(event.value));
    code.push(Op::Emit);
    code.jump(record);
}
