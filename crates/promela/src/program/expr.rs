//! Expressions. None has a side effect: a `run` is lifted into its command.

use everyrun_promela_syntax::ast::{BinaryOp, ChannelQuery, ProcessQuery, UnaryOp};
use serde::{Deserialize, Serialize};

use super::{ProctypeId, Scalar, VariableId};

/// An expression over 32-bit integers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Expr {
    Constant(i32),
    Load(Place),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    Conditional(Box<[Expr; 3]>),
    Channel(ChannelQuery, Place),
    Poll(Box<Poll>),
    Process(ProcessQuery, Box<Expr>),
    /// Whether a process is at the location of `Program::labels[label]`. Without a pid, it is the
    /// oldest process of its type.
    At {
        proctype: ProctypeId,
        pid: Option<Box<Expr>>,
        label: usize,
    },
    /// A local of another process, or zero if there is no such process.
    Remote {
        proctype: ProctypeId,
        pid: Option<Box<Expr>>,
        place: Place,
    },
    Pid,
    /// The value of a `run`.
    NewPid,
    /// The id of the n-th channel in the frame being created.
    NewChannel(u32),
    ProcessCount,
    Last,
    Timeout,
    /// Whether no process is at a `progress` label.
    NonProgress,
    /// Whether some process is at an `accept` label.
    Accepting,
    /// Whether no process can move, even by `timeout`.
    Halted,
    /// The location of the claim or `trace` block that is being watched.
    Watched,
}

/// A scalar in a variable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub variable: VariableId,
    /// From the start of the variable, with every index at zero.
    pub offset: u32,
    /// The indices that are not known to be constant and in range.
    pub indices: Vec<Index>,
    pub scalar: Scalar,
}

/// An index that is computed and checked at run time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Index {
    pub value: Expr,
    pub stride: u32,
    pub length: u32,
}

/// The test that a receive or a poll makes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Poll {
    pub channel: Place,
    pub patterns: Vec<Pattern>,
    /// Whether any message may match, and not just the first.
    pub random: bool,
}

/// One field of a [`Poll`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Pattern {
    Match(Expr),
    /// Only in a receive.
    Store(Place),
    Ignore,
}

impl Expr {
    pub fn binary(op: BinaryOp, left: Self, right: Self) -> Self {
        Self::Binary(op, Box::new(left), Box::new(right))
    }

    /// Calls `visit` on this expression and then on all inside it, indices included.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        match self {
            Self::Load(place) | Self::Channel(_, place) => place.walk(visit),
            Self::Unary(_, operand) | Self::Process(_, operand) => operand.walk(visit),
            Self::Binary(_, left, right) => {
                left.walk(visit);
                right.walk(visit);
            }
            Self::Conditional(parts) => parts.iter().for_each(|part| part.walk(visit)),
            Self::Poll(poll) => poll.walk(visit),
            Self::At { pid, .. } => pid.iter().for_each(|pid| pid.walk(visit)),
            Self::Remote { pid, place, .. } => {
                pid.iter().for_each(|pid| pid.walk(visit));
                place.walk(visit);
            }
            Self::Constant(_)
            | Self::Pid
            | Self::NewPid
            | Self::NewChannel(_)
            | Self::ProcessCount
            | Self::Last
            | Self::Timeout
            | Self::NonProgress
            | Self::Accepting
            | Self::Halted
            | Self::Watched => {}
        }
    }

    /// Whether it or any expression inside it satisfies `test`.
    pub fn mentions(&self, mut test: impl FnMut(&Self) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |expr| found |= test(expr));
        found
    }

    /// Whether evaluating it, leaving aside the expressions inside it, can be a run-time error.
    pub fn is_risky(&self) -> bool {
        match self {
            Self::Binary(BinaryOp::Divide | BinaryOp::Remainder, _, divisor) => {
                !matches!(**divisor, Self::Constant(value) if value != 0)
            }
            Self::Channel(..) | Self::Poll(_) | Self::Process(..) => true,
            _ => self.place().is_some_and(|place| !place.indices.is_empty()),
        }
    }

    /// The place that this expression itself reads, leaving aside those inside it.
    pub fn place(&self) -> Option<&Place> {
        match self {
            Self::Load(place) | Self::Channel(_, place) | Self::Remote { place, .. } => Some(place),
            Self::Poll(poll) => Some(&poll.channel),
            _ => None,
        }
    }
}

impl Place {
    /// Walks its indices.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        self.indices.iter().for_each(|index| index.value.walk(visit));
    }

    /// Every offset in the variable that it can mean.
    pub fn offsets(&self) -> impl Iterator<Item = u32> {
        let count: u32 = self.indices.iter().map(|index| index.length).product();
        (0..count).map(move |mut rest| {
            self.indices.iter().fold(self.offset, |offset, index| {
                let value = rest % index.length;
                rest /= index.length;
                offset + value * index.stride
            })
        })
    }
}

impl Poll {
    /// Walks every expression in it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        self.channel.walk(visit);
        for pattern in &self.patterns {
            match pattern {
                Pattern::Match(value) => value.walk(visit),
                Pattern::Store(place) => place.walk(visit),
                Pattern::Ignore => {}
            }
        }
    }
}
