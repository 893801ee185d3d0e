//! Breadth-first search, one level at a time, on all threads of all owners.
//!
//! The store is also the queue: a level is a list of ranges of ids. A level is worked through in
//! *rounds*. Within a round threads only insert, and set aside the successors that others own.
//! Between rounds those are exchanged, and the table may grow.

use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use crossbeam_utils::CachePadded;
use everyrun_core::{Cause, Model, Share, StateList, Stats};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::checkpoint::Saving;
use crate::edges::Edges;
use crate::levels::{Levels, WIDE};
use crate::partition::{Partition, Partitioning};
use crate::search::Means;
use crate::store::{Id, Packed, Packer, Store, hash};
use crate::team::{Message, Node};
use crate::worker::{BUFFER_WORDS, Observer, Outbox, Round, Supply, Worker};

pub struct Bfs<'a, M: Model, O> {
    pub model: &'a M,
    pub store: Store,
    pub levels: Levels,
    /// Where edges are recorded, if they are.
    pub edges: Option<Edges>,
    pub means: Means<'a>,
    pub partition: Partition,
    pub workers: Vec<CachePadded<Worker<M::Scratch, O>>>,
    /// How many levels everyone has finished making.
    pub finished: usize,
    /// By rank, as of the last census.
    tallies: Vec<Tally>,
    deepest: usize,
    pub saving: Saving,
}

/// What an owner tells the others when a level ends.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Tally {
    share: Share,
    frontier: usize,
    wants_save: bool,
}

impl<'a, M: Model, O: Observer> Bfs<'a, M, O> {
    /// Without a `partition`, it makes the one that `means` asks for. Its failure is settled.
    pub fn new(
        model: &'a M,
        means: Means<'a>,
        partition: Option<Partition>,
        edges: Result<Option<Edges>, Cause>,
        observer: impl Fn() -> O,
    ) -> Result<Self, Cause> {
        let (Means { budget, team, .. }, threads) = (means, rayon::current_num_threads());
        let outbox = || (!team.is_alone()).then(|| Outbox::new(team.size()));
        let worker = |_| CachePadded::new(Worker::new(model.scratch(budget), observer(), outbox()));
        let partition = match (partition, means.partitioning) {
            (Some(given), _) => Ok(given),
            (None, Partitioning::Process) if team.owners().count() > 1 => {
                team.ask(0, || Partition::by_process(model, team, budget))
            }
            (None, _) => team.ask(0, || Partition::by_hash(team)),
        };
        let (partition, edges, store) =
            team.settle(partition.and_then(|it| Ok((it, edges?, Store::new(threads, budget)?))))?;
        Ok(Self {
            model,
            store,
            levels: Levels::new(budget),
            edges,
            means,
            partition,
            workers: (0..threads).map(worker).collect(),
            finished: 0,
            tallies: Vec::new(),
            deepest: 0,
            saving: Saving::default(),
        })
    }

    /// Makes the first level of the initial states. The leader's observer sees them as the successors
    /// of an empty state with id 0. A [census](Self::census) must follow.
    pub fn start(&mut self) -> Result<(), Cause> {
        let (team, Worker { scratch, observer, out, batch, .. }) =
            (self.means.team, &mut *self.workers[0]);
        self.model.initial(scratch, out);
        if team.leads() {
            observer.expanded(0, &[], out, 0)?;
        }
        for state in std::mem::take(&mut out.states).iter() {
            if self.partition.owner(state, hash(state)) == team.rank() {
                self.store.announce(batch, hash(state));
                out.states.push(state);
            }
        }
        self.work(Supply::Level(&[]), &AtomicUsize::new(0), false)?;
        self.close_level()
    }

    /// Expands the last level, which makes the next. A [census](Self::census) must follow.
    pub fn advance(&mut self) -> Result<(), Cause> {
        let last = self.finished - 1;
        let (pieces, taken) =
            (Vec::from_iter(self.levels.pieces(last)), CachePadded::new(AtomicUsize::new(0)));
        loop {
            self.work(Supply::Level(&pieces), &taken, self.levels.width(last) >= WIDE)?;
            let has_more = taken.load(Relaxed) < pieces.len()
                || self.workers.iter().any(|it| !it.piece.is_empty());
            if self.means.team.is_alone() || !self.trade(has_more)? {
                return self.close_level();
            }
        }
    }

    /// Makes a level of the states that are new since the last.
    pub fn close_level(&mut self) -> Result<(), Cause> {
        self.levels
            .push(self.workers.iter_mut().flat_map(|worker| worker.writer.take_written()))?;
        // A model cuts an expansion short when the budget is spent.
        self.means.budget.check()
    }

    /// Works through the supply, or until the outboxes are full.
    fn work(
        &mut self,
        supply: Supply,
        taken: &AtomicUsize,
        in_parallel: bool,
    ) -> Result<(), Cause> {
        let Self { model, store, edges, means, partition, workers, .. } = self;
        let workers = if in_parallel { &mut workers[..] } else { &mut workers[..1] };
        let (budget, rank, depth) = (means.budget, means.team.rank(), self.levels.len() as u64);
        loop {
            let round = Round {
                model: *model,
                store,
                edges: edges.as_ref(),
                budget,
                partition,
                rank,
                supply,
                taken,
                depth,
            };
            let finished = match workers {
                [only] => only.work(&round)?,
                _ => workers
                    .par_iter_mut()
                    .with_max_len(1)
                    .map(|it| it.work(&round))
                    .try_reduce(|| true, |a, b| Ok(a && b))?,
            };
            if finished {
                return Ok(());
            }
            store.grow()?;
        }
    }

    /// Sends the outboxes, and inserts what comes. Gives whether anyone has more to expand.
    fn trade(&mut self, has_more: bool) -> Result<bool, Cause> {
        let (team, mut parcels) = (self.means.team, self.means.team.lists());
        for worker in &mut self.workers {
            let transitions = worker.transitions;
            let outbox = worker.outbox.as_mut().expect("a team's threads have outboxes");
            outbox.packer.drain_into(&mut parcels);
            outbox.mark = transitions;
        }
        let Share { states, transitions, .. } = self.share();
        parcels.iter_mut().for_each(|it| {
            it.extend([has_more.into(), states, transitions].map(u64::to_le_bytes).as_flattened())
        });
        let (mut parcels, mut sums) = (team.exchange(parcels)?, [0; 3]);
        for parcel in &mut parcels {
            let trailer = parcel.split_off(parcel.len() - size_of_val(&sums));
            sums.iter_mut()
                .zip(trailer.as_chunks().0)
                .for_each(|(sum, &it)| *sum += u64::from_le_bytes(it));
        }
        let ids = self.receive(parcels, self.edges.is_some())?;
        if let Some(edges) = &self.edges {
            for (owner, ids) in team.scatter(ids)?.into_iter().enumerate() {
                let waiting = self
                    .workers
                    .iter_mut()
                    .flat_map(|it| &mut it.outbox)
                    .flat_map(|it| it.waiting[owner].drain(..));
                waiting.zip(ids).for_each(|(edge, id)| {
                    edge.into_iter().for_each(|edge| edges.complete(edge, id))
                });
            }
        }
        self.means.budget.set_progress(Stats {
            states: sums[1],
            transitions: sums[2],
            depth: self.finished as u64,
        });
        Ok(sums[0] > 0)
    }

    /// Inserts the states in some parcels. Gives the ids of those in each, if they are wanted.
    fn receive(&mut self, parcels: Vec<Vec<u8>>, wants_ids: bool) -> Result<Vec<Vec<Id>>, Cause> {
        let parcels: Vec<Vec<u64>> =
            parcels.into_iter().map(|it| bytemuck::pod_collect_to_vec(&it)).collect();
        let parts: Vec<Vec<_>> =
            parcels.iter().map(|it| Packed::parts(it, BUFFER_WORDS).collect()).collect();
        let counts = parts.iter().map(|it| it.iter().map(|it| it.len()).sum::<usize>());
        let ids: Vec<Vec<AtomicU32>> =
            counts.clone().map(|it| bytemuck::zeroed_vec(it * usize::from(wants_ids))).collect();
        let mut arrivals = Vec::new();
        for (parts, mut ids) in parts.iter().zip(ids.iter().map(Vec::as_slice)) {
            arrivals.extend(
                parts.iter().map(|&it| (it, ids.split_off(..it.len()).unwrap_or_default())),
            );
        }
        self.work(
            Supply::Arrivals(&arrivals),
            &AtomicUsize::new(0),
            counts.sum::<usize>() >= 4 * WIDE,
        )?;
        Ok(ids.into_iter().map(|it| it.into_iter().map(AtomicU32::into_inner).collect()).collect())
    }

    /// Has the owner of each state insert it, and says where each is.
    pub fn intern(&mut self, mut states: StateList) -> Result<Vec<Node>, Cause> {
        let team = self.means.team;
        let (mut packer, mut parcels, mut owners) =
            (Packer::new(team.size()), team.lists(), Vec::new());
        packer.extract(&mut states, 0, |state| {
            owners.push(self.partition.owner(state, hash(state)));
            owners.last().map(|&it| it.into())
        });
        packer.drain_into(&mut parcels);
        let ids = self.receive(team.exchange(parcels)?, true)?;
        let mut ids: Vec<_> = team.scatter(ids)?.into_iter().map(Vec::into_iter).collect();
        Ok(owners
            .into_iter()
            .filter_map(|owner| Some(Node { owner, id: ids[usize::from(owner)].next()? }))
            .collect())
    }

    /// Agrees on whether everyone `made` the level, and on its size. Also gives everyone's `news`.
    pub fn census<T: Message + Clone>(
        &mut self,
        made: Result<(), Cause>,
        news: T,
    ) -> (Result<(), Cause>, Vec<T>) {
        let Means { team, journal, .. } = self.means;
        let frontier = made.map_or(0, |()| self.levels.width(self.levels.len() - 1));
        let mine = (
            Tally {
                share: self.share(),
                frontier,
                wants_save: journal.is_some_and(|it| it.is_due()),
            },
            news,
        );
        let (made, all) = match made {
            Ok(()) if team.is_alone() => (made, vec![mine]),
            _ => match made.and_then(|()| team.share(mine.clone())) {
                Ok(all) => (Ok(()), all),
                Err(cause) => (
                    Err(team.give_up(cause)),
                    team.share(mine).map_err(|it| team.give_up(it)).unwrap_or_default(),
                ),
            },
        };
        let (tallies, news): (Vec<_>, _) = all.into_iter().unzip();
        if !tallies.is_empty() {
            self.tallies = tallies;
        }
        if made.is_ok() {
            self.finished = self.levels.len();
            self.saving.transitions = self.stats().transitions;
            self.saving.is_due = self.tallies.iter().any(|it| it.wants_save);
            self.deepest = (self.finished - 1).saturating_sub(usize::from(self.frontier() == 0));
        }
        (made, news)
    }

    fn share(&self) -> Share {
        Share {
            states: self.store.len() as u64,
            transitions: self.workers.iter().map(|it| it.transitions).sum(),
            crossings: self.workers.iter().flat_map(|it| &it.outbox).map(|it| it.crossings).sum(),
        }
    }

    /// Each owner's part, if there is a team.
    pub fn shares(&self) -> Vec<Share> {
        let team = self.means.team;
        team.owners()
            .filter(|_| !team.is_alone())
            .filter_map(|it| Some(self.tallies.get(it)?.share))
            .collect()
    }

    /// The number of states in the last level, which have yet to be expanded.
    pub fn frontier(&self) -> usize {
        self.tallies.iter().map(|it| it.frontier).sum()
    }

    /// Whether the next level is likely to take the edges followed past `effort`.
    pub fn would_exceed(&self, effort: u64) -> bool {
        let (Stats { states, transitions, .. }, frontier) = (self.stats(), self.frontier() as u64);
        transitions + frontier * transitions.div_ceil(states - frontier + 1) > effort
    }

    /// The states and edges of a search that recorded those.
    pub fn into_graph(self) -> (Store, Edges) {
        (self.store, self.edges.expect("edges were recorded"))
    }

    pub fn observers(&mut self) -> impl Iterator<Item = &mut O> {
        self.workers.iter_mut().map(|worker| &mut worker.observer)
    }

    pub fn stats(&self) -> Stats {
        let sum = |part: fn(&Share) -> u64| self.tallies.iter().map(|it| part(&it.share)).sum();
        Stats {
            states: sum(|it| it.states),
            transitions: sum(|it| it.transitions),
            depth: self.deepest as u64,
        }
    }

    /// What the model has noted, on all threads of all owners.
    pub fn notes(&self) -> Result<Vec<i32>, Cause> {
        let own = self
            .workers
            .iter()
            .map(|it| self.model.notes(&it.scratch))
            .fold(self.saving.notes.clone(), merged_notes);
        Ok(self.means.team.share(own)?.into_iter().fold(Vec::new(), merged_notes))
    }
}

pub fn merged_notes(mut all: Vec<i32>, more: Vec<i32>) -> Vec<i32> {
    all.resize(all.len().max(more.len()), 0);
    all.iter_mut().zip(more).for_each(|(all, it)| *all = it.max(*all));
    all
}
