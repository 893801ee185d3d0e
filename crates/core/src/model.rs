//! The seam between languages and explicit-state engines.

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
}

/// Where a [`Model`] puts what it finds.
#[derive(Debug, Default)]
pub struct Successors {
    /// The targets of the edges.
    pub states: StateList,
    /// What went wrong in the expanded state, or on the way out of it.
    pub faults: Vec<Fault>,
}

impl Successors {
    /// Empties both lists.
    #[inline]
    pub fn clear(&mut self) {
        self.states.clear();
        self.faults.clear();
    }
}

/// A failure of a safety property.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fault {
    /// The property that fails.
    pub kind: FaultKind,
    /// The model's own number for the statement that fails.
    pub site: u32,
}

/// The safety properties that every model has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FaultKind {
    /// An assertion is false. The run goes on.
    Assertion,
    /// Nothing can move, though something should.
    Deadlock,
    /// A step has no meaning, so what would follow it is never searched.
    RuntimeError,
}

impl FaultKind {
    /// Every kind, in the order of reports.
    pub const ALL: [Self; 3] = [Self::Assertion, Self::Deadlock, Self::RuntimeError];

    /// The name of the property that forbids this kind.
    pub fn property(self) -> &'static str {
        match self {
            Self::Assertion => "assertions",
            Self::Deadlock => "deadlock",
            Self::RuntimeError => "runtime-errors",
        }
    }

    /// What it means for that property to hold.
    pub fn absence(self) -> &'static str {
        match self {
            Self::Assertion => "no assertion can fail",
            Self::Deadlock => "no run gets stuck short of a valid end",
            Self::RuntimeError => "no step can go wrong",
        }
    }
}
