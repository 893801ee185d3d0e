//! What routines and the scheduler tell each other.

use everyrun_core::{Fault, FaultKind};

use crate::program::{CommandId, Program};

/// Indices into the context, an array of 32-bit words.
pub mod slot {
    /// Whether `timeout` is true.
    pub const TIMEOUT: usize = 0;
    /// Whether an earlier option of this location has fired.
    pub const FIRED: usize = 1;
    pub const PROCESSES: usize = 2;
    pub const CHANNELS: usize = 3;
    /// The offset at which the last frame ends.
    pub const END: usize = 4;
    /// The channel of the rendezvous on offer.
    pub const OFFER_CHANNEL: usize = 5;
    /// The command that offers it.
    pub const OFFER_COMMAND: usize = 6;
    /// The offset of the sender's frame.
    pub const OFFER_FRAME: usize = 7;
    /// Where the sender goes if the offer is accepted.
    pub const OFFER_TARGET: usize = 8;
    /// The value of an expression that was evaluated on its own.
    pub const RESULT: usize = 9;
    /// How many events the routine has recorded.
    pub const EVENT_COUNT: usize = 10;
    /// The values of [`crate::program::Expr`]s of the same names, where those are observed.
    pub const NON_PROGRESS: usize = 11;
    pub const ACCEPTING: usize = 12;
    pub const HALTED: usize = 13;
    /// The sender's pid.
    pub const OFFER_PID: usize = 14;
    /// The atoms that are true, in two words.
    pub const LETTER: usize = 15;
    /// By pid: the offset of the frame. Entries past the last process mean nothing.
    pub const FRAMES: usize = 17;
    /// By proctype: the offset of its oldest process's frame, or zero.
    pub const OLDEST: usize = FRAMES + 256;
    /// By id: the offset of the channel. Entries past the last channel mean nothing.
    pub const CHANNEL_OFFSETS: usize = OLDEST + 256;
    /// By id: the type of the channel.
    pub const CHANNEL_TYPES: usize = CHANNEL_OFFSETS + 256;
    /// By pid: 1 if the process can move, 0 if not, and -1 while that is being worked out.
    pub const ENABLED: usize = CHANNEL_TYPES + 256;
    /// By pid: `pc_value`.
    pub const PC_VALUES: usize = ENABLED + 256;
    /// The fields of the rendezvous on offer. The notes follow them, and then the events.
    pub const MESSAGE: usize = PC_VALUES + 256;
}

/// The index in the context of the first event.
pub fn events_start(program: &Program) -> usize {
    let notes = program.commands.len() + program.promises.len();
    notes_start(program) + if program.instruments.notes { notes } else { 0 }
}

/// The index of a word for each command, which is set when it runs, and then of one for each
/// promise, which is one more than a command that has broken it.
pub fn notes_start(program: &Program) -> usize {
    slot::MESSAGE + program.channel_types.iter().map(|ty| ty.fields.len()).max().unwrap_or(0)
}

/// Bits of a routine's result.
pub mod status {
    /// Some option of the location has run, or failed with an error.
    pub const FIRED: u32 = 1;
    /// The routine recorded events.
    pub const EVENTS: u32 = 2;
    /// The last option offers a rendezvous.
    pub const OFFER: u32 = 4;
    /// The location has more options, in the next routine.
    pub const MORE: u32 = 8;
}

/// Something that the scheduler must see to. A routine records at most one for each option.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Event {
    pub kind: EventKind,
    pub command: CommandId,
    /// For an error, the offending value. Otherwise the position, among the words that the routine
    /// emitted, of the successor that is not finished.
    pub value: i32,
    /// For an error, what the value was held against.
    pub bound: i32,
}

impl Event {
    /// The words of an event in the context: kind, command, value and bound.
    pub const WORDS: usize = 4;

    pub fn decode(words: &[i32]) -> Self {
        let (kind, command) = (EventKind::ALL[words[0] as usize], words[1] as usize);
        Self { kind, command, value: words[2], bound: words[3] }
    }

    /// The fault that it is, if any. The site tells one failing statement from another.
    pub fn fault(self) -> Option<Fault> {
        let kind = match self.kind {
            EventKind::Paused => return None,
            EventKind::AssertionFailed => FaultKind::Assertion,
            _ => FaultKind::RuntimeError,
        };
        // Where a loop with no end is noticed is an accident.
        let command = if self.kind == EventKind::EndlessSequence { 0 } else { self.command };
        Some(Fault { kind, site: (command * EventKind::ALL.len() + self.kind as usize) as u32 })
    }

    /// The command that a fault was laid to, if it has one.
    pub fn command_of(Fault { kind, site }: Fault) -> Option<CommandId> {
        let (command, event) =
            (site as usize / EventKind::ALL.len(), site as usize % EventKind::ALL.len());
        (kind != FaultKind::Deadlock && event != EventKind::EndlessSequence as usize)
            .then_some(command)
    }

    /// An error that the scheduler itself finds.
    pub fn error(kind: EventKind, command: CommandId) -> Self {
        Self { kind, command, ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EventKind {
    /// The command has run, and the routine stops short of what follows it.
    #[default]
    Paused,
    /// The same, and it was an assertion that failed.
    AssertionFailed,
    IndexOutOfRange,
    DivisionByZero,
    NoSuchChannel,
    WrongFieldCount,
    PolledRendezvous,
    RendezvousInDStep,
    TooManyProcesses,
    TooManyChannels,
    PriorityOutOfRange,
    CircularEnabled,
    NotDeterministic,
    BlockedInDStep,
    EndlessSequence,
}

impl EventKind {
    /// In the order of their codes.
    const ALL: [Self; 15] = [
        Self::Paused,
        Self::AssertionFailed,
        Self::IndexOutOfRange,
        Self::DivisionByZero,
        Self::NoSuchChannel,
        Self::WrongFieldCount,
        Self::PolledRendezvous,
        Self::RendezvousInDStep,
        Self::TooManyProcesses,
        Self::TooManyChannels,
        Self::PriorityOutOfRange,
        Self::CircularEnabled,
        Self::NotDeterministic,
        Self::BlockedInDStep,
        Self::EndlessSequence,
    ];

    /// Whether the step has no successor.
    pub fn is_error(self) -> bool {
        !matches!(self, Self::Paused | Self::AssertionFailed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_decodes_from_its_code() {
        for kind in EventKind::ALL {
            assert_eq!(Event::decode(&[kind as i32, 0, 0, 0]).kind, kind);
        }
    }
}
