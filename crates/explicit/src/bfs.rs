//! Breadth-first search, one level at a time, on all threads.
//!
//! The store is also the queue: a level is a list of ranges of ids. A level is worked through in
//! *rounds*. Within a round threads only insert, and between rounds the table may grow.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crossbeam_utils::CachePadded;
use everyrun_core::{Budget, Cause, Lease, Model, Stats, Successors};
use rayon::prelude::*;

use crate::edges::Edges;
use crate::store::{Batch, Id, Store, Writer};

/// The states that a thread takes from a level at a time.
const PIECE: Id = 64;
/// A level with fewer states is quicker on one thread.
pub const WIDE: usize = 256;
/// Successors are inserted once they fill this many words, while they are still in the cache.
const BUFFER_WORDS: usize = 2048;

/// What a search is for. Each thread has its own.
pub trait Observer: Send {
    /// A state was expanded. `out` has its faults, and from position `start` on its successors.
    fn expanded(
        &mut self,
        id: Id,
        state: &[u64],
        out: &mut Successors,
        start: usize,
    ) -> Result<(), Cause>;
}

/// For a search that only records.
impl Observer for () {
    fn expanded(&mut self, _: Id, _: &[u64], _: &mut Successors, _: usize) -> Result<(), Cause> {
        Ok(())
    }
}

pub struct Bfs<'a, M: Model, O> {
    pub model: &'a M,
    pub store: Store,
    pub levels: Levels,
    /// Where edges are recorded, if they are.
    pub edges: Option<Edges>,
    budget: &'a Budget,
    workers: Vec<CachePadded<Worker<M::Scratch, O>>>,
    pieces: Vec<Range<Id>>,
}

/// The ids at each distance from the start.
pub struct Levels {
    ranges: Vec<Range<Id>>,
    /// Where each level's ranges end.
    ends: Vec<u32>,
    lease: Lease,
}

impl Levels {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    fn ranges(&self, level: usize) -> &[Range<Id>] {
        let start = level.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.ranges[start as usize..self.ends[level] as usize]
    }

    /// The ids in a level.
    pub fn ids(&self, level: usize) -> impl Iterator<Item = Id> {
        self.ranges(level).iter().cloned().flatten()
    }

    /// The number of states in a level.
    pub fn width(&self, level: usize) -> usize {
        self.ranges(level).iter().map(Range::len).sum()
    }

    /// A level, in parts that suit one thread.
    pub fn pieces(&self, level: usize) -> impl Iterator<Item = Range<Id>> {
        self.ranges(level).iter().flat_map(|range| {
            range
                .clone()
                .step_by(PIECE as usize)
                .map(|start| start..start + PIECE.min(range.end - start))
        })
    }
}

struct Worker<S, O> {
    scratch: S,
    observer: O,
    writer: Writer,
    batch: Batch,
    buffer: Vec<u64>,
    /// What this thread has taken and not expanded.
    piece: Range<Id>,
    /// Successors, of which those from `inserted` on wait for the store.
    out: Successors,
    inserted: usize,
    /// The states that they came from, each with the number of successors up to its last.
    sources: Vec<(Id, usize)>,
    transitions: u64,
}

/// What the threads share in a round.
struct Round<'a, M> {
    model: &'a M,
    store: &'a Store,
    edges: Option<&'a Edges>,
    budget: &'a Budget,
    pieces: &'a [Range<Id>],
    taken: &'a AtomicUsize,
    depth: u64,
}

impl<'a, M: Model, O: Observer> Bfs<'a, M, O> {
    pub fn new(
        model: &'a M,
        budget: &'a Budget,
        edges: Option<Edges>,
        observer: impl Fn() -> O,
    ) -> Result<Self, Cause> {
        let worker = |_| Worker {
            scratch: model.scratch(budget),
            observer: observer(),
            writer: Writer::default(),
            batch: Batch::default(),
            buffer: Vec::new(),
            piece: 0..0,
            out: Successors::default(),
            inserted: 0,
            sources: Vec::new(),
            transitions: 0,
        };
        let threads = rayon::current_num_threads();
        Ok(Self {
            model,
            edges,
            store: Store::new(threads, budget)?,
            levels: Levels { ranges: Vec::new(), ends: Vec::new(), lease: budget.lease() },
            budget,
            workers: (0..threads).map(worker).map(CachePadded::new).collect(),
            pieces: Vec::new(),
        })
    }

    /// Makes the first level of the initial states. The observer sees them as the successors of an
    /// empty state with id 0.
    pub fn start(&mut self) -> Result<(), Cause> {
        let Worker { scratch, observer, out, batch, .. } = &mut *self.workers[0];
        self.model.initial(scratch, out);
        observer.expanded(0, &[], out, 0)?;
        out.states.iter().for_each(|state| self.store.announce(batch, state));
        self.make_level(false)?;
        self.workers[0].transitions = 0;
        Ok(())
    }

    /// The number of states in the last level, which have yet to be expanded.
    pub fn frontier(&self) -> usize {
        self.levels.width(self.levels.len() - 1)
    }

    /// Expands the last level, which makes the next.
    pub fn advance(&mut self) -> Result<(), Cause> {
        self.pieces.clear();
        self.pieces.extend(self.levels.pieces(self.levels.len() - 1));
        self.make_level(self.frontier() >= WIDE)
    }

    fn make_level(&mut self, in_parallel: bool) -> Result<(), Cause> {
        let Self { model, store, levels, edges, budget, workers, pieces } = self;
        let workers = if in_parallel { &mut workers[..] } else { &mut workers[..1] };
        let (taken, depth) = (CachePadded::new(AtomicUsize::new(0)), levels.len() as u64);
        loop {
            let round = Round {
                model: *model,
                store,
                edges: edges.as_ref(),
                budget,
                pieces,
                taken: &taken,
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
                break;
            }
            store.grow()?;
        }
        for range in workers.iter_mut().flat_map(|worker| worker.writer.take_written()) {
            levels.lease.push(&mut levels.ranges, range)?;
        }
        levels.lease.push(&mut levels.ends, levels.ranges.len() as u32)?;
        // A model cuts an expansion short when the budget is spent.
        budget.check()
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
        let deepest = (0..self.levels.len()).rfind(|&level| self.levels.width(level) > 0);
        Stats {
            states: self.store.len() as u64,
            transitions: self.workers.iter().map(|worker| worker.transitions).sum(),
            depth: deepest.unwrap_or(0) as u64,
        }
    }
}

impl<S, O: Observer> Worker<S, O> {
    /// Returns true when the level has nothing left for this thread, and false when the store is
    /// crowded.
    fn work<M: Model<Scratch = S>>(&mut self, round: &Round<M>) -> Result<bool, Cause> {
        let mut unreported = Stats { depth: round.depth, ..Stats::default() };
        let finished = loop {
            if self.inserted == self.out.states.end() && !self.refill(round)? {
                break true;
            }
            if round.store.is_crowded() {
                break false;
            }
            let Self { writer, batch, out, inserted, .. } = self;
            let before = batch.ids.len();
            *inserted = round.store.insert_batch(writer, batch, &out.states, *inserted)?;
            self.transitions += (batch.ids.len() - before) as u64;
            unreported.states += batch.new as u64;
            unreported.transitions += (batch.ids.len() - before) as u64;
            if unreported.transitions >= 1 << 12 {
                round.budget.report(unreported);
                (unreported.states, unreported.transitions) = (0, 0);
            }
        };
        round.budget.report(unreported);
        Ok(finished)
    }

    /// Expands states until the buffer is full. Returns false if that gives nothing to insert.
    fn refill<M: Model<Scratch = S>>(&mut self, round: &Round<M>) -> Result<bool, Cause> {
        if let Some(edges) = round.edges {
            edges.record(&self.sources, &self.batch.ids, &self.out.labels)?;
        }
        self.sources.clear();
        self.batch.ids.clear();
        self.out.clear();
        self.inserted = 0;
        round.budget.check()?;
        let mut successors = 0;
        while self.out.states.end() < BUFFER_WORDS {
            let Some(id) = self.piece.next() else {
                round.budget.check()?;
                match round.pieces.get(round.taken.fetch_add(1, Relaxed)) {
                    Some(piece) => self.piece = piece.clone(),
                    None => break,
                }
                continue;
            };
            let state = round.store.get(id, &mut self.buffer);
            let start = self.out.states.end();
            self.out.faults.clear();
            round.model.expand(state, &mut self.scratch, &mut self.out);
            self.observer.expanded(id, state, &mut self.out, start)?;
            for (_, successor) in self.out.states.positions_from(start) {
                round.store.announce(&mut self.batch, successor);
                successors += 1;
            }
            if round.edges.is_some() {
                self.sources.push((id, successors));
            }
        }
        Ok(!self.out.states.is_empty())
    }
}
