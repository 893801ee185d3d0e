//! One thread's part in a round of breadth-first search.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use everyrun_core::{Budget, Cause, Model, Stats, Successors};

use crate::edges::Edges;
use crate::partition::Partition;
use crate::store::{Batch, Id, Packed, Packer, Store, Writer, hash};
use crate::team::{Node, Rank};

/// Successors are inserted once they fill this many words, while they are still in the cache.
pub const BUFFER_WORDS: usize = 2048;
/// A round ends when a thread has about so many words for the others, which bounds every queue.
const ROUND_WORDS: usize = 1 << 16;
/// Or when it has followed so many edges, so that the others hear from it.
const ROUND_EDGES: u64 = 1 << 18;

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

    /// A state was expanded before the checkpoint that has been resumed.
    fn restored(&mut self, _id: Id, _state: &[u64]) -> Result<(), Cause> {
        Ok(())
    }
}

/// For a search that only records.
impl Observer for () {
    fn expanded(&mut self, _: Id, _: &[u64], _: &mut Successors, _: usize) -> Result<(), Cause> {
        Ok(())
    }
}

pub struct Worker<S, O> {
    pub scratch: S,
    pub observer: O,
    pub writer: Writer,
    pub batch: Batch,
    buffer: Vec<u64>,
    /// What this thread has taken and not expanded.
    pub piece: Range<Id>,
    /// Successors, of which those from `inserted` on wait for the store.
    pub out: Successors,
    inserted: usize,
    /// The states that they came from, each with the number of successors up to its last.
    sources: Vec<(Id, usize)>,
    /// The arrival that they are, if they are one.
    arrival: Option<usize>,
    pub transitions: u64,
    /// Present in a team.
    pub outbox: Option<Outbox>,
}

/// The successors that others own.
pub struct Outbox {
    pub packer: Packer,
    /// If edges are recorded: the owner of each successor of the `sources`.
    owners: Vec<Rank>,
    /// Then also, by owner: for each state sent, the edge that waits for its id, if that is kept.
    pub waiting: Vec<Vec<Option<usize>>>,
    /// How many have been sent in all.
    pub crossings: u64,
    /// The thread's transitions when the round began.
    pub mark: u64,
}

/// States from another owner, and where their ids go if those are wanted.
pub type Arrival<'a> = (Packed<'a>, &'a [AtomicU32]);

/// What the threads work through.
#[derive(Clone, Copy)]
pub enum Supply<'a> {
    Level(&'a [Range<Id>]),
    Arrivals(&'a [Arrival<'a>]),
}

/// What the threads share in a round.
pub struct Round<'a, M> {
    pub model: &'a M,
    pub store: &'a Store,
    pub edges: Option<&'a Edges>,
    pub budget: &'a Budget,
    pub partition: &'a Partition,
    pub rank: Rank,
    pub supply: Supply<'a>,
    pub taken: &'a AtomicUsize,
    pub depth: u64,
}

impl Outbox {
    pub fn new(ranks: usize) -> Self {
        Self {
            packer: Packer::new(ranks),
            owners: Vec::new(),
            waiting: vec![Vec::new(); ranks],
            crossings: 0,
            mark: 0,
        }
    }

    fn is_full(&self, transitions: u64) -> bool {
        self.packer.longest() * self.waiting.len().min(32) > ROUND_WORDS
            || transitions > self.mark + ROUND_EDGES
    }
}

impl<S, O: Observer> Worker<S, O> {
    pub fn new(scratch: S, observer: O, outbox: Option<Outbox>) -> Self {
        Self {
            scratch,
            observer,
            writer: Writer::default(),
            batch: Batch::default(),
            buffer: Vec::new(),
            piece: 0..0,
            out: Successors::default(),
            inserted: 0,
            sources: Vec::new(),
            arrival: None,
            transitions: 0,
            outbox,
        }
    }

    /// Returns true when the round has nothing left for this thread, and false when the store is
    /// crowded.
    pub fn work<M: Model<Scratch = S>>(&mut self, round: &Round<M>) -> Result<bool, Cause> {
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

    /// Uses the ids of what was in the buffer, and fills it again. Returns false if there is nothing
    /// more to do.
    fn refill<M: Model<Scratch = S>>(&mut self, round: &Round<M>) -> Result<bool, Cause> {
        if let Some(edges) = round.edges {
            self.record(edges, round.rank)?;
        }
        if let (Some(index), Supply::Arrivals(all)) = (self.arrival.take(), round.supply) {
            all[index].1.iter().zip(&self.batch.ids).for_each(|(to, &id)| to.store(id, Relaxed));
        }
        self.sources.clear();
        self.batch.ids.clear();
        self.out.clear();
        self.inserted = 0;
        round.budget.check()?;
        match round.supply {
            Supply::Level(pieces) => self.expand(round, pieces),
            Supply::Arrivals(all) => {
                self.arrival = Some(round.taken.fetch_add(1, Relaxed)).filter(|&it| it < all.len());
                self.arrival
                    .inspect(|&it| all[it].0.unpack(&mut self.out.states, &mut self.buffer));
                self.out
                    .states
                    .iter()
                    .for_each(|state| round.store.announce(&mut self.batch, hash(state)));
                Ok(self.arrival.is_some())
            }
        }
    }

    fn record(&mut self, edges: &Edges, rank: Rank) -> Result<(), Cause> {
        let (sources, ids, labels) = (&self.sources, &self.batch.ids, &self.out.labels);
        let Some(Outbox { owners, waiting, .. }) = &mut self.outbox else {
            return edges.record(sources, labels, |edge, _| Node { owner: 0, id: ids[edge] });
        };
        let (mut ids, mut owners) = (ids.iter(), owners.drain(..));
        edges.record(sources, labels, |_, place| match owners.next().unwrap_or(rank) {
            owner if owner == rank => Node { owner, id: ids.next().copied().unwrap_or(0) },
            owner => {
                waiting[usize::from(owner)].push(place);
                Node { owner, id: 0 }
            }
        })
    }

    /// Expands states until their successors would fill the buffer. Returns whether there were any.
    fn expand<M: Model<Scratch = S>>(
        &mut self,
        round: &Round<M>,
        pieces: &[Range<Id>],
    ) -> Result<bool, Cause> {
        if self.outbox.as_ref().is_some_and(|it| it.is_full(self.transitions)) {
            return Ok(false);
        }
        let (mut successors, mut sent_words) = (0, 0);
        while self.out.states.end() + sent_words / 4 < BUFFER_WORDS {
            let Some(id) = self.piece.next() else {
                round.budget.check()?;
                match pieces.get(round.taken.fetch_add(1, Relaxed)) {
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
            if let Some(Outbox { packer, owners, crossings, .. }) = &mut self.outbox {
                packer.extract(&mut self.out.states, start, |successor| {
                    let hash = hash(successor);
                    let owner = round.partition.owner(successor, hash);
                    owners.extend(round.edges.map(|_| owner));
                    successors += 1;
                    if owner == round.rank {
                        round.store.announce(&mut self.batch, hash);
                        return None;
                    }
                    (*crossings, sent_words) = (*crossings + 1, sent_words + successor.len());
                    Some(owner.into())
                });
            } else {
                for (_, successor) in self.out.states.positions_from(start) {
                    round.store.announce(&mut self.batch, hash(successor));
                    successors += 1;
                }
            }
            if round.edges.is_some() {
                self.sources.push((id, successors));
            }
        }
        self.transitions += successors as u64;
        Ok(successors > 0)
    }
}
