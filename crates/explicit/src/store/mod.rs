//! The exact set of the states seen, shared by all threads.
//!
//! Memory latency limits a search, so states are inserted a batch at a time, in three passes that
//! each prefetch for the next: hash, scan the table, compare or write.

mod arena;
mod bits;
mod codec;
mod pages;
mod table;

use std::hash::Hasher;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arena::Arena;
pub use arena::Writer;
use bits::Bits;
use crossbeam_utils::CachePadded;
use everyrun_core::{Budget, Cause, StateList};
use table::Table;

/// The number of a stored state. Numbers are nearly dense, and none is zero.
pub type Id = u32;

/// The most states in a batch.
const BATCH: usize = 256;

pub struct Store {
    arena: Arena,
    table: Table,
    len: CachePadded<AtomicUsize>,
}

/// One thread's working memory for [`Store::insert_batch`].
#[derive(Default)]
pub struct Batch {
    probes: Vec<Probe>,
    /// The id of each state in the last batch.
    pub ids: Vec<Id>,
    /// How many of them were new.
    pub new: usize,
}

#[derive(Clone, Copy)]
struct Probe {
    /// Where the state is in its list.
    position: usize,
    hash: u32,
    slot: usize,
}

#[inline(always)]
fn hash(state: &[u64]) -> u32 {
    let mut hasher = rustc_hash::FxHasher::default();
    hasher.write(bytemuck::cast_slice(state));
    hasher.finish() as u32
}

impl Store {
    /// An empty store for so many threads.
    pub fn new(threads: usize, budget: &Budget) -> Result<Self, Cause> {
        // A crowded table must still have room for a batch from each thread.
        let table = Table::new((8 * threads * BATCH).next_power_of_two(), budget.lease())?;
        Ok(Self { arena: Arena::new(budget)?, table, len: CachePadded::default() })
    }

    pub fn len(&self) -> usize {
        self.len.load(Relaxed)
    }

    /// Whether it must [`Self::grow`] before anything more is inserted.
    #[inline]
    pub fn is_crowded(&self) -> bool {
        self.len() >= self.table.capacity()
    }

    pub fn grow(&mut self) -> Result<(), Cause> {
        self.table.grow()
    }

    /// Unpacks a state into the start of `buffer`.
    #[inline]
    pub fn get<'b>(&self, id: Id, buffer: &'b mut Vec<u64>) -> &'b [u64] {
        let (decoder, packed) = self.arena.get(id);
        Bits::with(
            #[inline(always)]
            |bits| decoder.unpack(bits, packed, buffer),
        )
    }

    /// The states with these ids.
    pub fn list(&self, ids: impl IntoIterator<Item = Id>) -> StateList {
        let (mut list, mut buffer) = (StateList::default(), Vec::new());
        ids.into_iter().for_each(|id| list.push(self.get(id, &mut buffer)));
        list
    }

    /// The id of `state`, or the free slot at which the search for it ends.
    #[inline(always)]
    fn seek(&self, bits: Bits, state: &[u64], hash: u32, mut slot: usize) -> Result<Id, usize> {
        loop {
            let (found, id) = self.table.scan(slot, hash);
            let id = id.ok_or(found)?;
            let (decoder, packed) = self.arena.get(id);
            if decoder.holds(bits, packed, state) {
                return Ok(id);
            }
            slot = self.table.after(found);
        }
    }

    pub fn find(&self, state: &[u64]) -> Option<Id> {
        let hash = hash(state);
        Bits::with(|bits| self.seek(bits, state, hash, self.table.home(hash)).ok())
    }

    /// The id of `state`, and whether it is new.
    #[inline(always)]
    fn find_or_put(
        &self,
        bits: Bits,
        writer: &mut Writer,
        state: &[u64],
        hash: u32,
        mut slot: usize,
    ) -> Result<(Id, bool), Cause> {
        loop {
            slot = match self.seek(bits, state, hash, slot) {
                Ok(id) => return Ok((id, false)),
                Err(free) => free,
            };
            let id = self.arena.stage(bits, writer, state)?;
            if self.table.claim(slot, hash, id) {
                writer.commit();
                return Ok((id, true));
            }
        }
    }

    /// Inserts one state into a store that one thread has to itself. Gives its id if it is new.
    pub fn insert(&mut self, writer: &mut Writer, state: &[u64]) -> Result<Option<Id>, Cause> {
        if self.is_crowded() {
            self.grow()?;
        }
        let hash = hash(state);
        let (id, new) = Bits::with(
            #[inline(always)]
            |bits| self.find_or_put(bits, writer, state, hash, self.table.home(hash)),
        )?;
        *self.len.get_mut() += usize::from(new);
        Ok(new.then_some(id))
    }

    /// Inserts a batch of the `states` from `position` on, and returns the position after them.
    /// The store must not be crowded.
    pub fn insert_batch(
        &self,
        writer: &mut Writer,
        batch: &mut Batch,
        states: &StateList,
        position: usize,
    ) -> Result<usize, Cause> {
        let Batch { probes, ids, new } = batch;
        let mut end = position;
        probes.clear();
        for (position, state) in states.positions_from(position).take(BATCH) {
            let hash = hash(state);
            let slot = self.table.home(hash);
            self.table.prefetch(slot);
            probes.push(Probe { position, hash, slot });
            end += state.len();
        }
        for probe in probes.iter_mut() {
            let (slot, id) = self.table.scan(probe.slot, probe.hash);
            probe.slot = slot;
            id.inspect(|&id| self.arena.prefetch(id));
        }
        ids.clear();
        *new = 0;
        let done = Bits::with(
            #[inline(always)]
            |bits| {
                for &Probe { position, hash, slot } in probes.iter() {
                    let (id, is_new) =
                        self.find_or_put(bits, writer, states.at(position), hash, slot)?;
                    ids.push(id);
                    *new += usize::from(is_new);
                }
                Ok(end)
            },
        );
        self.len.fetch_add(*new, Relaxed);
        done
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    /// Lengths and varying bits both keep growing, so that codecs are widened all along.
    fn random_state(random: &mut fastrand::Rng, age: u32) -> Vec<u64> {
        let words = random.usize(1..2 + age as usize / 2000);
        let mut state: Vec<_> =
            (0..words).map(|_| random.u64(..3) << random.u32(..=age / 400)).collect();
        state[0] = state[0] << 32 | words as u64;
        state
    }

    #[test]
    fn behaves_like_a_map() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut store = Store::new(1, &Budget::default()).unwrap();
        let (mut writers, mut naive) = (<[Writer; 2]>::default(), HashMap::new());
        for age in 0..25_000 {
            let state = random_state(&mut random, age);
            assert_eq!(store.find(&state), naive.get(&state).copied());
            let id = store.insert(&mut writers[random.usize(..2)], &state).unwrap();
            assert_eq!(id.is_none(), naive.contains_key(&state));
            naive.extend(id.map(|id| (state, id)));
        }
        assert_eq!(store.len(), naive.len());
        for (state, &id) in &naive {
            assert_eq!(store.get(id, &mut Vec::new()), state);
        }
        let mut written: Vec<_> =
            writers.iter_mut().flat_map(Writer::take_written).flatten().collect();
        let mut ids: Vec<_> = naive.into_values().collect();
        written.sort_unstable();
        ids.sort_unstable();
        assert_eq!(written, ids);
    }

    #[test]
    fn tells_apart_states_with_one_hash() {
        let mut seen = HashMap::new();
        let state = |n: u64| [2, n];
        let (a, b) = (0..).find_map(|n| Some((seen.insert(hash(&state(n * n)), n)?, n))).unwrap();
        let mut store = Store::new(1, &Budget::default()).unwrap();
        let mut writer = Writer::default();
        let ids = [a, b].map(|n| store.insert(&mut writer, &state(n * n)).unwrap());
        assert!(ids[0].is_some() && ids[1].is_some());
        assert_eq!([a, b].map(|n| store.find(&state(n * n))), ids);
    }
}
