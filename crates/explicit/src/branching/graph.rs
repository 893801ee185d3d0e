//! A model's whole graph, with the atoms of each state.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use everyrun_core::{
    Budget, Cause, Fault, FaultKind, Label, Lease, Model, Path, Stats, Successors,
};

use super::equations::Set;
use crate::bfs::{Bfs, Observer};
use crate::edges::{Edges, Keep};
use crate::path::Parents;
use crate::search::{Finding, Means};
use crate::store::{Id, Pages, Store};
use crate::temporal::Judgement;

/// Every state has a successor: one that had none leads to itself.
pub struct Graph {
    pub store: Store,
    pub edges: Edges,
    pub initial: Vec<Id>,
    pub stats: Stats,
    letters: Pages<AtomicU64>,
    _leases: Vec<Lease>,
}

struct Reader<'a, M: Model> {
    model: &'a M,
    scratch: M::Scratch,
    /// Whether the model labels its edges.
    fair: bool,
    letters: &'a Pages<AtomicU64>,
    lease: Option<Lease>,
    unleased: usize,
    /// The least state with a run-time error.
    error: Option<(Vec<u64>, Fault, Id)>,
}

impl<M: Model> Observer for Reader<'_, M> {
    #[inline]
    fn expanded(
        &mut self,
        id: Id,
        state: &[u64],
        out: &mut Successors,
        start: usize,
    ) -> Result<(), Cause> {
        if id != 0 {
            match self.model.letter(state, &mut self.scratch) {
                Ok(letter) => {
                    self.letters.get(id as usize).ok_or(Cause::Memory)?.store(letter, Relaxed)
                }
                Err(fault) => out.faults.push(fault),
            }
            if out.states.end() == start {
                out.labels.extend(self.fair.then_some(Label::IDLE));
                out.states.push(state);
            }
        }
        self.unleased += 8;
        if self.unleased == 1 << 15 {
            self.lease
                .iter()
                .try_for_each(|lease| lease.extend(std::mem::take(&mut self.unleased)))?;
        }
        if let Some(&fault) = out.faults.iter().find(|fault| fault.kind == FaultKind::RuntimeError)
        {
            self.error = self.error.take().into_iter().chain([(state.to_vec(), fault, id)]).min();
        }
        Ok(())
    }
}

impl Graph {
    /// Fails with what there is to say instead.
    pub fn explore<M: Model>(
        model: &M,
        fair: bool,
        Means { budget, effort, .. }: Means,
    ) -> Result<Self, Judgement> {
        let letters = Pages::reserve(budget.memory()).map_err(Judgement::unknown)?;
        let reader = || Reader {
            model,
            fair,
            scratch: model.scratch(budget),
            letters: &letters,
            lease: Some(budget.lease()),
            unleased: 0,
            error: None,
        };
        let bfs = Edges::new(Keep::All, budget)
            .and_then(|edges| Bfs::new(model, budget, Some(edges), reader));
        let mut bfs = bfs.map_err(Judgement::unknown)?;
        let (mut result, mut level) = (bfs.start(), 0);
        loop {
            let stats = bfs.stats();
            if let Some((_, fault, id)) =
                bfs.observers().filter_map(|reader| reader.error.take()).min()
            {
                let parents =
                    Parents::find(model, &bfs.store, &bfs.levels, budget, vec![(level, id)]);
                let path = Path {
                    states: bfs.store.list(parents.ids(id).filter(|&id| id != 0)),
                    cycle: Vec::new(),
                };
                let finding = Some(Finding { fault: Some(fault), path, shortest: true });
                return Err(Judgement { finding, stats, ..Judgement::unknown(Cause::Stopped) });
            }
            result.map_err(|cause| Judgement { stats, ..Judgement::unknown(cause) })?;
            if bfs.frontier() == 0 {
                let _leases = bfs.observers().filter_map(|reader| reader.lease.take()).collect();
                let initial = bfs.levels.ids(0).collect();
                let (store, edges) = bfs.into_graph();
                return Ok(Self { store, edges, initial, stats, letters, _leases });
            }
            level = bfs.levels.len() - 1;
            result = if bfs.would_exceed(effort) { Err(Cause::Bound) } else { bfs.advance() };
        }
    }

    pub fn letter(&self, id: Id) -> u64 {
        self.letters.get(id as usize).map_or(0, |letter| letter.load(Relaxed))
    }
}

/// A graph as a model again, whose atoms are sets of its states.
pub struct Relabelled<'a> {
    pub graph: &'a Graph,
    pub atoms: Vec<&'a Set>,
    /// The one initial state. Otherwise all are.
    pub start: Option<Id>,
}

impl Relabelled<'_> {
    fn state(id: Id) -> [u64; 1] {
        [u64::from(id) << 32 | 1]
    }

    /// The id in one of its states, or in a pair of that with an automaton's.
    pub fn id(state: &[u64]) -> Id {
        (state[0] >> 32) as Id
    }
}

impl Model for Relabelled<'_> {
    type Scratch = ();

    fn scratch(&self, _: &Budget) {}

    fn initial(&self, (): &mut (), out: &mut Successors) {
        let ids = self.start.map_or(0..self.graph.store.id_limit() as Id, |id| id..id + 1);
        ids.filter(|&id| !self.graph.edges.from(id).is_empty())
            .for_each(|id| out.states.push(&Self::state(id)));
    }

    fn expand(&self, state: &[u64], (): &mut (), out: &mut Successors) {
        for edge in self.graph.edges.from(Self::id(state)) {
            out.states.push(&Self::state(self.graph.edges.target(edge)));
            out.labels.push(self.graph.edges.label(edge));
        }
    }

    fn letter(&self, state: &[u64], (): &mut ()) -> Result<u64, Fault> {
        Ok(self
            .atoms
            .iter()
            .rev()
            .fold(0, |letter, set| letter << 1 | u64::from(set.has(Self::id(state)))))
    }
}
