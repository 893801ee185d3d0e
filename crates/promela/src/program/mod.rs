//! A model as guarded commands, with every name resolved and every variable placed.

mod access;
mod channel;
mod data;
mod expr;

pub use channel::{Channel, ChannelType};
pub use data::{Field, Record, Scalar, ScalarKind, Type, Variable};
pub use expr::{Expr, Index, Pattern, Place, Poll};

use everyrun_promela_syntax::Span;
use everyrun_promela_syntax::ast::ClaimKind;
use serde::{Deserialize, Serialize};

/// An index into [`Program::variables`].
pub type VariableId = usize;
/// An index into [`Program::proctypes`].
pub type ProctypeId = usize;
/// An index into [`Program::commands`].
pub type CommandId = usize;
/// An index into [`Proctype::locations`], and the value of a program counter.
pub type LocationId = usize;

/// Where things lie in a state, in bytes.
///
/// A state is its length, `_last`, the globals, one frame for each process in the order of their
/// pids, and at least one zero byte. Bytes that hold nothing are zero, which makes states canonical.
pub mod layout {
    /// The process that moved last.
    pub const LAST: u32 = 4;
    /// The first global.
    pub const GLOBALS: u32 = 5;
    /// In a frame: one more than the index of its proctype.
    pub const PROCTYPE: u32 = 0;
    /// In a frame: the program counter, in two bytes.
    pub const PC: u32 = 1;
    /// In a frame: the priority.
    pub const PRIORITY: u32 = 3;
    /// In a frame: the first local.
    pub const LOCALS: u32 = 4;

    /// The words in a state whose last frame ends at `end`.
    pub fn words(end: u32) -> usize {
        (end / 8 + 1).max(crate::code::LEAST_STATE / 8) as usize
    }
}

/// A whole model.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Program {
    pub variables: Vec<Variable>,
    pub records: Vec<Record>,
    pub channel_types: Vec<ChannelType>,
    /// The constants of each `mtype` subtype, in the order of their values from 1.
    pub mtypes: Vec<Vec<String>>,
    pub globals: Storage,
    /// Processes and claims, in the order of the text.
    pub proctypes: Vec<Proctype>,
    pub commands: Vec<Command>,
    /// For each remote reference to a label, the location that it means. A label that no process
    /// can rest at has none.
    pub labels: Vec<Option<LocationId>>,
    pub uses: Features,
    /// The `xr` and `xs` declarations.
    pub promises: Vec<Promise>,
    /// What this copy of the program has been fitted with, for one search.
    pub instruments: Instruments,
}

/// An `xr` or an `xs`: that no other process receives from a channel, or sends on it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Promise {
    pub proctype: ProctypeId,
    pub channel: Place,
    pub sends: bool,
    pub span: Span,
}

/// What a search wants to know of a program, besides its states.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Instruments {
    /// The conditions that make up a state's letter.
    pub atoms: Vec<CommandId>,
    /// The claim or `trace` block that runs with the processes, and its frame among the globals.
    pub watched: Option<(ProctypeId, u32)>,
    /// Bytes among the globals in which a step leaves one more than its actor's pid, and then a bit
    /// for each process that receives a rendezvous in it. They are zero in stored states.
    pub movers: Option<std::ops::Range<u32>>,
    /// Whether to note each command that runs, and each promise that is broken.
    pub notes: bool,
}

/// Where a `trace` or `notrace` block is after an event that it does not expect.
pub const MISMATCH: i32 = 0xffff;

/// Features that cost time or state, and so exist only in models that use them.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Features {
    pub last: bool,
    pub priorities: bool,
    pub provided: bool,
    pub timeout: bool,
    /// `enabled` or `pc_value`.
    pub process_queries: bool,
}

/// The variables and channels of the globals or of one frame.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Storage {
    /// The offset at which they end.
    pub size: u32,
    pub variables: Vec<VariableId>,
    /// In the order of their ids.
    pub channels: Vec<Channel>,
    /// Assignments that run when the storage is created.
    pub initializers: Vec<CommandId>,
}

/// A process type, or a claim.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proctype {
    pub name: String,
    pub span: Span,
    pub claim: Option<ClaimKind>,
    /// How many instances start with the model.
    pub active: u32,
    /// The priority of those instances.
    pub priority: u8,
    /// Whether a choice between enabled options is an error.
    pub deterministic: bool,
    /// A condition on every step.
    pub provided: Option<CommandId>,
    /// One for each scalar among the parameters.
    pub parameters: Vec<Place>,
    pub frame: Storage,
    /// Bytes that are zeroed once a new process is initialized, since they will never be read.
    pub resets: Vec<Extent>,
    /// A process starts at location 0.
    pub locations: Vec<Location>,
    /// Statements that no location leads to.
    pub stranded: Vec<CommandId>,
}

impl Proctype {
    /// Its initializers, its `provided` clause and its statements. One may come several times.
    pub fn commands(&self) -> impl Iterator<Item = CommandId> {
        let statements = self.locations.iter().flat_map(Location::commands);
        self.frame.initializers.iter().copied().chain(self.provided).chain(statements)
    }
}

/// A value of the program counter.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Location {
    /// The ways out, in the order that `else` and `unless` refer to.
    pub options: Vec<Choice>,
    pub labels: Labels,
    /// Whether it lies inside a `d_step`, where blocking is an error.
    pub in_d_step: bool,
    /// What `pc_value` gives.
    pub number: u32,
}

impl Location {
    /// Every command that can start here.
    pub fn commands(&self) -> impl Iterator<Item = CommandId> {
        self.options.iter().flat_map(|option| option.commands.iter().copied())
    }
}

/// One way out of a location.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Choice {
    /// The first that is enabled runs. Only a `d_step` has several.
    pub commands: Vec<CommandId>,
    /// Whether this and all later options give way to an enabled earlier one, which is an escape.
    pub below_escape: bool,
}

/// The labels that have a meaning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Labels {
    pub end: bool,
    pub accept: bool,
    pub progress: bool,
}

impl std::ops::BitOrAssign for Labels {
    fn bitor_assign(&mut self, other: Self) {
        self.end |= other.end;
        self.accept |= other.accept;
        self.progress |= other.progress;
    }
}

/// A guarded command: one basic statement and where it leads.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Command {
    pub action: Action,
    /// A process that it starts, before the action has its effect.
    pub spawn: Option<Spawn>,
    /// Bytes that it zeroes afterwards, because their values can no longer matter.
    pub resets: Vec<Extent>,
    pub target: LocationId,
    /// Whether the process keeps control at the target, as in an `atomic` or a `d_step`.
    pub continues: bool,
    pub in_d_step: bool,
    /// Whether the target is inside a `d_step`, so that the step is not over.
    pub mid_step: bool,
    pub span: Span,
    /// How to show it, when it has no text of its own.
    pub text: Option<String>,
    /// Whether it only passes a closing `fi` or `od`, which traces do not show.
    pub silent: bool,
}

impl Command {
    /// A command that has yet to be given its place in the control flow.
    pub fn new(action: Action, span: Span) -> Self {
        Self {
            action,
            spawn: None,
            resets: Vec::new(),
            target: 0,
            continues: false,
            in_d_step: false,
            mid_step: false,
            span,
            text: None,
            silent: false,
        }
    }
}

/// Part of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Extent {
    pub variable: VariableId,
    /// From the start of the variable.
    pub offset: u32,
    pub size: u32,
}

/// What a command waits for and does.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Action {
    /// Waits until the expression is not zero.
    Condition(Expr),
    /// Enabled when no earlier option is.
    Else,
    /// Each in turn. Without a place, the value is only evaluated.
    Assign(Vec<(Option<Place>, Expr)>),
    Send {
        channel: Place,
        values: Vec<Expr>,
        sorted: bool,
    },
    Receive {
        poll: Poll,
        keep: bool,
    },
    Assert(Expr),
    /// Each argument comes with the `mtype` subtype that `%e` takes its name from.
    Print {
        format: String,
        arguments: Vec<(Expr, usize)>,
    },
    SetPriority {
        process: Expr,
        priority: Expr,
    },
    /// Removes the process, once it is the youngest.
    Exit,
}

impl Action {
    /// Always enabled, with no effect.
    pub const SKIP: Self = Self::Assign(Vec::new());

    /// Whether it is enabled in every state.
    pub fn never_blocks(&self) -> bool {
        match self {
            Self::Condition(Expr::Constant(value)) => *value != 0,
            Self::Condition(Expr::NewPid) => true,
            Self::Assign(_) | Self::Assert(_) | Self::Print { .. } | Self::SetPriority { .. } => {
                true
            }
            _ => false,
        }
    }

    /// The channel that it sends on or receives from.
    pub fn channel(&self) -> Option<&Place> {
        match self {
            Self::Send { channel, .. } | Self::Receive { poll: Poll { channel, .. }, .. } => {
                Some(channel)
            }
            _ => None,
        }
    }
}

/// A `run`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Spawn {
    pub proctype: ProctypeId,
    /// One for each of [`Proctype::parameters`].
    pub arguments: Vec<Expr>,
    pub priority: u8,
}

impl Program {
    /// The proctypes that can run, which leaves out the claims.
    pub fn processes(&self) -> impl Iterator<Item = (ProctypeId, &Proctype)> {
        self.proctypes.iter().enumerate().filter(|(_, proctype)| proctype.claim.is_none())
    }

    /// The watched claim, if it is a never claim (or else a `trace` block) as `never` says.
    pub fn watched(&self, never: bool) -> Option<(ProctypeId, u32)> {
        self.instruments
            .watched
            .filter(|&(id, _)| (self.proctypes[id].claim == Some(ClaimKind::Never)) == never)
    }

    /// Clears what a step has left in [`Instruments::movers`].
    #[inline]
    pub fn clear_movers(&self, state: &mut [u64]) {
        if let Some(movers) = &self.instruments.movers {
            bytemuck::cast_slice_mut(state)[movers.start as usize..movers.end as usize].fill(0u8);
        }
    }

    /// The commands that look at the processes from outside: the atoms, and the watched claim's.
    pub fn observers(&self) -> impl Iterator<Item = CommandId> {
        let watched =
            self.instruments.watched.iter().flat_map(|&(id, _)| self.proctypes[id].commands());
        self.instruments.atoms.iter().copied().chain(watched)
    }

    /// Whether an observer evaluates an expression that satisfies `test`.
    pub fn observes(&self, test: impl Fn(&Expr) -> bool) -> bool {
        self.observers().any(|id| self.commands[id].mentions(&test))
    }

    /// Whether some option of `location` is enabled in every state.
    pub fn never_blocks(&self, location: &Location) -> bool {
        location.commands().any(|id| {
            let action = &self.commands[id].action;
            action.never_blocks() || matches!(action, Action::Else)
        })
    }

    /// Whether a process can lose control inside an `atomic` though its next statement is enabled.
    pub fn can_be_preempted(&self, proctype: &Proctype) -> bool {
        self.uses.priorities || proctype.provided.is_some()
    }
}
