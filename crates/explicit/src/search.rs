//! What a search looks for, and what it finds.

use everyrun_core::{Budget, Cause, Fault, FaultKind, Model, Path, Stats};

use crate::bitstate;
use crate::components::Acceptance;
use crate::exhaustive::exhaust;
use crate::path::Parents;
use crate::probe::{Probes, Probing};
use crate::store::{Id, Store};

/// What to look for.
#[derive(Clone, Debug)]
pub struct Goal {
    pub(crate) kinds: Vec<FaultKind>,
    pub(crate) extent: Extent,
    pub(crate) cycles: Option<Acceptance>,
}

impl Goal {
    /// Faults of these kinds. Others are passed over.
    pub fn faults(kinds: &[FaultKind], extent: Extent) -> Self {
        Self { kinds: kinds.to_vec(), extent, cycles: None }
    }
}

/// How many faults a search is after.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// It stops at the first.
    First,
    /// It visits every state, and finds each different fault once.
    EachFault,
    /// It visits every state, and finds each fault in each state that has it.
    EachState,
}

/// How states are remembered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// Whole.
    Exact,
    /// As a few bits each, so that some are missed and nothing is proved.
    Bitstate,
}

/// What a search may use.
#[derive(Clone, Copy, Debug)]
pub struct Means<'a> {
    /// Its time and memory.
    pub budget: &'a Budget,
    /// How it remembers states.
    pub storage: Storage,
    /// It ends with [`Cause::Bound`] rather than follow many more edges than this.
    pub effort: u64,
}

impl<'a> Means<'a> {
    /// For an exact search that only its budget limits.
    pub fn exact(budget: &'a Budget) -> Self {
        Self { budget, storage: Storage::Exact, effort: u64::MAX }
    }
}

/// A run that was looked for.
#[derive(Clone, Debug)]
pub struct Finding {
    /// What goes wrong in its last state, or on the way out of that.
    pub fault: Option<Fault>,
    /// The run.
    pub path: Path,
    /// Whether no shorter path leads to this fault.
    pub shortest: bool,
}

/// The result of a search.
pub struct Search {
    /// Why some states were not visited, if that may be so.
    pub cut: Option<Cause>,
    /// How much was searched.
    pub stats: Stats,
    /// For a bitstate search, an estimate of the share of the states met that were seen to be new.
    pub coverage: Option<f64>,
    /// The faults that a breadth-first search found, nearest first, and the means to reach them.
    pub(crate) faults: Vec<(Fault, Id)>,
    pub(crate) paths: Option<(Store, Parents)>,
    pub(crate) others: Vec<Finding>,
}

impl Search {
    /// Searches `model`.
    pub fn run<M: Model>(model: &M, goal: &Goal, Means { budget, storage, effort }: Means) -> Self {
        match storage {
            Storage::Bitstate => {
                bitstate::search(model, goal, effort, budget).unwrap_or_else(Self::cut_short)
            }
            Storage::Exact => {
                let mut probes =
                    (goal.extent == Extent::First).then(|| Probes::new(model, goal, budget));
                exhaust(
                    model,
                    goal,
                    effort,
                    budget,
                    probes.as_mut().map(|it| it as &mut dyn Probing),
                )
            }
        }
    }

    pub(crate) fn cut_short(cause: Cause) -> Self {
        Self {
            cut: Some(cause),
            stats: Stats::default(),
            coverage: None,
            faults: Vec::new(),
            paths: None,
            others: Vec::new(),
        }
    }

    /// What was found, nearest first. In an exact search, the order and the paths never vary.
    pub fn findings(&self) -> impl Iterator<Item = Finding> {
        let faults = self.faults.iter().map(|&(fault, id)| {
            let paths = self.paths.as_ref().filter(|_| id != 0);
            let states =
                paths.map(|(store, parents)| store.list(parents.ids(id))).unwrap_or_default();
            Finding { fault: Some(fault), path: Path { states, cycle: Vec::new() }, shortest: true }
        });
        faults.chain(self.others.iter().cloned())
    }

    /// Works out every path, and frees the states.
    pub fn shrink(&mut self) {
        self.others = self.findings().collect();
        (self.faults, self.paths) = (Vec::new(), None);
    }
}
