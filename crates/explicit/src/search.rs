//! What a search looks for, and what it finds.

use everyrun_core::{Budget, Cause, Fault, FaultKind, Journal, Model, Path, Share, Stats};
use serde::{Deserialize, Serialize};

use crate::bitstate;
use crate::components::Acceptance;
use crate::exhaustive::exhaust;
use crate::partition::{Partition, Partitioning};
use crate::path::Parents;
use crate::probe::{Probes, Probing};
use crate::store::Store;
use crate::team::{Node, Team};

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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
#[derive(Clone, Copy)]
pub struct Means<'a> {
    /// Its time and memory.
    pub budget: &'a Budget,
    /// How it remembers states.
    pub storage: Storage,
    /// It ends with [`Cause::Bound`] rather than follow many more edges than this.
    pub effort: u64,
    /// Who searches. A bitstate search must be alone.
    pub team: &'a Team<'a>,
    /// How they share the states.
    pub partitioning: Partitioning,
    /// Where an exact search is saved and resumed from. Only the leader has one.
    pub journal: Option<&'a dyn Journal>,
}

impl<'a> Means<'a> {
    /// For an exact search on this machine, which only its budget limits.
    pub fn exact(budget: &'a Budget) -> Self {
        Self {
            budget,
            storage: Storage::Exact,
            effort: u64::MAX,
            team: Team::alone(),
            partitioning: Partitioning::Hash,
            journal: None,
        }
    }
}

/// A run that was looked for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    /// What goes wrong in its last state, or on the way out of that.
    pub fault: Option<Fault>,
    /// The run.
    pub path: Path,
    /// Whether no shorter path leads to this fault.
    pub shortest: bool,
}

/// The result of a search. In a team, only the leader's has the paths. It can be saved once it has
/// been [shrunk](Self::shrink).
#[derive(Serialize, Deserialize)]
pub struct Search {
    /// Why some states were not visited, if that may be so.
    pub cut: Option<Cause>,
    /// How much was searched.
    pub stats: Stats,
    /// Each owner's part of that, if there was a team.
    #[serde(skip)]
    pub shares: Vec<Share>,
    /// What the model [noted](Model::notes).
    pub notes: Vec<i32>,
    /// For a bitstate search, an estimate of the share of the states met that were seen to be new.
    pub coverage: Option<f64>,
    /// The faults that a breadth-first search found, nearest first, and the means to reach them.
    #[serde(skip)]
    pub(crate) faults: Vec<(Fault, Node)>,
    #[serde(skip)]
    pub(crate) paths: Option<(Store, Parents)>,
    pub(crate) others: Vec<Finding>,
}

impl Search {
    /// Searches `model`.
    pub fn run<M: Model>(model: &M, goal: &Goal, means: Means) -> Self {
        Self::run_with(model, goal, means, None)
    }

    pub(crate) fn run_with<M: Model>(
        model: &M,
        goal: &Goal,
        means: Means,
        partition: Option<Partition>,
    ) -> Self {
        let Means { budget, effort, team, .. } = means;
        if means.storage == Storage::Bitstate {
            return bitstate::search(model, goal, effort, budget).unwrap_or_else(Self::cut_short);
        }
        // A probe must be able to expand any state.
        let has_probes = goal.extent == Extent::First
            && team.leads()
            && (team.is_alone() || partition.is_none());
        let mut probes = has_probes.then(|| Probes::new(model, goal, budget));
        exhaust(model, goal, means, partition, probes.as_mut().map(|it| it as &mut dyn Probing))
    }

    /// With nothing searched.
    pub fn cut_short(cause: Cause) -> Self {
        Self {
            cut: Some(cause),
            stats: Stats::default(),
            shares: Vec::new(),
            notes: Vec::new(),
            coverage: None,
            faults: Vec::new(),
            paths: None,
            others: Vec::new(),
        }
    }

    /// What was found, nearest first. In an exact search, the order and the paths never vary.
    pub fn findings(&self) -> impl Iterator<Item = Finding> {
        let faults = self.faults.iter().zip(self.paths.iter().cycle()).map(
            |(&(fault, node), (store, parents))| {
                let states = store.list(parents.nodes(node).map(|it| it.id));
                Finding {
                    fault: Some(fault),
                    path: Path { states, cycle: Vec::new() },
                    shortest: true,
                }
            },
        );
        faults.chain(self.others.iter().cloned())
    }

    /// Works out every path, and frees the states.
    pub fn shrink(&mut self) {
        self.others = self.findings().collect();
        (self.faults, self.paths) = (Vec::new(), None);
    }
}
