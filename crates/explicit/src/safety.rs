//! The search for faults.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use everyrun_core::{Budget, Cause, Fault, FaultKind, Lease, Model, StateList, Stats, Successors};

use crate::bfs::{Bfs, Observer};
use crate::path::Parents;
use crate::probe::Probes;
use crate::store::{Id, Store};

/// After a probe has found a fault, the transitions that are always spent on finding a shorter way.
const PATIENCE: u64 = 2_000_000;

/// What to look for.
#[derive(Clone, Debug)]
pub struct SafetyGoal {
    /// The faults that count. Others are passed over.
    pub kinds: Vec<FaultKind>,
    /// How many are wanted.
    pub extent: Extent,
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

/// A fault and the way to it.
#[derive(Clone, Debug)]
pub struct Finding {
    /// What goes wrong.
    pub fault: Fault,
    /// From an initial state to the one that has the fault. Empty if there is no initial state.
    pub path: StateList,
    /// Whether no shorter path leads to this fault.
    pub shortest: bool,
}

/// The result of a search for faults.
pub struct Safety {
    /// Why some states were not visited, if that is so.
    pub cut: Option<Cause>,
    /// How much was searched.
    pub stats: Stats,
    /// What the breadth-first search found, nearest first, and the means to reach it.
    found: Vec<(Fault, Id)>,
    paths: Option<(Store, Parents)>,
    probed: Option<Finding>,
}

/// One thread's record of the faults in the current level.
struct Collector<'a> {
    goal: &'a SafetyGoal,
    stopping: &'a AtomicBool,
    lease: &'a Lease,
    /// The least state with each fault, or with [`Extent::EachState`] all of them.
    least: BTreeMap<Fault, (Vec<u64>, Id)>,
    all: Vec<(Fault, (Vec<u64>, Id))>,
}

impl Observer for Collector<'_> {
    #[inline(always)]
    fn expanded(
        &mut self,
        id: Id,
        state: &[u64],
        out: &mut Successors,
        start: usize,
    ) -> Result<(), Cause> {
        for &fault in out.faults.iter().filter(|fault| self.goal.kinds.contains(&fault.kind)) {
            if self.goal.extent == Extent::EachState {
                self.lease.extend(size_of_val(state))?;
                self.lease.push(&mut self.all, (fault, (state.to_vec(), id)))?;
            } else if self.least.get(&fault).is_none_or(|(least, _)| state < &least[..]) {
                self.least.insert(fault, (state.to_vec(), id));
                self.stopping.fetch_or(self.goal.extent == Extent::First, Relaxed);
            }
        }
        // The rest of the level is still expanded, so that every run reports the same fault.
        if self.stopping.load(Relaxed) {
            out.states.truncate(start);
        }
        Ok(())
    }
}

struct Search<'a, M: Model> {
    bfs: Bfs<'a, M, Collector<'a>>,
    goal: &'a SafetyGoal,
    /// Each with its level.
    found: Vec<(Fault, (usize, Id))>,
    probed: Option<Finding>,
}

impl<M: Model> Search<'_, M> {
    fn run(&mut self, budget: &Budget) -> Result<(), Cause> {
        let started = self.bfs.start();
        self.collect(0);
        started?;
        let (goal, mut limit) = (self.goal, u64::MAX);
        let mut probes =
            (goal.extent == Extent::First).then(|| Probes::new(self.bfs.model, budget));
        while self.bfs.frontier() > 0 || self.is_satisfied() {
            let (level, frontier) = (self.bfs.levels.len() - 1, self.bfs.frontier() as u64);
            let Stats { states, transitions, .. } = self.bfs.stats();
            if self.is_satisfied()
                || transitions + frontier * transitions.div_ceil(states - frontier + 1) > limit
            {
                return Err(Cause::Stopped);
            }
            let (advanced, probed) =
                match probes.as_mut().and_then(|it| Some((it.due(states)?, it))) {
                    Some((steps, probes)) => rayon::join(
                        || self.bfs.advance(),
                        || probes.run(steps, |it| goal.kinds.contains(&it.kind)),
                    ),
                    None => (self.bfs.advance(), None),
                };
            if let Some((fault, path)) = probed {
                self.probed = Some(Finding { fault, path, shortest: false });
                (probes, limit) = (None, 2 * transitions + PATIENCE);
            }
            self.collect(level);
            advanced?;
        }
        Ok(())
    }

    fn is_satisfied(&self) -> bool {
        self.goal.extent == Extent::First && !self.found.is_empty()
    }

    /// Takes over what the threads have found in a level, in an order that they had no part in.
    fn collect(&mut self, level: usize) {
        let mut new = Vec::new();
        for collector in self.bfs.observers() {
            new.extend(std::mem::take(&mut collector.least));
            new.append(&mut collector.all);
        }
        new.sort_unstable();
        for (fault, (_, id)) in new {
            let is_new = match self.goal.extent {
                Extent::First => self.found.iter().all(|(known, _)| known.kind != fault.kind),
                Extent::EachFault => self.found.iter().all(|(known, _)| *known != fault),
                Extent::EachState => true,
            };
            self.found.extend(is_new.then_some((fault, (level, id))));
        }
    }
}

impl Safety {
    /// Searches `model`.
    pub fn search<M: Model>(model: &M, goal: &SafetyGoal, budget: &Budget) -> Self {
        let (stopping, lease) = (&AtomicBool::new(false), &budget.lease());
        let collector =
            || Collector { goal, stopping, lease, least: BTreeMap::new(), all: Vec::new() };
        let mut search = match Bfs::new(model, budget, collector) {
            Ok(bfs) => Search { bfs, goal, found: Vec::new(), probed: None },
            Err(cause) => {
                return Self {
                    cut: Some(cause),
                    stats: Stats::default(),
                    found: Vec::new(),
                    paths: None,
                    probed: None,
                };
            }
        };
        let cut = search.run(budget).err();
        let Search { bfs, found, probed, .. } = search;
        let targets = found.iter().map(|&(_, target)| target).collect();
        let parents = Parents::find(model, &bfs.store, &bfs.levels, budget, targets);
        Self {
            cut,
            stats: bfs.stats(),
            probed: probed.filter(|_| found.is_empty()),
            found: found.into_iter().map(|(fault, (_, id))| (fault, id)).collect(),
            paths: Some((bfs.store, parents)),
        }
    }

    /// What was found, nearest first. The order and the paths are the same in every run.
    pub fn findings(&self) -> impl Iterator<Item = Finding> {
        let found = self.found.iter().map(|&(fault, id)| {
            let paths = self.paths.as_ref().filter(|_| id != 0);
            let path = paths.map(|(store, parents)| parents.path(store, id)).unwrap_or_default();
            Finding { fault, path, shortest: true }
        });
        found.chain(self.probed.clone())
    }
}
