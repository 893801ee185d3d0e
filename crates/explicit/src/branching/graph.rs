//! A model's whole graph, with the atoms of each state.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use everyrun_core::{
    Budget, Cause, Fault, FaultKind, Label, Lease, Model, Path, Share, Stats, Successors,
};

use crate::bfs::Bfs;
use crate::edges::{Edges, Keep};
use crate::equations::Set;
use crate::path::Parents;
use crate::search::{Finding, Means};
use crate::store::{Id, Pages, Store};
use crate::team::{Node, Rank};
use crate::temporal::Judgement;
use crate::walk;
use crate::worker::Observer;

/// Every state has a successor: one that had none leads to itself.
pub struct Graph {
    pub store: Store,
    pub edges: Edges,
    /// This owner's.
    pub initial: Vec<Id>,
    pub stats: Stats,
    pub shares: Vec<Share>,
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

impl<M: Model> Reader<'_, M> {
    /// Stores the state's letter, or gives the error that its atoms meet.
    #[inline]
    fn read(&mut self, id: Id, state: &[u64]) -> Result<Option<Fault>, Cause> {
        self.unleased += 8;
        if self.unleased == 1 << 15 {
            self.lease
                .iter()
                .try_for_each(|lease| lease.extend(std::mem::take(&mut self.unleased)))?;
        }
        let slot = self.letters.get(id as usize).ok_or(Cause::Memory)?;
        Ok(self
            .model
            .letter(state, &mut self.scratch)
            .map(|letter| slot.store(letter, Relaxed))
            .err())
    }
}

impl<M: Model> Observer for Reader<'_, M> {
    fn restored(&mut self, id: Id, state: &[u64]) -> Result<(), Cause> {
        self.read(id, state).map(drop)
    }

    #[inline]
    fn expanded(
        &mut self,
        id: Id,
        state: &[u64],
        out: &mut Successors,
        start: usize,
    ) -> Result<(), Cause> {
        if id != 0 {
            out.faults.extend(self.read(id, state)?);
            if out.states.end() == start {
                out.labels.extend(self.fair.then_some(Label::IDLE));
                out.states.push(state);
            }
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
    pub fn explore<M: Model>(model: &M, fair: bool, means: Means) -> Result<Self, Judgement> {
        let Means { budget, effort, team, .. } = means;
        let letters = team.settle(Pages::reserve(budget.memory())).map_err(Judgement::unknown)?;
        let reader = || Reader {
            model,
            fair,
            scratch: model.scratch(budget),
            letters: &letters,
            lease: Some(budget.lease()),
            unleased: 0,
            error: None,
        };
        let edges = Edges::new(Keep::All, team, budget).map(Some);
        let mut bfs = Bfs::new(model, means, None, edges, reader).map_err(Judgement::unknown)?;
        let (mut made, mut level) = (bfs.begin().map(drop), 0);
        loop {
            let error = bfs.observers().filter_map(|reader| reader.error.take()).min();
            let (agreed, errors) =
                bfs.census(made, error.map(|(state, fault, id)| (state, fault, team.node(id))));
            let (stats, shares) = (bfs.stats(), bfs.shares());
            let unknown =
                |cause| Judgement { stats, shares: shares.clone(), ..Judgement::unknown(cause) };
            if let Some((state, fault, node)) = errors.into_iter().flatten().min() {
                let parents = Parents::find(&bfs, vec![(level, state, node)]);
                let states = team
                    .settle(parents.and_then(|it| walk::fetch(team, &bfs.store, it.nodes(node))))
                    .map_err(unknown)?;
                let finding = Finding {
                    fault: Some(fault),
                    path: Path { states, cycle: Vec::new() },
                    shortest: true,
                };
                return Err(Judgement { finding: Some(finding), ..unknown(Cause::Stopped) });
            }
            // The whole graph is saved, since solving on it may yet be cut short.
            bfs.saving.is_due |= bfs.saving.is_on && bfs.frontier() == 0;
            bfs.save(agreed, &[]).map_err(unknown)?;
            if bfs.frontier() == 0 {
                let _leases = bfs.observers().filter_map(|reader| reader.lease.take()).collect();
                let initial = bfs.levels.ids(0).collect();
                let (store, edges) = bfs.into_graph();
                return Ok(Self { store, edges, initial, stats, shares, letters, _leases });
            } else if bfs.would_exceed(effort) {
                return Err(unknown(Cause::Bound));
            }
            level = bfs.finished - 1;
            made = bfs.advance();
        }
    }

    pub fn letter(&self, id: Id) -> u64 {
        self.letters.get(id as usize).map_or(0, |letter| letter.load(Relaxed))
    }
}

/// A graph as a model again, whose atoms are sets of its states. Only the owner of a state can
/// expand it, so its partition must be [addressed](crate::partition::Partition::Addressed).
pub struct Relabelled<'a> {
    pub graph: &'a Graph,
    pub atoms: Vec<&'a Set>,
    /// The one initial state. Otherwise all are.
    pub start: Option<Node>,
    pub rank: Rank,
}

impl Relabelled<'_> {
    fn state(Node { owner, id }: Node) -> [u64; 2] {
        [u64::from(id) << 32 | 2, owner.into()]
    }

    /// What one of its states stands for, or a pair of that with an automaton's.
    pub fn node(state: &[u64]) -> Node {
        Node { owner: state[1] as Rank, id: (state[0] >> 32) as Id }
    }
}

impl Model for Relabelled<'_> {
    type Scratch = ();

    fn scratch(&self, _: &Budget) {}

    fn initial(&self, (): &mut (), out: &mut Successors) {
        let ids = (0..self.graph.store.id_limit() as Id)
            .filter(|&id| !self.graph.edges.from(id).is_empty());
        let all = ids.take_while(|_| self.start.is_none()).map(|id| Node { owner: self.rank, id });
        all.chain(self.start).for_each(|node| out.states.push(&Self::state(node)));
    }

    fn expand(&self, state: &[u64], (): &mut (), out: &mut Successors) {
        for edge in self.graph.edges.from(Self::node(state).id) {
            out.states.push(&Self::state(self.graph.edges.node(edge)));
            out.labels.push(self.graph.edges.label(edge));
        }
    }

    fn letter(&self, state: &[u64], (): &mut ()) -> Result<u64, Fault> {
        Ok(self
            .atoms
            .iter()
            .rev()
            .fold(0, |letter, set| letter << 1 | u64::from(set.has(Self::node(state).id))))
    }
}
