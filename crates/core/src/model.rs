//! The seam between languages and explicit-state engines.

use serde::{Deserialize, Serialize};

use crate::{Budget, StateList};

/// A transition system. It is pure: a state always has the same successors, in the same order.
pub trait Model: Sync {
    /// One thread's working memory.
    type Scratch: Send;

    /// Makes working memory. An expansion that takes long gives up once `budget` is spent, so
    /// callers check the budget before they trust that they have seen everything.
    fn scratch(&self, budget: &Budget) -> Self::Scratch;

    /// Appends the initial states to `out`.
    fn initial(&self, scratch: &mut Self::Scratch, out: &mut Successors);

    /// Appends the successors of `state` to `out`, one for each edge.
    fn expand(&self, state: &[u64], scratch: &mut Self::Scratch, out: &mut Successors);

    /// The atoms that are true in `state`, one bit each, or the error that evaluating them meets.
    fn letter(&self, _state: &[u64], _scratch: &mut Self::Scratch) -> Result<u64, Fault> {
        Ok(0)
    }

    /// What one thread has noted on its way, such as which statements have run. Two such lists are
    /// merged by taking the greater number in each place.
    fn notes(&self, _scratch: &Self::Scratch) -> Vec<i32> {
        Vec::new()
    }
}

/// Where a [`Model`] puts what it finds.
#[derive(Debug, Default)]
pub struct Successors {
    /// The targets of the edges.
    pub states: StateList,
    /// One for each edge, or none at all. A model gives them where fairness is to be judged.
    pub labels: Vec<Label>,
    /// What went wrong in the expanded state, or on the way out of it.
    pub faults: Vec<Fault>,
}

impl Successors {
    /// Empties the lists.
    #[inline]
    pub fn clear(&mut self) {
        self.states.clear();
        self.labels.clear();
        self.faults.clear();
    }

    /// Whether a run-time error is among the faults.
    #[inline]
    pub fn has_error(&self) -> bool {
        self.faults.iter().any(|fault| fault.kind == FaultKind::RuntimeError)
    }
}

/// What an edge means for infinite runs. An edge with several partners is given once for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Label {
    /// The process that takes it. A process is *enabled* where it is the actor of some edge.
    pub actor: u8,
    /// Another process that moves in it.
    pub partner: u8,
    /// Belongs to the product with an automaton. Models leave it zero.
    pub class: u16,
}

impl Label {
    /// Stands for no process.
    pub const NOBODY: u8 = u8::MAX;
    /// The label of an edge that no process takes.
    pub const IDLE: Self = Self { actor: Self::NOBODY, partner: Self::NOBODY, class: 0 };
}

/// A run of a [`Model`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Path {
    /// From an initial state on. Empty for what goes wrong before there is one.
    pub states: StateList,
    /// The labels of its last edges, if those lead round to where they began and repeat for ever.
    /// A state with no successor repeats by an edge of its own.
    pub cycle: Vec<Label>,
}

/// A failure of a safety property.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Fault {
    /// The property that fails.
    pub kind: FaultKind,
    /// The model's own number for the statement that fails.
    pub site: u32,
}

/// The ways in which a finite run can fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum FaultKind {
    /// An assertion is false. The run goes on.
    Assertion,
    /// Nothing can move, though something should.
    Deadlock,
    /// A step has no meaning, so what would follow it is never searched.
    RuntimeError,
    /// The run so far breaks a temporal property, whatever follows.
    Claim,
}

impl FaultKind {
    /// Those that every model is checked for, in the order of reports.
    pub const SAFETY: [Self; 3] = [Self::Assertion, Self::Deadlock, Self::RuntimeError];

    /// The name of the property that forbids this kind.
    pub fn property(self) -> &'static str {
        match self {
            Self::Assertion => "assertions",
            Self::Deadlock => "deadlock",
            Self::RuntimeError => "runtime-errors",
            Self::Claim => "claim",
        }
    }

    /// What it means for that property to hold.
    pub fn absence(self) -> &'static str {
        match self {
            Self::Assertion => "no assertion can fail",
            Self::Deadlock => "no run gets stuck short of a valid end",
            Self::RuntimeError => "no step can go wrong",
            Self::Claim => "no run breaks it",
        }
    }
}
